"""Match-3's networks. One small MLP scores every move, so what is learned of one holds for all."""

import torch
from torch import Tensor, nn

from pocket_arcade.agents.match3.features_drag import HOLDING, OVERALL, PER_MOVE, PER_PICK
from pocket_arcade.agents.match3.features_swap import FILLED, PER_SWAP
from pocket_arcade.agents.networks import Head, hidden_layers, mlp

RELEASE_HANDICAP = 4.0  # on its score, so that a new agent's drags are long enough to learn from


class DragNetwork(nn.Module):
    def __init__(self, cells: int, directions: int, layers: list[int]) -> None:
        super().__init__()
        self._cells, self._directions = cells, directions
        self.each_move = nn.Sequential(*hidden_layers(PER_MOVE, layers))
        self.move_score, self.pick_score = Head(layers[-1], 1), Head(PER_PICK, 1)
        self.release_and_value = mlp(layers[-1] + OVERALL, layers[-1:], 2)

    def forward(self, inputs: Tensor) -> Tensor:
        overall, rest = inputs[:, :OVERALL], inputs[:, OVERALL:]
        moves = self.each_move(rest[:, : self._directions * PER_MOVE].reshape(-1, PER_MOVE))
        moves = torch.unflatten(moves, 0, (-1, self._directions))
        picks = self.pick_score(torch.unflatten(rest[:, : self._cells * PER_PICK], 1, (-1, PER_PICK)))
        summary = moves.mean(dim=1) * overall[:, HOLDING, None]
        release, value = self.release_and_value(torch.cat([summary, overall], dim=1)).split(1, dim=1)
        return torch.cat(
            [picks[..., 0], self.move_score(moves)[..., 0], release - RELEASE_HANDICAP, value], dim=1
        )


class SwapNetwork(nn.Module):
    def __init__(self, layers: list[int]) -> None:
        super().__init__()
        self.each_swap = mlp(PER_SWAP, layers, 2)
        self.value = mlp(2, layers[-1:], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        swaps = torch.unflatten(inputs, 1, (-1, PER_SWAP))
        outputs = self.each_swap(swaps)
        worth = outputs[..., 1] * swaps[..., FILLED]
        value = self.value(torch.stack([worth.amax(dim=1), worth.mean(dim=1)], dim=1))
        return torch.cat([outputs[..., 0], value], dim=1)
