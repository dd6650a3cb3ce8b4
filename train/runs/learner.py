"""What a trainer gives the loop that runs it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from pocket_arcade.agents.networks.weights import NETWORK, as_arrays, under
from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.card import Card
from pocket_arcade.agents.policies.learned import NetworkAgent
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.evaluation.worlds import Stream, derive_seeds
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.settings import CommonSettings
from pocket_arcade.train.runs.training_env import TrainingEnv

SettingsT = TypeVar("SettingsT", bound=CommonSettings)
MAX_SAMPLE_MEGABYTES = 1000
SHARED_ELEMENTS = 2**17  # so many that torch shares the work among its threads
MASKED_SCORE = -1e8  # finite, so that a masked choice adds 0, not NaN, to an entropy


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Adam's moments of idle units decay to denormals, which are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def cosine_decay(progress: float) -> float:
    """The share of the learning rate that is left."""
    return (1 + math.cos(math.pi * progress)) / 2


def _start_torch_threads(threads: int) -> None:
    torch.set_num_threads(threads)
    with flushing_denormals():  # it holds for this thread alone, and for those that start meanwhile
        torch.ones(SHARED_ELEMENTS)


class Learner(ABC, Generic[SettingsT]):
    """One algorithm on one plan. `Run` calls `learn_round` until the run is over."""

    settings_class: ClassVar[type[Any]]
    network_kind = "game"  # as the card names it
    uses_aids = True  # the game's shaping and curriculum
    keeps_latest = False  # as the best checkpoint, where validation must not choose among them
    network: nn.Module  # what the agent plays with

    def __init__(self, plan: Plan, device: torch.device, steps_done: int) -> None:
        self.plan, self.device, self.steps = plan, device, steps_done
        self.settings: SettingsT = self.settings_class(**plan.settings)
        self.progress = 0.0
        self.seed = derive_seeds(plan.seed, Stream.LEARNER, 1, steps_done)[0] % 2**32
        _start_torch_threads(self.settings.threads)
        torch.manual_seed(self.seed)
        self.env = TrainingEnv(plan, self.settings.worlds, steps_done, self.uses_aids)
        self.features = self.env.features
        self.build()

    @staticmethod
    def unsupported_reason(game: Game[Any]) -> str | None:
        """Why this trainer does not fit the game, if it does not."""
        return None

    @abstractmethod
    def build(self) -> None: ...

    @abstractmethod
    def learn_round(self) -> dict[str, float]:
        """Plays and learns for a moment, adds to `steps`, and returns figures for the log."""

    @abstractmethod
    def parts(self) -> dict[str, nn.Module | Optimizer | Tensor]:
        """All that learning changes."""

    @property
    def learning_rate(self) -> float:
        return self.settings.learning_rate * (1.0 - self.progress)

    @property
    def _sample_bytes(self) -> int:
        return (self.features.size + self.features.choices) * int(np.dtype(self.features.dtype).itemsize)

    def require_room(self, samples: int, remedy: str) -> None:
        megabytes = samples * self._sample_bytes // MEGABYTE
        if megabytes > MAX_SAMPLE_MEGABYTES:
            limit = f"over the limit of {MAX_SAMPLE_MEGABYTES:,} MB"
            raise ValueError(f"the samples would take {megabytes:,} MB, {limit}; lower {remedy}")

    def card(self) -> Card:
        plan, features = self.plan, self.features
        shape = self.network_kind, self.settings.layers, features.version
        play = self.settings.play if self.env.batch.action_count else "greedy"
        return Card(plan.id, plan.options, plan.algo, *shape, play, features.memory, plan.command)

    def agent(self, card: Card, env: AnyEnv) -> Agent:
        """Plays the network as it stands, for validation."""
        agent = NetworkAgent(env, card, self.plan.seed)
        agent.network.bind(as_arrays(self.network.state_dict()))
        return agent

    def playing_weights(self) -> dict[str, Tensor]:
        return {NETWORK + name: tensor for name, tensor in self.network.state_dict().items()}

    def checkpoint(self) -> dict[str, Tensor]:
        tensors = self.playing_weights()
        for name, part in self.parts().items():
            if isinstance(part, Optimizer):
                for index, moments in part.state_dict()["state"].items():
                    tensors |= {f"{name}.{index}.{key}": tensor for key, tensor in moments.items()}
            elif isinstance(part, Tensor):
                tensors[name] = part
            else:
                tensors |= {f"{name}.{key}": tensor for key, tensor in part.state_dict().items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, part in self.parts().items():
            if isinstance(part, Optimizer):
                moments: dict[int, dict[str, Tensor]] = {}
                for key, tensor in under(f"{name}.", tensors).items():
                    index, _, moment = key.partition(".")
                    moments.setdefault(int(index), {})[moment] = tensor
                part.load_state_dict(part.state_dict() | {"state": moments})
            elif isinstance(part, Tensor):
                part.data.copy_(tensors[name])
            else:
                part.load_state_dict(under(f"{name}.", tensors))


def descend(optimizer: Optimizer, loss: Tensor, learning_rate: float) -> float:
    """One gradient step."""
    for group in optimizer.param_groups:
        group["lr"] = learning_rate
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
    return loss.item()
