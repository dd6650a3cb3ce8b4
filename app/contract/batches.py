"""What `gym.make_vec(id, n)` promises. The reference is `SyncVectorEnv` over single environments."""

import copy
import pickle
from itertools import product
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from pocket_arcade.contract.checks import Check, Setup, refused, require, require_same
from pocket_arcade.contract.single import require_separate
from pocket_arcade.contract.trials import random_action, rollout
from pocket_arcade.envs.core.state import leaves
from pocket_arcade.envs.core.vector import ArcadeVectorEnv

WORLDS = 5
SOME = np.array([True, False, False, True, False])
_DIFFERS = "the batch differs from single environments; a kernel may touch only the worlds that are marked"


def native_and_reference(
    setup: Setup, mode: AutoresetMode = AutoresetMode.NEXT_STEP, **options: Any
) -> tuple[Any, Any]:
    native = setup.make_vec(WORLDS, autoreset_mode=mode, **options)
    require(isinstance(native, ArcadeVectorEnv), "vector_env must name an ArcadeVectorEnv")
    return native, setup.make_vec(WORLDS, "sync", {"autoreset_mode": mode}, **options)


def _tour(envs: Any, steps: int = 40) -> list[Any]:
    """Plays across episodes, with partial resets that put the worlds out of step."""
    chance, results = np.random.default_rng(0), [envs.reset(seed=11)]
    for step in range(steps):
        results.append(envs.step(random_action(envs, chance)))
        ended = results[-1][2] | results[-1][3]
        if envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            results.append(envs.reset(options={"reset_mask": ended}))
        if step in (2, 9):
            results.append(envs.reset(seed=step if step == 9 else None, options={"reset_mask": SOME}))
        if step == 20:
            results.append(envs.reset(seed=[4, None, 2**70, None, 4]))
    return [*results, envs.reset()]


def batch_plays_as_singles(setup: Setup) -> None:
    """A batch plays exactly as single environments do, in every autoreset mode."""
    native, reference = native_and_reference(setup)
    for name in ("observation_space", "action_space", "single_observation_space", "single_action_space"):
        require(getattr(native, name) == getattr(reference, name), f"the batch has another {name}")
    require(native.metadata == reference.metadata, "the batch has other metadata")
    require_same(_tour(native, 210), _tour(reference, 210), _DIFFERS)
    for mode, cut in product(AutoresetMode, (None, 4)):
        native, reference = native_and_reference(setup, mode, max_steps=7, max_episode_steps=cut)
        require_same(_tour(native), _tour(reference), _DIFFERS)


def batch_frames_and_masks(setup: Setup) -> None:
    """A batch gives the frames and masks of single environments."""
    for mode in setup.render_modes:
        native, reference = native_and_reference(setup, render_mode=mode)
        for envs in (native, reference):
            _tour(envs, 5)
        require_same(native.render(), reference.render(), "the frames differ")
        require_same(native.get_attr("render_mode"), reference.get_attr("render_mode"), "get_attr differs")
    if native.batch.action_count:
        require_same(native.action_masks(), np.stack(reference.call("action_masks")), "the masks differ")
        require_same(native.call("action_masks"), reference.call("action_masks"), "the masks differ")


def batch_memory(setup: Setup) -> None:
    """No result of a batch shares memory with the state or with another result."""
    for mode in AutoresetMode:
        envs = setup.make_vec(WORLDS, autoreset_mode=mode, max_steps=2)
        results = [_tour(envs, 3), envs.action_masks() if envs.batch.action_count else None]
        require_separate(results, [*leaves(envs.batch.state), envs.batch.everyone, SOME])


def batch_mistakes(setup: Setup) -> None:
    """One bad action or seed changes no world."""
    envs = setup.make_vec(3, max_steps=1)
    envs.reset(seed=0)
    bad_actions: list[Any] = [[0, 0], [[0] * 3], 0, None, np.full(envs.action_space.shape, np.nan)]
    if count := envs.batch.action_count:
        bad_actions += [[0, 0, count], [0, -1, 0], [0, 0, 2**32], [0.0] * 3]
    for _ in range(2):  # the second time, every world is waiting for its autoreset
        before = envs.get_state()
        for actions in bad_actions:
            with refused("the actions", actions, naming="expected 3 actions"):
                envs.step(actions)
        for seed in ([1, 2, -3], [1, 2], -1, 0.5, "abc", np.array(0.5)):
            with refused("the seed", seed, naming="seed"):
                envs.reset(seed=seed)
        for mask in ([True] * 3, np.ones(3), np.ones(2, bool), np.zeros(3, bool)):
            with refused("the reset mask", mask, (TypeError, ValueError), "reset_mask"):
                envs.reset(seed=1, options={"reset_mask": mask})
        require(envs.get_state() == before, "a refused call changed the state")
        rollout(envs, 1)


def threads(setup: Setup) -> None:
    """Threads change no result."""
    alone = _tour(setup.make_vec(WORLDS, max_steps=9))
    for count in (2, 8):
        shared = setup.make_vec(WORLDS, max_steps=9, threads=count)
        require_same(_tour(shared), alone, f"{count} threads play differently; worlds must share no memory")
        shared.close()


def batch_copies(setup: Setup) -> None:
    """Copies and states of a batch keep the future of every world."""
    envs = setup.make_vec(WORLDS, max_steps=80, threads=2)
    envs.reset(seed=0)
    rollout(envs, 80)  # some worlds now wait for their autoreset
    twins, state = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))], envs.get_state()
    future = rollout(envs, 80)
    envs.set_state(state)
    for twin in (*twins, envs):
        require_same(rollout(twin, 80), future, "a copy plays differently")
        twin.close()


CHECKS = tuple(
    Check("Batches", run)
    for run in (
        batch_plays_as_singles,
        batch_frames_and_masks,
        batch_memory,
        batch_mistakes,
        threads,
        batch_copies,
    )
)
