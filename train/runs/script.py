"""Lets a trainer's file run as a script, with the flags of `pocket-arcade train`."""

import runpy
import sys


def run_as_script(algo: str) -> None:
    """Does not return. Trainers call it above their imports, so a missing extra gets its one-line error."""
    sys.argv[1:] = ["train", "--algo", algo, *sys.argv[1:]]
    runpy.run_module("pocket_arcade", run_name="__main__")
