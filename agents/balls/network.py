"""The dodge game's networks: one for the designed features, and one for "entities"."""

from pocket_arcade.agents.networks import Head, Network, Sequential, Values, hidden_layers, join, mlp
from pocket_arcade.envs.balls.observations import COLUMNS, SHIP_X

NEAREST_BALLS = 6
INPUT_GAIN = 5.0  # a touch is at an offset of 0.1, so plain inputs would need large weights to tell it


class HeadingScorer(Network):
    """A score for each heading, then the state's value, which it reads from the headings taken together.

    One small network judges every heading, so what it learns of one holds for all, however the scene turns.
    """

    def __init__(self, per_heading: int, layers: list[int]) -> None:
        self._per_heading = per_heading
        units = [per_heading, *layers][-1]
        self.judge = Sequential(*hidden_layers(per_heading, layers))
        self.score = Head(units, 1)
        self.value = mlp(units, [units], 1)

    def __call__(self, inputs: Values) -> Values:
        judged = self.judge(inputs.reshape(len(inputs), -1, self._per_heading))
        return join(self.score(judged)[..., 0], self.value(judged.mean(axis=1)))


class BallSet(Network):
    """A deep set over the nearest balls. The last of `layers` reads their mean, and the others each ball."""

    def __init__(self, layers: list[int], outputs: int) -> None:
        each = layers[:-1] or layers
        self.each_ball = Sequential(*hidden_layers(SHIP_X, each))
        self.together = mlp(each[-1] + COLUMNS - SHIP_X, layers[-1:], outputs)

    def __call__(self, inputs: Values) -> Values:
        rows = inputs.reshape(len(inputs), -1, COLUMNS)
        balls = self.each_ball((INPUT_GAIN * rows[:, :NEAREST_BALLS, :SHIP_X]).reshape(-1, SHIP_X))
        pooled = balls.reshape(len(inputs), NEAREST_BALLS, -1).sum(axis=1) / NEAREST_BALLS
        return self.together(join(pooled, rows[:, 0, SHIP_X:]))
