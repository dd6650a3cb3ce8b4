"""Trains the networks of networks.py: their operations in torch, and a module that owns their weights."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pocket_arcade.agents.networks import layers as networks
from pocket_arcade.agents.networks import sparse_mlp
from pocket_arcade.agents.networks.layers import Convolution, Head, Linear, Network
from pocket_arcade.agents.networks.sparse import Bags
from pocket_arcade.agents.networks.sparse_mlp import SparseLayer, SparseMlp
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.threads import Part, ThreadPool

networks.relu.register(Tensor, torch.relu_)
networks.largest.register(Tensor, torch.amax)


@networks.join.register(Tensor)
def _join(*parts: Tensor) -> Tensor:
    return torch.cat(parts, dim=-1)


@networks.as_array.register(Tensor)
def _as_array(values: Tensor) -> Array:
    return values.detach().cpu().contiguous().numpy()


@networks.like.register(Tensor)
def _like(values: Tensor, source: Array) -> Tensor:
    return torch.as_tensor(source, dtype=torch.float32, device=values.device)


_pool = cache(ThreadPool)


def _share(work: Callable[[int, slice], Part], bags: Bags) -> list[Part]:
    """Gives the kernels as many threads as torch has."""
    return _pool(torch.get_num_threads()).share(work, len(bags.starts) - 1)


@networks.linear.register(Tensor)
def _linear(inputs: Tensor, weight: Tensor, bias: Tensor, is_head: bool) -> Tensor:
    if is_head and torch.is_autocast_enabled("cpu"):
        with torch.autocast("cpu", enabled=False):
            return nn.functional.linear(inputs.float(), weight, bias)
    return nn.functional.linear(inputs, weight, bias)


@networks.convolve.register(Tensor)
def _convolve(inputs: Tensor, weight: Tensor, bias: Tensor, stride: int, padding: int) -> Tensor:
    return nn.functional.conv2d(inputs.permute(0, 3, 1, 2), weight, bias, stride, padding).permute(0, 2, 3, 1)


class _SparseLayers(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, bags: Bags, *weights: Tensor) -> Tensor:
        context.weights = arrays = [part.detach().numpy() for part in weights]
        context.bags = bags
        context.outputs = _share(lambda _, own: sparse_mlp.forward(bags.some(own), arrays), bags)
        last = [outputs[-1] for outputs in context.outputs]
        return torch.from_numpy(np.concatenate(last) if len(last) > 1 else last[0])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        bags, given = context.bags, gradient.contiguous().numpy()

        def gradients(thread: int, own: slice) -> list[Array]:
            return sparse_mlp.backward(bags.some(own), context.weights, context.outputs[thread], given[own])

        shares = zip(*_share(gradients, bags), strict=True)
        return None, *(reduce(Tensor.add_, map(torch.from_numpy, parts)) for parts in shares)


@sparse_mlp.run_layers.register(Tensor)
def _run_layers(first: Tensor, bags: Bags, weights: list[Tensor]) -> Tensor:
    if not first.is_cpu:
        return run_dense_layers(bags, weights)
    outputs: Tensor = _SparseLayers.apply(bags, *weights)  # type: ignore[no-untyped-call]
    return outputs


def run_dense_layers(bags: Bags, weights: list[Tensor]) -> Tensor:
    """A `SparseMlp` in torch's own operations, for a GPU."""
    used = bags.starts[-1]
    parts = bags.inputs[:used], bags.starts[:-1].astype(np.int32), bags.amounts[:used]
    inputs, starts, amounts = (torch.as_tensor(part, device=weights[0].device) for part in parts)
    outputs = nn.functional.embedding_bag(inputs, weights[0], starts, mode="sum", per_sample_weights=amounts)
    outputs = outputs + weights[1]
    for table, bias in zip(weights[2::2], weights[3::2], strict=True):
        outputs = torch.addmm(bias, outputs.relu(), table)
    return outputs


class _HeadWeights(nn.Linear):
    """Marks the weights of a `Head`."""


class _SparseWeights(nn.ModuleDict):
    """Marks the weights of a `SparseMlp`."""


def _weights_of(network: Network) -> nn.Module:
    """Modules with torch's usual first weights, under the names that the network gives them."""
    if isinstance(network, Linear):
        outputs, inputs = network.shapes["weight"]
        return (_HeadWeights if isinstance(network, Head) else nn.Linear)(inputs, outputs)
    if isinstance(network, SparseLayer):
        table = network.spread * torch.randn(network.shapes["table"])
        return nn.ParameterDict({"table": table, "bias": torch.zeros(network.shapes["bias"])})
    if isinstance(network, Convolution):
        outputs, inputs, size, _ = network.shapes["weight"]
        return nn.Conv2d(inputs, outputs, size)
    kind = _SparseWeights if isinstance(network, SparseMlp) else nn.ModuleDict
    return kind({name: _weights_of(part) for name, part in network.parts().items()})


class _Trainable(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        for name, part in network.parts().items():
            self.add_module(name, _weights_of(part))
        network.bind(dict(self.named_parameters()))
        self._network = network

    def forward(self, inputs: Tensor) -> Tensor:
        is_exact = inputs.dtype == torch.uint8 and torch.is_autocast_enabled("cpu")  # and half the size
        outputs: Tensor = self._network(inputs.bfloat16() if is_exact else inputs.float())
        return outputs


def trainable(network: Network) -> nn.Module:
    """A module with new random weights. Its `state_dict` is what `Network.bind` takes."""
    return _Trainable(network)


def initialise_orthogonally(layer: nn.Module) -> None:
    """Hidden layers keep their inputs' scale, and heads start near zero, so that first choices are even."""
    if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
        nn.init.orthogonal_(layer.weight, 0.01 if isinstance(layer, _HeadWeights) else 2**0.5)
        nn.init.zeros_(layer.bias)


def hidden_matrices(module: nn.Module) -> list[Any]:
    """The weights of every layer but heads, and the first layers that sparse inputs look up."""
    found = [layer.weight for layer in module.modules() if type(layer) in (nn.Linear, nn.Conv2d)]
    stacks = [list(part.children()) for part in module.modules() if isinstance(part, _SparseWeights)]
    return found + [layer.get_parameter("table") for layers in stacks for layer in layers[1:-1]]


def shared_gradient(module: nn.Module) -> Tensor:
    """One row that holds all of the module's gradients, so that one call clears or clips them."""
    parameters = list(module.parameters())
    row = parameters[0].new_zeros(sum(sizes := [weights.numel() for weights in parameters]))
    for weights, part in zip(parameters, torch.split(row, sizes), strict=True):
        weights.grad = part.view_as(weights)
    return row


def has_bfloat16() -> bool:
    """Whether this processor has instructions for bfloat16. Any other would only emulate it, slowly."""
    if hasattr(torch.cpu, "get_capabilities"):  # since torch 2.11
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(torch.cpu._is_avx512_bf16_supported())


def fast_precision(device: torch.device, wanted: bool = True) -> AbstractContextManager[Any]:
    """Runs layers in bfloat16 where that is faster."""
    faster = wanted and device.type == "cpu" and has_bfloat16()
    return torch.autocast("cpu", torch.bfloat16) if faster else nullcontext()
