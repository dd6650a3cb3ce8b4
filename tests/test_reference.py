"""The generated reference is current and complete."""

import inspect
import runpy

import pytest
from support import ROOT

from pocket_arcade.envs.core.options import declared_options
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.request import learner_class


def test_the_reference_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))
    stored = tool["PAGE"].read_text(encoding="utf-8")
    assert stored.splitlines() == tool["page"]().splitlines(), "run `make reference`"


@pytest.mark.parametrize("spec", OUR_GAMES, ids=lambda spec: spec.name)
def test_every_option_is_explained(spec):
    game = spec.load("env").game_class
    assert declared_options(game).keys() == inspect.signature(game).parameters.keys()


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_every_setting_is_explained(algo):
    settings = learner_class(algo).settings_class
    assert declared_options(settings).keys() == inspect.signature(settings).parameters.keys()
