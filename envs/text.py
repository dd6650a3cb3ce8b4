"""Games in words, for language models: a prompt goes out, and a reply comes in as free text."""

import string
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic

import gymnasium as gym

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.prompts import Prompts
from pocket_arcade.envs.replies import MAX_ANSWER, final_answer

MAX_PROMPT, MAX_REASON = 50_000, 300  # in characters
REQUEST = 'You may think first. End your reply with one line that starts with "Answer:".'


class GameText(ABC, Generic[GameT]):
    """The `text` part of a `GameSpec`. It is given the id's own observation and the action mask."""

    idle_reward: ClassVar[float] = 0.0
    """What a step that changes nothing earns."""

    def __init__(self, game: GameT) -> None:
        self.game = game

    @abstractmethod
    def rules(self) -> str:
        """The rules, and how to write a move, in ASCII."""

    @abstractmethod
    def position(self, observation: Array, mask: Array) -> str:
        """The board and the legal moves, in ASCII."""

    @abstractmethod
    def actions(self, answer: str, observation: Array, mask: Array) -> list[int]:
        """One or more legal actions that an answer names, or a `ValueError` that tells the player why."""


class TextWrapper(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Observations are prompts, and an action is a reply, which may hold several moves.

    A reply that cannot be played changes nothing but costs a step, and the next prompt says why, as does
    `info["reply_error"]`. With `repeat_rules=False`, only an episode's first prompt has the rules.
    """

    env: gym.Env[Any, Any]  # Gymnasium declares it with the wrapper's own action type

    def __init__(self, env: gym.Env[Any, Any], repeat_rules: bool = True) -> None:
        if not isinstance(getattr(env, "unwrapped", None), ArcadeEnv):
            raise ValueError(f"TextWrapper takes one Pocket Arcade environment from gym.make, not {env}")
        gym.utils.RecordConstructorArgs.__init__(self, repeat_rules=repeat_rules)
        gym.Wrapper.__init__(self, env)
        game = self._core.game
        if game.spec.text is None:
            raise ValueError(f"the game {game.name} cannot be played in text")
        self._text: GameText[Any] = game.spec.load("text")(game)
        self._repeat_rules = repeat_rules
        self._limit = min(game.max_steps, (env.spec and env.spec.max_episode_steps) or game.max_steps)
        self._info: dict[str, Any] = {}
        self.observation_space = Prompts(MAX_PROMPT, charset=string.printable)
        self.action_space = gym.spaces.Text(MAX_ANSWER, min_length=0, charset=string.printable)

    @property
    def _core(self) -> ArcadeEnv[Any]:
        core: Any = self.unwrapped
        return core  # type: ignore[no-any-return]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        _, self._info = self.env.reset(seed=seed, options=options)
        return self._report("", with_rules=True)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise ValueError(f"a reply must be text, not {type(action).__name__}")
        batch = self._core.batch
        batch.require_started()
        episodes, reward, reason = batch.state.episodes, 0.0, ""
        if batch.ended()[0]:
            gym.logger.warn("the episode has ended, so step() changes nothing; call reset()")
        else:
            try:
                moves = self._text.actions(final_answer(action), batch.first_observation, batch.first_mask)
            except ValueError as error:
                reason = str(error)[:MAX_REASON].encode("unicode_escape").decode()
                reward = self._idle()
            else:
                reward = self._play(moves)
        prompt, info = self._report(reason, self._repeat_rules)
        return prompt, reward, episodes.terminated.item(), episodes.truncated.item(), info

    def _play(self, moves: list[int]) -> float:
        total = 0.0
        for move in moves:
            _, reward, _, _, self._info = self.env.step(move)
            total += float(reward)
            if self._has_ended():
                break
        return total

    def _idle(self) -> float:
        """No action is sure to change nothing: in the middle of a puzzle all four are legal."""
        episodes = self._core.batch.state.episodes
        episodes.steps[0] += 1
        episodes.reward[0] = self._text.idle_reward
        self._has_ended()
        return self._text.idle_reward

    def _has_ended(self) -> bool:
        """Applies the step limit, since a `TimeLimit` beneath this wrapper does not see idle steps."""
        episodes = self._core.batch.state.episodes
        if episodes.steps[0] >= self._limit and not episodes.terminated[0]:
            episodes.truncated[0] = True
        return bool(self._core.batch.ended()[0])

    def _report(self, reason: str, with_rules: bool) -> tuple[str, dict[str, Any]]:
        batch = self._core.batch
        steps = f"Steps used: {batch.state.episodes.steps[0]} of {self._limit}."
        parts = [
            self._text.rules() * with_rules,
            reason and f"Your last reply was not played, and it cost a step: {reason}.",
            self._text.position(batch.first_observation, batch.first_mask),
            "The game is over." if batch.ended()[0] else f"{steps} {REQUEST}",
        ]
        return "\n\n".join(filter(None, parts)), {**self._info, "reply_error": reason}


def board_with_coordinates(marks: list[list[str]]) -> str:
    table = [["", *(f"c{column}" for column in range(1, len(marks[0]) + 1))]]
    table += [[f"r{number}", *row] for number, row in enumerate(marks, 1)]
    width = max(3, *(len(mark) for row in marks for mark in row))
    return "\n".join(" ".join(f"{mark:>{width}}" for mark in row) for row in table)
