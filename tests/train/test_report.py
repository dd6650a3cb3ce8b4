"""What `report` draws and prints, from logs that are written here."""

import json

import numpy as np
import pytest
from support import RELEASED

from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.train.runs import report

HEADER = "steps,seconds,mean_return,training_starts/mean_return"


def write_run(folder, log, seed=0, **options):
    folder.mkdir(parents=True)
    plan = json.loads((RELEASED / "runs/puzzle-ppo/run.json").read_text())
    (folder / "run.json").write_text(json.dumps(plan | {"seed": seed, "options": options}))
    (folder / "progress.csv").write_text(log)
    return folder


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    def draw(*runs):
        figures = []
        monkeypatch.setattr(
            report.Figure, "savefig", lambda figure, path, **_: (figures.append(figure), path.touch())
        )
        report.write_report(list(runs), tmp_path / "report")
        return figures[0].axes[0]

    return draw


@pytest.mark.parametrize(
    ("log", "starts", "curves"),
    [
        (f"{HEADER}\n0,0,1,2\n9,1,3,4", 5, {"ppo, new starts": [1, 3], "ppo, training starts": [2, 4]}),
        ("steps,seconds,mean_return\n0,0,1\n9,1,3", None, {"ppo": [1, 3]}),
        ("steps,seconds,mean_return\n0,0,1\n9,1,3", 5, {"ppo, fixed starts (logged by 0.2.0)": [1, 3]}),
        (
            f"{HEADER}\n0,0,1,\n9,1,3,4",  # an old run that was resumed
            5,
            {"ppo, new starts": [3], "ppo, training starts": [4], "ppo, fixed starts (logged by 0.2.0)": [1]},
        ),
    ],
)
def test_each_curve_says_which_starts_it_is_of(drawn, tmp_path, log, starts, curves):
    axes = drawn(write_run(tmp_path / "run", log, num_starts=starts))
    assert {line.get_label(): line.get_ydata().tolist() for line in axes.lines} == curves


def test_the_band_is_the_seeds_interval_where_they_differ(drawn, tmp_path):
    logs = [f"steps,seconds,mean_return\n0,0,0\n5,1,{seed}\n9,2,{seed}" for seed in range(3)]
    axes = drawn(*(write_run(tmp_path / str(seed), log, seed) for seed, log in enumerate(logs)))
    corners, half = axes.collections[0].get_paths()[0].vertices, half_width([0, 1, 2])
    assert np.ravel([corners.min(axis=0), corners.max(axis=0)]) == pytest.approx([5, 1 - half, 9, 1 + half])
