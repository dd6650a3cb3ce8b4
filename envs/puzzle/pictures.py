"""Reads a user's picture for the tiles."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_MEGAPIXELS = 64
KEPT_SIDE = 512  # no board is drawn larger
PAPER = (240, 240, 248)  # shows through where the picture is transparent


def load_picture(path: Path, rows: int, columns: int) -> Image.Image:
    """The middle of a PNG or JPEG, upright, cut to the board's shape."""
    cell = KEPT_SIDE // max(rows, columns)
    too_large = ValueError(f"{path}: the picture is over the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=("PNG", "JPEG")) as picture:
            picture.draft("RGB", (KEPT_SIDE, KEPT_SIDE))  # a JPEG decodes at a fraction of its size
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
