"""The puzzle's "pixels", read back into boards, and pools of pictures."""

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from pocket_arcade.envs.puzzle import pictures

COLORS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]


@pytest.fixture
def pool(tmp_path):
    (tmp_path / "more").mkdir()
    for name, color in zip(("a.PNG", "b.png", "more/c.png"), COLORS, strict=True):
        Image.new("RGB", (50, 30), color).save(tmp_path / name, "PNG")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    return tmp_path


@pytest.mark.parametrize(
    ("side", "size", "image"), [(3, 84, False), (4, 32, False), (10, 80, False), (4, 84, True)]
)
def test_each_tile_has_a_face_of_its_own_wherever_it_stands(side, size, image):
    options = {"rows": side, "columns": side, "image": image}
    boards, _ = gym.make_vec("Puzzle15-v0", 6, **options).reset(seed=0)
    frames, _ = gym.make_vec("Puzzle15-v0", 6, observation="pixels", observation_size=size, **options).reset(
        seed=0
    )
    cells = (
        frames.reshape(6, side, size // side, side, size // side, 3).swapaxes(2, 3).reshape(boards.size, -1)
    )
    pairs = {(tile, cell.tobytes()) for tile, cell in zip(boards.ravel().tolist(), cells, strict=True)}
    assert len(pairs) == len({face for _, face in pairs}) == side * side


def color_of(frame):
    return int(frame.sum(axis=(0, 1)).argmax())


def test_each_episode_draws_a_picture_from_the_pool_by_its_seed_and_plays_the_same(pool):
    envs = gym.make_vec("Puzzle8-v0", 300, image=pool, observation="pixels", observation_size=33)
    drawn = [color_of(frame) for frame in envs.reset(seed=0)[0]]
    assert np.bincount(drawn).min() > 70
    assert [color_of(frame) for frame in envs.step(np.zeros(300, int))[0]] == drawn
    assert [color_of(frame) for frame in envs.reset()[0]] != drawn
    single = gym.make("Puzzle8-v0", image=pool, render_mode="rgb_array")
    for seed in range(6):
        assert (single.reset(seed=seed)[0] == gym.make("Puzzle8-v0").reset(seed=seed)[0]).all()
        assert color_of(single.render()) == drawn[seed]


def test_files_that_are_left_out_or_unreadable_are_named(pool):
    (pool / "holiday.heic").write_bytes(b"?")
    with pytest.warns(UserWarning, match=r"left out.*holiday\.heic"):
        gym.make("Puzzle8-v0", image=pool)
    (pool / "holiday.heic").rename(pool / "holiday.jpg")
    with pytest.raises(ValueError, match=r"1 of 4 pictures cannot be read: .*holiday\.jpg"):
        gym.make("Puzzle8-v0", image=pool)


def test_an_empty_or_too_large_pool_is_refused(pool, monkeypatch):
    (pool / "empty").mkdir()
    with pytest.raises(ValueError, match="no PNG or JPEG"):
        gym.make("Puzzle8-v0", image=pool / "empty")
    monkeypatch.setattr(pictures, "MAX_PICTURES", 2)
    with pytest.raises(ValueError, match="limit of 2 files"):
        gym.make("Puzzle8-v0", image=pool)
