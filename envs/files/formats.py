"""Stored formats. Each has a version of its own, and migrations that bring older records up to date."""

import json
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import msgspec

from pocket_arcade.envs.files.reading import read_text
from pocket_arcade.envs.files.writing import replacing

VERSION_KEY = "format_version"
Migration: TypeAlias = Callable[[dict[str, Any]], dict[str, Any]]
Record = TypeVar("Record")


@dataclass(frozen=True)
class Format:
    """`migrations[0]` turns a record of version 1 into one of version 2, and so on."""

    name: str
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def upgrade(self, record: Mapping[str, Any], place: object, typed: bool = False) -> dict[str, Any]:
        """The record in today's form, less its version. A file that people type may leave the version out."""
        fields = dict(record)
        stored = fields.pop(VERSION_KEY, 1 if typed else None)
        if str(stored) not in map(str, range(1, self.version + 1)):
            known = f"this release reads {self.name} up to version {self.version}"
            raise ValueError(f"{place}: {VERSION_KEY} is {reprlib.repr(stored)}, and {known}")
        for migrate in self.migrations[int(stored) - 1 :]:
            fields = migrate(fields)
        return fields

    def stamped(self, record: Any) -> dict[str, Any]:
        """A dict, dataclass or struct as plain values, with the version first."""
        return {VERSION_KEY: self.version, **msgspec.to_builtins(record)}

    def read(self, path: Path, kind: type[Record], max_megabytes: int = 1) -> Record:
        """A JSON file as a dataclass or struct. Keys that `kind` lacks are the user's, and are skipped."""
        try:
            record = json.loads(read_text(path, max_megabytes))
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"{path}: this is not JSON: {error}") from None
        return convert(self.upgrade(convert(record, dict[str, Any], path), path), kind, path)

    def write(self, path: Path, record: Any) -> None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(self.stamped(record), indent=2) + "\n", encoding="utf-8")


def convert(record: Any, kind: type[Record], place: object) -> Record:
    """Checks plain values against a type. A refusal names the place and the key."""
    try:
        return msgspec.convert(record, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{place}: {str(error).replace('`$.', '`')}") from None
