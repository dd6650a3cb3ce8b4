"""Self-play: PPO on both sides of each round and, in a share of the worlds, against its own past versions."""

if __name__ == "__main__":
    from pocket_arcade.train.runs.script import run_as_script

    run_as_script("self-play")

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector
from torch.optim import Optimizer

from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.loop import StepLoop
from pocket_arcade.envs.core.options import Option
from pocket_arcade.envs.core.state import Array, world_range
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.train.exploit import learn
from pocket_arcade.train.ppo import PpoLearner
from pocket_arcade.train.runs.actor_critic import draw
from pocket_arcade.train.runs.learner import MASKED_SCORE
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.ppo_settings import PpoSettings
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

FEWEST_EXPLOITER_STEPS = 200_000  # in fewer, one would learn nothing
FRESH_PROGRESS = 1 / 3  # later exploiters start as copies of the agent, since a fresh one could not catch up
SETTLING_RATE, SETTLING_FADE = 0.25, 0.85  # at its start: of the learning rate, and of the bonuses' fall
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
        Option("The share of the worlds that past versions play. The present one plays the rest.", 0, 1),
    ] = 0.5
    rounds_per_draw: Annotated[
        int, Option("The rollouts after which new opponents are drawn from the pool.", 1, 10_000)
    ] = 8
    exploiters: Annotated[
        int, Option("How many opponents learn to beat the agent during the run, and join the pool.", 0, 256)
    ] = 0
    exploiter_share: Annotated[float, Option("Their share of the steps before the settling.", 0.01, 0.9)] = (
        0.2
    )
    settling: Annotated[
        float,
        Option("The last share of the run, with the magnet, a new learning rate and no pool.", 0, 1),
    ] = 0.0
    magnet: Annotated[
        float, Option("The weight of the KL divergence from a running mean of the network's weights.", 0, 100)
    ] = 0.4
    magnet_memory: Annotated[float, Option("The share of the run that this mean spans.", 0.001, 1)] = 0.015
    rarity_bonus: Annotated[
        float, Option("An action's advantage first gains this, divided by its chance. It fades to 0.", 0, 1)
    ] = 0.0


def _weights(network: nn.Module) -> Tensor:
    return parameters_to_vector(network.parameters()).detach().cpu()


