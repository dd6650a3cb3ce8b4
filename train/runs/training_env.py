"""The worlds that a learner trains in: the game, with its features, shaping and curriculum."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from pocket_arcade.agents.aids.curriculum import Curriculum, curriculum_class
from pocket_arcade.agents.aids.features import PolicyInput, features_for
from pocket_arcade.agents.aids.shaping import Shaping, shaping_class
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import Game, make_game
from pocket_arcade.envs.core.loop import StepLoop, Transition
from pocket_arcade.envs.core.options import declared_options
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.threads import ThreadPool
from pocket_arcade.evaluation.worlds import Stream, derive_seeds
from pocket_arcade.train.runs.plan import Plan


class Outcome(NamedTuple):
    """A step as the learner meets it."""

    rewards: Array  # the game's, plus the shaping's bonus
    ended: Array
    cut: Array  # the numbers of the worlds that were truncated
    last_inputs: Array  # what those would have seen next


def aid_classes(
    game: Game[Any], aids: Mapping[str, Any]
) -> tuple[type[Shaping[Any, Any]], type[Curriculum[Any, Any]]]:
    """Training on a plain observation has the game's own rewards, unless the recipe's `aids` shape them."""
    shaping = shaping_class(game)
    is_plain = game.common.observation and not aids.keys() & declared_options(shaping)
    return Shaping if is_plain else shaping, curriculum_class(game)


def _joined(parts: list[PolicyInput]) -> PolicyInput:
    if len(parts) == 1:
        return parts[0]
    columns: list[Any] = [
        None if rows[0] is None else np.concatenate(rows) for rows in zip(*parts, strict=True)
    ]
    return PolicyInput(*columns)


class TrainingEnv:
    """`policy_input` is what the learner sees now. Ended worlds are reset within the same step."""

    def __init__(self, plan: Plan, worlds: int, steps_done: int, aided: bool = True) -> None:
        self.game = make_game(plan.id, plan.options)
        self.batch = Batch(self.game, worlds)
        self.state = self.batch.state
        network = plan.settings.get("network", "game")
        self.features = features_for(self.game, network)

        def build(kind: Callable[..., Any]) -> Any:
            return kind(self.game, worlds, **{name: plan.aids[name] for name in declared_options(kind)})

        shaping, curriculum = aid_classes(self.game, plan.aids) if aided else (Shaping, Curriculum)
        if self.game.common.num_starts and curriculum.changes_starts:
            curriculum = Curriculum
        self.shaping: Shaping[Any, Any] = build(shaping)
        self.curriculum: Curriculum[Any, Any] = build(curriculum)
        self._loop = StepLoop(self.batch, AutoresetMode.SAME_STEP, plan.settings["threads"])
        self._pool = ThreadPool(plan.settings["threads"])
        # Each thread has features of its own, since those may keep scratch arrays.
        self._features = [
            self.features,
            *(features_for(self.game, network) for _ in range(self._pool.threads - 1)),
        ]
        # A resumed run gets new worlds, and does not replay its first ones.
        self._seeds = derive_seeds(plan.seed, Stream.TRAINING, worlds, steps_done)
        self._returns = np.zeros(worlds)
        self._finished: list[Array] = []

    def update(self, progress: float) -> None:
        self.shaping.update(progress)
        self.curriculum.update(progress)

    def start(self) -> None:
        self.batch.reset(self.batch.everyone, self._seeds, None)
        self._observations = self.batch.observe()
        self._begin(self.batch.everyone)

    def step(self, choices: Array) -> Outcome:
        actions, space = self.policy_input.actions(choices), self.game.action_space
        if isinstance(space, spaces.Box):
            actions = actions.clip(space.low, space.high)
        transition = self._loop.step(actions, self._before_reset)
        self._begin(transition.ended)
        return self._outcome

    def _before_reset(self, transition: Transition) -> None:
        state, episodes = self.state, self.state.episodes
        transition.truncated[:] |= self.curriculum.truncates(state)
        ended, settled = transition.ended, transition.terminated | self.shaping.ends_return(state)
        self.curriculum.record(state, ended)
        rewards = (transition.rewards + self.shaping.bonus(state)).astype(np.float32)
        cut = np.flatnonzero(ended & ~settled)
        last = self.features.inputs(self.batch.observe(cut), self._observations[cut]) if len(cut) else cut
        self._outcome = Outcome(rewards, ended | settled, cut, last)
        self._returns += transition.rewards
        if ended.any():
            self._finished.append(np.column_stack([self._returns, episodes.steps, episodes.success])[ended])
            self._returns[ended] = 0.0

    def _deal(self, fresh: Array) -> None:
        self.curriculum.deal(self.state, fresh)

    def _begin(self, fresh: Array) -> None:
        """Looks at the worlds, of which the marked ones have just been reset."""
        if any_fresh := fresh.any():
            self._deal(fresh)
            self.shaping.begin(self.state, fresh)
        previous, self._observations = self._observations, self.batch.observe()
        if any_fresh:
            previous = previous.copy()  # the learner may still hold it as its last input
            previous[fresh] = self._observations[fresh]

        def encode(thread: int, worlds: slice) -> PolicyInput:
            return self._features[thread].encode(
                self._observations[worlds], previous[worlds], self.state.mask[worlds]
            )

        self.policy_input = _joined(self._pool.share(encode, self.batch.worlds))

    def readings(self) -> dict[str, Any]:
        """How the episodes since the last call went, in the game's rewards but on the curriculum's starts."""
        readings = {f"curriculum/{name}": value for name, value in self.curriculum.levels.items()}
        if self._finished:
            means = np.concatenate(self._finished).mean(axis=0).tolist()
            readings |= zip(("practice/return", "practice/length", "practice/success"), means, strict=True)
        self._finished = []
        return readings

    def close(self) -> None:
        self._loop.close()
        self._pool.close()
