"""A one-line rule for the dodge game, over the features that the shipped `ppo` agent is given."""

from pocket_arcade.agents.balls.features import BallsFeatures
from pocket_arcade.agents.policies.base import Expert
from pocket_arcade.envs.balls.env import Balls
from pocket_arcade.envs.balls.rules import HEADINGS, Arenas
from pocket_arcade.envs.core.state import Array


class BallsHeuristic(Expert[Balls, Arenas]):
    """Each feature is a danger of one heading, so it takes the heading with the smallest sum."""

    def __init__(self, game: Balls) -> None:
        super().__init__(game)
        self._features = BallsFeatures(game)

    def state_from(self, observations: Array) -> Arenas:
        """It reads nothing but the observation."""
        return self.game.new_state(len(observations))._replace(observation=observations)

    def actions(self, state: Arenas) -> Array:
        dangers = self._features.inputs(state.observation, state.observation)
        safest: Array = dangers.reshape(len(dangers), len(HEADINGS), -1).sum(axis=2).argmin(axis=1)
        return HEADINGS[safest].astype("float32") if self.game.continuous else safest
