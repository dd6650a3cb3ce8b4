"""Each notebook runs in a real kernel. Its exercise is lost as it is handed out, and won by its solution."""

import re
import runpy

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, blocks

import pocket_arcade as pa

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def tagged(notebook, tag):
    [cell] = [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]
    return cell


def last_line(cell):
    return [output.text for output in cell.outputs if output.get("name") == "stdout"][-1].strip()


@pytest.mark.notebooks
@every_notebook
def test_the_exercise_is_won_by_its_solution_alone(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    [solution] = re.findall(r"```python\n(.*?)```", tagged(notebook, "solution").source, re.DOTALL)
    check = tagged(notebook, "check")
    notebook.cells += [nbformat.v4.new_code_cell(code) for code in (solution, check.source)]
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / path.name)  # to look at after a failure
    assert last_line(check).endswith("Not yet.")
    assert last_line(notebook.cells[-1]).endswith("You have won!")


@every_notebook
def test_a_notebook_is_stored_without_outputs_and_its_links_lead_somewhere(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    text = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([^)]*)\)", text)
    assert links
    assert all((path.parent / link).exists() for link in links)


@pytest.mark.notebooks
def test_the_exercise_of_first_steps_climbs_from_the_bottom_to_the_top(tmp_path):
    [program] = [code for code in blocks(ROOT / "docs" / "first-steps.md", "python") if "SWEEPS = 10" in code]
    scores = []
    for sweeps in (10, 22, 31):
        (tmp_path / "mine.py").write_text(program.replace("SWEEPS = 10", f"SWEEPS = {sweeps}"))
        policy = runpy.run_path(str(tmp_path / "mine.py"))["policy"]
        scores.append(pa.evaluate(policy, "Puzzle8-v0", observation="index").score)
    assert scores[0] < 0.1 < 0.4 < scores[1] < 0.9
    assert scores[2] == 1
