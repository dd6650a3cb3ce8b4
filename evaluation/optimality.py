"""Where a game can prove the fewest steps that win: how many of an agent's steps were optimal.

The regret of a step is 1 + the fewest steps after it - the fewest steps before it. An optimal step has none.
"""

from typing import Any, NamedTuple

import numpy as np

from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.waiting import progress_bar
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.cache import cached
from pocket_arcade.evaluation.episodes import WORLDS_AT_ONCE, Played, Replay
from pocket_arcade.evaluation.worlds import Stream, derive_seeds, make_worlds

SAMPLED_FAILURES, SAMPLED_STEPS = 50, 2000
_SAMPLE_PART = 2**31  # of the agents' stream, far beyond the parts that agents draw from
_SOLVES_AT_ONCE = 64


class Optimum:
    """A game's `optimum` part."""

    def __init__(self, fewest_steps: Any) -> None:
        self._fewest_steps = fewest_steps
        # If every legal step that is not optimal has one and the same regret, this is it.
        self.detour: int | None = getattr(fewest_steps, "detour", None)

    @classmethod
    def of(cls, game: Game[Any]) -> "Optimum | None":
        fewest_steps = game.spec.load("optimum")(game) if game.spec.optimum and game.can_be_won else None
        return None if fewest_steps is None else cls(fewest_steps)

    def distances(self, observations: Array) -> Array:
        """For rows of the id's own observation. One that repeats is solved once."""
        distinct, places = np.unique(observations, axis=0, return_inverse=True)
        found = np.zeros(len(distinct), np.int64)
        with progress_bar("Finding the shortest solutions", len(found), "boards") as bar:
            for first in range(0, len(found), _SOLVES_AT_ONCE):
                some = distinct[first : first + _SOLVES_AT_ONCE]
                found[first : first + len(some)] = self._fewest_steps.distances(some)
                bar.update(len(some))
        return found[places.ravel()]

    def regrets(self, before: Array, after: Array) -> Array:
        here, there = np.split(self.distances(np.concatenate([before, after])), 2)
        regrets: Array = 1 + there - here
        return regrets

    def regrets_along(self, env_id: str, options: dict[str, Any], seed: int, actions: Array) -> Array:
        replay = Replay(env_id, options, [seed], [actions])
        observation = replay.batch.state.observation[0]
        seen = np.array([*(observation.copy() for _ in replay.steps()), observation])
        return self.regrets(seen[:-1], seen[1:])


class Share(NamedTuple):
    optimal: float | None
    steps: int  # that it was worked out from


class Judge:
    """Compares the episodes that an agent played with the best possible ones."""

    def __init__(self, optimum: Optimum, episodes: EpisodeSet, played: Played) -> None:
        assert played.successes is not None
        self._optimum, self._episodes, self._played, self._won = optimum, episodes, played, played.successes

    def _replay(self, episodes: Array) -> Replay:
        seeds, actions = self._episodes.seeds, self._played.actions
        chosen = [seeds[episode] for episode in episodes], [actions[episode] for episode in episodes]
        return Replay(self._episodes.id, self._episodes.rules, *chosen)

    def fewest_steps(self, episodes: Array) -> Array:
        """From the start of each of the numbered episodes."""
        ours = self._episodes

        def solve(missing: Array) -> Array:
            env = make_worlds(ours.id, len(missing), ours.rules)
            return self._optimum.distances(env.reset(seed=[ours.seeds[episode] for episode in missing])[0])

        if not len(episodes):
            return np.zeros(0, np.int64)
        return cached(ours.game, "optimum", ours.id, ours.rules, ours.seed, episodes, solve).astype(np.int64)

    def regrets(self, episode: int) -> Array:
        ours = self._episodes
        return self._optimum.regrets_along(
            ours.id, ours.rules, ours.seeds[episode], self._played.actions[episode]
        )

    def share(self) -> Share:
        chance = np.random.default_rng(derive_seeds(self._episodes.seed, Stream.AGENT, 1, _SAMPLE_PART))
        if not self._played.lengths.any():
            return Share(None, 0)
        return self._share_of_steps(chance) if self._optimum.detour is None else self._share_by_ends(chance)

    def _share_by_ends(self, chance: np.random.Generator) -> Share:
        """Regrets add up to the length less the distance gained, so an episode's two ends count its detours.

        The end of a failure costs a solve that no cache can save, so a sample stands for the failures.
        """
        lengths, won, lost = self._played.lengths, np.flatnonzero(self._won), np.flatnonzero(~self._won)
        sample = np.sort(chance.choice(lost, min(len(lost), SAMPLED_FAILURES), replace=False))
        weight = lengths[lost].sum() / max(lengths[sample].sum(), 1)
        optimal = self._optimal_steps(won) + weight * self._optimal_steps(sample)
        return Share(float(optimal / lengths.sum()), int(lengths[won].sum() + lengths[sample].sum()))

    def _optimal_steps(self, episodes: Array) -> float:
        assert self._optimum.detour is not None
        steps, masked = int(self._played.lengths[episodes].sum()), 0
        regret = steps - int(self.fewest_steps(episodes).sum())
        for first in range(0, len(episodes), WORLDS_AT_ONCE):
            replay = self._replay(episodes[first : first + WORLDS_AT_ONCE])
            state, worlds = replay.batch.state, np.arange(replay.batch.worlds)
            for actions, active in replay.steps():  # a masked action changes nothing: its regret is 1
                masked += int(np.count_nonzero(active & (state.mask[worlds, actions] == 0)))
            regret += int(self._optimum.distances(state.observation[~state.episodes.success]).sum())
        return steps - masked - (regret - masked) / self._optimum.detour

    def _share_of_steps(self, chance: np.random.Generator) -> Share:
        lengths = self._played.lengths
        ends = np.cumsum(lengths)
        sample = chance.choice(ends[-1], min(ends[-1], SAMPLED_STEPS), replace=False)
        owners = np.searchsorted(ends, sample, side="right")
        steps = sample - (ends - lengths)[owners]
        episodes, worlds = np.unique(owners, return_inverse=True)
        replay = self._replay(episodes)
        seen = replay.batch.state.observation
        before, after = np.zeros((2, len(sample), *seen.shape[1:]), seen.dtype)
        for step, _ in enumerate(replay.steps()):
            before[steps == step] = seen[worlds[steps == step]]
            after[steps == step - 1] = seen[worlds[steps == step - 1]]
        last = steps == replay.lengths.max() - 1
        after[last] = seen[worlds[last]]
        return Share(float((self._optimum.regrets(before, after) == 0).mean()), len(sample))
