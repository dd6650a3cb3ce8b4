"""A run's folder as bytes, to carry between machines that share no files."""

from pathlib import Path

from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.train.runs.folder import EVALUATION_FILE, LATEST_FILE, LOG_FILE, PLAN_FILE, claimed

Parcel = dict[str, bytes]
# Files land in the order in which a run writes them, so a kill between two leaves a run that can go on.
_LANDING_ORDER = {PLAN_FILE: -1, LATEST_FILE: 1, LOG_FILE: 2, EVALUATION_FILE: 3}


def pack(folder: Path) -> Parcel:
    """Leaves out the hidden files, which are locks and drafts."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def changes(before: Parcel, after: Parcel) -> Parcel:
    return {name: data for name, data in after.items() if before.get(name) != data}


def unpack(parcel: Parcel, folder: Path) -> None:
    with claimed(folder):
        if LATEST_FILE in parcel:
            (folder / EVALUATION_FILE).unlink(missing_ok=True)  # a run that went further outdates it
        for name in sorted(parcel, key=lambda name: _LANDING_ORDER.get(name, 0)):
            with replacing(folder / name) as draft:
                draft.write_bytes(parcel[name])
