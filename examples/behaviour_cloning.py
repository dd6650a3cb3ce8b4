"""Behaviour cloning: a network learns the 8-puzzle from a data set of the expert's moves.

    python examples/behaviour_cloning.py [DATASET_ID]

It needs the extras `train` and `datasets`. With no id, it first writes a data set of its own. Nothing about
the puzzle is designed by hand: the network sees each cell's tile one-hot, and is scored on new episodes.
"""

import argparse

import minari
import numpy as np
import torch
from torch import nn

import pocket_arcade as pa

ID, CELLS, ACTIONS = "Puzzle8-v0", 9, 4
BATCH_SIZE, WEIGHT_DECAY = 256, 0.3  # without the decay it learns the data by heart, and fails on new boards
TEMPERATURE = 1.5  # over 1, it tries its second choice more often


def load(dataset_id: str) -> tuple[torch.Tensor, ...]:
    """Boards, masks and actions. An episode's last board has no action."""
    episodes = minari.load_dataset(dataset_id).iterate_episodes()
    parts = [(one.observations[:-1], one.infos["action_mask"][:-1], one.actions) for one in episodes]
    return tuple(torch.as_tensor(np.concatenate(column)) for column in zip(*parts, strict=True))


def logits(network: nn.Module, boards: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    inputs = nn.functional.one_hot(boards.long(), CELLS).flatten(1).float()
    return network(inputs).masked_fill(masks == 0, -torch.inf)


def fit(network: nn.Module, data: tuple[torch.Tensor, ...], epochs: int, learning_rate: float) -> None:
    boards, masks, actions = data
    optimizer = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)
    for _ in range(epochs):
        for rows in torch.randperm(len(boards)).split(BATCH_SIZE):
            loss = nn.functional.cross_entropy(logits(network, boards[rows], masks[rows]), actions[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset_id", nargs="?")
    parser.add_argument("--episodes", type=int, default=4000, help="of the data set that it writes")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--learning-rate", type=float, default=5e-3)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)  # more are no faster for a network this small
    dataset_id = arguments.dataset_id or pa.dataset("expert", ID, arguments.episodes).dataset_id
    network = nn.Sequential(
        nn.Linear(CELLS * CELLS, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, ACTIONS)
    )

    @torch.no_grad()
    def cloned(obs: np.ndarray, info: dict[str, np.ndarray]) -> torch.Tensor:
        """It samples, since a greedy policy that meets a board twice goes round in circles."""
        scores = logits(network, torch.as_tensor(obs), torch.as_tensor(info["action_mask"]))
        return torch.multinomial((scores / TEMPERATURE).softmax(dim=1), 1)[:, 0]

    print(f"Before learning, it solves {pa.evaluate(cloned, ID, 1000, batched=True).success_rate:.1%}.")
    data = load(dataset_id)
    fit(network, data, arguments.epochs, arguments.learning_rate)
    print(f"After learning from the {len(data[0]):,} moves of {dataset_id}:")
    print(pa.evaluate(cloned, ID, 1000, batched=True))


if __name__ == "__main__":
    main()
