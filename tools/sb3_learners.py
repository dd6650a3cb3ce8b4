"""Stable-Baselines3's MaskablePPO and DQN, as the learners behind protocol 2's references.

One set of settings serves all the tasks. They were not tuned, and they favour speed: both learners train on
one sample for each step that they play, as our PPO does. The networks are SB3's default MLPs, on the "flat"
observation, or after one convolution where a task has pixels.
"""

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.preprocessing import maybe_transpose
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

WORLDS = 512
PPO_SETTINGS = {
    "learning_rate": 3e-3,
    "n_steps": 16,
    "batch_size": 1024,
    "n_epochs": 1,
    "gamma": 0.98,
    "gae_lambda": 0.9,
    "ent_coef": 0.01,
}
DQN_SETTINGS = {
    "learning_rate": 2e-3,
    "buffer_size": 51_200,
    "learning_starts": 0,
    "batch_size": 512,
    "train_freq": 1,
    "gamma": 0.98,
    "target_update_interval": 10_000,
    "exploration_fraction": 0.3,
}
PATCH, CHANNELS, ILLEGAL = 4, 16, -1e9


class Patches(BaseFeaturesExtractor):
    """SB3's own convolutions need a larger picture."""

    def __init__(self, space):
        super().__init__(space, CHANNELS * (space.shape[1] // PATCH) * (space.shape[2] // PATCH))
        self.convolution = torch.nn.Conv2d(space.shape[0], CHANNELS, PATCH, PATCH)

    def forward(self, frames):
        return self.convolution(frames - 0.5).relu().flatten(1)


class MaskBuffer(ReplayBuffer):
    """It also keeps the legal actions after each step. `next_masks` are those of the latest sample."""

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.masks = np.zeros((self.buffer_size, self.n_envs, self.action_space.n), bool)

    def add(self, obs, next_obs, action, reward, done, infos):
        self.masks[self.pos] = [info["action_mask"] for info in infos]
        super().add(obs, next_obs, action, reward, done, infos)

    def _get_samples(self, rows, env=None):
        drawn = rows, torch.randint(self.n_envs, rows.shape).numpy()
        self.next_masks = torch.from_numpy(self.masks[drawn])
        terminated = self.dones[drawn] * (1 - self.timeouts[drawn])
        columns = self.observations[drawn], self.actions[drawn], self.next_observations[drawn]
        columns += terminated[:, None], self.rewards[drawn][:, None]
        return ReplayBufferSamples(*map(torch.from_numpy, columns))


class MaskedDQN(DQN):
    """SB3's DQN knows no masks. This one leaves masked actions out of its play and its targets."""

    def _setup_model(self):
        self.replay_buffer_class = MaskBuffer
        super()._setup_model()
        self.q_net_target.register_forward_hook(
            lambda _, __, values: values.masked_fill(~self.replay_buffer.next_masks, ILLEGAL)
        )

    def predict(self, observation, *_, **__):
        masks = self.env.unwrapped.worlds.action_masks()
        with torch.no_grad():
            values = self.q_net(torch.from_numpy(observation))
        explores = torch.rand(len(masks), 1) < self.exploration_rate
        return best_legal(torch.where(explores, torch.rand_like(values), values), masks), None


def best_legal(scores, masks):
    return np.where(masks, scores.numpy(), ILLEGAL).argmax(axis=1)


def worlds_and_network(task):
    """SB3's keywords for the environments and the policy."""
    observation = task.options.get("observation", "flat")
    network = {"features_extractor_class": Patches} if observation == "pixels" else {}
    network["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}
    return task.make_sb3_env(WORLDS, observation=observation), {"policy_kwargs": network, "device": "cpu"}


def learn(task, model, scores):
    """It plays the best legal action, as `predict(deterministic=True)` does, at a fraction of the cost."""

    @torch.no_grad()
    def policy(obs, info):
        inputs = torch.from_numpy(maybe_transpose(obs, model.observation_space))
        return best_legal(scores(inputs), info["action_mask"])

    torch.distributions.Distribution.set_default_validate_args(False)  # these checks are slow
    torch.set_flush_denormal(True)  # and so are tiny numbers
    task.report(policy, batched=True)
    model.learn(task.steps_left)


def maskable_ppo(task):
    envs, network = worlds_and_network(task)
    envs = VecNormalize(envs, norm_obs=False, gamma=PPO_SETTINGS["gamma"])
    model = MaskablePPO("MlpPolicy", envs, seed=task.seed, **network, **PPO_SETTINGS)
    own = model.policy
    learn(task, model, lambda obs: own.action_net(own.mlp_extractor.forward_actor(own.extract_features(obs))))


def dqn(task):
    envs, network = worlds_and_network(task)
    model = MaskedDQN("MlpPolicy", envs, seed=task.seed, **network, **DQN_SETTINGS)
    learn(task, model, model.q_net)
