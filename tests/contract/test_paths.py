"""An option is a path because of its type, whichever files exist."""

from pathlib import Path

import pytest

from pocket_arcade.agents.policies.kept_files import named_paths, with_paths
from pocket_arcade.envs.core.game import game_class


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    ("env_id", "options", "paths"),
    [
        ("Puzzle8-v0", {"image": "cat.png", "observation": "flat"}, ["cat.png"]),
        ("CommandInput-v0", {"rules": "arcade", "moves": "mine"}, ["mine"]),
        ("Match3Levels-v0", {"level": ["3", "pond.toml"]}, ["pond.toml"]),
        ("Duel-v0", {"opponent": "run", "frame_data": "rusher"}, ["run", "rusher"]),
        *(
            ("Duel-v0", {"opponent": word}, [])
            for word in ("Rusher", "person", "expert", "self-play", "a.py:b")
        ),
    ],
)
def test_paths_are_told_by_their_type(env_id, options, paths, exists, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for value in options.values() if exists else ():
        for text in value if isinstance(value, list) else [value.partition(":")[0]]:
            Path(text).touch()
    assert named_paths(game_class(env_id), options) == paths


def test_a_word_that_is_spelled_as_a_path_stays():
    options = {"rules": "arcade", "moves": "arcade"}
    assert with_paths(game_class("CommandInput-v0"), options, str.upper) == options | {"moves": "ARCADE"}
