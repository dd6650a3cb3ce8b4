"""How fast text tasks are made and marked, in processor time."""

import argparse
from time import process_time

import pocket_arcade as pa
from pocket_arcade.envs.registry import listings

THOUGHT = "I look at where each tile belongs, and try a few moves in my head.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "ids", nargs="*", default=[name for name, entry in listings().items() if entry.spec.tasks]
    )
    parser.add_argument("--count", type=int, default=10_000)
    arguments = parser.parse_args()
    for env_id in arguments.ids:
        pa.text_tasks(env_id, 1)  # loads the kernels
        started = process_time()
        tasks = pa.text_tasks(env_id, arguments.count, split="test")
        made = process_time()
        for number, task in enumerate(tasks):  # every other answer lacks its last move
            pa.grade(task, THOUGHT + task["solution"].rsplit(", ", number % 2)[0])
        rate = len(tasks) / (process_time() - made)
        print(
            f"{env_id:16} {len(tasks):,} tasks in {made - started:.1f} s; {rate:,.0f} marks a second",
            flush=True,
        )


if __name__ == "__main__":
    main()
