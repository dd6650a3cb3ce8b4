"""The networks that learned agents play with. They are our own, so stored weights outlive SB3's layouts."""

from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn


class Head(nn.Linear):
    """A last layer that keeps full precision when the layers before it run in bfloat16."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


def hidden_layers(inputs: int, layers: list[int]) -> list[nn.Module]:
    pairs = pairwise([inputs, *layers])
    return [part for before, after in pairs for part in (nn.Linear(before, after), nn.ReLU(inplace=True))]


def mlp(inputs: int, layers: list[int], outputs: int) -> nn.Sequential:
    return nn.Sequential(*hidden_layers(inputs, layers), Head([inputs, *layers][-1], outputs))


class Recurrent(nn.Module):
    """An LSTM, and an MLP on its output."""

    def __init__(self, lstm: nn.LSTM, head: nn.Module) -> None:
        super().__init__()
        self.lstm, self.head = lstm, head

    def forward(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """`memory` is (2, 1, worlds, units): the hidden and the cell state."""
        outputs, (hidden, cell) = self.lstm(inputs[None], (memory[0], memory[1]))
        return self.head(outputs[0]), torch.stack([hidden, cell])


def fast_precision(device: torch.device, wanted: bool = True) -> AbstractContextManager[Any]:
    """Runs layers in bfloat16 on a CPU with instructions for it. Any other would only emulate it, slowly."""
    native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and native)