class Pool:
    """Frozen networks of the learner's shape, each as a row of weights."""

    def __init__(self, learner: PpoLearner, size: int) -> None:
        features = learner.features
        self._new_network = partial(features.network, learner.settings.layers)
        self._shapes = {name: part.shape for name, part in learner.network.named_parameters()}
        self._sizes = [shape.numel() for shape in self._shapes.values()]
        learner.require_room(size * sum(self._sizes) // (features.size + features.choices), "pool_size")
        self._rows, self._filled = torch.zeros(size, sum(self._sizes)), torch.zeros((), dtype=torch.int64)
        self._players: dict[int, Network] = {}

    def __len__(self) -> int:
        return int(self._filled)

    def add(self, network: nn.Module) -> None:
        self._rows[len(self)] = _weights(network)
        self._filled += 1

    def bound(self, weights: Tensor) -> Network:
        """It plays on NumPy."""
        network, parts = (
            self._new_network(),
            zip(self._shapes.items(), torch.split(weights, self._sizes), strict=True),
        )
        network.bind({name: part.view(shape).clone().numpy() for (name, shape), part in parts})
        return network

    def player(self, number: int) -> Network:
        if number not in self._players:
            self._players[number] = self.bound(self._rows[number])
        return self._players[number]

    def parts(self, name: str) -> dict[str, nn.Module | Optimizer | Tensor]:
        return {name: self._rows, f"{name}_filled": self._filled}


class NetworkOpponents:
    """Player 1 of the first `worlds` worlds. Each of `networks` plays an equal range of them."""

    def __init__(self, env: TrainingEnv, worlds: int, seed: int) -> None:
        self.networks: list[Network] = []
        self._features, self._seat = env.features, Batch[Any](env.game, worlds)
        self._rng = np.random.default_rng(seed)
        self._previous: Array | None = None

    def __call__(self, state: Any) -> Array:
        seat = self._seat
        seat.game.swap(world_range(state, 0, seat.worlds), seat.state)
        observations, fresh = seat.observe(), seat.state.episodes.steps == 0
        previous = observations if self._previous is None else self._previous
        previous[fresh], self._previous = observations[fresh], observations
        seen = self._features.encode(observations, previous, seat.state.mask)
        parts = zip(
            self.networks, np.array_split(seen.inputs.astype(np.float32), len(self.networks)), strict=True
        )
        scores = np.concatenate([network(inputs) for network, inputs in parts if len(inputs)])
        assert seen.allowed is not None
        return seen.actions(draw(scores, seen.allowed, self._rng)[0])


class SelfPlayEnv(TrainingEnv):
    """After the worlds of past versions come twins: two worlds that are one round, seen from either side.

    The game is exactly fair, so twins with one seed stay mirror images while each gets the other's action.
    """

    def __init__(self, plan: Plan, worlds: int, past_share: float, steps_done: int, seed: int) -> None:
        super().__init__(plan, worlds, steps_done)
        rounds = int(worlds * (1 - past_share)) // 2
        alone = worlds - 2 * rounds
        self.twins = np.r_[:alone, alone + rounds : worlds, alone : alone + rounds]
        self._seeds[alone + rounds :] = self._seeds[alone : alone + rounds]
        self._sides = [world_range(self.state, first, first + rounds) for first in (alone, alone + rounds)]
        self._loop = StepLoop(self.batch, AutoresetMode.SAME_STEP)  # threads would part the twins
        self.past = NetworkOpponents(self, alone, seed) if alone else None
        assert isinstance(self.game, TwoPlayerGame)
        self.game.opponent = self._others

    def _deal(self, fresh: Array) -> None:
        super()._deal(fresh)
        assert isinstance(self.game, TwoPlayerGame)
        self.game.swap(*self._sides)  # a curriculum may have favoured one player

    def _others(self, state: Any) -> Array:
        actions: Array = self.batch.actions[self.twins]
        if self.past is not None:
            drawn = self.past(state)
            actions[: len(drawn)] = drawn
        return actions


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
        self._versions, self._exploiters = Pool(self, settings.pool_size), Pool(self, settings.exploiters)
        self._versions.add(self.network)
        self._magnet: Network | None = None  # until the run settles
        self._rng, self._rounds = np.random.default_rng(self.seed + 2), 0

    def learn_round(self) -> dict[str, float]:
        settings, versions, exploiters = self.settings, self._versions, self._exploiters
        if len(versions) <= self.progress * settings.pool_size:
            versions.add(self.network)
        if self._is_settling:
            self._settle()
        elif len(exploiters) + 1 <= self.progress / (1 - settings.settling) * (settings.exploiters + 1):
            self._add_exploiter(round(self.steps * settings.exploiter_share / (len(exploiters) + 1)))
        if self.env.past is not None and self._rounds % settings.rounds_per_draw == 0:
            self.env.past.networks = [self._opponent(number) for number in range(settings.past_opponents)]
        self._rounds += 1
        return super().learn_round()

    @property
    def _is_settling(self) -> bool:
        return self.settings.settling > 0 and self.progress >= 1 - self.settings.settling

    @property
    def learning_rate(self) -> float:
        """It falls to zero before the settling, and again within it."""
        settings, start = self.settings, 1 - self.settings.settling
        if self._is_settling:
            return SETTLING_RATE * self._rate_at((self.progress - start) / settings.settling)
        return self._rate_at(self.progress / start)

    @property
    def _faded(self) -> float:
        """How far the bonuses for entropy and rarity have fallen. Each makes the agent easier to beat."""
        start = 1 - self.settings.settling
        if not 0 < start < 1:
            return self.progress
        return float(np.interp(self.progress, [0, start, 1], [0, SETTLING_FADE, 1]))

    @property
    def entropy_weight(self) -> float:
        return self.settings.entropy_weight(self._faded)

    def _settle(self) -> None:
        """Two learners chase each other round an equilibrium. The pull of their recent past damps that."""
        settings, weights = self.settings, _weights(self.network)
        if self._magnet is None:
            self.env.close()
            # Fixed opponents would teach the agent to be predictable in its turn.
            self.env = SelfPlayEnv(self.plan, settings.worlds, 0.0, self.steps, self.seed + 3)
            self.env.update(self.progress)
            self.env.start()
            self._mean, self._mean_at, self._rounds = weights, self.progress, 0
        self._mean = self._mean.lerp(
            weights, min((self.progress - self._mean_at) / settings.magnet_memory, 1)
        )
        self._magnet, self._mean_at = self._versions.bound(self._mean), self.progress

    def _opponent(self, number: int) -> Network:
        """Of every three, the first is any exploiter, the second the newest, and the third a past version."""
        pool = self._exploiters if len(self._exploiters) and number % 3 < 2 else self._versions
        is_newest = pool is self._exploiters and number % 3 == 1
        return pool.player(len(pool) - 1 if is_newest else int(self._rng.integers(len(pool))))

    def _add_exploiter(self, steps: int) -> None:
        if steps < FEWEST_EXPLOITER_STEPS or self.env.past is None:
            return
        settings, seed = self.settings, int(self._rng.integers(2**32))
        tuned = {"network": settings.network, "layers": settings.layers, "threads": 1}
        plan = make_plan(Request(self.plan.id, "ppo", seed, steps, options=self.plan.options, tuned=tuned))
        exploiter = PpoLearner(plan, self.device, 0)
        if self.progress > FRESH_PROGRESS:
            exploiter.network.load_state_dict(self.network.state_dict())
        target = NetworkOpponents(exploiter.env, exploiter.settings.worlds, seed)
        target.networks = [self._versions.bound(_weights(self.network))]
        assert isinstance(exploiter.env.game, TwoPlayerGame)
        exploiter.env.game.opponent = target
        for _ in learn(exploiter):
            pass
        torch.set_num_threads(settings.threads)
        self._exploiters.add(exploiter.network)
        self.steps += exploiter.steps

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
        exploiters = self._exploiters.parts("exploiters") if self.settings.exploiters else {}
        return super().parts() | self._versions.parts("pool") | exploiters
