"""A study's figures, failures, folder and pages."""

import csv
import io
import json
import runpy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from study.toy_learners import SMALL, SWAP, first, idle, late_expert, row_of, run, spend
from support import ROOT, blocks, run_example, run_python

import pocket_arcade as pa
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.train.study.digest import code_digest

TINY = ("--steps", 100, "--seeds", 1, "--episodes", 4, "--jobs", 1)


def test_a_study_scores_as_a_benchmark_does():
    policies, tasks = [first, "heuristic", "random"], [SMALL, SWAP]
    study = run({"mine": lambda task: policies[task.seed]}, tasks, seeds=3)
    table = pa.benchmark({"mine": policies}, tasks, 6)
    for task in tasks:
        assert row_of(study, "mine", task).items() >= row_of(table, "mine", task).items()
    assert study.iqm("mine") == table.iqm("mine")
    assert study.references == ["heuristic", "expert"]
    scores = [pa.evaluate(policy, SWAP, 6, 2**32).score for policy in policies]
    (point,) = row_of(study, "mine", SWAP)["curve"]
    assert (point["score"], point["high"] - point["score"]) == pytest.approx(
        (np.mean(scores), half_width(scores))
    )


def test_failures_are_shown_and_cost_the_others_nothing(capsys):
    def sometimes(task):
        return {0: "expert"}[task.seed]

    def hides_it(task):
        task.report(lambda obs, info: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            spend(task, 1)
        return first

    broken = {"exits": lambda task: sys.exit(3), "silent": lambda task: spend(task, 101), "none": print}
    study = run({"good": idle, "sometimes": sometimes, "hides it": hides_it} | broken, seeds=2)
    assert row_of(study, "good")["run_scores"] == row_of(run(idle, seeds=2), "idle")["run_scores"]
    row = row_of(study, "sometimes")
    assert (row["failed_runs"], row["error"]) == (1, "KeyError: 1") and row["run_scores"][1] < 1
    assert all(
        "in sometimes" in text
        for text in (row["traceback"], capsys.readouterr().err, study.pages()["study.md"])
    )
    causes = {
        "hides it": "ZeroDivision",
        "exits": "SystemExit: 3",
        "silent": "spent before",
        "none": "neither",
    }
    assert all(cause in row_of(study, name)["missing"] for name, cause in causes.items())
    assert repr(study).splitlines()[3].count("failed") == 5


def test_a_killed_study_goes_on_and_may_grow(tmp_path):
    trained, kills = [], [KeyboardInterrupt, RuntimeError]

    def learner(task):
        assert not any(task.folder.iterdir())
        (task.folder / "weights").touch()
        if task.seed == 1 and kills:
            raise kills.pop(0)
        trained.append(task.seed)
        return first

    with pytest.raises(KeyboardInterrupt):
        run(learner, seeds=3, out=tmp_path)
    assert row_of(run(learner, seeds=3, out=tmp_path), "learner")["failed_runs"] == 1
    study = run([learner, idle], seeds=4, out=tmp_path)
    assert (
        trained == [0, 2, 1, 3]
        and study.scores("learner")[SMALL].tolist() == study.scores("idle")[SMALL].tolist()
    )
    with pytest.raises(ValueError, match="has steps 100, not 101"):
        run(learner, steps=101, out=tmp_path)
    with pytest.raises(ValueError, match="idle has changed"):
        run({"idle": late_expert}, out=tmp_path)
    assert row_of(run({"idle": late_expert}, out=tmp_path, resume=True), "idle")["steps"] == 0


SOURCE = """
RATE, SETTINGS, log = 1, {"depth": [2]}, [3]
class Net:
    def act(self): return 4
def helper(): return Net().act() + RATE + SETTINGS["depth"][0]
def learn(task, width=5): return log.append(helper())
def unrelated(): return 6
"""


@pytest.mark.parametrize("number", "123456")
def test_an_edit_changes_the_digest_if_it_changes_the_learner(number):
    def digest(source):
        exec(source, module := {"__name__": "mine"})
        return code_digest(module["learn"])

    assert (digest(SOURCE) == digest("\n# moved" + SOURCE.replace(number, "9"))) == (number in "36")
    assert code_digest(partial(spend, steps=1)) != code_digest(partial(spend, steps=2))


def test_an_earlier_study_is_compared_without_training(cli):
    old = run([late_expert, idle], seeds=2, out="old")
    both = run([{"mine": idle, "late_expert": "old"}], out="new")
    assert row_of(both, "late_expert") == row_of(old, "late_expert")
    assert run("old").agents == old.agents
    for how, cause in [({"steps": 5}, "has steps 100"), ({"tasks": SWAP}, "has no run of late_expert")]:
        with pytest.raises(ValueError, match=cause):
            run("old", **how)
    Path("old").rename("gone")
    assert cli("verify", "new").status == 0


def test_names_stay_text_and_get_folders_of_their_own(tmp_path):
    names = ["=1+1", r"[a]_b & 5% \input{x}", "../Мой", "学习", "A", "a", "con"]
    run(dict.fromkeys(names, idle), out=tmp_path)
    assert len({folder.name.lower() for folder in (tmp_path / "runs").iterdir()} - {"con"}) == len(names)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_text("utf-8-sig"))))
    assert [row["agent"] for row in rows[: len(names)]] == ["'=1+1", *names[1:]]
    assert r"{[}a{]}\_b \& 5\% \textbackslash{}input\{x\} & ../Мой & 学习" in (
        tmp_path / "study.tex"
    ).read_text("utf-8")
    page = (tmp_path / "study.md").read_text("utf-8")
    assert r"\[a\]\_b \& 5% \\input{x}" in page and f"numpy {np.__version__}" in page


