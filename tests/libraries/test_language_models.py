"""The examples of docs/text-tasks.md run with TRL, Inspect and OpenEnv. No model is downloaded."""

import sys

import pytest
from libraries.borrowing import python_with, run_offline
from support import ROOT

pytestmark = [
    pytest.mark.language_models,
    pytest.mark.skipif(sys.platform != "linux", reason="it needs a network namespace"),
]
EXTRAS = ["trl", "inspect", "openenv"]


@pytest.fixture(scope="module")
def python():
    """The constraints name the torch that is borrowed, so pip never fetches another."""
    extras = f"{ROOT}[{','.join(EXTRAS)}]"
    return python_with("language models", "--constraint", ROOT / "constraints.txt", "--editable", extras)


@pytest.mark.parametrize("extra", EXTRAS)
def test_an_adapter_works_with_its_library(python, extra, tmp_path):
    run_offline(tmp_path, python, ROOT / "tests" / "libraries" / "language_model_checks.py", extra)
