"""Explains a missing extra."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turns a failed import of an optional library into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        line = f'pip install "pocket-arcade[{extra}]" (in a checkout: pip install ".[{extra}]")'
        raise ImportError(f"this needs {error.name}, which comes with: {line}") from None
