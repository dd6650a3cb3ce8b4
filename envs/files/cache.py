"""The folders for all that can be built again."""

import os
import sysconfig
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Where new tables and compiled kernels are kept. It may not exist yet."""
    return Path(os.environ.get("POCKET_ARCADE_CACHE") or platformdirs.user_cache_dir("pocket-arcade"))


def shared_folder() -> Path:
    """What `pocket-arcade compile` fills, for every user of this installation."""
    installed = Path(sysconfig.get_path("data"), "share", "pocket-arcade")
    return Path(os.environ.get("POCKET_ARCADE_CACHE") or installed)


def cached_copies(*names: str) -> list[Path]:
    """The readable files of this name in either folder, the user's own first."""
    paths = dict.fromkeys(folder.joinpath(*names) for folder in (cache_folder(), shared_folder()))
    return [path for path in paths if os.access(path, os.R_OK)]