def test_the_command_keeps_its_json_clean(cli):
    Path("mine.py").write_text(
        "def good(task):\n    print('hi')\n    return 'expert'\ndef bad(task):\n    1 / 0"
    )
    learners = ("--learner", "My way=mine.py:good", "--learner", "mine.py:bad")
    result = cli("study", "puzzle8,rows=2,Columns=2,max-steps=12", *learners, *TINY, "--out", "out", "--json")
    good, bad, *_ = rows = list(map(json.loads, result.out.splitlines()))
    assert (result.status, good["id"], good["agent"], good["score"]) == (1, SMALL, "My way", 1)
    assert "1 / 0" in bad["traceback"] and rows == json.loads(Path("out/study.json").read_text())["rows"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((SMALL, "--learner", "nobody"), "none of them"),
        ((SMALL, "--learner", "value"), "cannot be counted"),
        ((SMALL, "--learner", "mine.py:lern"), "did you mean learn"),
        ((SMALL, "--learner", "mine.py:learn"), "two learners"),
        ((SMALL, "--seeds", 20_000), "seeds must be"),
        ((SMALL, "--out", "."), "not empty"),
        (("Puzzle8-v0 row=2",), "unknown option"),
        (("Puzzle8-v0 rows=2 rows=3",), "twice"),
        (("Puzzle8-v0 observation=sound",), "observation"),
        (("memry",), "may also be a question"),
    ],
)
def test_bad_input_gets_one_line_and_no_folder(cli, arguments, cause):
    Path("mine.py").write_text("def learn(task): pass")
    result = cli("study", "--learner", "mine.py:learn", *TINY, "--out", "out", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1) and cause in result.err
    assert not Path("out").exists()


@pytest.mark.slow
def test_the_pictures_take_any_name(tmp_path):
    with pytest.warns(UserWarning, match="call it agent 3") as caught:
        study = run(dict.fromkeys(["_a $x^$", "Мой", "\U000f0000"], late_expert), out=tmp_path)
    assert all("no installed font" in str(warning.message) for warning in caught)
    with pytest.warns(UserWarning):
        legend = study.curves().legends[0]
    assert [text.get_text() for text in legend.get_texts()] == ["_a $x^$", "Мой", "agent 3", "expert"]
    for name in ("curves_steps", "curves_seconds", "profile"):
        assert len(Image.open(tmp_path / f"{name}.png").getcolors(10**6)) > 100
        assert b"/Type3" not in (tmp_path / f"{name}.pdf").read_bytes()


@pytest.mark.slow
def test_workers_give_the_same_results_to_a_script_with_no_guard(tmp_path):
    script = f"""
import os, pocket_arcade as pa
def learn(task):
    if task.seed == 1 and not os.path.exists("died"):
        open("died", "w").close(), os._exit(1)
    print(task.make().reset()[0])
    return lambda obs, info: (obs[0] + task.seed) % 4
for jobs in (2, 1):
    print(pa.study(learn, {SMALL!r}, steps=9, seeds=3, episodes=9, jobs=jobs).rows[0]["run_scores"])
"""
    (tmp_path / "script.py").write_text(script)
    result = run_python("script.py", cwd=tmp_path)
    lines = result.stdout.splitlines()
    assert len(lines) == 5 and lines[0] == lines[-1] and "its worker was lost" in result.stderr, result.stderr


@pytest.mark.slow
def test_our_ppo_learns_within_the_budget_and_its_schedule_spans_it(cli, monkeypatch):
    from pocket_arcade.train.ppo import PpoLearner

    monkeypatch.setattr("pocket_arcade.evaluation.study.results.Study._pictures", lambda _: {})
    seen, learn_round = [], PpoLearner.learn_round
    monkeypatch.setattr(
        PpoLearner, "learn_round", lambda self: seen.append(self.progress) or learn_round(self)
    )
    task = "Puzzle8-v0 max_steps=12 scramble=2"
    row = row_of(run("ppo", task, steps=20_100, episodes=100, out="out"), "ppo", task)
    assert (row["steps"], seen[1:]) == (19 * 1024, pytest.approx([part / 19 for part in range(19)]))
    assert row["curve"][0]["score"] < 0.4 < row["score"]
    (folder,) = Path("out/runs/ppo").glob("*/seed-0")
    assert json.loads((folder / "card.json").read_text())["network"] == "general"
    assert pa.evaluate(folder, "Puzzle8-v0").score == pytest.approx(row["score"], abs=0.15)  # it samples


@pytest.mark.slow
def test_the_examples_learn():
    examples = runpy.run_path(str(ROOT / "examples" / "learners.py"))
    names = ["with_sb3", "one_environment", "native_batch", "planning"]
    study = run([examples[name] for name in names], steps=6000, episodes=20)
    assert [name for name in names if not row_of(study, name)["score"] > 0.9] == []


@pytest.mark.slow
def test_the_manuals_study_runs(tmp_path, monkeypatch):
    code, study = blocks(ROOT / "docs" / "studies.md", "py")[0], pa.study
    small = {"steps": 2100, "seeds": 1, "episodes": 2, "out": None}
    monkeypatch.setattr(pa, "study", lambda *given, **how: study(*given, **how | small))
    rows = run_example(code, tmp_path, monkeypatch)["study"].rows
    assert all(row["steps"] > 1800 for row in rows if not row["reference"])
