"""Trains the networks of networks.py: their operations in torch, and a module that owns their weights."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, reduce
from typing import Any

import torch
from torch import Tensor, nn

from pocket_arcade.agents.networks import layers as networks
from pocket_arcade.agents.networks import sparse
from pocket_arcade.agents.networks.layers import Convolution, Head, Linear, Network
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


def _share(work: Callable[[slice], Part], rows: int) -> list[Part]:
    """Gives a kernel as many threads as torch has."""
    return _pool(torch.get_num_threads()).share(lambda _, share: work(share), rows)


class _SparseLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.inputs = inputs.contiguous().numpy()
        outputs = inputs.new_empty((len(inputs), len(bias)))
        table, biases, written = (
            weight.detach().T.contiguous().numpy(),
            bias.detach().numpy(),
            outputs.numpy(),
        )
        _share(lambda rows: sparse.multiply(context.inputs[rows], table, biases, written[rows]), len(inputs))
        return outputs

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[None, Tensor, Tensor]:
        given = gradients.contiguous().numpy()
        tables = _share(lambda rows: sparse.table_gradient(context.inputs[rows], given[rows]), len(given))
        return None, reduce(Tensor.add_, map(torch.from_numpy, tables)).T.contiguous(), gradients.sum(dim=0)


@networks.linear.register(Tensor)
def _linear(inputs: Tensor, weight: Tensor, bias: Tensor, is_head: bool) -> Tensor:
    if torch.is_autocast_enabled("cpu"):
        if is_head:
            with torch.autocast("cpu", enabled=False):
                return nn.functional.linear(inputs.float(), weight, bias)
    elif inputs.is_cpu and not (inputs.requires_grad or is_head) and sparse.is_sparse(inputs.numpy()):
        outputs: Tensor = _SparseLinear.apply(inputs, weight, bias)  # type: ignore[no-untyped-call]
        return outputs
    return nn.functional.linear(inputs, weight, bias)


@networks.convolve.register(Tensor)
def _convolve(inputs: Tensor, weight: Tensor, bias: Tensor, stride: int, padding: int) -> Tensor:
    return nn.functional.conv2d(inputs.permute(0, 3, 1, 2), weight, bias, stride, padding).permute(0, 2, 3, 1)


class _HeadWeights(nn.Linear):
    """Marks the weights of a `Head`."""


def _weights_of(network: Network) -> nn.Module:
    """Modules with torch's usual first weights, under the names that the network gives them."""
    if isinstance(network, Linear):
        outputs, inputs = network.shapes["weight"]
        return (_HeadWeights if isinstance(network, Head) else nn.Linear)(inputs, outputs)
    if isinstance(network, Convolution):
        outputs, inputs, size, _ = network.shapes["weight"]
        return nn.Conv2d(inputs, outputs, size)
    return nn.ModuleDict({name: _weights_of(part) for name, part in network.parts().items()})


class _Trainable(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        for name, part in network.parts().items():
            self.add_module(name, _weights_of(part))
        network.bind(dict(self.named_parameters()))
        self._network = network

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self._network(inputs.float())
        return outputs


def trainable(network: Network) -> nn.Module:
    """A module with new random weights. Its `state_dict` is what `Network.bind` takes."""
    return _Trainable(network)


def initialise_orthogonally(layer: nn.Module) -> None:
    """Hidden layers keep their inputs' scale, and heads start near zero, so that first choices are even."""
    if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
        nn.init.orthogonal_(layer.weight, 0.01 if isinstance(layer, _HeadWeights) else 2**0.5)
        nn.init.zeros_(layer.bias)


def has_bfloat16() -> bool:
    """Whether this processor has instructions for bfloat16. Any other would only emulate it, slowly."""
    if hasattr(torch.cpu, "get_capabilities"):  # since torch 2.11
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(torch.cpu._is_avx512_bf16_supported())


def fast_precision(device: torch.device, wanted: bool = True) -> AbstractContextManager[Any]:
    """Runs layers in bfloat16 where that is faster."""
    faster = wanted and device.type == "cpu" and has_bfloat16()
    return torch.autocast("cpu", torch.bfloat16) if faster else nullcontext()
