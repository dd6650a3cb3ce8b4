"""Reads a user's picture for the tiles, or a folder of them."""

import math
import warnings
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from pocket_arcade.envs.files.reading import MEGABYTE

MAX_MEGAPIXELS, MAX_PICTURES = 64, 10_000
POOL_MEGABYTES = 250  # the more pictures a pool has, the smaller it keeps them
SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_NAMED = 10
KEPT_SIDE = 512  # no board is drawn larger
PAPER = (240, 240, 248)  # shows through where the picture is transparent


def load_pictures(path: Path, rows: int, columns: int) -> tuple[Image.Image, ...]:
    """One picture, or those in a folder and its subfolders, in the order of their names."""
    if not path.is_dir():
        return (load_picture(path, rows, columns),)
    named = ((file.relative_to(path).parts, file) for file in path.rglob("*") if not file.is_dir())
    visible = ((parts, file) for parts, file in named if not any(part.startswith(".") for part in parts))
    files = [file for _, file in sorted(islice(visible, MAX_PICTURES + 1))]
    if len(files) > MAX_PICTURES:
        raise ValueError(f"{path}: the folder is over the limit of {MAX_PICTURES:,} files")
    pictures = tuple(file for file in files if file.suffix.lower() in SUFFIXES)
    if not pictures:
        raise ValueError(f"{path}: the folder holds no PNG or JPEG picture")
    if others := [str(file.relative_to(path)) for file in files if file.suffix.lower() not in SUFFIXES]:
        warnings.warn(f"{path}: left out what is not named as PNG or JPEG: {_some(others)}", stacklevel=2)
    changed = tuple(file.stat().st_mtime_ns for file in pictures if file.exists())
    return _load_pool(pictures, changed, rows, columns)


@lru_cache(2)  # training and evaluation make several environments of one folder
def _load_pool(files: tuple[Path, ...], changed: object, rows: int, columns: int) -> tuple[Image.Image, ...]:
    side = min(KEPT_SIDE, math.isqrt(POOL_MEGABYTES * MEGABYTE // (4 * len(files))))
    pool, faults = [], []
    for file in files:
        try:
            pool.append(load_picture(file, rows, columns, side))
        except ValueError as error:
            faults.append(str(error))
    if faults:
        raise ValueError(f"{len(faults)} of {len(files)} pictures cannot be read: {_some(faults)}")
    return tuple(pool)


def _some(names: list[str]) -> str:
    return "; ".join(names[:MAX_NAMED]) + f"; and {len(names) - MAX_NAMED} more" * (len(names) > MAX_NAMED)


def load_picture(path: Path, rows: int, columns: int, side: int = KEPT_SIDE) -> Image.Image:
    """The middle of a PNG or JPEG, upright, cut to the board's shape."""
    cell = side // max(rows, columns)
    too_large = ValueError(f"{path}: the picture is over the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=("PNG", "JPEG")) as picture:
            picture.draft("RGB", (side, side))  # a JPEG decodes at a fraction of its size
            if picture.width * picture.height <= MAX_MEGAPIXELS * 1_000_000:
                ImageOps.exif_transpose(picture, in_place=True)
                return _on_paper(picture, (columns * cell, rows * cell))
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise ValueError(f"{path}: this is not a PNG or JPEG picture") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow reports damage in all three ways
        raise ValueError(
            f"{path}: cannot read the picture: {getattr(error, 'strerror', 0) or error}"
        ) from None
    raise too_large


def _on_paper(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    if picture.mode == "I;16":  # `convert` would clip 16-bit grey to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    fitted = ImageOps.fit(picture.convert("RGBA"), size, Image.Resampling.LANCZOS)
    return Image.alpha_composite(Image.new("RGBA", size, PAPER), fitted).convert("RGB")
