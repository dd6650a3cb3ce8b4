"""Monte Carlo tree search on Match3Swap-v0, for many games at once.

The refills are random, so a node stands for a sequence of actions, not for one board ("open-loop" search).
Every simulation draws its own refills, and never sees those of the real game. Nothing is learned, and nothing
here knows the rules of match-3.

    python examples/tree_search.py [EPISODES]
"""

import sys

import gymnasium as gym
import numpy as np

import pocket_arcade as pa

ENV_ID = "Match3Swap-v0"
ROUNDS = 24  # of simulations, before each real move
WIDTH = 16  # simulations of one game in one round
DEPTH = 2  # moves that the tree looks ahead
DISCOUNT = 0.7  # on a later move's reward, which is less certain
EXPLORATION = 4.0  # in units of reward


class TreeSearch:
    """One tree per game. Node 0 is the root, and action a leads from node n to node n * actions + a + 1."""

    def __init__(self, seed: int = 0) -> None:
        self.simulator = pa.Simulator(ENV_ID)
        self.actions = int(self.simulator.action_space.n)
        self.rng = np.random.default_rng(seed)

    def choose(self, roots: pa.States) -> np.ndarray:
        nodes = sum(self.actions**depth for depth in range(DEPTH))
        visits = np.zeros((len(roots), nodes, self.actions), np.float32)
        returns = np.zeros_like(visits)
        games = np.repeat(np.arange(len(roots)), WIDTH)
        for _ in range(ROUNDS):
            self.simulate(roots[games], games, visits, returns)
        # One imaginary visit that earned nothing keeps a lucky action with few visits from winning.
        return np.where(roots.action_mask, returns[:, 0] / (visits[:, 0] + 1), -np.inf).argmax(axis=1)

    def simulate(self, states: pa.States, games: np.ndarray, visits: np.ndarray, returns: np.ndarray) -> None:
        node, path = np.zeros_like(games), []
        for _ in range(DEPTH):  # selection and expansion
            action = self.select(states.action_mask, visits[games, node], returns[games, node])
            states, reward = self.simulator.step(states, action, seed=int(self.rng.integers(2**63)))
            path.append((node, action, reward))
            node = node * self.actions + action + 1
        value = np.zeros(len(games))
        for node, action, reward in reversed(path):  # backup
            value = reward + DISCOUNT * value
            np.add.at(visits, (games, node, action), 1)
            np.add.at(returns, (games, node, action), value)

    def select(self, legal: np.ndarray, visits: np.ndarray, returns: np.ndarray) -> np.ndarray:
        """An upper confidence bound. Its width is random, so that one round's simulations spread out."""
        tried = visits + 1e-3
        width = self.rng.random(visits.shape, np.float32) * 4 * EXPLORATION / np.sqrt(tried)
        return np.where(legal, returns / tried + width, -np.inf).argmax(axis=1)


def play(episodes: int) -> np.ndarray:
    """The return of each episode."""
    envs, search = gym.make_vec(ENV_ID, episodes), TreeSearch()
    envs.reset(seed=0)
    totals, playing = np.zeros(episodes), np.ones(episodes, bool)
    while playing.any():
        _, rewards, terminated, truncated, _ = envs.step(search.choose(search.simulator.from_env(envs)))
        totals += rewards * playing
        playing &= ~(terminated | truncated)
    return totals


if __name__ == "__main__":
    totals = play(int(sys.argv[1]) if sys.argv[1:] else 100)
    print(f"mean return {totals.mean():.1f} +- {1.96 * totals.std(ddof=1) / len(totals) ** 0.5:.1f}")
