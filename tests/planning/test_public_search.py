"""`search`, against exact distances, exhaustive play and plain sampling."""

import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents.planning.selection import best_of_each
from pocket_arcade.agents.puzzle import distances

SMALL_SWAP = {"rows": 5, "columns": 5, "colors": 4}


def nothing(states):
    return np.zeros(len(states))


def replayed(simulator, states, plans, gamma=1.0):
    """The states that the plans lead to, and their discounted rewards."""
    totals = np.zeros(len(states))
    for step, actions in enumerate(plans.T):
        assert (states.terminated | (actions >= 0)).all()
        states, rewards = simulator.step(states, np.maximum(actions, 0))
        totals += gamma**step * rewards
    return states, totals


def test_the_best_of_each_root_are_those_of_a_stable_sort():
    rng = np.random.default_rng(0)
    for _ in range(200):
        roots = np.sort(rng.integers(6, size=rng.integers(80)))
        scores, quotas = rng.integers(8, size=len(roots)).astype(float), rng.integers(1, 12, 6)
        order = np.argsort(-scores, kind="stable")
        expected = [place for root in range(6) for place in order[roots[order] == root][: quotas[root]]]
        assert best_of_each(scores, roots, quotas).tolist() == sorted(expected)


@pytest.mark.parametrize("budget", [4, 50])
def test_exact_values_give_shortest_plans(budget):
    simulator = pa.Simulator("Puzzle8-v0")
    states = simulator.reset(20, seed=0)
    found = pa.search(simulator, states, lambda states: -1.0 * distances(states.observation), budget=budget)
    ends, totals = replayed(simulator, states, found.plans)
    assert ends.terminated.all()
    assert totals.tolist() == found.values.tolist() == (-1.0 * distances(states.observation)).tolist()


def test_an_exact_policy_leads_a_beam_of_one():
    simulator = pa.Simulator("Puzzle8-v0")

    def policy(states):
        children, parents, actions, _ = simulator.expand(states)
        scores = np.full(states.action_mask.shape, -np.inf)
        scores[parents, actions] = -1.0 * distances(children.observation)
        return scores

    states = simulator.reset(5, seed=1)
    found = pa.search(simulator, states, nothing, policy, budget=1)
    assert (found.plans >= 0).sum(axis=1).tolist() == distances(states.observation).tolist()
    at_once = pa.search(simulator, states, lambda states: (policy(states), nothing(states)), budget=1)
    assert (at_once.plans == found.plans).all()


def test_repeats_are_dropped_so_a_narrow_beam_holds_every_position_of_a_small_puzzle():
    simulator = pa.Simulator("Puzzle8-v0", rows=2)
    states = simulator.reset(10, seed=0)
    found = pa.search(simulator, states, nothing, budget=64)
    assert (-found.values).tolist() == distances(states.observation.reshape(-1, 2, 3)).tolist()


def test_a_wide_beam_finds_the_best_discounted_return_of_a_game_without_chance():
    simulator = pa.Simulator("Match3-v0", rows=3, columns=3, colors=3, moves=2, turns=2, refill=False)

    def best(states):
        children, parents, _, rewards = simulator.expand(states)
        returns = np.zeros(len(states))
        if len(children):
            np.maximum.at(returns, parents, rewards + 0.9 * best(children))
        return returns

    states = simulator.reset(3, seed=0)
    hopeful = pa.search(simulator, states, lambda states: nothing(states) + 99, budget=20_000, gamma=0.9)
    assert hopeful.values == pytest.approx(best(states))
    assert hopeful.values == pytest.approx(replayed(simulator, states, hopeful.plans, 0.9)[1])


def test_among_steps_of_chance_it_finds_one_with_about_the_best_mean():
    simulator = pa.Simulator("Match3Swap-v0", **SMALL_SWAP)
    states, means = simulator.reset(20, seed=0), np.zeros((20, 40))
    for seed in range(500):
        _, parents, actions, rewards = simulator.expand(states, seed)
        means[parents, actions] += rewards / 500
    found = pa.search(simulator, states, nothing, budget=3000, chance_gamma=0)
    assert found.plans.shape == (20, 1)
    assert (means.max(axis=1) - means[range(20), found.actions]).mean() < 0.15
    assert np.abs(found.values - means.max(axis=1)).mean() < 0.6


@pytest.mark.parametrize(
    ("env_id", "options"), [("Match3Swap-v0", SMALL_SWAP), ("Match3-v0", {"rows": 4, "moves": 3})]
)
@pytest.mark.parametrize("budget", [1, 30, 1000])
def test_a_plan_depends_neither_on_the_future_nor_on_the_other_states(env_id, options, budget):
    simulator = pa.Simulator(env_id, **options)
    states = simulator.reset(6, seed=0)

    def search(states, **more):
        return pa.search(
            simulator, states, lambda states: states.action_mask.sum(1) / 9, budget=budget, **more
        )

    found, other = search(states), search(states.with_futures(np.arange(6))[:2:-1])
    assert found.values[:2:-1].tolist() == other.values.tolist()
    assert found.actions[:2:-1].tolist() == other.actions.tolist()
    assert found.values.tolist() != search(states, seed=1).values.tolist()


def test_the_depth_and_the_budget_bound_the_work_and_ended_states_take_none():
    simulator, judged = pa.Simulator("Puzzle15-v0"), []
    solved = simulator.step(simulator.from_boards([[*range(1, 15), 0, 15]]), [1])[0]

    def value(states):
        judged.append(len(states))
        return nothing(states)

    found = pa.search(simulator, solved + simulator.reset(1, seed=0), value, budget=7, depth=12)
    assert (found.values.tolist(), found.plans[0].tolist()) == ([0, -12], [-1] * 12)
    assert (len(judged), max(judged), sum(judged)) == (13, 7, found.positions)
    assert len(pa.search(simulator, solved[:0], value).actions) == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"value": lambda states: 0.0}, r"value must return an array of shape \(2,\)"),
        ({"value": lambda states: nothing(states) + np.nan}, "value returned a number that is not finite"),
        ({"policy": nothing}, r"policy must return an array of shape \(2, 4\)"),
        ({"policy": 100}, "functions"),
        ({"budget": 0}, "budget"),
        ({"gamma": 2}, "gamma"),
        ({"states": np.zeros((2, 9))}, "its States"),
        ({"simulator": "Puzzle8-v0"}, "a Simulator"),
    ],
)
def test_mistakes_are_named(change, message):
    simulator = pa.Simulator("Puzzle8-v0")
    with pytest.raises(ValueError, match=message):
        pa.search(**{"simulator": simulator, "states": simulator.reset(2, seed=0), "value": nothing} | change)
