import runpy

import pytest
from support import ROOT

import pocket_arcade as pa


@pytest.mark.slow
@pytest.mark.parametrize(("learning_rate", "learns"), [(2e-3, True), (0.0, False)])
def test_the_one_file_ppo_learns_shallow_scrambles(learning_rate, learns):
    example = runpy.run_path(str(ROOT / "examples" / "ppo.py"))
    agent = example["train"](example["Settings"](steps=150_000, worlds=256, learning_rate=learning_rate))
    options = {"observation": "flat", "scramble": 4, "max_steps": 10}
    result = pa.evaluate(agent, "Puzzle8-v0", episodes=200, batched=True, **options)
    assert (result.success_rate > 0.9) == learns
