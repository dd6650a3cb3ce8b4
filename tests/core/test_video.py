import os
import sys
import tempfile
from contextlib import nullcontext
from itertools import repeat
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import run_python

from pocket_arcade.envs.display.drawing import new_surface
from pocket_arcade.envs.display.video import write_video

COLORS = [(200, 30, 30), (30, 200, 30), (30, 30, 200)] * 4
both_formats = pytest.mark.parametrize("suffix", [".gif", ".mp4"])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and accounting")


def frames():
    """Odd in size, and all on one surface, as a view's are."""
    surface = new_surface((33, 21))
    for color in COLORS:
        surface.fill(color)
        yield surface


def test_a_gif_holds_every_frame_exactly_and_loops(tmp_path):
    write_video(path := tmp_path / "new folder" / "a: 100%d.GIF", frames(), 50)
    with Image.open(path) as gif:
        assert (gif.size, gif.info["loop"], gif.info["duration"]) == ((33, 21), 0, 20)
        assert [frame.convert("RGB").getpixel((5, 5)) for frame in ImageSequence.Iterator(gif)] == COLORS
    assert list(path.parent.iterdir()) == [path]


def test_a_gif_too_fast_for_viewers_drops_frames_and_keeps_its_length(tmp_path):
    write_video(tmp_path / "a.gif", frames(), 60)
    with Image.open(tmp_path / "a.gif") as gif:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert min(delays) >= 20
    assert sum(delays) == pytest.approx(1000 * len(COLORS) / 60, abs=10)


def test_an_mp4_holds_every_frame(tmp_path):
    write_video(tmp_path / "a.mp4", frames(), 60)
    facts, *data = imageio_ffmpeg.read_frames(tmp_path / "a.mp4")
    assert (facts["fps"], facts["size"]) == (60, (34, 22))
    assert abs(np.array([list(frame[:3]) for frame in data]) - COLORS).max() < 12


@both_formats
@pytest.mark.parametrize("trouble", [KeyboardInterrupt, ValueError])
def test_an_interrupted_video_leaves_the_earlier_one_whole(tmp_path, suffix, trouble):
    def interrupted():
        yield from frames()
        raise trouble

    (path := tmp_path / f"a{suffix}").write_text("earlier")
    with pytest.raises(trouble):
        write_video(path, interrupted(), 50)
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "earlier"}


@both_formats
@on_linux
def test_a_full_disk_is_named_and_leaves_the_earlier_video_whole(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text("earlier")
    (tmp_path / f".a.{os.getpid()}.draft{suffix}").symlink_to("/dev/full")
    with pytest.raises(OSError, match=rf"cannot write .*a\{suffix}: No space left on device$"):
        write_video(path, repeat(new_surface((200, 200)), 200), 50)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@on_linux
def test_a_full_temporary_folder_is_told_from_a_full_destination(tmp_path, monkeypatch):
    (waiting := tmp_path / "waiting").mkdir()
    (waiting / "frames.mkv").symlink_to("/dev/full")
    monkeypatch.setattr(tempfile, "TemporaryDirectory", lambda: nullcontext(waiting))
    with pytest.raises(OSError, match=r"No space left on device in .*, where a GIF's frames wait$"):
        write_video(tmp_path / "a.gif", frames(), 50)


def test_an_unwritable_folder_is_refused_before_a_frame_is_drawn(tmp_path):
    (tmp_path / "a file").touch()
    untouched = frames()
    with pytest.raises(OSError, match="cannot write"):
        write_video(tmp_path / "a file" / "folder" / "a.gif", untouched, 50)
    assert len(list(untouched)) == len(COLORS)


def test_other_formats_are_refused():
    with pytest.raises(ValueError, match=r"must end in \.gif or \.mp4"):
        write_video(Path("a.avi"), frames(), 50)


PEAKS = """
import resource, sys, pathlib, pygame
from pocket_arcade.envs.display.video import write_video

def frames(count):
    surface = pygame.Surface((160, 160))
    for frame in range(count):
        surface.fill((frame % 7 * 40, 0, 0), (frame % 160, 0, 1, 160))
        yield surface

for count in (60, 600):
    for name in ("a.gif", "a.mp4"):
        write_video(pathlib.Path(sys.argv[1], name), frames(count), 50)
    own = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@on_linux
def test_a_long_video_takes_no_more_memory_here_or_in_ffmpeg(tmp_path):
    short, long = np.loadtxt(run_python("-c", PEAKS, tmp_path).stdout.splitlines())
    assert (long - short).max() < 15_000  # in KB; the extra frames would take 41,000
