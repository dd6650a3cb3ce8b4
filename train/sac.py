"""SAC, from SB3, for continuous actions."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("sac")

from dataclasses import dataclass
from typing import Any

from gymnasium import spaces
from stable_baselines3 import SAC
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.envs.core.game import Game
from pocket_arcade.train.runs.sb3_learner import ReplaySettings, Sb3Learner
from pocket_arcade.train.runs.settings import setting


@dataclass(frozen=True)
class Settings(ReplaySettings):
    tau: float = setting(0.01)  # how far the target critics move at each gradient step
    first_entropy: float = setting(0.1, 1e-6, 10)  # the entropy bonus's weight, which SAC then tunes


class SacLearner(Sb3Learner[Settings]):
    settings_class = Settings
    network_kind = "squashed"

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        continuous = isinstance(game.action_space, spaces.Box)
        return None if continuous else "it needs continuous actions, and these are discrete; try ppo or dqn"

    def build(self) -> None:
        settings = self.settings
        self.model = SAC(
            "MlpPolicy",
            policy_kwargs={"net_arch": settings.layers, "optimizer_kwargs": {"fused": True}},
            tau=settings.tau,
            ent_coef=f"auto_{settings.first_entropy}",
            **self.replay_arguments(settings),
            **self.arguments(),
        )
        self.network = nn.Sequential(*self.model.actor.latent_pi, self.model.actor.mu)

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {
            "policy": self.model.policy,
            "actor_optimizer": self.model.actor.optimizer,
            "critic_optimizer": self.model.critic.optimizer,
            "log_entropy_weight": self.model.log_ent_coef,
            "entropy_optimizer": self.model.ent_coef_optimizer,
        }


LEARNER = SacLearner
