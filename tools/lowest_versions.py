"""Prints the lowest version of each dependency that pyproject.toml allows. Arguments name extras to add."""

import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
TEST_TOOLS = ("hypothesis", "pytest", "pytest-xdist")


def lowest_versions(*extras: str) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    added = [line for extra in extras for line in project["optional-dependencies"][extra]]
    bounds = (re.match(r"(.+?)>=([\d.]+)", line) for line in project["dependencies"] + added)
    return [f"{bound[1]}=={bound[2]}" for bound in bounds if bound]


def tested_tools() -> list[str]:
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.partition("==")[0] in TEST_TOOLS]


if __name__ == "__main__":
    print(*lowest_versions(*sys.argv[1:]), *tested_tools(), sep="\n")
