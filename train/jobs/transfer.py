"""A run's folder as bytes, to carry between machines that share no files."""

from contextlib import nullcontext
from pathlib import Path

from pocket_arcade.agents.policies.card import PLAN_FILE
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.train.runs.folder import (
    EVALUATION_FILE,
    LATEST_FILE,
    LOG_FILE,
    TENSORBOARD_FOLDER,
    claimed,
    sparing_open_log,
)

Files = dict[str, bytes]
# Files land in the order in which a run writes them, so a kill between two leaves a run that can go on.
_LANDING_ORDER = {PLAN_FILE: -1, LATEST_FILE: 1, LOG_FILE: 2, EVALUATION_FILE: 3}


class Packer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamps: dict[Path, tuple[int, int, int]] = {}

    def changes(self) -> Files:
        """The files that were written since the last call. The folder's locks and drafts are left out."""
        files = {}
        for path in self._folder.rglob("*"):
            name = path.relative_to(self._folder).as_posix()
            if not name.startswith(".") and path.is_file():
                status = path.stat()
                if self._stamps.get(path) != (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)):
                    files[name], self._stamps[path] = path.read_bytes(), stamp
        return files


def unpack(files: Files, folder: Path) -> None:
    with claimed(folder):
        if LATEST_FILE in files:
            (folder / EVALUATION_FILE).unlink(missing_ok=True)  # a run that went further outdates it
        for name in sorted(files, key=lambda name: _LANDING_ORDER.get(name, 0)):
            if name.startswith(f"{TENSORBOARD_FOLDER}/"):
                _grow(folder / name, files[name])
                continue
            sparing = (
                sparing_open_log(folder, EVALUATION_FILE in files) if name == LOG_FILE else nullcontext()
            )
            with sparing, replacing(folder / name) as draft:
                draft.write_bytes(files[name])


def _grow(path: Path, content: bytes) -> None:
    """TensorBoard keeps an event file open, and would never see one that took its place."""
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.write(content[file.tell() :])
