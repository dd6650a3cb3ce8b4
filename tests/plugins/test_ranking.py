"""A plug-in has no recorded returns, so its expert plays in the benchmark."""

import pytest

import pocket_arcade as pa
from pocket_arcade.envs.registry import register_all

ID = "Corridor-v0"


@pytest.mark.parametrize("episodes", [100, 130])
def test_a_perfect_agent_ties_with_the_expert(site, episodes):
    site.add_corridor()
    register_all()
    table = pa.benchmark({"left": lambda obs, info: 0}, ID, episodes)
    assert table.scores("left")[ID] == table.scores("expert")[ID] == pytest.approx([1])
    assert table.probability_of_improvement("left", "expert").value == 0.5
    assert table.rows[0]["expert_episodes"] == episodes
