"""Streams frames to a GIF or an MP4 through ffmpeg, so that memory stays flat however long the video."""

import errno
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import pygame

from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.waiting import progress_bar

MAX_GIF_FPS = 50  # viewers stretch any shorter delay to a tenth of a second


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise ValueError(f"{path}: a video's name must end in .gif or .mp4")


def write_video(path: Path, frames: Iterable[pygame.Surface], fps: int) -> None:
    check_video_path(path)
    with replacing(path) as draft, progress_bar(f"Drawing {path.name}", None, "frames") as bar:
        remaining = _counted(frames, bar)
        first = next(remaining)
        source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*first.get_size())]
        source += ["-r", str(fps), "-i", "-"]
        data = (pygame.image.tobytes(frame, "RGB") for frame in chain([first], remaining))
        if path.suffix.lower() == ".gif":
            _write_gif(draft, source, data, fps)
        else:
            even_size = "pad=ceil(iw/2)*2:ceil(ih/2)*2"
            _ffmpeg([*source, "-vf", even_size, "-pix_fmt", "yuv420p", "-preset", "veryfast"], draft, data)


def _counted(frames: Iterable[pygame.Surface], bar: Any) -> Iterator[pygame.Surface]:
    for frame in frames:
        bar.update()
        yield frame


def _write_gif(path: Path, source: list[str], data: Iterable[bytes], fps: int) -> None:
    """One palette must serve all frames, so they wait in a lossless file and not in memory."""
    with tempfile.TemporaryDirectory() as folder:
        lossless, palette = Path(folder, "frames.mkv"), Path(folder, "palette.png")
        kept_fps = fps if fps <= MAX_GIF_FPS else fps // 2
        encoding = ["-vf", f"fps={kept_fps}", "-c:v", "libx264rgb", "-qp", "0", "-preset", "ultrafast"]
        try:
            _ffmpeg([*source, *encoding], lossless, data)
        except OSError as error:
            place = f"in {tempfile.gettempdir()}, where a GIF's frames wait"
            raise OSError(error.errno, f"{error.strerror} {place}") from error
        _ffmpeg(["-i", str(lossless), "-vf", "palettegen=stats_mode=diff", "-update", "1"], palette)
        painting = "paletteuse=dither=none:diff_mode=rectangle"
        _ffmpeg(["-i", str(lossless), "-i", str(palette), "-lavfi", painting], path)


def _ffmpeg(arguments: list[str], output: Path, data: Iterable[bytes] = ()) -> None:
    program = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-xerror", "-loglevel", "error"]
    command = [*program, *arguments, f"file:{output}"]  # the prefix keeps a name from reading as a URL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin is not None
        try:
            for frame in data:
                try:
                    process.stdin.write(frame)
                except OSError as error:
                    if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows says EINVAL
                        raise
                    break  # ffmpeg gave up, and says why below
            complaint = process.communicate()[1].decode(errors="replace").strip()
        except BaseException:
            process.kill()
            process.communicate()
            raise
    if process.returncode or complaint:
        raise _failure(complaint or f"ffmpeg ended with status {process.returncode}")


def _failure(complaint: str) -> OSError:
    """ffmpeg tells of one trouble over many lines; where the disk is the cause, that is all a user needs."""
    for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        if os.strerror(code) in complaint:
            return OSError(code, os.strerror(code))
    return OSError(errno.EIO, complaint.splitlines()[0])
