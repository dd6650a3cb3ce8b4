"""Weights on disk: safetensors, so that opening a stranger's file runs no code."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.agents.networks.sparse_mlp import aligned
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.files.writing import replacing

if TYPE_CHECKING:
    from torch import Tensor

WEIGHTS = Format("weights", (lambda notes: notes | {"checksum": None},))  # version 1 had no checksum
MAX_WEIGHTS_MEGABYTES = 1000
NETWORK = "network."  # the playing network's prefix; a checkpoint holds more beside it
Value = TypeVar("Value")


def _checksum(arrays: Mapping[str, Array]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).data, zlib.crc32(name.encode(), checksum))
    return checksum


def _ends_in_zeros(arrays: Mapping[str, Array]) -> bool:
    """How a file without a checksum shows that its writing was cut short. No trained matrix ends so."""
    return any(
        name.endswith("weight") and array.ndim > 1 and not array.ravel()[-2:].any()
        for name, array in arrays.items()
    )


def write_arrays(path: Path, arrays: Mapping[str, Array], notes: dict[str, Any]) -> None:
    ordered = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    metadata = {"notes": json.dumps(WEIGHTS.stamped(notes | {"checksum": _checksum(ordered)}))}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(ordered, metadata))


def read_arrays(path: Path) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays, and the notes that were written with them. They take as much memory as the file."""
    try:
        with safetensors.safe_open(path, "np") as file:
            names = file.keys()
            arrays = {name: np.array(file.get_tensor(name)) for name in names}
            notes = dict(json.loads(file.metadata()["notes"]))
    except (safetensors.SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: the file is damaged, or is not an agent's weights ({error})") from None
    notes = WEIGHTS.upgrade(notes, path)
    checksum = notes.pop("checksum", "missing")
    if checksum is None and _ends_in_zeros(arrays):
        raise ValueError(f"{path}: the file is damaged: its weights end in zeros")
    if checksum not in (None, _checksum(arrays)):
        raise ValueError(f"{path}: the file is damaged: its weights do not match their checksum")
    return arrays, notes


def as_arrays(tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: dict[str, Any]) -> None:
    write_arrays(path, as_arrays(tensors), notes)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    import torch

    arrays, notes = read_arrays(path)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}, notes


def under(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(prefix): value for name, value in named.items() if name.startswith(prefix)}


def load_weights(network: Network, path: Path) -> None:
    """Binds a file's playing weights to a network."""
    if path.stat().st_size > MAX_WEIGHTS_MEGABYTES * MEGABYTE:
        limit = f"over the limit of {MAX_WEIGHTS_MEGABYTES:,} MB for playing"
        raise ValueError(
            f"{path}: the file is {limit}; a run's best.safetensors is smaller than its checkpoint"
        )
    arrays = under(NETWORK, read_arrays(path)[0])
    if {name: array.shape for name, array in arrays.items()} != network.weight_shapes():
        raise ValueError(f"{path}: the weights do not fit this game's options, or the card's layers")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError(f"{path}: some weights are not finite")
    network.bind({name: _laid_out(name, array) for name, array in arrays.items()})


def _laid_out(name: str, array: Array) -> Array:
    """Stored by columns, a matrix is also a table with one row per input, as sparse inputs need."""
    if not name.endswith("table"):
        return np.asarray(array, np.float32, order="F" if name.endswith("weight") else "C")
    table = aligned(*array.shape)
    table[:] = array
    return table
