"""SAC, from SB3, for continuous actions."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("sac")

from dataclasses import dataclass
from typing import Annotated, Any

from gymnasium import spaces
from stable_baselines3 import SAC
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import Option
from pocket_arcade.train.dqn import REPLAY_ROUND, ReplaySettings
from pocket_arcade.train.runs.sb3_learner import Sb3Learner


@dataclass(frozen=True)
class Settings(ReplaySettings):
    tau: Annotated[float, Option("How far the target critics move at each gradient step.", 0, 1)] = 0.01
    first_entropy: Annotated[
        float, Option("The first weight of the entropy bonus, which SAC then tunes.", 1e-6, 10)
    ] = 0.1


class SacLearner(Sb3Learner[Settings]):
    settings_class = Settings
    network_kind = "squashed"

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        continuous = isinstance(game.action_space, spaces.Box)
        return None if continuous else "it needs continuous actions, and these are discrete; try ppo or dqn"

    def build(self) -> None:
        settings = self.settings
        self.require_room(2 * settings.buffer_size + settings.batch_size, "buffer_size")
        self.round_steps = REPLAY_ROUND
        self.model = SAC(
            "MlpPolicy",
            policy_kwargs={"net_arch": settings.layers, "optimizer_kwargs": {"fused": True}}
            | self.extractor_arguments(),
            tau=settings.tau,
            ent_coef=f"auto_{settings.first_entropy}",
            learning_starts=self.steps + settings.warm_up_steps,
            **settings.replay_arguments(),
            **self.arguments(),
        )
        actor = self.model.actor
        self.network = actor.features_extractor.before(nn.Sequential(*actor.latent_pi, actor.mu))

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {
            "policy": self.model.policy,
            "actor_optimizer": self.model.actor.optimizer,
            "critic_optimizer": self.model.critic.optimizer,
            "log_entropy_weight": self.model.log_ent_coef,
            "entropy_optimizer": self.model.ent_coef_optimizer,
        }
