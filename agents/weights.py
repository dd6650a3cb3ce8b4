"""Weights on disk: safetensors, so that opening a stranger's file runs no code."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from pocket_arcade.agents.stored import FORMAT_VERSION, check_version
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.files.writing import replacing

MAX_WEIGHTS_MEGABYTES = 1000
NETWORK = "network."  # the playing network's prefix; a checkpoint holds more beside it


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    metadata = {"notes": json.dumps({"format_version": FORMAT_VERSION, **notes})}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(copies, metadata))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if path.stat().st_size > MAX_WEIGHTS_MEGABYTES * MEGABYTE:
        raise ValueError(f"{path}: the file is over the limit of {MAX_WEIGHTS_MEGABYTES} MB")
    try:
        with safetensors.safe_open(path, "pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
            notes = dict(json.loads(file.metadata()["notes"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: the file is damaged, or is not an agent's weights ({error})") from None
    check_version(notes.get("format_version"), path)
    return tensors, notes


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def load_network(path: Path, build: Callable[[], nn.Module]) -> nn.Module:
    tensors = {name: tensor.float() for name, tensor in under(NETWORK, read_tensors(path)[0]).items()}
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise ValueError(f"{path}: some weights are not finite")
    with torch.device("meta"):  # takes no memory, whatever sizes the card claims, and draws no random numbers
        network = build()
    try:
        network.load_state_dict(tensors, assign=True)
    except RuntimeError:
        raise ValueError(
            f"{path}: the weights do not fit this game's options, or the card's layers"
        ) from None
    return network.eval()
