"""Each recipe of docs/libraries.md runs, with its library in a virtual environment of its own."""

import re
import sys

import pytest
from libraries.borrowing import python_with, run_offline
from support import ROOT

pytestmark = pytest.mark.libraries

PAGE = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
REQUIREMENTS = dict(re.findall(r"^## (.+)\n\nChecked with `(.+?)`", PAGE, re.MULTILINE))
OFFLINE = "import loopback, runpy; loopback.bring_up(); runpy.run_path('recipe.py', run_name='__main__')"


def test_the_page_has_every_library():
    assert list(REQUIREMENTS) == ["Stable-Baselines3", "RL Zoo", "TorchRL", "Tianshou", "skrl", "RLlib"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a network namespace")
@pytest.mark.parametrize("library", REQUIREMENTS)
def test_a_recipe_runs_with_no_network(library, tmp_path):
    section = PAGE.partition(f"## {library}\n")[2].partition("\n## ")[0]
    recipes = re.findall(r"^```python recipe\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    assert recipes
    python = python_with(library, REQUIREMENTS[library])
    for recipe in recipes:
        (tmp_path / "recipe.py").write_text(recipe, encoding="utf-8")
        run_offline(tmp_path, python, "-c", OFFLINE)
