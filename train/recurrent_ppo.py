"""PPO with an LSTM, for games that hide their past. SB3's has no masks, so it learns what is legal."""

if __name__ == "__main__":
    from pocket_arcade.train.script import run_as_script

    run_as_script("recurrent-ppo")

from dataclasses import dataclass, replace

from sb3_contrib import RecurrentPPO
from torch import nn

from pocket_arcade.agents.card import MAX_LAYERS, MAX_UNITS, Card
from pocket_arcade.agents.networks import Recurrent
from pocket_arcade.train.ppo import OnPolicyLearner, RolloutSettings
from pocket_arcade.train.settings import setting


@dataclass(frozen=True)
class Settings(RolloutSettings):
    steps: int = setting(500_000, 1, 10**12)
    worlds: int = setting(64, 1, 65_536)
    layers: list[int] = setting([64])  # after the LSTM
    batch_size: int = setting(512, 2, 1_000_000)
    lstm_units: int = setting(64, 1, MAX_UNITS)


class RecurrentPpoLearner(OnPolicyLearner[Settings]):
    settings_class = Settings
    network_kind = "lstm"

    def build(self) -> None:
        settings = self.settings
        if len(settings.layers) == MAX_LAYERS:
            raise ValueError(f"with the LSTM, layers can hold at most {MAX_LAYERS - 1} sizes")
        shape = {
            "net_arch": settings.layers,
            "activation_fn": nn.ReLU,
            "lstm_hidden_size": settings.lstm_units,
        }
        self.model = RecurrentPPO("MlpLstmPolicy", policy_kwargs=shape, **self.rollout_arguments())
        policy = self.model.policy
        head = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        self.network = Recurrent(policy.lstm_actor, head)

    def card(self) -> Card:
        card = super().card()
        memory = "an LSTM" if card.memory == "none" else f"an LSTM; {card.memory}"
        return replace(card, layers=[self.settings.lstm_units, *card.layers], memory=memory)


LEARNER = RecurrentPpoLearner
