"""Every id passes the checks of `pocket-arcade check`."""

from contextlib import suppress

import pytest
from trials import every_setup

from pocket_arcade.contract import libraries, single
from pocket_arcade.contract.checks import NotApplicableError, Setup
from pocket_arcade.contract.running import CHECKS

# test_processes.py runs this one on all the ids with a single worker.
QUICK_CHECKS = [check for check in CHECKS if check.run is not libraries.spawned_worker]


@every_setup
@pytest.mark.parametrize("check", QUICK_CHECKS, ids=lambda check: check.name)
def test_the_id_keeps_the_contract(env_id, options, check):
    if check.run is libraries.sb3_checker:
        pytest.importorskip("stable_baselines3")
    setup = Setup(env_id, options)
    env = setup.make().unwrapped
    has_nothing_to_check = {
        single.masks_agree: not env.batch.action_count,
        single.masked_actions: not env.game.has_masks,
    }
    with suppress(*[NotApplicableError] * has_nothing_to_check.get(check.run, False)):
        check.run(setup)
