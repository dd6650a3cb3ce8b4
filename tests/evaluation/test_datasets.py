"""Data sets, opened with Minari alone and replayed in the environment that Minari recovers."""

import json
import re
import shutil
import subprocess
import sys
import time
from functools import partial

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium import wrappers
from PIL import Image
from support import ROOT, run_python
from trials import every_setup

import pocket_arcade as pa
from pocket_arcade.agents.puzzle import optimal_actions

pytestmark = pytest.mark.usefixtures("minari_root")


def first(obs, info):
    return info["action_mask"].argmax(axis=-1)


def replayed(written):
    """The episodes, once every stored value has been compared with a plain Gymnasium loop."""
    data = minari.load_dataset(written.dataset_id)
    env, episodes = data.recover_environment(), list(data)
    assert (env.observation_space, env.action_space) == (data.observation_space, data.action_space)
    assert (len(episodes), sum(map(len, episodes))) == (written.episodes, written.steps)
    for episode, notes in zip(episodes, data.storage.get_episode_metadata(range(len(data))), strict=True):
        obs, info = env.reset(seed=notes["seed"])
        for step in range(len(episode) + 1):
            np.testing.assert_array_equal(obs, episode.observations[step], strict=True)
            assert all(np.array_equal(value, episode.infos[key][step]) for key, value in info.items())
            if step < len(episode):
                obs, reward, terminated, _, info = env.step(episode.actions[step])
                assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
                assert episode.truncations[step] == (step == len(episode) - 1 and not terminated)
        assert episode.terminations[-1] or episode.truncations[-1]
    return episodes


def actions_of(written):
    return [episode.actions.tolist() for episode in minari.load_dataset(written.dataset_id)]


def files_in(root):
    return [path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock"]


@every_setup
def test_every_id_replays_from_its_data_set(env_id, options, monkeypatch):
    monkeypatch.setattr("pocket_arcade.evaluation.datasets.store._reference_scores", lambda *_: {})  # slow
    assert len(replayed(pa.dataset("random", env_id, 2, epsilon=0.3, max_steps=12, **options))) == 2


def test_pictures_are_stored_without_loss():
    written = pa.dataset("random", "Puzzle8-v0", 1, observation="pixels", observation_size=48, max_steps=3)
    assert replayed(written)[0].observations.shape == (4, 48, 48, 3)


def test_epsilon_is_the_share_of_random_legal_actions_and_they_are_flagged():
    episodes = replayed(pa.dataset("expert", "Puzzle8-v0", 25, epsilon=0.25))
    boards, masks, flags = (
        np.concatenate([column(episode)[:-1] for episode in episodes])
        for column in (
            lambda episode: episode.observations,
            lambda episode: episode.infos["action_mask"],
            lambda episode: episode.infos["random_action"],
        )
    )
    taken = np.arange(len(boards)), np.concatenate([episode.actions for episode in episodes])
    optimal = optimal_actions(boards)[taken]
    assert masks[taken].all()
    assert optimal[~flags].all()
    assert 0.3 < optimal[flags].mean() < 0.7
    assert flags.mean() == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("how", [{"batched": True}, {"wrappers": [wrappers.FlattenObservation]}])
def test_the_way_a_policy_is_called_does_not_change_the_data(how):
    plain, other = (pa.dataset(first, "Match3Swap-v0", 3, turns=4, **extra) for extra in ({}, how))
    assert actions_of(plain) == actions_of(other)
    replayed(other)


def test_a_wrapper_that_cuts_an_episode_truncates_it():
    cut = partial(wrappers.TimeLimit, max_episode_steps=4)
    assert list(map(len, replayed(pa.dataset(first, "Puzzle8-v0", 2, wrappers=[cut])))) == [4, 4]


def test_seeds_differ_from_each_other_and_from_those_of_evaluation():
    seeds = []
    for seed in (0, 1):
        data = minari.load_dataset(pa.dataset("random", "Puzzle8-v0", 30, seed, max_steps=1).dataset_id)
        seeds += [notes["seed"] for notes in data.storage.get_episode_metadata(range(30))]
    assert len({*seeds, *pa.evaluate("random", "Puzzle8-v0", 30).seeds}) == 90


def test_the_command_never_overwrites(cli):
    printed = [json.loads(cli("dataset", "puzzle8", "--episodes", 2, "--json").out) for _ in range(2)]
    assert [row["dataset_id"] for row in printed] == [f"pocket-arcade/Puzzle8-v0/expert-v{n}" for n in (0, 1)]
    assert printed[0]["steps"] == minari.load_dataset(printed[0]["dataset_id"]).total_steps
    refusal = cli("dataset", "puzzle8", "--episodes", 1, "--name", printed[0]["dataset_id"])
    assert (refusal.status, "exists already" in refusal.err) == (2, True)
    assert {name: notes["total_episodes"] for name, notes in minari.list_local_datasets().items()} == {
        row["dataset_id"]: 2 for row in printed
    }


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_failure_leaves_nothing(minari_root, error):
    calls = iter(range(50))

    def tiring(obs, info):
        if next(calls, None) is None:
            raise error
        return first(obs, info)

    with pytest.raises(error):
        pa.dataset(tiring, "Puzzle8-v0", 100, max_steps=2)
    assert not files_in(minari_root)


def test_a_data_set_that_was_moved_finds_the_file_that_an_option_names(tmp_path, minari_root, monkeypatch):
    Image.radial_gradient("L").convert("RGB").save(picture := tmp_path / "mine [1].png")
    written = pa.dataset("random", "Puzzle8-v0", 1, image=picture, observation="pixels", max_steps=2)
    picture.unlink()
    assert str(tmp_path) not in (written.path / "data" / "metadata.json").read_text()
    shutil.move(minari_root, tmp_path / "theirs")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "theirs"))
    replayed(written)
    data = minari.load_dataset(written.dataset_id)
    assert gym.make_vec(data.env_spec, 2).single_observation_space == data.observation_space
    shutil.rmtree(data.storage.data_path.parent / "files")
    with pytest.raises(ValueError, match="whole folder"):
        data.recover_environment()


