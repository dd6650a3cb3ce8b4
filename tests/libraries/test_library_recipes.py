"""Each recipe of docs/libraries.md runs, with its library in a virtual environment of its own."""

import os
import re
import subprocess
import sys
import sysconfig
import venv

import pytest
from support import ROOT

pytestmark = pytest.mark.libraries

PAGE = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
REQUIREMENTS = dict(re.findall(r"^## (.+)\n\nChecked with `(.+?)`", PAGE, re.MULTILINE))
NO_TELEMETRY = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "WANDB_MODE": "disabled",
}
OFFLINE = "import loopback, runpy; loopback.bring_up(); runpy.run_path('recipe.py', run_name='__main__')"


def python_with(library):
    """The environment borrows our packages, torch among them, and holds only what the library adds."""
    folder = ROOT / "build" / "libraries" / library.replace(" ", "-").lower()
    python = folder / "bin" / "python"
    venv.create(folder, symlinks=True)
    borrowed = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    next(folder.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(borrowed)
    pip = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"]
    subprocess.run([*pip, REQUIREMENTS[library]], check=True)
    return python


def test_the_page_has_every_library():
    assert list(REQUIREMENTS) == ["Stable-Baselines3", "RL Zoo", "TorchRL", "Tianshou", "skrl", "RLlib"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a network namespace")
@pytest.mark.parametrize("library", REQUIREMENTS)
def test_a_recipe_runs_with_no_network(library, tmp_path):
    section = PAGE.partition(f"## {library}\n")[2].partition("\n## ")[0]
    recipes = re.findall(r"^```python recipe\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    assert recipes
    command = ["unshare", "--map-root-user", "--net", python_with(library), "-c", OFFLINE]
    variables = os.environ | NO_TELEMETRY | {"PYTHONPATH": str(ROOT / "tests" / "cluster")}
    for recipe in recipes:
        (tmp_path / "recipe.py").write_text(recipe, encoding="utf-8")
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
