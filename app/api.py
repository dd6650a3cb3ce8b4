"""The functions that take any policy.

A policy is a name that `make_agent` takes, a function `(obs, info) -> action`, an object with
`act(obs, info)` and perhaps `reset()`, a class of those whose constructor takes the environment, a torch
module or an SB3 model.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from pocket_arcade.agents.policies.adapters import with_budget
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.registry import load_id
from pocket_arcade.evaluation import scoring
from pocket_arcade.evaluation.baselines import EXPERT_EPISODES
from pocket_arcade.evaluation.result import Evaluation

if TYPE_CHECKING:
    from pocket_arcade.evaluation.benchmark.results import Benchmark
    from pocket_arcade.evaluation.datasets.store import Written
    from pocket_arcade.evaluation.study.results import Study
    from pocket_arcade.film import Recording

Wrappers: TypeAlias = Sequence[Callable[[Any], Any]]
FilePath: TypeAlias = str | os.PathLike[str]


def _checked_id(env_id: Any) -> str:
    if not isinstance(env_id, str):
        raise ValueError(f'the policy comes first, and then an id such as "Puzzle8-v0", not {env_id!r}')
    return load_id(env_id)


def evaluate(
    policy: Any,
    env_id: str,
    episodes: int = 100,
    seed: int = 0,
    *,
    batched: bool = False,
    wrappers: Wrappers = (),
    vec_normalize: FilePath | None = None,
    training_starts: bool = False,
    expert_episodes: int = EXPERT_EPISODES,
    budget: int | None = None,
    **options: Any,
) -> Evaluation:
    """Measures a policy against random and expert play, on the same episodes as `pocket-arcade eval`.

    `batched` gives the policy all the worlds at once, and `wrappers` go around the environment.
    `vec_normalize` is the file of an SB3 model's `VecNormalize` statistics. `training_starts` plays the fixed
    starts of `num_starts`, which are otherwise left out. The score is of the first `expert_episodes`, which
    the expert plays too. `budget` replaces the search budget of an agent that plans. Other keywords are the
    game's options.
    """
    env_id = _checked_id(env_id)
    player = Policy.of(
        with_budget(policy, budget), batched=batched, wrappers=wrappers, vec_normalize=vec_normalize
    )
    scoring.warn_of_unused_starts(options, training_starts)
    options = scoring.options_for(player, env_id, options, training_starts)
    return scoring.evaluate(
        env_id, player, episodes, seed, options, training_starts, expert_episodes=expert_episodes
    )


def record(
    policy: Any,
    env_id: str,
    path: FilePath,
    seed: int | None = None,
    *,
    episodes: int = 1,
    seconds: float | None = None,
    regret: bool = False,
    budget: int | None = None,
    batched: bool = False,
    wrappers: Wrappers = (),
    vec_normalize: FilePath | None = None,
    **options: Any,
) -> Recording:
    """Writes the animation of `pocket-arcade watch` to a `.gif` or `.mp4`.

    `seconds` cuts it short, and `regret` marks the steps that are not optimal. The other keywords are those
    of `evaluate`.
    """
    from pocket_arcade.envs.display.video import check_video_path, write_video
    from pocket_arcade.film import Recording, filming

    out = Path(path).expanduser()
    check_video_path(out)
    player = Policy.of(
        with_budget(policy, budget), batched=batched, wrappers=wrappers, vec_normalize=vec_normalize
    )
    with filming(player, _checked_id(env_id), options, seed, episodes, seconds, regret) as film:
        write_video(out, film.frames, film.fps)
    return Recording(out.resolve())


def benchmark(
    agents: Any,
    ids: Any = (),
    episodes: int | None = None,
    *,
    protocol: int | None = None,
    references: bool = True,
    batched: bool = False,
    wrappers: Wrappers = (),
    **options: Any,
) -> Benchmark:
    """Puts agents side by side, on every id unless `ids` names some.

    Each of the `ids` may have options, as in "Puzzle15-v0 scramble=20" or ("Puzzle15-v0", {"scramble": 20}).
    The name of one of protocol 2's questions, such as "memory", stands for its task.
    `agents` maps names to policies. A list of policies, or a folder of runs, counts as one method with
    several seeds. A dict gives each task its own. `references` adds the shipped agents and the experts.
    `batched`, `wrappers` and the options `observation` and `observation_size` apply to your own policies.
    `protocol` chooses a version, and with no `ids` plays that version's.
    """
    from pocket_arcade.evaluation.benchmark.methods import read_methods
    from pocket_arcade.evaluation.benchmark.running import run_benchmark

    methods = read_methods(agents, {"batched": batched, "wrappers": wrappers})
    return run_benchmark(methods, ids, episodes, protocol, references, options)


def study(
    learners: Any,
    tasks: Any = (),
    *,
    steps: float = 1_000_000,
    seeds: int = 5,
    out: FilePath | None = None,
    episodes: int = 100,
    jobs: int | None = None,
    address: str | None = None,
    resume: bool = False,
) -> Study:
    """Trains each learner on each task and seed, within a budget of `steps`, and ranks them.

    `learners` maps names to functions of a `Task`, to our trainers such as "ppo", or to the folder of an
    earlier study. The `tasks` are written as in `benchmark`, and are protocol 2's unless you name some. On
    those, its references are ranked too. `out` gets the results, and a later call goes on from what it
    holds. `resume` keeps the finished runs even of a learner whose code has changed. The runs take turns in
    this process, unless there are several `jobs`, or the `address` of a Ray cluster.
    """
    from pocket_arcade.train.study.running import run_study

    with TemporaryDirectory() if out is None else nullcontext(out) as folder:
        size: dict[str, Any] = {"steps": steps, "seeds": seeds, "episodes": episodes}
        return run_study(
            learners,
            tasks,
            Path(folder),
            **size,
            jobs=jobs,
            address=address,
            resume=resume,
            save=out is not None,
        )


def dataset(
    policy: Any,
    env_id: str,
    episodes: int = 100,
    seed: int = 0,
    *,
    epsilon: float = 0.0,
    jobs: int = 1,
    name: str | None = None,
    batched: bool = False,
    wrappers: Wrappers = (),
    vec_normalize: FilePath | None = None,
    **options: Any,
) -> Written:
    """Writes a policy's episodes as a Minari data set, and returns its `dataset_id`, `episodes` and `steps`.

    `epsilon` is the share of actions that are random. `jobs` processes play, and `name` is the Minari id.
    The other keywords are those of `evaluate`. The policy may also be a file from `play --record`.
    """
    from pocket_arcade.evaluation.datasets.making import from_games, from_policy
    from pocket_arcade.evaluation.datasets.recordings import holds_games

    env_id = _checked_id(env_id)
    if holds_games(policy, env_id):
        if (episodes, seed, epsilon) != (100, 0, 0):
            raise ValueError("recorded games are taken as they are, with no episodes, seed or epsilon")
        return from_games([Path(policy)], env_id, options, name)
    player = Policy.of(policy, batched=batched, wrappers=wrappers, vec_normalize=vec_normalize)
    return from_policy(
        player, env_id, options, episodes=episodes, epsilon=epsilon, seed=seed, jobs=jobs, name=name
    )
