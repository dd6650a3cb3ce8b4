import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from match3 import match3_oracle as oracle
from support import reference_rows

from pocket_arcade.envs.match3.waves import waves

SIDES, COLORS, SEEDS = st.integers(3, 16), st.integers(3, 10), st.integers(0, 2**32)


def make(env_id="Match3-v0", **options):
    return gym.make(env_id, **options).unwrapped


def release_at_once(env, board=None, seed=0):
    """The first observation, and the result of the release."""
    start, info = env.reset(seed=seed, options=None if board is None else {"board": board})
    env.step(int(info["action_mask"].argmax()))
    return start, env.step(env.game.release)


def first_wave_combos(env, board):
    start, _ = env.reset(options={"board": board})
    return next((wave.combos for wave in waves(env.game, start, env.batch.state.episodes.rng)), 0)


def test_reference_combo_counts():
    env = make("Match3Combo-v0", refill=False)
    for board, first_wave, with_cascades in map(str.split, reference_rows("match3_combos.txt")):
        assert first_wave_combos(env, board) == int(first_wave), board
        assert release_at_once(env, board)[1][1] == int(with_cascades), board


@pytest.mark.parametrize(
    ("board", "combos"),
    [
        ("HDBGLD/BGGGBL/GGRDHH/GLGRGH/GHGGRL", 2),  # joined only through a tile that stays
        ("RRR/RBR/RRR", 1),  # a ring
        ("BRB/RRR/BRB", 1),
        ("RRRBG/GBRRR/BGBGB", 1),  # touching
        ("RRR/BBB/RRR", 3),
        ("RRRBGB/BGBRRR/GBGBGB", 2),  # corner to corner
    ],
)
def test_a_combo_is_a_connected_group_of_cleared_tiles(board, combos):
    rows = board.split("/")
    assert first_wave_combos(make(rows=len(rows), columns=len(rows[0]), colors=6), board) == combos


def test_cascades_match_the_oracle_on_every_shape():
    rng = np.random.default_rng(0)
    for rows, columns in np.ndindex(14, 14):
        env = make(rows=rows + 3, columns=columns + 3, colors=10, refill=False)
        for used in (2, 3, 5):  # two colours make the winding groups
            board = rng.permutation(10)[rng.integers(0, used, (rows + 3, columns + 3))]
            _, (observation, reward, *_, info) = release_at_once(env, board)
            still, tiles, combos = oracle.settle(board.tolist())
            assert oracle.grid_of(observation, env.game) == still
            assert (reward, info["tiles"], info["combos"], info["score"]) == (
                tiles,
                tiles,
                combos,
                100 * tiles,
            )


@given(SIDES, SIDES, st.integers(4, 10), SEEDS)
def test_refills_follow_fallen_tiles_until_the_board_is_still(rows, columns, colors, seed):
    env = make(rows=rows, columns=columns, colors=colors)
    start, _ = env.reset(seed=seed)
    grid, tiles, combos = oracle.grid_of(start, env.game), 0, 0
    for wave in waves(env.game, start, env.batch.state.episodes.rng):
        cleared = oracle.in_runs(grid)
        tiles, combos = tiles + len(cleared), combos + oracle.groups(grid, cleared)
        survivors, before, grid = oracle.fallen(grid, cleared), grid, oracle.grid_of(wave.tiles, env.game)
        assert len(oracle.tile_cells(grid)) == rows * columns
        for row, column in oracle.tile_cells(survivors):
            origin = row - wave.drops[row * columns + column]
            assert grid[row][column] == survivors[row][column] == before[origin][column]
    _, (observation, *_, info) = release_at_once(env, seed=seed)
    assert oracle.grid_of(observation, env.game) == grid
    assert not oracle.in_runs(grid)
    assert (info["tiles"], info["combos"]) == (tiles, combos)


def test_deals_and_refills_are_uniform():
    envs = gym.make_vec("Match3-v0", 3000, rows=3, columns=3, colors=10)
    dealt, _ = envs.reset(seed=0)
    envs.reset(options={"board": "RRR/RRR/RRR"})
    envs.step(np.zeros(3000, int))
    refilled = envs.step(np.full(3000, envs.unwrapped.game.release))[0]
    for observations in (dealt, refilled):
        assert np.bincount(observations[:, :9].ravel()) == pytest.approx([2700] * 10, rel=0.07)


