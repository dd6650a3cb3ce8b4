"""One small network judges every heading, so what it learns of one holds for all, however the scene turns."""

import torch
from torch import Tensor, nn

from pocket_arcade.agents.networks import Head, hidden_layers, mlp


class HeadingScorer(nn.Module):
    """A score for each heading, then the state's value, which it reads from the headings taken together."""

    def __init__(self, per_heading: int, layers: list[int]) -> None:
        super().__init__()
        self._per_heading = per_heading
        units = [per_heading, *layers][-1]
        self.judge = nn.Sequential(*hidden_layers(per_heading, layers))
        self.score = Head(units, 1)
        self.value = mlp(units, [units], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        judged = self.judge(torch.unflatten(inputs, 1, (-1, self._per_heading)))
        return torch.cat([self.score(judged)[..., 0], self.value(judged.mean(dim=1))], dim=1)
