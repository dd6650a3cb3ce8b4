"""SB3's MaskablePPO on `make_sb3_env`, with our curriculum and the savings that its options allow."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import torch
from learn_arcade import unsolved
from race import Task, race, read_task
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from pocket_arcade.agents.puzzle.curriculum import PuzzleCurriculum
from pocket_arcade.train import make_sb3_env


class ScaledRewards(VecEnvWrapper):
    """With `VecNormalize` in its place, little is learned."""

    def __init__(self, env: VecEnv, scale: float) -> None:
        super().__init__(env)
        self._scale = scale

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, ended, infos = self.venv.step_wait()
        return observations, rewards * self._scale, ended, infos


class Sb3:
    def __init__(self, task: Task, seed: int) -> None:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        torch.distributions.Distribution.set_default_validate_args(False)
        self._task, self._remaining, settings = task, 1.0, task.settings
        env = make_sb3_env(task.id, settings["num_envs"], observation="flat")
        self._worlds, state = env.worlds, env.worlds.batch.state
        self._curriculum = PuzzleCurriculum(env.worlds.game, env.num_envs, pass_rate=settings["pass_rate"])
        self._curriculum.update(0.0)
        env.worlds.loop.watchers.append(lambda step: self._curriculum.record(state, step.ended))
        self._model = MaskablePPO(
            "MlpPolicy",
            ScaledRewards(env, settings["reward_scale"]),
            learning_rate=lambda _: settings["learning_rate"] * self._remaining,
            policy_kwargs={
                "net_arch": settings["layers"],
                "activation_fn": torch.nn.ReLU,
                "optimizer_kwargs": {"fused": True, "eps": 1e-5},
            },
            seed=seed,
            device="cpu",
            n_steps=settings["num_steps"],
            batch_size=settings["batch_size"],
            n_epochs=1,
            gamma=settings["gamma"],
            gae_lambda=settings["gae_lambda"],
        )
        self._model.set_logger(Logger(None, []))

    def learn_round(self, progress: float) -> int:
        model, self._remaining = self._model, 1 - progress
        model.ent_coef = self._task.settings["ent_coef"] * self._remaining
        model.learn(steps := model.n_envs * model.n_steps, log_interval=None, reset_num_timesteps=False)
        self._cut_episodes()
        self._curriculum.update(progress)
        return steps

    def _cut_episodes(self) -> None:
        """Between rollouts, one pass has valued them all. Within one, SB3 takes a pass for each."""
        batch = self._worlds.batch
        cut = batch.everyone & self._curriculum.truncates(batch.state)
        self._curriculum.record(batch.state, cut)
        batch.restart(cut)
        self._model._last_obs = batch.observe()

    def unsolved(self) -> Iterator[int]:
        def act(observations: Any, info: dict[str, Any]) -> Any:
            return self._model.predict(observations, action_masks=info["action_mask"])[0]

        task = self._task
        return unsolved(task, gym.make_vec(task.id, len(task.boards), observation="flat"), act)


if __name__ == "__main__":
    race(Sb3, read_task())