@given(st.integers(3, 7), st.integers(3, 7), st.booleans(), st.integers(1, 6), st.booleans(), SEEDS)
def test_drags_match_the_oracle_under_any_actions(rows, columns, diagonals, moves, by_combos, seed):
    options = {"diagonals": diagonals, "moves": moves, "reward": "combos" if by_combos else "tiles"}
    env = make(rows=rows, columns=columns, colors=3, refill=False, max_steps=1000, **options)
    (observation, info), rng = env.reset(seed=seed), np.random.default_rng(seed)
    cells = list(np.ndindex(rows, columns))
    grid, held, moves_left, turns, ended = oracle.grid_of(observation, env.game), None, moves, 5, False
    while not ended:
        picks = [cell if held is None and oracle.at(grid, *cell) is not None else None for cell in cells]
        steps = oracle.steps_from(grid, held or (-9, -9), diagonals)
        meanings = [*picks, *steps, held and "release"]
        assert info["action_mask"].tolist() == [meaning is not None for meaning in meanings]
        action = rng.choice(np.flatnonzero(info["action_mask"]) if rng.random() < 0.8 else len(meanings))
        meaning, earned = meanings[action], 0
        if isinstance(meaning, tuple):
            grid, moves_left = oracle.dragged(grid, [held or meaning, meaning]), moves_left - bool(held)
            held = meaning
        if meaning == "release" or moves_left == 0:
            grid, tiles, combos = oracle.settle(grid)
            held, moves_left, turns, earned = None, moves, turns - 1, combos if by_combos else tiles
        observation, reward, ended, _, info = env.step(action)
        assert oracle.grid_of(observation, env.game) == grid
        assert observation[-3:].tolist() == [cells.index(held) if held else len(cells), moves_left, turns]
        assert (reward, ended) == (earned, turns == 0 or not oracle.tile_cells(grid))
        assert observation in env.observation_space


@given(st.integers(3, 7), st.integers(3, 7), COLORS, st.booleans(), st.booleans(), SEEDS)
def test_swaps_match_the_oracle(rows, columns, colors, diagonals, refill, seed):
    env = make(
        "Match3Swap-v0",
        rows=rows,
        columns=columns,
        colors=colors,
        diagonals=diagonals,
        refill=refill,
        turns=4,
    )
    (observation, info), rng = env.reset(seed=seed), np.random.default_rng(seed)
    swaps = [[divmod(cell, columns) for cell in swap] for swap in env.game.rules.swaps[:, :2].tolist()]
    full = [[0] * columns] * rows
    pairs = {tuple(sorted(path)) for path in oracle.all_paths(full, 1, diagonals) if len(path) == 2}
    assert sorted(map(tuple, swaps)) == sorted(pairs)
    ended = False
    for turns in range(4, -1, -1):
        grid = oracle.grid_of(observation, env.game)
        legal = [oracle.makes_run(grid, *swap) for swap in swaps]
        assert info["action_mask"].tolist() == legal
        assert not oracle.in_runs(grid)
        assert any(legal) or (turns < 4 and not refill)
        assert (observation[-1], ended) == (turns, turns == 0 or not any(legal))
        if ended:
            break
        action = rng.choice(np.flatnonzero(legal))
        observation, reward, ended, _, info = env.step(action)
        if not refill:
            expected = oracle.settle(oracle.dragged(grid, swaps[action]))[:2]
            assert (oracle.grid_of(observation, env.game), reward) == expected


@pytest.mark.parametrize(("rows", "columns"), [(16, 3), (3, 16), (16, 9)])
def test_swap_masks_reach_the_edges_of_the_largest_boards(rows, columns):
    env = make("Match3Swap-v0", rows=rows, columns=columns, colors=4, diagonals=True)
    observation, info = env.reset(seed=0)
    grid, swaps = oracle.grid_of(observation, env.game), env.game.rules.swaps[:, :2].tolist()
    legal = [oracle.makes_run(grid, divmod(cell, columns), divmod(other, columns)) for cell, other in swaps]
    assert info["action_mask"].tolist() == legal


