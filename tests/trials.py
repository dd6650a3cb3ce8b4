"""The ids and the helpers of the tests that run over the registry."""

import pytest

from pocket_arcade.contract.trials import arrays_in as arrays_in
from pocket_arcade.contract.trials import difference
from pocket_arcade.contract.trials import random_action as random_action
from pocket_arcade.contract.trials import rollout as rollout
from pocket_arcade.contract.trials import started as started
from pocket_arcade.envs.registry import OUR_GAMES

IDS = [env_id for spec in OUR_GAMES for env_id in spec.ids]
ONE_ID_A_GAME = [next(iter(spec.ids)) for spec in OUR_GAMES]
# Options that reach code which no id reaches under random play.
VARIANTS = [
    ("Puzzle8-v0", {"scramble": 1, "manhattan_bonus": 0.5}),
    ("Match3Swap-v0", {"refill": False}),
    ("CommandInput-v0", {"drop_chance": 0.3, "history": False}),
    ("BallDodge-v0", {"continuous": True}),
]

every_id = pytest.mark.parametrize("env_id", IDS)
every_game = pytest.mark.parametrize("env_id", ONE_ID_A_GAME)
every_setup = pytest.mark.parametrize(
    ("env_id", "options"),
    [pytest.param(env_id, {}, id=env_id) for env_id in IDS]
    + [pytest.param(env_id, options, id="-".join([env_id, *options])) for env_id, options in VARIANTS],
)


def assert_same(first, second):
    assert (found := difference(first, second)) is None, found
