"""Says in which episode, and at which step, a policy went wrong."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.base import Agent
from pocket_arcade.agents.policies.users_code import is_marked
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.state import Array


def _place(step: int, seeds: Sequence[int | None]) -> str:
    if len(seeds) > 1:
        return f"at step {step} of {len(seeds):,} episodes, the first of which has the seed {seeds[0]}"
    return f"at step {step}" + ("" if seeds[0] is None else f" of the episode with the seed {seeds[0]}")


def ask(agent: Agent, obs: Any, info: dict[str, Any], step: int, seeds: Sequence[int | None]) -> Any:
    """The agent's answer. Its own error gets a line under the traceback. Steps count from 0."""
    try:
        if step == 0:
            agent.reset()
        return agent.act(obs, info)
    except Exception as error:
        if is_marked(error):
            error.add_note(f"The policy raised this {_place(step, seeds)}.")
        raise


def bad_action(action: Any, space: Any, step: int, seed: int | None) -> ValueError:
    shown = reprlib.repr(action.tolist() if isinstance(action, np.ndarray | np.generic) else action)
    return ValueError(f"the policy's action {shown} is outside {space}, {_place(step, [seed])}")


def one_per_world(actions: Any, shape: tuple[int, ...], step: int, seeds: Sequence[int | None]) -> Array:
    """A batched policy's answer as an array, if it has a row for each world."""
    try:
        given = np.asarray(actions)
    except ValueError:  # parts of several shapes
        given = np.asarray(None)
    if given.shape != shape:
        found = f"the shape {given.shape}" if given.ndim else reprlib.repr(actions)
        raise ValueError(
            f"a batched policy must give actions of shape {shape}, not {found}, {_place(step, seeds)}"
        )
    return given


def checked_actions(batch: Batch[Any], actions: Any, step: int, seeds: Sequence[int]) -> Array:
    """The actions to take. Whatever a policy says for a world that has ended does not count."""
    given = one_per_world(actions, batch.actions.shape, step, seeds)
    if _fit(batch, given):
        return batch.actions
    ended, taken = batch.ended(), np.zeros_like(batch.actions)
    if not batch.action_count:
        taken[:] = batch.game.action_space.low
    probe = Batch(batch.game, 1)
    for world in np.flatnonzero(~ended).tolist():
        if not _fit(probe, [given[world]]):
            raise bad_action(given[world], batch.game.action_space, step, seeds[world])
        taken[world] = probe.actions[0]
    return taken


def _fit(batch: Batch[Any], actions: Any) -> bool:
    try:
        batch.load_actions(actions)
    except ValueError:
        return False
    return True
