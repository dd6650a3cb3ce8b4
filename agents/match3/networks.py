"""Match-3's networks. One small MLP scores every move, so what is learned of one holds for all."""

from pocket_arcade.agents.match3.features_drag import HOLDING, OVERALL, PER_MOVE, PER_PICK
from pocket_arcade.agents.match3.features_swap import FILLED, PER_SWAP
from pocket_arcade.agents.networks.layers import (
    Head,
    Network,
    Sequential,
    Values,
    hidden_layers,
    join,
    largest,
    mlp,
)

RELEASE_HANDICAP = 4.0  # on its score, so that a new agent's drags are long enough to learn from


class DragNetwork(Network):
    def __init__(self, cells: int, directions: int, layers: list[int]) -> None:
        self._cells, self._directions = cells, directions
        self.each_move = Sequential(*hidden_layers(PER_MOVE, layers))
        self.move_score, self.pick_score = Head(layers[-1], 1), Head(PER_PICK, 1)
        self.release_and_value = mlp(layers[-1] + OVERALL, layers[-1:], 2)

    def __call__(self, inputs: Values) -> Values:
        overall, rest = inputs[:, :OVERALL], inputs[:, OVERALL:]
        moves = self.each_move(rest[:, : self._directions * PER_MOVE].reshape(-1, PER_MOVE))
        moves = moves.reshape(len(inputs), self._directions, -1)
        picks = self.pick_score(rest[:, : self._cells * PER_PICK].reshape(-1, self._cells, PER_PICK))
        summary = moves.mean(axis=1) * overall[:, HOLDING, None]
        outputs = self.release_and_value(join(summary, overall))
        release, value = outputs[:, :1] - RELEASE_HANDICAP, outputs[:, 1:]
        return join(picks[..., 0], self.move_score(moves)[..., 0], release, value)


class SwapNetwork(Network):
    def __init__(self, layers: list[int]) -> None:
        self.each_swap = mlp(PER_SWAP, layers, 2)
        self.value = mlp(2, layers[-1:], 1)

    def __call__(self, inputs: Values) -> Values:
        swaps = inputs.reshape(len(inputs), -1, PER_SWAP)
        outputs = self.each_swap(swaps)
        worth = outputs[..., 1:] * swaps[..., FILLED, None]
        return join(outputs[..., 0], self.value(join(largest(worth, 1), worth.mean(axis=1))))
