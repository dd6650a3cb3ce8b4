"""`pa.play` in a real JupyterLab. An environment of the test's own says what the pictures must be."""

import gymnasium as gym
import numpy as np
import pytest
from browser.lab import jupyterlab, until

from pocket_arcade.agents import make_agent

pytestmark = pytest.mark.browser

# Notes each action that the game's environment takes.
NOTING = """
actions, step = [], type(game.env).step
def noting(env, action):
    if env is game.env:
        actions.append(int(action))
    return step(env, action)
game.env.__class__ = type("Noting", (type(game.env),), {"step": noting})
"""
TIRING = """
def mine(obs, info, seen=[]):
    seen.append(obs)
    assert len(seen) < 6, "<b>tired"
    return 0
"""
LOSSY = """
def lossy(reply, patches, send=game.send):
    if reply["whole"]:
        send(reply, patches)
game.send = lossy
"""
ARROWS = ["ArrowDown", "ArrowLeft", "ArrowUp", "ArrowRight"]  # which move the blank up, right, down and left


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    with jupyterlab(browser, tmp_path_factory.mktemp("lab")) as notebook:
        yield notebook


@pytest.fixture
def notebook(opened):
    opened.errors.clear()
    yield opened
    opened.page.evaluate("link.delay = 0")
    assert not opened.errors


def twin(env_id, **options):
    env = gym.make(env_id, render_mode="rgb_array", **options).unwrapped
    return env, *env.reset(seed=1)


def shows(notebook, env, number=0):
    return until(lambda: np.array_equal(notebook.picture(number), env.render()))


def focus(notebook, number=0):
    notebook.games.nth(number).locator(".pa-status").click()


def note_actions(notebook):
    notebook.value("0", after=NOTING)
    return lambda: notebook.value("actions")


@pytest.mark.parametrize("delay", [0, 100])
def test_keys_solve_a_puzzle_and_the_kernel_then_rests(notebook, delay):
    notebook.play('"Puzzle8-v0", seed=1, scramble=6')
    env, observation, info = twin("Puzzle8-v0", scramble=6)
    assert notebook.games.count() == 1  # though the cell also ends with it
    shows(notebook, env)
    focus(notebook)
    expert = make_agent("expert", env)
    while not info.get("is_success"):
        action = expert.act(observation, info)
        notebook.page.keyboard.press(ARROWS[action])
        observation, *_, info = env.step(action)
    shows(notebook, env)
    notebook.page.evaluate(f"link.delay = {delay}")  # with which some request is always unanswered
    until(lambda: not notebook.requests_during(0.5))
    notebook.page.keyboard.press("n")
    until(lambda: notebook.steps() == 0)


def test_the_notebook_gets_no_key_until_escape(notebook):
    notebook.play('"Puzzle8-v0"')
    focus(notebook)
    for key in [*"abddxm", "Space", "Tab", "Enter"]:  # these add, delete, cut and change cells
        notebook.page.keyboard.press(key)
    notebook.page.wait_for_timeout(300)
    assert (
        notebook.page.locator(".jp-Cell").count()
        == notebook.page.locator(".pocket-arcade:focus").count()
        == 1
    )
    notebook.page.keyboard.press("Escape")
    notebook.page.keyboard.press("b")
    until(lambda: notebook.page.locator(".jp-Cell").count() == 2)
    notebook.page.evaluate("jupyterapp.commands.execute('notebook:delete-cell')")


def test_a_finger_works_on_a_narrow_game(notebook):
    game = notebook.play('"Puzzle15Tap-v0", seed=1')
    env, _, info = twin("Puzzle15Tap-v0")
    game.evaluate("game => game.style.maxWidth = '250px'")
    cell, view = int(info["action_mask"].argmax()), env.renderer.view
    row, column = divmod(cell, 4)
    spot = notebook.spot(view.board.x + (column + 0.5) * view.cell, view.board.y + (row + 0.5) * view.cell)
    start = env.get_state()
    notebook.page.touchscreen.tap(*spot)  # the first only gives the focus
    notebook.page.locator(".pocket-arcade:focus").wait_for()
    notebook.page.touchscreen.tap(*spot)
    env.step(cell)
    shows(notebook, env)
    notebook.page.touchscreen.tap(*notebook.button("Undo"))
    env.set_state(start)
    shows(notebook, env)
    notebook.page.touchscreen.tap(*notebook.button("Hint"))
    until(lambda: not np.array_equal(notebook.picture(), env.render()))


def test_a_mouse_drags_a_tile(notebook):
    notebook.play('"Match3-v0", seed=1')
    env, *_ = twin("Match3-v0")
    actions, mouse, route = note_actions(notebook), notebook.page.mouse, [0, 1, 7]
    for cell in route:
        mouse.move(*notebook.spot(*env.renderer.view.centers[cell]), steps=3)
        if cell == route[0]:
            mouse.down()
    mouse.up()
    wanted = [0, env.game.move_action(0, 1), env.game.move_action(1, 7), env.game.release]
    until(lambda: actions() == wanted)


def test_a_finger_drags_the_swap_of_a_hint(notebook):
    notebook.play('"Match3Levels-v0", seed=1, level=1')
    actions, before = note_actions(notebook), notebook.picture()
    notebook.page.touchscreen.tap(*notebook.button("Hint"))
    until(lambda: not np.array_equal(notebook.picture(), before))
    rows, columns = np.nonzero((notebook.picture() != before).any(axis=2))
    ends = np.array([[columns.min(), rows.min()], [columns.max(), rows.max()]])
    half_cell = min(ends[1] - ends[0]) / 2
    notebook.touch("Start", notebook.spot(*ends[0] + half_cell))
    notebook.touch("Move", notebook.spot(*ends[1] - half_cell))
    notebook.touch("End")
    *_, info = twin("Match3Levels-v0", level=1)
    assert info["action_mask"][until(actions)[0]]


