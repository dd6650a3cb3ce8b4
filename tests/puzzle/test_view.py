"""What the puzzle's frames show, read back from their pixels."""

import copy
import struct
import zlib
from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.drawing import PANEL, pixels
from pocket_arcade.envs.puzzle.pictures import PAPER, load_picture

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = Image.fromarray(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)).resize((64, 64), Image.NEAREST)


def showing(board, rows, columns, **options):
    env = gym.make("Puzzle15-v0", rows=rows, columns=columns, render_mode="rgb_array", **options).unwrapped
    env.reset(seed=0, options=None if board is None else {"board": board})
    return env


def cells_of(env, frame):
    return [frame[box.top : box.bottom, box.left : box.right] for box in env.renderer.view.cells]


def step_frames(env, action):
    before = copy_state(env.batch.state)
    env.step(action)
    return [pixels(frame) for frame in env.renderer.view.animate(before, action, env.batch.state)]


def covered_columns(picture):
    """Those of the middle line that are not the bare tray."""
    return np.flatnonzero((picture[len(picture) // 2] != PANEL).any(axis=1))


@pytest.mark.parametrize("image", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(4, 4), (2, 10), (10, 10)])
def test_each_tile_has_a_look_of_its_own_wherever_it_lies(rows, columns, image):
    env, looks = showing(None, rows, columns, image=image), set()
    for seed in range(3):
        tiles, _ = env.reset(seed=seed)
        looks |= {
            (tile, cell.tobytes()) for tile, cell in zip(tiles, cells_of(env, env.render()), strict=True)
        }
    assert len(looks) == len({look for _, look in looks}) == rows * columns


def test_a_tapped_line_slides_smoothly_as_one():
    env = showing([1, 2, 3, 0, 4, 5], 2, 3, tap=True, max_steps=9)
    env.step(0)
    box = env.renderer.view.cells[0].union(env.renderer.view.cells[2])
    frames = [env.render(), *step_frames(env, 2)]
    spans = [covered_columns(frame[box.top : box.bottom, box.left : box.right]) for frame in frames]
    assert len({len(span) for span in spans}) == 1
    shifts = -np.diff([span[0] for span in spans])
    assert shifts.sum() == env.renderer.view.cell
    assert shifts.min() > 0
    assert shifts.max() < env.renderer.view.cell / 3


def test_on_a_solve_each_tile_in_turn_narrows_to_nothing_and_widens_to_a_second_picture():
    env = showing([1, 2, 3, 4, 5, 6, 7, 0, 8], 3, 3, image=True)
    frames = [cells_of(env, frame) for frame in step_frames(env, 1)[6:]]
    vanishings = []
    for cell in range(8):
        widths = [len(covered_columns(frame[cell])) for frame in frames]
        vanishings.append(widths.index(0))
        narrowing, widening = widths[: vanishings[-1]], widths[vanishings[-1] :]
        assert (narrowing, widening) == (sorted(narrowing, reverse=True), sorted(widening))
        assert min(len(set(narrowing)), len(set(widening))) > 3
        assert (frames[0][cell] != frames[-1][cell]).mean() > 0.9
    assert all(earlier < later for earlier, later in pairwise(vanishings))


def test_a_users_picture_is_cut_into_tiles_and_outlives_its_file(tmp_path):
    QUARTERS.save(path := tmp_path / "mine.png")
    env = showing([3, 1, 0, 2], 2, 2, image=str(path))
    path.unlink()
    twin = copy.deepcopy(env)
    assert [tuple(cell[64, 64]) for cell in cells_of(twin, twin.render())] == [BLUE, RED, PANEL, GREEN]


def corners(picture):
    return np.asarray(picture)[64::384, 64::384].reshape(4, 3).astype(int)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGB"), ("a.PNG", "P"), ("a.png", "RGBA"), ("a.jpg", "RGB"), ("a.jpeg", "CMYK")],
)
def test_pictures_load_in_the_forms_that_people_save(tmp_path, name, mode):
    QUARTERS.convert(mode).save(tmp_path / name)
    assert abs(corners(load_picture(tmp_path / name, 4, 4)) - [RED, GREEN, BLUE, WHITE]).max() < 12


def test_a_phones_sideways_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    QUARTERS.rotate(90).save(tmp_path / "a.jpg", exif=exif)
    assert abs(corners(load_picture(tmp_path / "a.jpg", 4, 4)) - [RED, GREEN, BLUE, WHITE]).max() < 12


@pytest.mark.parametrize(
    ("picture", "color"),
    [
        (Image.new("I;16", (9, 9), 0x8000), (128, 128, 128)),
        (Image.new("RGBA", (1, 1), (0, 0, 0, 0)), PAPER),
        (Image.new("1", (1, 3000), 1), WHITE),
        (Image.new("RGB", (3000, 1), RED), RED),
    ],
)
def test_deep_clear_and_thin_pictures(tmp_path, picture, color):
    picture.save(tmp_path / "a.png")
    assert (corners(load_picture(tmp_path / "a.png", 4, 4)) == color).all()


def test_a_wide_picture_is_cropped_to_its_middle_and_not_squeezed(tmp_path):
    wide = Image.new("RGB", (640, 64))
    wide.paste(QUARTERS, (288, 0))
    wide.save(tmp_path / "a.png")
    assert (corners(load_picture(tmp_path / "a.png", 4, 4)) == [RED, GREEN, BLUE, WHITE]).all()


@pytest.mark.parametrize("side", [8001, 100_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    QUARTERS.save(path := tmp_path / "a.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(ValueError, match="over the limit of 64 megapixels"):
        load_picture(path, 4, 4)


def test_a_missing_or_foreign_file_is_refused_when_the_environment_is_made(tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    for name, reason in (
        ("notes.png", "not a PNG or JPEG"),
        ("absent.png", "No such file"),
        (".", "1 of 1 pictures cannot be read: .*notes.png"),
    ):
        with pytest.raises(ValueError, match=reason):
            gym.make("Puzzle15-v0", image=tmp_path / name)


@given(st.sampled_from(["a.png", "a.jpg"]), st.integers(0, 700), st.binary(max_size=4), st.booleans())
def test_a_damaged_picture_loads_or_is_refused(tmp_path_factory, name, place, junk, cut):
    QUARTERS.save(path := tmp_path_factory.getbasetemp() / name)
    data = path.read_bytes()
    place %= len(data)
    path.write_bytes(data[:place] + junk + (b"" if cut else data[place + len(junk) :]))
    try:
        assert load_picture(path, 2, 10).size == (510, 102)
    except ValueError as error:
        assert str(error).startswith(str(path))
