"""`pocket-arcade check` passes a sound game, and finds the mistakes that a first game has."""

import json

import pytest
from support import run_python

from pocket_arcade.contract.checks import Setup
from pocket_arcade.contract.running import CHECKS
from pocket_arcade.envs.registry import register_all

STEP = "_step(self.rules, state, actions, active)"
# The check that must fail, words of its complaint, and the mistake.
MISTAKES = [
    ("parts_fit", "named 'hall'", ("env", 'name = "corridor"', 'name = "hall"')),
    ("parts_fit", "corridor.view:Missing", ("__init__", "view:CorridorView", "view:Missing")),
    ("parts_fit", "int8", ("env", "2), np.int8)", "2), bool)")),
    ("kernel_types", "pinned kernel step", ("env", STEP, STEP.replace("self.rules", "self.late(state)"))),
    ("plain_results", "outside", ("env", "[length + 1]", "[length]")),
    ("seeds", "one seed", ("rules", "begin_episode(state.episodes, world)", "pass")),
    ("step_limits", "truncated", ("rules", "EXIT, rules.max_steps", "EXIT, rules.max_steps + 1")),
    ("masked_actions", "changed", ("rules", "if state.mask[world, actions[world]]:", "if True:")),
    ("batch_plays_as_singles", "marked", ("rules", "if which[world]:", "if True:")),
    ("animations", "last frame", ("view", "+ 1)[1:]", "+ 1)[:-1]")),
    ("offscreen", "SysFont", ("view", "self.surface.fill(WALL)", "pygame.font.SysFont('arial', 9)")),
    ("expert_is_strong", "masked", ("expert", ", LEFT)", ", 1 - LEFT)")),
    ("controls", "KeyError", ("controls", " and event.key in ACTIONS", "")),
]
FLOAT_RULES_LATE_IN_AN_EPISODE = (
    "env",
    "    def describe(",
    "    def late(self, state):\n"
    "        return self.rules._replace(max_steps=100.0) if state.episodes.steps[0] > 3 else self.rules\n\n"
    "    def describe(",
)


@pytest.mark.parametrize(("name", "words", "edit"), MISTAKES, ids=[f"{m[0]}-{m[1]}" for m in MISTAKES])
def test_a_mistake_is_found(site, name, words, edit):
    site.add_corridor(edit, FLOAT_RULES_LATE_IN_AN_EPISODE)
    register_all()
    (check,) = [check for check in CHECKS if check.name == name]
    with pytest.raises(Exception) as fault:  # a game's own error counts too
        check.run(Setup("Corridor-v0"))
    assert words in repr(fault.value)


@pytest.mark.slow
def test_the_example_passes_every_check(site):
    site.add_corridor()
    result = run_python("-m", "pocket_arcade", "check", "Corridor-v0", "--json", env=site.variables)
    assert [json.loads(line)["status"] for line in result.stdout.splitlines()] == ["passed"] * len(CHECKS)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.slow
def test_an_index_out_of_bounds_fails_the_command_at_once(site):
    site.add_corridor(("rules", "state.mask[world, RIGHT]", "state.mask[world, RIGHT + 1]"))
    variables = site.variables | {"NUMBA_BOUNDSCHECK": "0"}
    result = run_python("-m", "pocket_arcade", "check", "Corridor-v0", env=variables)
    assert result.returncode == 1
    assert "IndexError" in result.stdout
    assert result.stdout.endswith(f"1 passed, 1 failed, {len(CHECKS) - 2} not run\n")


def test_a_bad_option_is_the_users_mistake(cli):
    result = cli("check", "Puzzle8-v0", "--set", "rows=1")
    assert (result.status, result.out) == (2, "")
