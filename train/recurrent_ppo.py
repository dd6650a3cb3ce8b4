"""PPO with an LSTM, for games that hide their past: SB3's, with masks added."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("recurrent-ppo")

from dataclasses import dataclass, replace

from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pocket_arcade.agents.card import MAX_LAYERS, MAX_UNITS, Card
from pocket_arcade.train.ppo import OnPolicyLearner, RolloutSettings
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.settings import setting


@dataclass(frozen=True)
class Settings(RolloutSettings):
    steps: int = setting(500_000, 1, 10**12)
    worlds: int = setting(64, 1, 65_536)
    layers: list[int] = setting([64])  # after the LSTM
    batch_size: int = setting(512, 2, 1_000_000)
    lstm_units: int = setting(64, 1, MAX_UNITS)


class MaskKeeper(BaseFeaturesExtractor):
    """Observations end with their mask. This takes it off, and keeps it for the choice that follows."""

    def __init__(self, observation_space: spaces.Box, size: int) -> None:
        super().__init__(observation_space, size)

    def forward(self, observations: Tensor) -> Tensor:
        self.allowed = observations[:, self.features_dim :]
        return observations[:, : self.features_dim]


class MaskedLstmPolicy(RecurrentActorCriticPolicy):
    features_extractor: MaskKeeper

    def _get_action_dist_from_latent(self, latent_pi: Tensor) -> Distribution:
        if not isinstance(self.action_space, spaces.Discrete):
            return super()._get_action_dist_from_latent(latent_pi)
        scores = self.action_net(latent_pi).masked_fill(self.features_extractor.allowed == 0, MASKED_SCORE)
        return self.action_dist.proba_distribution(action_logits=scores)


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
            "features_extractor_class": MaskKeeper,
            "features_extractor_kwargs": {"size": self.features.size},
        }
        arguments = self.rollout_arguments(shows_masks=bool(self.practice.batch.action_count))
        self.model = RecurrentPPO(MaskedLstmPolicy, policy_kwargs=shape, **arguments)
        policy = self.model.policy
        head = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        self.network = nn.ModuleDict({"lstm": policy.lstm_actor, "head": head})

    def card(self) -> Card:
        card = super().card()
        memory = "an LSTM" if card.memory == "none" else f"an LSTM; {card.memory}"
        return replace(card, layers=[self.settings.lstm_units, *card.layers], memory=memory)


LEARNER = RecurrentPpoLearner
