"""PPO with an LSTM, for games that hide their past: SB3's, with masks added."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("recurrent-ppo")

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.distributions import Distribution
from torch import Tensor, nn

from pocket_arcade.agents.policies.card import MAX_LAYERS, MAX_UNITS, Card
from pocket_arcade.envs.core.options import Option
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.ppo_settings import RolloutSettings
from pocket_arcade.train.runs.sb3_learner import Sb3Learner
from pocket_arcade.train.runs.settings import BatchSize, Steps, Worlds


@dataclass(frozen=True)
class Settings(RolloutSettings):
    steps: Steps = 500_000
    worlds: Worlds = 64
    layers: Annotated[
        list[int], Option("The units of each hidden layer after the LSTM.", 1, MAX_UNITS, MAX_LAYERS - 1)
    ] = field(default_factory=lambda: [64])
    batch_size: BatchSize = 512
    lstm_units: Annotated[int, Option("The units of the LSTM.", 1, MAX_UNITS)] = 64

    def ppo_arguments(self) -> dict[str, Any]:
        """The settings under SB3's names."""
        samples = self.worlds * self.rollout_steps
        if samples % min(self.batch_size, samples) == 1:
            raise ValueError("batch_size leaves a last batch of one sample, which has no spread; change it")
        return {
            "batch_size": min(self.batch_size, samples),
            "n_steps": self.rollout_steps,
            "n_epochs": self.epochs,
            "gae_lambda": self.gae_lambda,
            "clip_range": self.clip_range,
            "vf_coef": self.value_weight,
            "max_grad_norm": self.max_grad_norm,
        }


def _unroll(lstm: Any, inputs: Tensor, memory: Any, starts: Tensor) -> tuple[Tensor, Any]:
    """Rows are padded sequences, one after another. SB3 cuts them so that episodes start at their heads."""
    sequences = memory[0].shape[1]
    continuing = 1 - starts.reshape(sequences, -1)[None, :, :1]
    by_time = inputs.reshape(sequences, -1, lstm.input_size).transpose(0, 1)
    outputs, memory = lstm(by_time, (memory[0] * continuing, memory[1] * continuing))
    return outputs.transpose(0, 1).flatten(0, 1), memory


class MaskedLstmPolicy(RecurrentActorCriticPolicy):
    """What RecurrentPPO asks of a policy. The actor and the critic have an LSTM each.

    Observations end with their mask, so that the rollout buffer keeps it. The LSTMs do not see it.
    """

    def _actor(self, obs: Tensor, memory: Any, starts: Tensor) -> tuple[Distribution, Any]:
        outputs, memory = _unroll(self.lstm_actor, self.features_extractor(obs), memory, starts)
        scores = self.action_net(self.mlp_extractor.forward_actor(outputs))
        if not isinstance(self.action_space, spaces.Discrete):
            return self.action_dist.proba_distribution(scores, self.log_std), memory
        illegal = obs[:, -scores.shape[1] :] == 0
        return self.action_dist.proba_distribution(scores.masked_fill(illegal, MASKED_SCORE)), memory

    def _critic(self, obs: Tensor, memory: Any, starts: Tensor) -> tuple[Tensor, Any]:
        outputs, memory = _unroll(self.lstm_critic, self.features_extractor(obs), memory, starts)
        return self.value_net(self.mlp_extractor.forward_critic(outputs)), memory

    def forward(  # type: ignore[override]
        self, obs: Tensor, lstm_states: RNNStates, episode_starts: Tensor, deterministic: bool = False
    ) -> tuple[Tensor, Tensor, Tensor, RNNStates]:
        choices, actor_memory = self._actor(obs, lstm_states.pi, episode_starts)
        values, critic_memory = self._critic(obs, lstm_states.vf, episode_starts)
        actions = choices.get_actions(deterministic)
        return actions, values, choices.log_prob(actions), RNNStates(actor_memory, critic_memory)

    def evaluate_actions(  # type: ignore[override]
        self, obs: Tensor, actions: Tensor, lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        choices, _ = self._actor(obs, lstm_states.pi, episode_starts)
        values, _ = self._critic(obs, lstm_states.vf, episode_starts)
        return values, choices.log_prob(actions), choices.entropy()


class RecurrentPpoLearner(Sb3Learner[Settings]):
    settings_class = Settings
    network_kind = "lstm"

    def build(self) -> None:
        settings = self.settings
        self.require_room(2 * settings.worlds * settings.rollout_steps, "worlds or rollout_steps")
        self.round_steps = settings.rollout_steps
        shape = {
            "net_arch": settings.layers,
            "activation_fn": nn.ReLU,
            "lstm_hidden_size": settings.lstm_units,
            **self.extractor_arguments(),
        }
        arguments = self.arguments(shows_masks=bool(self.env.batch.action_count)) | settings.ppo_arguments()
        self.model = RecurrentPPO(MaskedLstmPolicy, policy_kwargs=shape, **arguments)
        policy = self.model.policy
        head = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        self.network = policy.features_extractor.before(
            nn.ModuleDict({"lstm": policy.lstm_actor, "head": head})
        )

    def learn_round(self) -> dict[str, float]:
        self.model.ent_coef = self.settings.entropy_weight(self.progress)
        return super().learn_round()

    def card(self) -> Card:
        card = super().card()
        memory = "an LSTM" if card.memory == "none" else f"an LSTM; {card.memory}"
        return replace(card, layers=[self.settings.lstm_units, *card.layers], memory=memory)
