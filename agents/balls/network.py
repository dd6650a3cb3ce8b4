"""One small network judges every heading, so what it learns of one holds for all, however the scene turns."""

from pocket_arcade.agents.networks import Head, Network, Sequential, Values, hidden_layers, join, mlp


class HeadingScorer(Network):
    """A score for each heading, then the state's value, which it reads from the headings taken together."""

    def __init__(self, per_heading: int, layers: list[int]) -> None:
        self._per_heading = per_heading
        units = [per_heading, *layers][-1]
        self.judge = Sequential(*hidden_layers(per_heading, layers))
        self.score = Head(units, 1)
        self.value = mlp(units, [units], 1)

    def __call__(self, inputs: Values) -> Values:
        judged = self.judge(inputs.reshape(len(inputs), -1, self._per_heading))
        return join(self.score(judged)[..., 0], self.value(judged.mean(axis=1)))
