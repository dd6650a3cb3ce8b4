"""The folder for all that can be built again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Where tables and compiled kernels are kept. It may not exist yet."""
    return Path(os.environ.get("POCKET_ARCADE_CACHE") or platformdirs.user_cache_dir("pocket-arcade"))
