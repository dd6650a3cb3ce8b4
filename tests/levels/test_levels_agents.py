import gymnasium as gym
import numpy as np
import pytest
from levels.levels_boards import ID, place, random_board, started, swap
from levels.levels_oracle import Oracle, cells_of

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.levels import features
from pocket_arcade.agents.levels.raw_network import PlanesNetwork
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.evaluation.scoring import episode_set, options_for

LEVELS = list(range(1, 37))


def pass_rate(agent, games, level):
    policy = Policy(agent)
    return episode_set(ID, games, 1, options_for(policy, ID, {"level": level})).play(policy).successes.mean()


def test_skill_pays_on_the_shipped_levels():
    random, heuristic, ppo = (pass_rate(agent, 300, LEVELS) for agent in ("random", "heuristic", "ppo"))
    assert heuristic > random + 0.2 and ppo > heuristic + 0.1
    assert pass_rate("ppo-raw", 300, LEVELS) > random + 0.2
    assert pass_rate("expert", 6, LEVELS[-6:]) > 0.5


@pytest.mark.slow
def test_the_levels_get_harder_and_the_expert_passes_each():
    heuristic, expert = (
        np.array([pass_rate(*how, level) for level in LEVELS]) for how in (("heuristic", 200), ("expert", 8))
    )
    assert (np.diff(heuristic.reshape(-1, 4).mean(axis=1)) < 0).all()
    assert expert.min() >= 0.4 and expert.mean() > heuristic.mean() + 0.15


@pytest.mark.parametrize("agent", ["heuristic", "expert", "ppo"])
def test_a_sure_win_on_the_last_move_is_taken(agent):
    env = started("R R . R R/. . R . ./. . . . ./B B . B 1")
    state = env.batch.state
    state.counters[0, :9] = state.observation[0, 432:441] = [0, 3, 0, 0, 0, 0, 0, 0, 1]
    action = make_agent(agent, env).act(state.observation[0].copy(), {"action_mask": state.mask[0]})
    assert action == swap(3, 2, "right")


def test_the_raw_network_scores_the_legal_swaps_and_treats_all_colours_alike():
    planes, infos = gym.make_vec(ID, 50, observation="planes").reset(seed=0)
    network, chance = PlanesNetwork([16, 8]), np.random.default_rng(0)
    shapes = network.weight_shapes().items()
    network.bind({name: chance.standard_normal(shape, np.float32) for name, shape in shapes})
    scores = network(planes)[:, :-1]
    assert ((scores != 0) == infos["action_mask"]).all()
    colors = np.array([3, 0, 5, 1, 2, 4])
    recolored = planes[:, [*colors, *range(6, 13), *(13 + colors), *range(19, 24)]]
    np.testing.assert_array_equal(network(np.ascontiguousarray(recolored))[:, :-1], scores)


def test_an_expert_answers_for_a_stored_observation_and_refuses_a_false_one():
    env = gym.make(ID)
    expert, (stored, info) = make_agent("expert", env), env.reset(seed=0)
    action = expert.act(stored, info)
    env.reset(seed=1)
    assert expert.act(stored, info) == action
    stored[441] = 0
    with pytest.raises(ValueError, match="no level shows"):
        expert.act(stored, info)


def test_a_swaps_inputs_are_its_cascade_without_refills():
    chance, env = np.random.default_rng(0), gym.make(ID).unwrapped
    encoder = features.LevelsFeatures(env.game)
    for _ in range(12):
        state = place(env, *random_board(chance)).batch.state
        seen = encoder.encode(state.observation, state.observation, state.mask)
        assert seen.allowed.sum() == min(features.SLOTS, state.mask.sum())
        swaps = seen.inputs[0, features.OVERALL :].reshape(features.SLOTS, -1)
        assert (swaps[:, features.FILLED] == seen.allowed[0]).all()
        for slot in np.flatnonzero(seen.allowed[0])[:2]:
            oracle = Oracle(state.observation[0])
            oracle.colors, pair = 0, cells_of(seen.order[0, slot])
            while oracle.wave(pair):
                pair = ()
                while oracle.move_one_tile():
                    pass
            measures = [features.TILE_GOALS, features.ICE_LEFT, features.CRATES_LEFT]
            changes = [sum(oracle.goals[:6]) - 6 * 99, oracle.goals[6] - 99, oracle.goals[7] - 99]
            assert swaps[slot, measures] * features.SCALES[measures] == pytest.approx(changes)
