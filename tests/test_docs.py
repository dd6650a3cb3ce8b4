"""The manual's Python runs, and its links, commands and files are real."""

import re
import shlex

import click
import pytest
from support import PAGES, ROOT, blocks, run_example

from pocket_arcade.cli import _build
from pocket_arcade.envs.command import Recognizer

GAME_HEADINGS = ["Rules", "Actions", "Observation", "Reward", "End", "Options", "Expert"]


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
    ],
)
def test_python_blocks_run(code, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pocket_arcade.playing._in_notebook", lambda: True
    )  # a window would wait for a person
    assert run_example(code, tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_parse(page):
    """They are not run: some open a window, train for minutes or start Ray."""
    for line in re.findall(r"^(?:\$ )?pocket-arcade (.*)", text_of(page), re.MULTILINE):
        command, words = _build(), shlex.split(line.partition(" > ")[0], comments=True)
        while words[0] == "--game":
            del words[:2]
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        arguments = command.make_parser(click.Context(command)).parse_args(words)
        assert not arguments[1], f"words left over in: {line}"


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in text_of(PAGES[0]) for page in PAGES[1:])


@pytest.mark.parametrize("game", ["puzzle", "match3", "levels", "command", "duel", "balls"])
def test_every_game_has_the_same_headings(game):
    text = text_of(ROOT / "docs" / f"{game}.md")
    assert re.findall(r"^## (.*)", text, re.MULTILINE) == GAME_HEADINGS
    assert f"(media/{game}.gif)" in text


def test_the_move_list_is_read(tmp_path):
    (tmp_path / "moves.toml").write_text(blocks(ROOT / "docs" / "recognizer.md", "toml")[0])
    recognizer = Recognizer(tmp_path / "moves.toml", rules="arcade")
    assert [recognizer.feed(15 * step, pad) for step, pad in enumerate("21")] == [None, None]
    # LK waits for the chord window, since it may yet become the throw.
    assert [recognizer.feed(frame, "4LK") for frame in (30, 31, 32)] == [None, None, "hurricane kick"]
