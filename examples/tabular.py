"""Value iteration and tabular Q-learning on the 2x3 puzzle, checked against the exact distances.

python examples/tabular.py
"""

import numpy as np

import pocket_arcade as pa
from pocket_arcade.agents.puzzle import distance

simulator = pa.Simulator("Puzzle8-v0", rows=2, columns=3)


def all_states() -> pa.States:
    """A breadth-first search from one start. The states come back sorted by key."""
    seen = frontier = simulator.reset(1, seed=0)
    while len(frontier):
        children = simulator.expand(frontier)[0]
        keys, first = np.unique(children.key, return_index=True)
        frontier = children[first[~np.isin(keys, seen.key)]]
        seen += frontier
    return seen[seen.key.argsort()]


def value_iteration(states: pa.States) -> np.ndarray:
    """Planning: it looks at every move of every state, until no value changes."""
    children, parents, _, rewards = simulator.expand(states)
    successors = states.key.searchsorted(children.key)
    values = np.zeros(len(states))
    while True:
        updated = np.where(states.terminated, 0.0, -np.inf)
        np.maximum.at(updated, parents, rewards + values[successors])
        if (updated == values).all():
            return values
        values = updated


def q_learning(states: pa.States, steps: int = 1000, learning_rate: float = 0.5) -> np.ndarray:
    """Learning: it sees only the moves that 256 players make, half of them at random."""
    rng = np.random.default_rng(0)
    q = np.where(states.action_mask, 0.0, -np.inf)
    players = simulator.reset(256, seed=0)
    for step in range(steps):
        here = states.key.searchsorted(players.key)
        at_random = (rng.random(players.action_mask.shape) + players.action_mask).argmax(axis=1)
        actions = np.where(rng.random(len(here)) < 0.5, at_random, q[here].argmax(axis=1))
        players, rewards = simulator.step(players, actions)
        later = np.where(players.terminated, 0.0, q[states.key.searchsorted(players.key)].max(axis=1))
        q[here, actions] += learning_rate * (rewards + later - q[here, actions])
        ended = players.terminated | players.truncated
        if ended.any():
            players = players[~ended] + simulator.reset(int(ended.sum()), seed=256 * (step + 1))
    return np.where(states.terminated, 0.0, q.max(axis=1))


def exact_values(states: pa.States) -> np.ndarray:
    """Each move costs 1, so a state is worth minus its distance from the goal."""
    return -np.array([distance(board.reshape(2, 3)) for board in states.observation])


if __name__ == "__main__":
    states = all_states()
    exact = exact_values(states)
    print(f"{len(states)} states, at most {-exact.min()} moves from the goal")
    for method in (value_iteration, q_learning):
        print(f"{method.__name__}: the largest error is {abs(method(states) - exact).max():.4f}")
