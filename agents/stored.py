"""Our JSON files: each is one record with a format version."""

import json
import reprlib
from pathlib import Path
from typing import Any

from pocket_arcade.envs.files.reading import read_text
from pocket_arcade.envs.files.writing import replacing

FORMAT_VERSION = 1


def check_version(version: object, place: object) -> None:
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        known = f"this release reads version {FORMAT_VERSION}"
        raise ValueError(f"{place}: format_version is {reprlib.repr(version)}, and {known}")


def write_record(path: Path, record: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_record(path: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """The named fields, each checked against its type. Other keys are the user's own, and are passed over."""
    try:
        record = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path}: this is not JSON: {error}") from None
    if not isinstance(record, dict):
        raise ValueError(f"{path}: expected a JSON object")
    check_version(record.get("format_version"), path)
    for name, kind in fields.items():
        if name not in record:
            raise ValueError(f"{path}: {name} is missing")
        if not isinstance(record[name], kind):
            raise ValueError(f"{path}: {name} cannot be {reprlib.repr(record[name])}")
    return {name: record[name] for name in fields}
