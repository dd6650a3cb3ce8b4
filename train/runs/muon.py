"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, for the matrices of hidden layers."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from pocket_arcade.agents.networks.trainable import has_bfloat16, hidden_matrices

MOMENTUM = 0.9
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # a quintic that drives every singular value toward 1
ITERATIONS = 4
SMALL = 2**15  # weights. With so few, NumPy multiplies sooner than torch gets ready to.
ADAM_SIZE = 0.2  # the root mean square of Adam's updates, which Muon's are scaled to (Liu et al., 2025)


def orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x: Any = matrix / (matrix.norm() + 1e-12)
    if x.is_cpu and x.numel() <= SMALL:
        x = x.numpy()
    elif x.is_cpu and has_bfloat16():
        x = x.bfloat16()
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return torch.as_tensor(x).float()


class Muon(torch.optim.Optimizer):
    """torch's own is newer than our lowest torch, and emulates bfloat16 where a CPU lacks it."""

    def __init__(self, matrices: Iterable[nn.Parameter]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 1 - MOMENTUM)
            update = orthogonalised(weights.grad.lerp(momentum, MOMENTUM).flatten(1))
            size = ADAM_SIZE * max(update.shape) ** 0.5
            weights.add_(update.reshape(weights.shape), alpha=-group["lr"] * size)


def optimizers_for(module: nn.Module, with_muon: bool = True) -> dict[str, torch.optim.Optimizer]:
    """Muon for the hidden layers and Adam for all else, by their names in a checkpoint."""
    matrices = hidden_matrices(module) if with_muon else []
    others = [weights for weights in module.parameters() if id(weights) not in map(id, matrices)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
    return {"optimizer": adam, "muon": Muon(matrices)} if matrices else {"optimizer": adam}