@pytest.mark.parametrize("colors", [3, 10])
def test_the_smallest_swap_board_always_has_a_swap_and_no_run(colors):
    envs = gym.make_vec("Match3Swap-v0", 200, rows=3, columns=3, colors=colors)
    observations, infos = envs.reset(seed=0)
    for _ in range(10):
        assert infos["action_mask"].any(axis=1).all()
        assert not any(oracle.in_runs(row[:9].reshape(3, 3).tolist()) for row in observations)
        observations, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))


def test_a_deal_rules_out_one_colour_where_a_row_and_a_column_forbid_the_same():
    boards = gym.make_vec("Match3Swap-v0", 20_000, rows=5, columns=5, colors=3).reset(seed=0)[0]
    for forbidden in range(3):
        last_tiles = boards[(boards[:, [14, 19, 22, 23]] == forbidden).all(axis=1), 24]
        shares = np.bincount(last_tiles, minlength=3) / len(last_tiles)
        assert shares == pytest.approx((np.arange(3) != forbidden) / 2, abs=0.15)


@pytest.mark.parametrize("reward", ["tiles", "combos"])
def test_the_totals_add_up_over_an_episode(reward):
    env, total, ended = make("Match3Swap-v0", reward=reward), 0, False
    _, info = env.reset(seed=0)
    while not ended:
        _, earned, ended, _, info = env.step(int(info["action_mask"].argmax()))
        total += earned
        assert (info[reward], info["score"]) == (total, 100 * info["tiles"])


def test_clearing_the_last_tile_ends_the_game():
    _, (observation, reward, terminated, *_) = release_at_once(
        make(rows=3, columns=3, refill=False), "RRR/BBB/GGG"
    )
    assert (observation[-1], reward, terminated) == (4, 9, True)


def test_cascades_die_out_on_the_board_that_feeds_them_best():
    env = make(rows=16, columns=16, colors=3)
    rewards = [release_at_once(env, seed=seed)[1][1] for seed in range(500)]
    assert env.game.cells < np.mean(rewards) < max(rewards) < 40 * env.game.cells


@pytest.mark.parametrize(
    ("env_id", "actions", "limit"),
    [("Match3-v0", 69, 210), ("Match3Combo-v0", 35, 510), ("Match3Swap-v0", 112, 60)],
)
def test_masked_actions_only_run_down_twice_the_longest_episode(env_id, actions, limit):
    env = make(env_id)
    start, info = env.reset(seed=0)
    assert env.action_space.n == actions
    for step in range(1, limit + 1):
        observation, *outcome, info = env.step(int(info["action_mask"].argmin()))
        assert (observation == start).all()
        assert outcome == [0, False, step == limit]


@pytest.mark.parametrize(
    ("options", "board", "cause"),
    [
        ({}, "RRB/GGR/BBH", "row 3, column 3 is not one of the colours 0 to 3"),
        ({}, [[0, 1, 4]] + [[0, 1, 2]] * 2, "empty cells need refill=False"),
        ({}, "RRBB/GGRR/BBGG", "3 rows of 4, not 3 rows of 3"),
        ({"refill": False}, "RRB/G.R/BBG", "floats"),
        ({"swap": True}, "RRR/GGB/BBG", "holds a run"),
        ({"swap": True, "diagonals": False}, "RBG/BGL/GLR", "no swap"),
    ],
)
def test_unfit_boards_are_refused(options, board, cause):
    with pytest.raises(ValueError, match=cause):
        make(rows=3, columns=3, **options).reset(options={"board": board})


@pytest.mark.parametrize(
    "options",
    [
        {"rows": 2},
        {"columns": 17},
        {"colors": 2},
        {"colors": 11},
        {"moves": 0},
        {"turns": 0},
        {"moves": 5, "swap": True},
    ],
)
def test_unfit_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make(**options)


def test_text_shows_the_held_tile():
    env = make(rows=3, columns=3, refill=False, render_mode="ansi")
    env.reset(options={"board": "R.B/GGR/BBL"})
    env.step(4)
    assert env.render() == " R  .  B\n G [G] R\n B  B  L\nscore 0, combos 0, moves left 20, drags left 5\n"
