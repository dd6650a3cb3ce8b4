"""Masked PPO in one file, to copy and change. It learns the 8-puzzle from one-hot tiles.

The only help is a curriculum: the scramble deepens whenever most episodes end in a win.

    python examples/ppo.py [--steps N] [--seed S] ...
"""

import argparse
from dataclasses import asdict, dataclass

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import pocket_arcade as pa

ENV_ID = "Puzzle8-v0"
LAST_SCRAMBLE = 30  # after it, the boards are uniform


@dataclass
class Settings:
    seed: int = 0
    steps: int = 3_000_000  # in all the worlds together
    worlds: int = 1024
    rollout_steps: int = 8  # of each world, between two updates
    epochs: int = 1  # steps are cheap, so each is used once
    batch_size: int = 512
    learning_rate: float = 2e-3  # it falls to 0
    gamma: float = 0.98
    gae_lambda: float = 0.7
    reward_scale: float = 0.1  # keeps the values near 1
    clip: float = 0.2  # how far one update may change the probability of an action
    entropy_weight: float = 0.02
    value_weight: float = 2.0
    max_grad_norm: float = 0.5
    max_steps: int = 60  # in training, a lost episode is cut here


class ActorCritic(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, actions), nn.Linear(128, 1)

    def forward(self, obs: torch.Tensor, masks: torch.Tensor) -> tuple[Categorical, torch.Tensor]:
        hidden = self.body(obs)
        logits = self.actor(hidden).masked_fill(masks == 0, -1e9)
        return Categorical(logits=logits, validate_args=False), self.critic(hidden).squeeze(-1)

    @torch.no_grad()
    def act(self, obs: np.ndarray, info: dict) -> np.ndarray:
        """It samples, since the most likely move alone can walk in a circle."""
        return self(torch.as_tensor(obs), torch.as_tensor(info["action_mask"]))[0].sample().numpy()


@torch.no_grad()
def collect(envs, agent, obs, info, settings):
    """Plays one rollout. Returns its tensors, as (steps, worlds, ...), and where play has got to."""
    rows = []
    for _ in range(settings.rollout_steps):
        seen, masks = torch.as_tensor(obs), torch.as_tensor(info["action_mask"])
        policy, values = agent(seen, masks)
        actions = policy.sample()
        obs, rewards, terminated, truncated, info = envs.step(actions.numpy())
        outcome = (rewards.astype(np.float32) * settings.reward_scale, terminated, truncated)
        rows.append((seen, masks, actions, policy.log_prob(actions), values, *map(torch.as_tensor, outcome)))
    return [torch.stack(column) for column in zip(*rows, strict=True)], obs, info


def estimate_advantages(rewards, values, last_values, terminated, truncated, settings):
    """Generalised advantage estimation. A truncated episode is valued by its last observation."""
    advantages, later, next_values = torch.zeros_like(rewards), 0.0, last_values
    for step in reversed(range(len(rewards))):
        error = rewards[step] + settings.gamma * next_values * ~terminated[step] - values[step]
        goes_on = ~(terminated[step] | truncated[step])
        later = advantages[step] = error + settings.gamma * settings.gae_lambda * later * goes_on
        next_values = values[step]
    return advantages


def update(agent, optimizer, batch, settings):
    for _ in range(settings.epochs):
        order = torch.randperm(len(batch[0]))
        for rows in order.tensor_split(max(1, len(order) // settings.batch_size)):
            obs, masks, actions, old_log_probs, advantages, returns = (column[rows] for column in batch)
            policy, values = agent(obs, masks)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            ratio = (policy.log_prob(actions) - old_log_probs).exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            loss = (
                -torch.min(ratio * advantages, clipped * advantages).mean()
                + settings.value_weight * (values - returns).square().mean()
                - settings.entropy_weight * policy.entropy().mean()
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), settings.max_grad_norm)
            optimizer.step()


def train(settings: Settings) -> ActorCritic:
    torch.manual_seed(settings.seed)
    scramble = 2
    envs = gym.make_vec(
        ENV_ID, settings.worlds, observation="flat", scramble=scramble, max_steps=settings.max_steps
    )
    agent = ActorCritic(envs.single_observation_space.shape[0], int(envs.single_action_space.n))
    optimizer = torch.optim.Adam(agent.parameters(), fused=True)
    obs, info = envs.reset(seed=(settings.seed + 1) * 10**7)  # far from the seeds of evaluation
    just_ended = torch.zeros(1, settings.worlds, dtype=torch.bool)
    updates = settings.steps // (settings.worlds * settings.rollout_steps)
    for number in range(updates):
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - number / updates)
        rollout, obs, info = collect(envs, agent, obs, info, settings)
        seen, masks, actions, log_probs, values, rewards, terminated, truncated = rollout
        with torch.no_grad():
            last_values = agent(torch.as_tensor(obs), torch.as_tensor(info["action_mask"]))[1]
        advantages = estimate_advantages(rewards, values, last_values, terminated, truncated, settings)

        # Gymnasium spends the step after an episode's end on the reset, so that step teaches nothing.
        ended = terminated | truncated
        played, just_ended = ~torch.cat([just_ended, ended[:-1]]), ended[-1:]
        columns = (seen, masks, actions, log_probs, advantages, advantages + values)
        update(agent, optimizer, [column[played] for column in columns], settings)

        solved = terminated.sum() / ended.sum().clamp(min=1)
        if scramble is not None and solved > 0.9 and number % 4 == 3:
            scramble = scramble + 1 if scramble < LAST_SCRAMBLE else None
            envs.set_attr("scramble", scramble)
        if number % 50 == 0:
            print(f"update {number} of {updates}: scramble {scramble}, {solved:.0%} solved", flush=True)
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in asdict(Settings()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    torch.set_num_threads(1)  # more threads slow so small a network down
    agent = train(Settings(**vars(parser.parse_args())))
    print(pa.evaluate(agent, ENV_ID, episodes=1000, batched=True, observation="flat"))
