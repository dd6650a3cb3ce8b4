"""The work of `pocket-arcade compile`: it uses every part once, since a call gives a kernel its types."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym

import pocket_arcade as pa
from pocket_arcade.agents.policies.catalog import agent_names, named_agent
from pocket_arcade.cli import _build
from pocket_arcade.contract.trials import rollout, started
from pocket_arcade.envs import command
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.core.observation import observation_kinds
from pocket_arcade.envs.jit.processors import refuse_portable_code
from pocket_arcade.envs.registry import listings

_SHORT = ("--set", "max_steps=6")
_ONE_ROUND = (
    "--steps=1",
    "--tune=validations=1",
    "--tune=validation_episodes=1",
    "--tune=evaluation_episodes=1",
)
_TORCH_ALONE = ("dqn", "recurrent-ppo", "sac", "imitation")  # they have no kernels of their own
# The options of the manual that give a kernel other types.
_VARIANTS: dict[str, list[dict[str, Any]]] = {
    "Puzzle8-v0": [{"rows": 2}],
    "Puzzle15-v0": [{"image": True}],
    "BallDodge-v0": [{"continuous": True}],
}


def _run(*words: str) -> None:
    _build().main(words, standalone_mode=False)


_OWN_TOOLS: dict[str, list[Callable[[], object]]] = {
    "Puzzle8-v0": [
        partial(_run, "solve", "puzzle", "4 3 1 / 7 _ 5 / 8 6 2", "--algorithm=a-star"),
        lambda: started("Puzzle8-v0").reset(options={"board": "4 3 1 / 7 _ 5 / 8 6 2"}),
        lambda: started("Puzzle8-v0", rows=2, observation="index").P,
    ],
    "Puzzle15-v0": [partial(_run, "solve", "puzzle", "5 1 2 3 / 9 6 7 4 / 13 10 11 8 / _ 14 15 12")],
    "Match3-v0": [partial(_run, "solve", "match3", "LDLLGDDHHHRLHBHHGHRLHHBHLGBRDR")],
    "Match3Levels-v0": [partial(_run, "difficulty", "1", "--episodes=2")],
    "CommandInput-v0": [lambda: command.Recognizer({"fireball": "236P"}).feed(0, "2")],
    "BallDodge-v0": [partial(_run, "balls", "--filled", "--seconds=0.1", "--out=balls.gif")],
}


def _game(env_id: str) -> None:
    for options in [{}, *_VARIANTS.get(env_id, [])]:
        for kind in (None, *observation_kinds(make_game(env_id, options))):
            # A slice of one world's arrays has another layout, and so another type, than one of several.
            started(env_id, steps=1, observation=kind, **options)
            envs = gym.make_vec(env_id, 2, observation=kind, num_starts=2, max_steps=2, **options)
            envs.reset(seed=0)
            rollout(envs, 3)
    if isinstance(envs.single_action_space, gym.spaces.Discrete):
        simulator = pa.Simulator(env_id)
        len(simulator.expand(simulator.reset(2, seed=0))[0].key)


def _agents(env_id: str) -> None:
    for name in agent_names(env_id):
        for env in (gym.make(env_id), gym.make_vec(env_id, 2)):
            named_agent(name, env, 0).act(*env.reset(seed=0))
    for options in [{}, *_VARIANTS.get(env_id, [])]:
        pa.evaluate("random", env_id, 2, max_steps=6, **options)
    for use in _OWN_TOOLS.get(env_id, []):
        use()


def _pictures_and_text(env_id: str) -> None:
    spec = listings()[env_id].spec
    started(env_id, render_mode="ansi").render()
    if spec.view:
        pa.record("expert" if spec.expert else "random", env_id, "film.gif", 0, seconds=0.5)
    if spec.view and spec.controls:
        from pocket_arcade.contract.rendering import play_at_random

        play_at_random(started(env_id), frames=30)
    if spec.text:
        pa.TextWrapper(gym.make(env_id)).reset(seed=0)
    if spec.tasks:
        [task] = pa.text_tasks(env_id, 1)
        pa.grade(task, task["solution"])


def _trainers(env_id: str) -> None:
    from pocket_arcade.train.runs.algorithms import ALGORITHMS
    from pocket_arcade.train.runs.request import learner_class

    game = make_game(env_id, {})
    for algo in ALGORITHMS:
        if algo not in _TORCH_ALONE and not learner_class(algo).unsupported_reason(game):
            _run("train", env_id, "--algo", algo, *_ONE_ROUND, *_SHORT)
    for options in [{}, *_VARIANTS.get(env_id, [])]:
        flags = [f"--set={name}={str(value).lower()}" for name, value in options.items()]
        _run("train", env_id, "--features=raw", f"--out=raw{len(flags)}", *flags, *_ONE_ROUND, *_SHORT)


def main(words: list[str]) -> None:
    """The words are ids, and perhaps `--native`."""
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    if "--native" in words:
        refuse_portable_code()
    parts: dict[str, Callable[[str], None]] = {
        "game": _game,
        "agents": _agents,
        "pictures": _pictures_and_text,
    }
    if find_spec("stable_baselines3"):
        parts["trainers"] = _trainers
    ids = [word for word in words if word in listings()]
    for number, env_id in enumerate(ids, 1):
        for name, use in parts.items():
            print(f"[{number}/{len(ids)}] Compiling the {name} of {env_id}.", file=sys.stderr, flush=True)
            with (
                TemporaryDirectory(ignore_cleanup_errors=True) as folder,
                chdir(folder),
                redirect_stdout(io.StringIO()),
                redirect_stderr(io.StringIO()),
            ):
                use(env_id)


if __name__ == "__main__":
    main(sys.argv[1:])
