"""The settings of PPO. Recipes lie over these defaults, and so do the stored settings of a run."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pocket_arcade.agents.policies.card import MAX_LAYERS, MAX_UNITS
from pocket_arcade.envs.core.options import Option
from pocket_arcade.train.runs.settings import RewardSettings

MAX_NOVELTY_INPUTS = 512  # its counts take 72 bytes for each pair of inputs


@dataclass(frozen=True)
class RolloutSettings(RewardSettings):
    """What PPO has, with or without an LSTM."""

    rollout_steps: Annotated[int, Option("The steps of each world between two updates.", 2, 100_000)] = 32
    epochs: Annotated[int, Option("The passes over each rollout.", 1, 100)] = 2
    gae_lambda: Annotated[
        float, Option("Advantages come from real returns at 1, and from the critic alone at 0.", 0, 1)
    ] = 0.9
    clip_range: Annotated[
        float, Option("How far an update may move a probability, as a share of it.", 0.001, 10)
    ] = 0.2
    entropy: Annotated[float, Option("The weight of the entropy bonus at the start.", 0, 1)] = 0.01
    final_entropy: Annotated[float, Option("The weight of the entropy bonus at the end.", 0, 1)] = 0.0
    value_weight: Annotated[float, Option("The weight of the critic's loss.", 0, 1000)] = 0.5
    max_grad_norm: Annotated[float, Option("Longer gradients are shortened to this.", 0.001, 1000)] = 0.5

    def entropy_weight(self, progress: float) -> float:
        return self.entropy + (self.final_entropy - self.entropy) * progress


@dataclass(frozen=True)
class PpoSettings(RolloutSettings):
    critic_layers: Annotated[
        list[int],
        Option(
            "The layers of a separate critic. With none, it shares the actor's.", 1, MAX_UNITS, MAX_LAYERS
        ),
    ] = field(default_factory=list)
    bfloat16: Annotated[
        bool, Option("Whether layers run in bfloat16, which is faster. A CPU without it ignores this.")
    ] = False
    self_imitation: Annotated[
        float, Option("The weight of repeating the discrete actions that led to an unexpected reward.", 0, 10)
    ] = 0.0
    network: Annotated[
        Literal["game", "general", "sparse"],
        Option("The game's own network, the one for a plain observation's shape, or a sparse one."),
    ] = "game"
    optimizer: Annotated[
        Literal["adam", "muon"], Option("What moves the hidden layers' weights. Adam moves all the others.")
    ] = "adam"
    weight_decay: Annotated[
        float, Option("Each update shrinks the weights by this times the learning rate.", 0, 1)
    ] = 0.0
    schedule: Annotated[Literal["linear", "cosine"], Option("How the learning rate falls to zero.")] = (
        "linear"
    )
    normalize_rewards: Annotated[
        bool, Option("Whether rewards are divided by the running spread of their discounted sums.")
    ] = False
    critic_lambda: Annotated[
        float | None, Option("The gae_lambda of the critic's targets, where it is to differ.", 0, 1)
    ] = None
    novelty: Annotated[
        float,
        Option(
            "The first weight of a bonus for a pair of inputs that has seldom been seen together.", 0, 100
        ),
    ] = 0.0
