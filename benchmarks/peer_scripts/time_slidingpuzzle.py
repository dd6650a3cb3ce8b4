"""Solves named sets of boards from standard input with slidingpuzzle's default search, A*."""

import json
import sys
import time

from slidingpuzzle import from_rows, search


def solve_all(boards: list[list[list[int]]]) -> dict[str, float]:
    started = time.process_time()
    lengths = [len(search(from_rows(*rows)).solution) for rows in boards]
    return {"boards_per_second": len(boards) / (time.process_time() - started), "moves": sum(lengths)}


if __name__ == "__main__":
    print(json.dumps({name: solve_all(boards) for name, boards in json.load(sys.stdin).items()}))
