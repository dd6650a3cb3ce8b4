"""Reading users' text."""

import errno
import io
import json
import os
import re
import sys
import tomllib
from contextlib import nullcontext
from pathlib import Path
from typing import Any

MEGABYTE = 1_000_000


def read_text(path: str | os.PathLike[str], max_megabytes: int = 1) -> str:
    """A UTF-8 or UTF-16 file's text, or standard input's for "-", with every line end as a newline."""
    if Path(path).is_dir():
        raise FileNotFoundError(errno.ENOENT, "This is a folder, and a file is needed", os.fspath(path))
    with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
        data = file.read(max_megabytes * MEGABYTE + 1)
    if len(data) > max_megabytes * MEGABYTE:
        raise ValueError(f"{path}: the file is over the limit of {max_megabytes} MB")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        remedy = 'save the file as UTF-8 (in Excel, as "CSV UTF-8")'
        raise ValueError(f"{path}, line {line}: this is not UTF-8 or UTF-16 text; {remedy}") from None
    return text.removesuffix("\n")


def parse_toml(text: str, hint: str) -> dict[str, Any]:
    """A refusal quotes the line, which shows up what an editor hides, such as a no-break space."""
    try:
        return tomllib.loads(text + "\n")  # the line end gives a fault in the last line a number too
    except RecursionError:
        raise ValueError("not valid TOML: it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"\(at line (\d+)", str(error))
        line = f", in {text.split(chr(10))[int(place[1]) - 1].strip()[:60]!r}" if place else ""
        raise ValueError(f"not valid TOML: {error}{line}; {hint}") from None
