"""Explains a missing extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from pocket_arcade.envs.waiting import waiting


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Explains a slow import of an optional library, and gives the line that installs a missing one."""
    try:
        with waiting(f"Loading the libraries of the {extra} extra."):
            yield
    except ModuleNotFoundError as error:
        line = f'pip install "pocket-arcade[{extra}]" (in a checkout: pip install ".[{extra}]")'
        raise ImportError(f"this needs {error.name}, which comes with: {line}") from None