def test_a_thumb_rolls_over_the_stick_while_a_finger_punches(notebook):
    notebook.play('"CommandInput-v0", seed=1')
    actions = note_actions(notebook)
    down, down_right, right, punch = map(notebook.button, ["↓", "↘", "→", "Punch"])
    for phase, *fingers in [("Start", down), ("Move", down_right), ("Move", right), ("Start", right, punch)]:
        notebook.touch(phase, *fingers)
        notebook.page.wait_for_timeout(50)
    notebook.touch("End")
    until(lambda: [action for action in actions() if action] == [2, 3, 5, 9])


def test_a_gamepad_plays(notebook):
    notebook.play('"CommandInputArcade-v0"')
    actions = note_actions(notebook)
    focus(notebook)
    tilted = {"index": 0, "axes": [0.9, 0], "buttons": [{}, {}, {"pressed": True}]}
    for pad, action in [(tilted, 5 + 9), (tilted | {"axes": [0, 0], "buttons": []}, 0)]:
        notebook.page.evaluate("pad => { navigator.getGamepads = () => [pad] }", pad)
        until(lambda action=action: actions()[-2:] == [action] * 2)


def test_losing_the_focus_pauses_and_lets_go_of_the_keys(notebook):
    notebook.play('"BallDodge-v0", seed=1')
    actions, keyboard = note_actions(notebook), notebook.page.keyboard
    focus(notebook)
    keyboard.down("a")
    until(lambda: actions()[-2:] == [7, 7])
    notebook.page.locator(".jp-Cell .cm-content").click()
    keyboard.up("a")
    assert not notebook.requests_during(0.3)
    focus(notebook)
    keyboard.press("Space")
    until(lambda: actions()[-2:] == [0, 0])


def test_a_function_is_the_opponent_and_its_error_shows_as_text(notebook):
    notebook.value("0", after=TIRING)
    game = notebook.play('"Duel-v0", opponent=mine')
    focus(notebook)
    notebook.page.keyboard.press("j")
    until(lambda: "AssertionError: <b>tired" in game.locator(".pa-error").text_content())
    assert notebook.steps() > 0


def test_two_games_are_apart_and_two_views_of_one_agree(notebook):
    notebook.run("game, other = (pa.play('Puzzle8-v0', seed=1) for _ in 'ab')")
    until(lambda: notebook.games.count() == 2)
    notebook.page.evaluate("jupyterapp.commands.execute('notebook:create-output-view')")
    until(lambda: notebook.games.count() == 4)
    env, _, info = twin("Puzzle8-v0")
    action = int(info["action_mask"].argmax())
    focus(notebook, 1)
    notebook.page.keyboard.press(ARROWS[action])
    shows(notebook, env, 0)
    env.step(action)
    shows(notebook, env, 1)
    shows(notebook, env, 3)
    assert (notebook.steps(), notebook.steps("other")) == (0, 1)
    notebook.page.evaluate("[...jupyterapp.shell.widgets('main')].at(-1).close()")
    notebook.page.locator(".jp-Cell .cm-content").click()


def test_running_the_cell_again_stops_the_old_game(notebook):
    notebook.play('"Duel-v0", opponent="self-play"')
    focus(notebook)
    notebook.page.keyboard.press("j")
    until(notebook.steps)
    notebook.run("pass")
    assert not notebook.games.count()
    assert not notebook.requests_during(0.3)


def test_a_slow_link_or_a_busy_kernel_piles_nothing_up(notebook):
    game = notebook.play('"CommandInput-v0"')
    focus(notebook)
    notebook.page.keyboard.press("j")
    notebook.page.evaluate("link.delay = 500")
    assert notebook.requests_during(1) <= 12
    notebook.page.evaluate("link.delay = 0")
    notebook.page.wait_for_timeout(600)
    actions = note_actions(notebook)
    # It holds Python's lock until the test opens the pipe.
    busy = "import ctypes; os.mkfifo('pipe'); ctypes.PyDLL(None).open(b'pipe', os.O_RDONLY)"
    pipe = notebook.value("os.path.abspath('pipe')")
    notebook.page.evaluate(
        "code => { jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({code}) }",
        busy,
    )
    game.get_by_text("Waiting for the kernel").wait_for()
    notebook.page.keyboard.press("k")
    requests = notebook.requests_during(0.3)
    open(pipe, "w").close()  # noqa: PTH123
    assert requests == 0
    played = len(actions())
    until(lambda: len(actions()) > played + 30)
    assert not any(actions())


def test_lost_pictures_are_made_good(notebook):
    notebook.play('"Puzzle8-v0", seed=1')
    env, _, info = twin("Puzzle8-v0")
    notebook.value("0", after=LOSSY)
    focus(notebook)
    notebook.page.keyboard.press(ARROWS[action := int(info["action_mask"].argmax())])
    env.step(action)
    shows(notebook, env)


def test_a_restarted_kernel_is_named(notebook):
    game = notebook.play('"Puzzle8-v0"')
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    focus(notebook)
    game.get_by_text("run the cell again").wait_for()
