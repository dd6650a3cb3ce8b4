import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

import click


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


@click.command("compile")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--native", is_flag=True, help="The fastest code for this processor, which others cannot use.")
def command(ids: tuple[str, ...], native: bool) -> int:
    """Compile every game, agent and trainer ahead, for all users of this installation."""
    from pocket_arcade.envs.files.cache import cache_folder, shared_folder
    from pocket_arcade.envs.jit.processors import portable_variables
    from pocket_arcade.envs.registry import listings, load_id

    chosen = [load_id(name) for name in ids] or list(listings())
    folder = next(filter(_is_writable, (shared_folder(), cache_folder())), None)
    if folder is None:
        raise ValueError(f"cannot write in {shared_folder()}; POCKET_ARCADE_CACHE can name another folder")
    if folder != shared_folder():
        print(f"You cannot write in {shared_folder()}, so this is for you alone.", file=sys.stderr)
    # Numba chooses its processor once in a process, and this one has chosen already.
    variables = {"POCKET_ARCADE_CACHE": str(folder.resolve())} | ({} if native else portable_variables())
    words = [sys.executable, "-P", "-m", "pocket_arcade.precompile", *chosen]
    if status := subprocess.run([*words, *["--native"] * native], env=os.environ | variables).returncode:
        return status
    print(f"Compiled into {folder.resolve()}", file=sys.stderr)
    return 0
