"""A beam search through the steps that are certain, and sequential halving among the steps of chance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pocket_arcade.agents.planning.selection import Transpositions, best_of_each
from pocket_arcade.envs.core.options import real_number, seed_number, whole_number
from pocket_arcade.envs.core.rng import streams
from pocket_arcade.envs.core.search_states import States, hash_rows, reseeded
from pocket_arcade.envs.core.simulator import Simulator
from pocket_arcade.envs.core.state import Array

MAX_BUDGET, MAX_DEPTH = 100_000, 1000
POSITIONS_AT_ONCE = 16_384  # roots are searched in groups, whose beams stay in the processor's cache
CHILDREN_PER_POSITION = 2  # some children are repeats, and the policy rules others out
PRIOR_SAMPLES = 6  # what the network expects of a step of chance counts as so many samples
SAMPLED_STEPS = 32  # the samples get the budget of as many steps as led to them, up to this
FEWEST_DEEP_SAMPLES = 2
NONE = -1
Judge: TypeAlias = Callable[[States], Any]


@dataclass(frozen=True)
class SearchResult:
    """What `search` found. Each array has one row per state."""

    actions: Array
    """The first action of the best plan. It is 0 for a state that has ended."""
    values: Array
    """The discounted rewards that are expected of that plan, plus the value of where it leads."""
    plans: Array
    """Its actions, and then -1. A plan stops at the game's end, at `depth`, or after a step of chance."""
    positions: int
    """How many positions were judged in all."""


class Lines(NamedTuple):
    """Lines of play, sorted by root. Each is the way to a node of the tree, and then one action."""

    roots: Array
    nodes: Array
    actions: Array
    gains: Array  # the discounted rewards so far
    scores: Array  # those, and the value of what is to come

    def at(self, places: Array) -> "Lines":
        return Lines(*(column[places] for column in self))


class Beam(NamedTuple):
    """The positions that were judged at one depth."""

    states: States
    lines: Lines
    policies: Array | None
    places: Array  # of those from which the search may go on


def _joined(parts: list[Lines]) -> Lines:
    return Lines(*map(np.concatenate, zip(*parts, strict=True)))


def _checked(name: str, answer: Any, shape: tuple[int, ...]) -> Array:
    numbers = np.asarray(answer.detach().cpu().double() if hasattr(answer, "detach") else answer, np.float64)
    if numbers.shape not in (shape, (*shape, 1)):
        raise ValueError(f"{name} must return an array of shape {shape}, not {numbers.shape}")
    return numbers.reshape(shape)


def _require_finite(name: str, numbers: Array) -> Array:
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} returned a number that is not finite")
    return numbers


