"""Writes docs/reference.md from the source. `make reference` runs it, and a test checks the page."""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from pocket_arcade.envs.core.game import CommonOptions
from pocket_arcade.envs.core.options import allowed_values, declared_options
from pocket_arcade.envs.jit.kernel import uncompiled
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.request import learner_class

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
MODULES = (
    "pocket_arcade",
    "pocket_arcade.agents",
    "pocket_arcade.agents.puzzle",
    "pocket_arcade.agents.match3",
    "pocket_arcade.envs.balls",
    "pocket_arcade.envs.command",
    "pocket_arcade.train",
    "pocket_arcade.wrappers",
    "pocket_arcade.plugin",
)
ALIASES = {  # They can have no docstring.
    "Array": "The type of any NumPy array.",
    "MaxSteps": "The annotation of a game's `max_steps` option.",
}
INTRODUCTION = """\
# Reference

This page lists the [options](#options) of every game, the [settings](#training-settings) of every trainer,
and the [public names](#python-names). `make reference` writes it from the source, so make changes there."""


def table(heading: str, rows: Iterable[Iterable[str]]) -> str:
    head = heading.split(", ")
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


def declared_rows(owner: Callable[..., Any], prefix: str = "") -> list[tuple[str, str, str, str]]:
    """The name, default, allowed values and meaning of each parameter that has an `Option`."""
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    factories = {field.name: field.default_factory for field in fields if callable(field.default_factory)}
    return [
        (
            f"`{prefix}{name}`",
            f"`{factories[name]() if name in factories else default!r}`",
            allowed_values(kind, option) or "",
            option.description,
        )
        for name, (kind, option, default) in declared_options(owner).items()
    ]


def options() -> Iterator[str]:
    yield "## Options"
    yield "Give an option as a keyword of `gym.make`, or as `--set name=value`. Every id takes these:"
    yield table("Option, Default, Allowed, Meaning", declared_rows(CommonOptions))
    for spec in OUR_GAMES:
        yield f"### Options of {spec.name}"
        presets = {
            env_id: ", ".join(f"`{name}={value!r}`" for name, value in entry.options.items())
            for env_id, entry in spec.ids.items()
        }
        yield table("Id, Sets", ((f"`{env_id}`", sets or "nothing") for env_id, sets in presets.items()))
        yield table("Option, Default, Allowed, Meaning", declared_rows(spec.load("env").game_class))


def settings() -> Iterator[str]:
    yield "## Training settings"
    yield (
        "Give a setting in a [recipe](training.md), or as `--tune name=value`. An id's own recipe changes "
        "some of these defaults."
    )
    variants: dict[str, dict[tuple[str, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
    for algo in ALGORITHMS:
        for name, *facts in declared_rows(learner_class(algo).settings_class):
            variants[name][tuple(facts)].append(algo)
    rows = [
        (name, "all" if len(algos) == len(ALGORITHMS) else ", ".join(algos), *facts)
        for name, users in variants.items()
        for facts, algos in users.items()
    ]
    yield table("Setting, Trainers, Default, Allowed, Meaning", rows)
    yield "### Shaping and curricula"
    aids = [
        (name, spec.name, *facts)
        for spec in OUR_GAMES
        for part in ("shaping", "curriculum")
        if getattr(spec, part)
        for name, *facts in declared_rows(spec.load(part), "aids.")
    ]
    yield table("Setting, Game, Default, Allowed, Meaning", aids)


def call_of(name: str, value: Any) -> str:
    """How it is called, without annotations."""
    signature = inspect.signature(value)
    kept = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return f"{name}{inspect.Signature(kept)}"


def paragraphs(docstring: str | None) -> list[str]:
    return [" ".join(part.split()) for part in re.split(r"\n\s*\n", docstring or "") if part.strip()]


def _documented(owner: type) -> Iterator[tuple[str, str]]:
    """Methods with a docstring, attributes with a string under them, and fields."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    assert isinstance(definition, ast.ClassDef)
    is_record = dataclasses.is_dataclass(owner) or hasattr(owner, "_fields")
    for node, below in pairwise([*definition.body, None]):
        match node:
            case ast.FunctionDef(name=name) if text := ast.get_docstring(node):
                member = getattr(owner, name)
                yield call_of(name, member) if callable(member) else name, text
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                if isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant):
                    yield name, str(below.value.value)
                elif is_record:
                    yield name, ""


def members(kind: type, listed: set[type]) -> list[tuple[str, str]]:
    """With those of its bases, unless a base has an entry of its own."""
    hidden = {base for other in listed.intersection(kind.__mro__[1:]) for base in other.__mro__}
    owners = [base for base in kind.__mro__ if base.__module__.startswith(MODULES[0]) and base not in hidden]
    found = {
        shown.partition("(")[0]: (f"`{shown}`", " ".join(paragraphs(text)))
        for owner in reversed(owners)
        for shown, text in _documented(owner)
        if not shown.startswith("_")
    }
    return list(found.values())


def entry(name: str, value: Any, listed: set[type]) -> Iterator[str]:
    yield f"#### {name}"
    if name in ALIASES:
        yield ALIASES[name]
        return
    if not value.__doc__:
        raise ValueError(f"the public name {name} needs a docstring")
    if isinstance(value, type) and issubclass(value, Exception):  # it has no signature
        yield from paragraphs(value.__doc__)
        return
    rows = members(value, listed) if isinstance(value, type) else []
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
    if not is_record:
        yield f"`{call_of(name, value)}`"
    yield from paragraphs(value.__doc__)
    if declared := declared_rows(value):
        yield table("Argument, Default, Allowed, Meaning", declared)
    if any(text for _, text in rows):
        yield table("Member, Meaning", rows)
    elif rows:
        yield f"It has the fields {', '.join(shown for shown, _ in rows)}."


def public_names() -> Iterator[str]:
    yield "## Python names"
    exported = {
        module: {name: uncompiled(getattr(module, name)) for name in module.__all__}
        for module in map(import_module, MODULES)
    }
    listed = {value for names in exported.values() for value in names.values() if isinstance(value, type)}
    for module, names in exported.items():
        yield f"### {module.__name__}"
        for name in sorted(names, key=str.lower):
            yield from entry(name, names[name], listed)


def page() -> str:
    return "\n\n".join([INTRODUCTION, *options(), *settings(), *public_names()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
