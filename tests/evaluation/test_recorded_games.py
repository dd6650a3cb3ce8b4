"""`play --record` and `replay`, with key presses posted to a session."""

import json
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pygame
import pytest
from PIL import Image
from trials import every_setup

import pocket_arcade as pa
from pocket_arcade.agents.puzzle import distances
from pocket_arcade.envs.display.window import Window
from pocket_arcade.evaluation.datasets.recordings import Recorder, read_games
from pocket_arcade.session import Session

ARROWS = (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT)
GAME = {"seed": 0, "return": -3, "actions": "0 1 2"}
FILE = {"format_version": 1, "id": "Puzzle8-v0", "options": {}, "games": [GAME]}


def key(code, kind=pygame.KEYDOWN):
    return pygame.Event(kind, key=code, mod=0, unicode="")


def random_drag(session, chance):
    """The events of a short stroke of the mouse, somewhere in the picture."""
    size = np.array(session.env.renderer.view.size)
    start = chance.integers(size)
    end = start + chance.integers(-size // 5, size // 5)
    kinds = {pygame.MOUSEBUTTONDOWN: start, pygame.MOUSEMOTION: end, pygame.MOUSEBUTTONUP: end}
    return [
        pygame.Event(kind, pos=tuple(at.tolist()), button=pygame.BUTTON_LEFT) for kind, at in kinds.items()
    ]


def session_of(env_id, path, seed=0, **options):
    return Session(gym.make(env_id, **options).unwrapped, seed, Recorder(path, env_id, options))


def press(session, *codes):
    for code in codes:
        session.handle(key(code))
        for _ in range(20):
            session.frame()
        session.handle(key(code, pygame.KEYUP))


def shortest_game(seed):
    """The actions of an optimal game, from the distances of each board's neighbours."""
    simulator, actions = pa.Simulator("Puzzle8-v0"), []
    states = simulator.reset(1, seed=seed)
    while not states.terminated[0]:
        children, _, moves, _ = simulator.expand(states)
        best = int(distances(children.observation).argmin())
        states = children[best : best + 1]
        actions.append(int(moves[best]))
    return actions


def write(games, **changes):
    Path("games.json").write_text(json.dumps(FILE | {"games": games} | changes))
    return "games.json"


def as_game(seed, actions):
    return {"seed": seed, "return": -len(actions), "actions": " ".join(map(str, actions))}


@pytest.mark.slow
@every_setup
def test_any_input_leaves_a_recording_that_ends_where_the_game_did(tmp_path, env_id, options):
    session, chance = session_of(env_id, tmp_path / "games.json", **options), np.random.default_rng(0)
    codes, episodes = (*ARROWS, pygame.K_SPACE, pygame.K_z, pygame.K_u), session.env.batch.state.episodes
    for turn in range(2000):
        session.handle(key(int(chance.choice(codes)), int(chance.choice([pygame.KEYDOWN, pygame.KEYUP]))))
        for event in random_drag(session, chance):
            session.handle(event)
        if turn == 5:
            session.handle(key(pygame.K_h))
        session.frame()
        if episodes.steps[0] >= (30 if turn < 100 else 2):
            break
    session.save()
    (game,), env = read_games(tmp_path / "games.json").games, gym.make(env_id, **options)
    env.reset(seed=game.seed)
    seen = [env.step(action)[0] for action in game.actions]
    assert len(seen) == episodes.steps[0]
    np.testing.assert_array_equal(seen[-1], session.env.batch.observe()[0])


def test_undone_steps_and_untouched_games_are_left_out_and_earlier_games_stay(tmp_path):
    path = tmp_path / "games.json"
    session = session_of("Puzzle8-v0", path)
    press(session, *ARROWS, *ARROWS[::2], pygame.K_u)
    steps = int(session.env.batch.state.episodes.steps[0])
    press(session, pygame.K_n, pygame.K_n, *ARROWS)
    session.save()
    press(later := session_of("Puzzle8-v0", path, seed=7), *ARROWS)
    later.save()
    games = read_games(path).games
    assert (len(games), games[0].seed, len(games[0].actions), games[2].seed) == (3, 0, steps, 7)
    with pytest.raises(ValueError, match="another id or other options"):
        Recorder(path, "Puzzle8-v0", {"scramble": 3})


def test_closing_the_window_keeps_the_game_with_its_picture(cli, monkeypatch):
    idle = pygame.Event(pygame.USEREVENT)
    events = iter([*map(key, ARROWS), *[idle] * 40, pygame.Event(pygame.QUIT)])
    monkeypatch.setattr("pocket_arcade.envs.display.window._HEADLESS_DRIVERS", ())
    monkeypatch.setattr(Window, "show", lambda *_: pygame.event.post(next(events, idle)))
    Image.radial_gradient("L").convert("RGB").save("mine.png")
    assert cli("play", "Puzzle8-v0", "--record", "new/games.json", "--set", "image=mine.png").status == 0
    content = Path("mine.png").read_bytes()
    Path("mine.png").unlink()
    assert Path(read_games(Path("new/games.json")).options["image"]).read_bytes() == content


def test_replay_rates_each_game(cli):
    best = shortest_game(3)
    wasteful = [best[0], (best[0] + 2) % 4, *best]
    path = write([as_game(3, best), as_game(3, wasteful), as_game(3, best[:2])])
    perfect, slower, left = map(json.loads, cli("replay", path, "--json").out.splitlines())
    assert (perfect["score"], perfect["optimal_share"], perfect["expert_return"]) == (1, 1, -len(best))
    assert (slower["regret"], slower["success"]) == (2, True)
    assert slower["score"] == pytest.approx(len(best) / len(wasteful))
    assert slower["optimal_share"] == pytest.approx(1 - 1 / len(wasteful))
    assert (left["finished"], left["score"]) == (False, None)
    assert list(Path().iterdir()) == [Path(path)]


def test_replay_shows_what_watch_would(cli):
    actions = iter([0, 1, 2])
    pa.record(lambda obs, info: next(actions), "Puzzle8-v0", "a.gif", 0, regret=True, max_steps=3)
    result = cli("replay", write([GAME], options={"max_steps": 3}), "--regret", "--out", "b.gif")
    assert "finished after 3 steps" in result.out
    assert Path("a.gif").read_bytes() == Path("b.gif").read_bytes()


@pytest.mark.usefixtures("minari_root")
def test_a_data_set_takes_recorded_games(cli):
    best = shortest_game(3)
    path = write([as_game(3, best), GAME])
    row = json.loads(cli("dataset", "Puzzle8-v0", "--agent", path, "--set", "observation=flat", "--json").out)
    won, left = minari.load_dataset(row["dataset_id"])
    assert (won.actions.tolist(), won.terminations[-1], won.observations.shape[1]) == (best, True, 81)
    assert (left.terminations[-1], left.truncations[-1]) == (False, True)
    assert pa.dataset(path, "Puzzle8-v0").steps == len(best) + 3
    for arguments in (("Puzzle15-v0",), ("Puzzle8-v0", "--epsilon", 0.1), ("Puzzle8-v0", "--set", "rows=4")):
        assert cli("dataset", *arguments, "--agent", path).status == 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3}, "up to version 2"),
        ({"id": "Chess-v0"}, "unknown id"),
        ({"games": []}, "holds no games"),
        ({"games": [GAME, GAME | {"return": -2}]}, "game 2: its actions give a return of -3"),
        ({"games": [GAME | {"actions": "0 x"}]}, "not all in Discrete(4)"),
        ({"games": [GAME | {"actions": "0 1 4"}]}, "outside Discrete(4)"),
        ({"games": [GAME | {"seed": -1}]}, "seed"),
        ({"options": {"max_steps": 2}}, "ends after 2 of its 3 actions"),
        ({"options": {"image": "mine.py:policy"}}, "would run code"),
        ({"files": {"../outside": "AAAA"}}, "not the name of a kept file"),
    ],
)
def test_a_damaged_file_gets_one_line(cli, changes, cause):
    result = cli("replay", write(**{"games": [GAME]} | changes), "--json")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
