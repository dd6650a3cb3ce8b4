"""Self-play: PPO on both sides of each round and, in some worlds, against past versions and exploiters."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("self-play")

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.train.ppo import PpoLearner
from pocket_arcade.train.runs.exploiters import Exploiters
from pocket_arcade.train.runs.general_recipe import STEPS_PER_MINUTE
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.opponents import Pool, SelfPlayEnv, weights_of
from pocket_arcade.train.runs.ppo_settings import PpoSettings
from pocket_arcade.train.runs.settings import MAX_STEPS

SETTLING_RATE, SETTLING_BONUS = 0.35, 0.15  # of the first learning rate, and of the first bonuses
COOLING = 0.25  # the last share of the settling, in which both fall to their ends
MOST_RARITY_BONUS = 10  # standard deviations of the advantages


@dataclass(frozen=True)
class Settings(PpoSettings):
    play: Annotated[
        Literal["greedy", "samples"],
        Option("Whether the agent draws its actions. One that always takes its best is easy to read."),
    ] = "samples"
    pool_size: Annotated[int, Option("The past versions that are kept, spread over the run.", 1, 256)] = 32
    past_opponents: Annotated[int, Option("How many of them play at one time.", 1, 64)] = 2
    past_share: Annotated[
        float,
        Option("The share of the worlds that past versions and exploiters play.", 0, 1),
    ] = 0.5
    rounds_per_draw: Annotated[
        int, Option("The rollouts after which new opponents are drawn from the pool.", 1, 10_000)
    ] = 8
    settling: Annotated[
        float,
        Option("The last share of the run, with the magnet and a steady learning rate.", 0, 1),
    ] = 0.0
    settles_after: Annotated[
        int, Option("It settles no sooner than this step, so that a short run learns to fight.", 0, MAX_STEPS)
    ] = 0
    exploiters: Annotated[
        int, Option("How many opponents learn to beat the agent while it settles. Their steps count.", 0, 16)
    ] = 0
    exploiter_steps: Annotated[
        int, Option("The steps after which one of them retires, and a new one starts.", 1, MAX_STEPS)
    ] = 24_000_000
    magnet: Annotated[
        float, Option("The weight of the KL divergence from a running mean of the network's weights.", 0, 100)
    ] = 0.4
    magnet_memory: Annotated[float, Option("The share of the run that this mean spans.", 0.001, 1)] = 0.015
    rarity_bonus: Annotated[
        float, Option("An action's advantage first gains this, divided by its chance. It fades to 0.", 0, 1)
    ] = 0.0


class SelfPlayLearner(PpoLearner):
    """The id's own opponent plays only in validations, which are reported and choose nothing."""

    settings_class = Settings
    settings: Settings
    env: SelfPlayEnv
    keeps_latest = True

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        return None if isinstance(game, TwoPlayerGame) else "it is a game for one player"

    def build(self) -> None:
        settings = self.settings
        self.env = SelfPlayEnv(self.plan, settings.worlds, settings.past_share, self.steps, self.seed + 1)
        super().build()
        self._versions = Pool(self, settings.pool_size)
        self._versions.add(weights_of(self.network))
        self._magnet: Network | None = None  # until the run settles
        self._rng, self._rounds = np.random.default_rng(self.seed + 2), 0
        length = min(settings.steps, (self.plan.minutes or np.inf) * STEPS_PER_MINUTE)
        self._settling = min(settings.settling, max(1 - settings.settles_after / length, 0))
        self._exploiters = None  # a short run has them too, since it may be resumed as a long one
        if settings.exploiters and settings.settling and self.env.past is not None:
            sizes = settings.exploiters, settings.exploiter_steps, settings.pool_size
            self._exploiters = Exploiters(self, *sizes, self._rng)

    def learn_round(self) -> dict[str, float]:
        settings, pool, live, figures = self.settings, self._versions, [], {}
        if len(pool) <= self.progress * settings.pool_size:
            pool.add(weights_of(self.network))
        if self._is_settling:
            self._move_magnet()
            if exploiters := self._exploiters:
                self.steps += exploiters.learn_round()
                pool, live = exploiters.retired or pool, exploiters.networks
                figures = {"train/exploiter_wins": exploiters.best_wins}
        if self.env.past is not None:
            if self._rounds % settings.rounds_per_draw == 0:
                self._drawn = [
                    pool.player(n) for n in self._rng.integers(len(pool), size=settings.past_opponents)
                ]
            self.env.past.networks = live + self._drawn
        self._rounds += 1
        return super().learn_round() | figures

    @property
    def _is_settling(self) -> bool:
        return self._settling > 0 and self.progress >= 1 - self._settling

    @property
    def _stage_progress(self) -> float:
        """From 0 to 1 before the settling, and again within it."""
        start = 1 - self._settling
        if self._is_settling:
            return (self.progress - start) / self._settling
        return self.progress / start

    @property
    def _heat(self) -> float:
        return min((1 - self._stage_progress) / COOLING, 1)

    @property
    def learning_rate(self) -> float:
        if self._is_settling:
            return SETTLING_RATE * self.settings.learning_rate * self._heat
        return self._rate_at(self._stage_progress)

    @property
    def _faded(self) -> float:
        """How far the bonuses for entropy and rarity have fallen. Each makes the agent easier to beat."""
        if self._is_settling:
            return 1 - SETTLING_BONUS * self._heat
        return self._stage_progress * (1 - SETTLING_BONUS * bool(self._settling))

    @property
    def entropy_weight(self) -> float:
        return self.settings.entropy_weight(self._faded)

    def _move_magnet(self) -> None:
        """Two learners chase each other round an equilibrium. The pull of their recent past damps that."""
        weights = weights_of(self.network)
        if self._magnet is None:
            self._mean, self._mean_at = weights, self.progress
        share = min((self.progress - self._mean_at) / self.settings.magnet_memory, 1)
        self._mean, self._mean_at = self._mean.lerp(weights, share), self.progress
        self._magnet = self._versions.bound(self._mean)

    def _loss(
        self, inputs: Tensor, allowed: Tensor, actions: Tensor, old: Tensor, edges: Tensor, returns: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Both regularisers are added to the advantages, which gives their gradients on average."""
        # A log barrier keeps a rare action in use, where an entropy bonus hardly pulls on it.
        if weight := self.settings.rarity_bonus * (1 - self._faded):
            edges = edges + (weight * ((-old).exp() - allowed.sum(dim=1))).clamp(max=MOST_RARITY_BONUS)
        if self._magnet is not None:  # magnetic mirror descent (Sokota et al., 2023)
            scores = torch.as_tensor(self._magnet(inputs.float().cpu().numpy())[:, :-1], device=self.device)
            logs = scores.where(allowed, MASKED_SCORE).log_softmax(dim=1).gather(1, actions[:, None])[:, 0]
            edges = edges - self.settings.magnet * (old - logs)
        return super()._loss(inputs, allowed, actions, old, edges, returns)

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        exploiters = self._exploiters.parts() if self._exploiters else {}
        return super().parts() | self._versions.parts("pool") | exploiters