@pytest.mark.parametrize(("options", "episodes"), [({}, 100), ({"scramble": 4}, 20)])
def test_minari_scores_random_play_0_and_the_expert_1(tmp_path, monkeypatch, options, episodes):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "relative")
    data = minari.load_dataset(pa.dataset("random", "Puzzle8-v0", 1, **options).dataset_id)
    returns = [
        pa.evaluate(name, "Puzzle8-v0", episodes, **options).mean_return for name in ("random", "expert")
    ]
    assert minari.get_normalized_score(data, np.array(returns)) == pytest.approx([0, 1])


@pytest.mark.skipif(minari.__version__ < "0.6", reason="0.5 compresses pictures when it combines")
def test_combined_data_sets_keep_their_pictures():
    how = {"observation": "pixels", "observation_size": 32, "max_steps": 2}
    parts = [
        minari.load_dataset(pa.dataset("random", "Puzzle8-v0", 1, seed, **how).dataset_id) for seed in (0, 1)
    ]
    both = minari.combine_datasets(parts, "both-v0")
    assert (both[1].observations == parts[1][0].observations).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--episodes", 0), "episodes must be"),
        (("--epsilon", 10), "epsilon must be"),
        (("--epsilon", "nan"), "epsilon must be"),
        (("--jobs", 0), "jobs must be"),
        (("--name", "../outside"), "is no Minari id"),
        (("--name", "data/mine"), "Minari could not find"),
        (("--agent", "random", "--agent", "expert"), "a single --agent"),
        (("--agent", "nobody"), "choose from"),
        (("--set", "row=3"), "unknown option"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, minari_root, arguments, cause):
    result = cli("dataset", "Puzzle8-v0", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert not files_in(minari_root)


@pytest.mark.slow
def test_jobs_do_not_change_the_data():
    def last(obs, info):  # a notebook's function, which no worker can import
        return np.flatnonzero(info["action_mask"])[-1]

    one, two = (pa.dataset(last, "Puzzle8-v0", 45, epsilon=0.5, jobs=jobs, max_steps=9) for jobs in (1, 2))
    assert actions_of(one) == actions_of(two)


@pytest.mark.slow
def test_the_draft_of_a_killed_process_is_hidden_and_later_cleared(minari_root):
    command = [sys.executable, "-m", "pocket_arcade", "dataset", "Puzzle8-v0", "--episodes", "1000000"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(minari_root.glob("*/*/data/*.hdf5")):
            time.sleep(0.05)
        process.kill()
    assert files_in(minari_root)
    assert not minari.list_local_datasets()
    written = pa.dataset("random", "Puzzle8-v0", 1, name="mine")
    assert all(written.path in path.parents for path in files_in(minari_root))


@pytest.mark.slow
def test_behaviour_cloning_learns():
    name = pa.dataset("expert", "Puzzle8-v0", 400).dataset_id
    printed = run_python(ROOT / "examples" / "behaviour_cloning.py", name, "--epochs", 12, check=True).stdout
    before, after = map(float, re.findall(r"(?:solves|success) +([\d.]+)%", printed))
    assert before < 5
    assert after > 50


@pytest.mark.filterwarnings("ignore::UserWarning")  # Minari asks for an author and the like
def test_a_text_environment_is_recovered():
    env = pa.TextWrapper(gym.make("Puzzle8-v0", scramble=5))
    minari.create_dataset_from_buffers("text/puzzle-v0", [], env)
    recovered = minari.load_dataset("text/puzzle-v0").recover_environment()
    assert recovered.reset(seed=0)[0] == env.reset(seed=0)[0]
    assert recovered.step("Answer: up")[:2] == env.step("Answer: up")[:2]