@dataclass
class _Search:
    """The search from one group of roots."""

    simulator: Simulator
    value: Judge
    policy: Judge | None
    budget: int
    gamma: float
    chance_gamma: float
    roots: States
    seed: int

    def __post_init__(self) -> None:
        self.positions = 0
        # Futures come from what is seen, so they are not the game's, and do not depend on the other roots.
        self._futures = hash_rows([self.roots.observation], len(self.roots)) ^ streams([self.seed])
        self._seen = Transpositions(len(self.roots), self.budget)
        self._tree: list[Lines] = []  # for each depth, the lines to the nodes that were expanded
        self._nodes = 0
        self._finished: list[Lines] = []
        self._best_finished = np.full(len(self.roots), -np.inf)
        self._gambles: list[Lines] = []  # lines that end with a step of chance; their gains lack its reward
        self._gamble_starts: list[States] = []
        self._gamble_depths: list[Array] = []

    def run(self, depth: int) -> tuple[Lines, Array]:
        """The best line of each root that can move, and its actions."""
        count = len(self.roots)
        nowhere = np.full(count, NONE)
        lines = Lines(np.arange(count), nowhere, nowhere, np.zeros(count), np.zeros(count))
        states = self.roots.with_futures(self._futures)
        self._seen.repeats(states.key, lines.gains, lines.roots)
        lines.scores[:], policies = self._judge(states, np.ones(count))
        beam = Beam(states, lines, policies, np.arange(count))
        while len(beam.places) and len(self._tree) < depth:
            beam = self._deepen(beam)
        sampled = [self._best_gambles()] if self._gambles else []
        ends = _joined([*self._finished, beam.lines.at(beam.places), *sampled])
        ends = ends.at(np.argsort(ends.roots, kind="stable"))
        best = ends.at(best_of_each(ends.scores, ends.roots, 1))
        return best, self._actions_of(best)

    def _judge(self, states: States, discounts: Array) -> tuple[Array, Array | None]:
        """The discounted values, and the actions' scores if those come with them.

        Nothing follows the game's end, but a truncated episode would have gone on.
        """
        self.positions += len(states)
        values, policies = np.zeros(len(states)), None
        if count := len(wanted := np.flatnonzero(~states.terminated & (discounts > 0))):
            answer = self.value(states if count == len(states) else states[wanted])
            if isinstance(answer, tuple) and len(answer) == 2:
                (scores, answer), policies = answer, np.zeros(states.action_mask.shape)
                policies[wanted] = _checked("policy", scores, (count, *states.action_mask.shape[1:]))
            values[wanted] = _require_finite("value", _checked("value", answer, (count,)))
        return discounts * values, policies

    def _promising(self, beam: Beam) -> Array:
        """The places of as many of the best lines as will have enough children."""
        roots, scores = beam.lines.roots[beam.places], beam.lines.scores[beam.places]
        children = np.bincount(roots, beam.states.action_mask.sum(axis=1)[beam.places])
        quotas = np.ceil(CHILDREN_PER_POSITION * self.budget * np.bincount(roots) / np.maximum(children, 1))
        places: Array = beam.places[best_of_each(scores, roots, quotas.astype(np.int64))]
        return places

    def _shortfalls(self, states: States, policies: Array | None, parents: Array, actions: Array) -> Array:
        """How far the policy puts each action below the best of its state."""
        if self.policy is not None:
            policies = _checked("policy", self.policy(states), states.action_mask.shape)
        if policies is None:
            return np.zeros(len(parents))
        scores, best = _require_finite("policy", policies[parents, actions]), np.full(len(states), -np.inf)
        np.maximum.at(best, parents, scores)
        shortfalls: Array = best[parents] - scores
        return shortfalls

    def _fresh(self, children: States, lines: Lines, going: Array) -> Array:
        """False for a position that is known already, unless a root's lines can only go round in a circle."""
        repeats = np.zeros(len(children), np.bool_)
        repeats[going] = self._seen.repeats(children.key[going], lines.gains[going], lines.roots[going])
        has_fresh = np.bincount(lines.roots, going & ~repeats) > 0
        fresh: Array = ~(repeats & has_fresh[lines.roots])
        return fresh

    def _deepen(self, beam: Beam) -> Beam:
        """Takes the beam one step further, and puts aside the lines that end."""
        kept, discount = self._promising(beam), self.gamma ** len(self._tree)
        states, lines = beam.states[kept], beam.lines.at(kept)
        policies = None if beam.policies is None else beam.policies[kept]
        children, parents, actions, rewards = self.simulator.expand(states)
        by_chance = self.simulator.by_chance(states, children, parents)
        priors = lines.scores[parents] - discount * self._shortfalls(states, policies, parents, actions)
        gains = lines.gains[parents] + discount * rewards
        longer = Lines(lines.roots[parents], self._nodes + parents, actions, gains, priors)
        self._tree.append(lines)
        self._nodes += len(states)

        ended = children.terminated | children.truncated
        open_ = np.flatnonzero(self._fresh(children, longer, ~(by_chance | ended)) & ~children.terminated)
        judged = children.terminated.copy()  # their value is known, so they cost nothing
        judged[open_[best_of_each(priors[open_], longer.roots[open_], self.budget)]] = True
        kept = np.flatnonzero(judged)
        children, longer = children[kept], longer.at(kept)
        by_chance, ended, parents, priors = by_chance[kept], ended[kept], parents[kept], priors[kept]
        discounts = discount * np.where(by_chance, self.chance_gamma, self.gamma)
        values, policies = self._judge(children, discounts)
        longer.scores[:] = longer.gains + values

        if by_chance.any():
            expected = (PRIOR_SAMPLES * priors + longer.scores) / (PRIOR_SAMPLES + 1)
            self._gambles.append(longer._replace(gains=lines.gains[parents], scores=expected).at(by_chance))
            self._gamble_starts.append(states[parents[by_chance]])
            self._gamble_depths.append(np.full(np.count_nonzero(by_chance), len(self._tree) - 1))
        if (finished := ended & ~by_chance).any():
            self._finished.append(longer.at(finished))
            np.maximum.at(self._best_finished, longer.roots[finished], longer.scores[finished])
        going = ~(by_chance | ended) & (longer.scores > self._best_finished[longer.roots])
        return Beam(children, longer, policies, np.flatnonzero(going))

    def _best_gambles(self) -> Lines:
        """Sequential halving: a round shares its samples among a root's lines, and drops the worse half."""
        lines, starts = _joined(self._gambles), States.join(self._gamble_starts)
        depths, left = np.concatenate(self._gamble_depths), np.argsort(lines.roots, kind="stable")
        left = left[best_of_each(lines.scores[left], lines.roots[left], self.budget)]
        sizes, steps = np.bincount(lines.roots[left]), np.ones(lines.roots.max() + 1, np.int64)
        np.maximum.at(steps, lines.roots, np.minimum(depths + 1, SAMPLED_STEPS))
        per_round = self.budget * steps // np.ceil(np.log2(np.maximum(sizes, 2))).astype(np.int64)
        # Where the very first step is chance, a budget that is large enough looks one step beyond it.
        deep = (steps == 1) & (per_round >= FEWEST_DEEP_SAMPLES * sizes**2) & (self.chance_gamma > 0)
        per_round[deep] //= np.maximum(sizes[deep], 1)
        drawn = np.ones(len(sizes), np.int64)
        while len(rivals := left[sizes[lines.roots[left]] > 1]):
            more, roots = np.maximum(per_round // np.maximum(sizes, 1), 1), lines.roots[rivals]
            each, firsts = np.repeat(rivals, more[roots]), np.cumsum(more[roots]) - more[roots]
            numbers = np.arange(len(each)) + np.repeat(drawn[roots] - firsts, more[roots])
            futures = self._futures[lines.roots[each]] + numbers.astype(np.uint64)  # rivals meet the same
            samples = self._sample(
                reseeded(starts[each], futures), lines.actions[each], deep[lines.roots[each]]
            )
            means = np.add.reduceat(samples, firsts) / more[roots]
            returns = lines.gains[rivals] + self.gamma ** depths[rivals] * means
            drawn += more
            lines.scores[rivals] += (returns - lines.scores[rivals]) * (more / (drawn + PRIOR_SAMPLES))[roots]
            sizes = (sizes + 1) // 2
            left = left[best_of_each(lines.scores[left], lines.roots[left], sizes)]
        return lines.at(left)

    def _sample(self, states: States, actions: Array, deep: Array) -> Array:
        """One return of each action. The best of the next actions takes the place of a `deep` one's value."""
        after, returns = self.simulator.step(states, actions)
        deep = deep & ~(after.terminated | after.truncated) & after.action_mask.any(axis=1)
        returns += self._judge(after, self.chance_gamma * ~deep)[0]
        if deep.any():
            children, parents, _, rewards = self.simulator.expand(after[deep])
            rewards += self._judge(children, np.full(len(children), self.chance_gamma))[0]
            firsts = np.flatnonzero(np.diff(parents, prepend=NONE))
            returns[deep] += self.chance_gamma * np.maximum.reduceat(rewards, firsts)
        return returns

    def _actions_of(self, lines: Lines) -> Array:
        tree, nodes = _joined(self._tree), lines.nodes.copy()
        depths = np.searchsorted(np.cumsum([len(layer.roots) for layer in self._tree]), nodes, side="right")
        plans, rows = np.full((len(nodes), len(self._tree)), NONE), np.arange(len(nodes))
        plans[rows, depths] = lines.actions
        for depth in reversed(range(depths.max(initial=0))):
            rows = np.flatnonzero(depths > depth)
            plans[rows, depth], nodes[rows] = tree.actions[nodes[rows]], tree.nodes[nodes[rows]]
        return plans


def search(
    simulator: Simulator,
    states: States,
    value: Judge,
    policy: Judge | None = None,
    *,
    budget: int = 100,
    depth: int = 200,
    gamma: float = 1.0,
    chance_gamma: float | None = None,
    seed: int = 0,
) -> SearchResult:
    """Plans from each of the states, with your own network. It never uses the future that a state holds.

    `value(states)` gives the return that is expected from each state. `policy(states)` gives a score for each
    action, in units of reward, and the search tries the better ones first. One network may give both at once,
    as a `value` that returns `(scores, values)`. `budget` is how many positions the search judges for each
    step that it looks ahead, up to `depth` steps. `gamma` discounts what follows a step, and `chance_gamma`,
    if given, what follows a step of chance. `seed` chooses the sampled futures.
    """
    are_functions = callable(value) and (policy is None or callable(policy))
    if not (isinstance(simulator, Simulator) and isinstance(states, States) and are_functions):
        raise ValueError("search takes a Simulator, its States, and one or two functions of states")
    budget, depth = whole_number("budget", budget, 1, MAX_BUDGET), whole_number("depth", depth, 1, MAX_DEPTH)
    gamma, seed = real_number("gamma", gamma, 0, 1), seed_number(seed)
    chance_gamma = gamma if chance_gamma is None else real_number("chance_gamma", chance_gamma, 0, 1)
    plans, values, positions = np.full((len(states), depth), NONE), np.zeros(len(states)), 0
    waiting = np.flatnonzero(~(states.terminated | states.truncated))
    size = max(POSITIONS_AT_ONCE // max(budget, states.action_mask.shape[1]), 1)
    for group in (waiting[first : first + size] for first in range(0, len(waiting), size)):
        one = _Search(simulator, value, policy, budget, gamma, chance_gamma, states[group], seed)
        best, actions = one.run(depth)
        plans[group[best.roots], : actions.shape[1]], values[group[best.roots]] = actions, best.scores
        positions += one.positions
    longest = (plans != NONE).sum(axis=1).max(initial=1)
    return SearchResult(np.maximum(plans[:, 0], 0), values, plans[:, :longest].copy(), positions)
