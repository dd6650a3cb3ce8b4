"""Makes sets of tasks. Each game supplies its positions, prompts and marks, as a `GameTasks`."""

import reprlib
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from itertools import cycle, islice
from typing import Any

from pocket_arcade.envs.core.options import choice, flag, refuse_unknown, seed_number, whole_number
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.registry import known_id, listings
from pocket_arcade.envs.tasks import Draws, GameTasks
from pocket_arcade.envs.text import REQUEST

TASK = Format("tasks")
VERSION = 1  # of the sets. It rises if the same arguments come to give other tasks, or other marks.
SPLITS = ("train", "test")
MAX_TASKS, MAX_DIFFICULTY = 100_000, 1000
_SPLIT_SALT = b"5446"  # chosen so that, on our ids, both splits have boards even one move from the goal


def text_tasks(
    env_id: str,
    count: int = 100,
    *,
    seed: int = 0,
    split: str = "train",
    distance: int | tuple[int, int] | None = None,
    difficulty: int | tuple[int, int] | None = None,
    brief: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Problems for a language model, as plain dicts with a `prompt`, a `solution` and a `difficulty`.

    `split` is "train" or "test", which never share a position. `difficulty` is a number, or the lowest and
    the highest; where it counts the moves to a goal, it is also called `distance`. A `brief` prompt leaves
    out the rules. Other keywords are the game's options. Positions repeat only once all have been used.
    """
    env_id, count, seed = known_id(str(env_id)), whole_number("count", count, 0, MAX_TASKS), seed_number(seed)
    split, brief = choice("split", split, SPLITS), flag("brief", brief)
    maker = task_maker(env_id, options)
    if distance is not None and (difficulty is not None or not maker.has_goal):
        raise ValueError(f"give difficulty and no distance; in {env_id} it counts {maker.unit}")
    wanted = _span("difficulty", difficulty) or _span("distance", distance)
    settled = maker.settings()
    positions = maker.positions(wanted, Draws(f"{VERSION} {split} {seed}"), _claims(split))
    tasks = []
    for number, position in enumerate(islice(cycle(positions), count), 1):
        prompt = maker.prompt(position.board, brief)
        fingerprint = blake2b(f"{settled} {position.board}".encode(), digest_size=4).hexdigest()
        task = {
            "id": f"{split}-{number}-{fingerprint}",
            "env_id": env_id,
            "version": VERSION,
            "split": split,
            "options": dict(settled),
            "board": [list(row) for row in position.board],
            "difficulty": position.difficulty,
            "moves": position.moves,
            "prompt": prompt if brief else f"{prompt} {REQUEST}",
            "solution": f"Answer: {position.answer}",
        }
        tasks.append(TASK.stamped(task))
    if count and not tasks:
        raise ValueError(f"the {split} split has no board of this difficulty")
    return tasks


def split_of(key: bytes) -> str:
    """A position alone decides, so no seed or option can move it. One in four is for testing."""
    return "train" if blake2b(key, digest_size=1, salt=_SPLIT_SALT).digest()[0] % 4 else "test"


def task_maker(env_id: str, options: dict[str, Any]) -> GameTasks[Any]:
    if not all(
        value is None or isinstance(value, int | str) or hasattr(value, "__index__")
        for value in options.values()
    ):
        raise ValueError(f"a task's options are whole numbers and words, not {reprlib.repr(options)}")
    return _task_maker(env_id, **{name: value for name, value in options.items() if value is not None})


@lru_cache(64, typed=True)
def _task_maker(env_id: str, /, **options: Any) -> GameTasks[Any]:
    listing = listings()[known_id(env_id)]
    if listing.spec.tasks is None:
        others = ", ".join(name for name, other in listings().items() if other.spec.tasks)
        raise ValueError(f"{env_id} has no text tasks; these ids do: {others}")
    kind: type[GameTasks[Any]] = listing.spec.load("tasks")
    refuse_unknown("option", options, kind.options)
    return kind(listing.spec.load("env").game_class.from_options(kind.game_options(listing.options, options)))


def _claims(split: str) -> Callable[[bytes], bool]:
    used = set[bytes]()

    def claim(key: bytes) -> bool:
        if key in used or split_of(key) != split:
            return False
        used.add(key)
        return True

    return claim


def _span(name: str, value: Any) -> range | None:
    if value is None:
        return None
    ends = list(value) if isinstance(value, list | tuple) else [value, value]
    if len(ends) != 2:
        raise ValueError(f"{name} is a number, or the lowest and the highest, not {reprlib.repr(value)}")
    low = whole_number(name, ends[0], 1, MAX_DIFFICULTY)
    return range(low, whole_number(f"the highest {name}", ends[1], low, MAX_DIFFICULTY) + 1)
