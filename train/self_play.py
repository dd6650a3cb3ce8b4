"""Self-play: PPO as player 0, against itself and a pool of its own past versions as player 1."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("self-play")

import copy
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim import Optimizer

from pocket_arcade.agents.networks.trainable import fast_precision
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.train import ppo
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.ppo_settings import PpoSettings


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
        Option("The share of the worlds that past versions play. The present one plays the rest.", 0, 1),
    ] = 0.5
    rounds_per_draw: Annotated[
        int, Option("The rollouts after which new opponents are drawn from the pool.", 1, 10_000)
    ] = 8


class SelfPlayLearner(ppo.PpoLearner):
    """The id's own opponent plays only in validations, which are reported and choose nothing."""

    settings_class = Settings
    settings: Settings
    keeps_latest = True

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        return None if isinstance(game, TwoPlayerGame) else "it is a game for one player"

    def build(self) -> None:
        super().build()
        settings, game = self.settings, self.env.game
        assert isinstance(game, TwoPlayerGame)
        game.opponent = self._opponents_actions
        self._swap, self._seat = game.swap, Batch(game, settings.worlds)
        self._previous: Array | None = None
        self._rng = np.random.default_rng(self.seed)

        weights = parameters_to_vector(self.network.parameters()).detach()
        self.require_room(
            settings.pool_size * len(weights) // (self.features.size + self.features.choices), "pool_size"
        )
        self._pool = weights.repeat(settings.pool_size, 1)
        self._filled = torch.ones((), dtype=torch.int64)
        self._rounds = 0
        # Each opponent plays one range of the worlds, in one pass.
        self._players = [*(copy.deepcopy(self.network) for _ in range(settings.past_opponents)), self.network]
        edges = np.linspace(0, settings.past_share * settings.worlds, settings.past_opponents + 1)
        self._worlds_of = np.diff([*edges.astype(int), settings.worlds]).tolist()

    def learn_round(self) -> dict[str, float]:
        filled, size = int(self._filled), self.settings.pool_size
        if filled < size and self.progress * size >= filled:
            self._pool[filled] = parameters_to_vector(self.network.parameters()).detach()
            self._filled += 1
        if self._rounds % self.settings.rounds_per_draw == 0:
            for player in self._players[:-1]:
                vector_to_parameters(self._pool[self._rng.integers(int(self._filled))], player.parameters())
        self._rounds += 1
        return super().learn_round()

    @torch.no_grad()
    def _opponents_actions(self, state: Any) -> Array:
        self._swap(state, self._seat.state)
        observations = self._seat.observe()
        previous = observations if self._previous is None else self._previous
        fresh = state.episodes.steps == 0
        previous[fresh], self._previous = observations[fresh], observations
        seen = self.features.encode(observations, previous, self._seat.state.mask)
        parts = torch.split(torch.as_tensor(seen.inputs, device=self.device).float(), self._worlds_of)
        with fast_precision(self.device, self.settings.bfloat16):
            outputs = [player(part) for player, part in zip(self._players, parts, strict=True) if len(part)]
        scores = torch.cat(outputs).float()
        scores = scores[:, :-1].masked_fill(~torch.as_tensor(seen.allowed, device=self.device), MASKED_SCORE)
        totals = scores.softmax(dim=1).cumsum(dim=1)
        choices = (totals <= torch.rand_like(totals[:, :1]) * totals[:, -1:]).sum(dim=1)
        return seen.actions(choices.clamp_max(totals.shape[1] - 1).cpu().numpy())

    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        return super().parts() | {"pool": self._pool, "pool_filled": self._filled}
