"""Which trials a sweep has. All are checked before any starts."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from pocket_arcade.agents.policies.catalog import code_options, refuse_stored_code
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.recipe import TABLES
from pocket_arcade.train.runs.request import Request, learner_class, make_plan, resumed_plan
from pocket_arcade.train.runs.settings import with_plain_numbers
from pocket_arcade.train.sweep.search import (
    Range,
    Search,
    Variant,
    choose_variants,
    count_variants,
    require_few,
    spelled,
)

DEFAULT_SEEDS = 3
MAX_FOLDER_NAME = 80


class SweepRequest(NamedTuple):
    """What a user asked for. The run's seed is the first of the seeds."""

    run: Request
    seeds: int | None
    search: Search
    samples: int | None


@dataclass(frozen=True)
class Sweep:
    plan: Plan  # what every variant starts from, complete, so that later edits change nothing
    seeds: int
    search: dict[str, Any]  # as it was asked for
    samples: int | None
    variants: list[Variant]


class Trial(NamedTuple):
    name: str  # its folder, within the sweep's
    variant: Variant
    plan: Plan


def make_sweep(request: SweepRequest) -> Sweep:
    run, seeds, search, samples = request
    seeds = seeds or DEFAULT_SEEDS
    require_few(count_variants(search, samples), seeds)
    _refuse_fixed(run, list(search))
    plan = make_plan(run)
    # Trials side by side use the cores better than a trial's own threads, so the id's recipe gets no say.
    if plan.settings["threads"] > make_plan(run, cores=1).settings["threads"] and "threads" not in search:
        plan = make_plan(run := run._replace(tuned=run.tuned | {"threads": 1}))
    typed = {name: _typed_as(plan, name, values) for name, values in search.items()}
    variants: list[Variant] = []
    for asked in tqdm(
        choose_variants(typed, samples, plan.seed), "checks", delay=2, leave=False, disable=None
    ):
        checked = _checked(run, asked)
        plan = replace(plan, files=plan.files | checked.files)
        if (variant := {name: _value(checked, name) for name in asked}) in variants:
            raise ValueError(f"the search gives {' '.join(spelled(variant))} twice")
        variants.append(variant)
    return Sweep(plan, seeds, _recorded(search), samples, variants)


def resumed_sweep(stored: Sweep, request: SweepRequest, folder: Path) -> Sweep:
    """A stored sweep, which may gain seeds or change its length. The rest must agree with it."""
    run, seeds, search, samples = request
    if search and _recorded(search) != stored.search:
        raise ValueError("a resumed sweep keeps its search; leave --search out, or choose another --out")
    if samples not in (None, stored.samples):
        raise ValueError("a resumed sweep keeps its variants; leave --samples out, or choose another --out")
    seeds = seeds or stored.seeds
    if seeds < stored.seeds:
        raise ValueError(f"a resumed sweep can gain seeds but not lose any, and this one has {stored.seeds}")
    require_few(len(stored.variants), seeds)
    _refuse_fixed(run, list(stored.search))
    for options in (stored.plan.options, stored.plan.within(folder).options):
        refuse_stored_code(options, run.options, folder)
    for variant in stored.variants:
        varied = {name: value for name, value in variant.items() if _place(name)[0] == "options"}
        for name, value in code_options(varied).items():
            if not isinstance(typed := search.get(name), list) or value not in typed:
                raise ValueError(f"{name}={value} would run code; if you trust it, give --search again")
    plan = resumed_plan(stored.plan, run, folder)
    return replace(stored, plan=replace(plan, files=stored.plan.files | plan.files), seeds=seeds)


def trials_of(sweep: Sweep, folder: Path) -> list[Trial]:
    trials, first = [], sweep.plan.seed
    for number, variant in enumerate(sweep.variants, 1):
        label = re.sub(r"[^\w.=+-]+", "_", " ".join(spelled(variant)).replace("[", ""), flags=re.ASCII)
        parent = f"{number:0{len(str(len(sweep.variants)))}}-{label[:MAX_FOLDER_NAME].rstrip('_.')}/"
        plan = _varied(sweep.plan, variant, folder)
        tuned = _shared_settings(plan, variant, folder) | variant
        for seed in range(first, first + sweep.seeds):
            seeded = replace(plan, seed=seed, command=_command(plan, seed, tuned))
            trials.append(Trial(f"{parent if variant else ''}seed-{seed}", variant, seeded))
    return trials


def _place(name: str) -> tuple[str, str]:
    """The plan's table that holds a searched name, and its key there."""
    table, _, key = name.partition(".")
    return (table, key) if table in TABLES and key else ("settings", name)


def _value(plan: Plan, name: str) -> Any:
    table, key = _place(name)
    return getattr(plan, table).get(key)


def _refuse_fixed(run: Request, searched: list[str]) -> None:
    fixed = {name.lower() for name in run.tuned} | {f"options.{name}" for name in run.options}
    for name in searched:
        if name in fixed or (name == "steps" and run.steps is not None):
            raise ValueError(f"{name} is searched, so it cannot also be given one value")
        if name in TABLES:
            raise ValueError(f"search one of the {name} at a time, as in {name}.NAME=1,2")


def _typed_as(plan: Plan, name: str, values: list[Any] | Range) -> list[Any] | Range:
    """A range gives whole numbers if the setting takes them. A game's option goes by the ends as typed."""
    if not isinstance(values, Range):
        return values
    examples = (values.low, values.high) if _place(name)[0] == "options" else (_value(plan, name),)
    return values._replace(whole=all(isinstance(example, int) for example in examples))


def _recorded(search: Search) -> dict[str, Any]:
    recorded = {
        name: {"low": values.low, "high": values.high, "log": values.log}
        if isinstance(values, Range)
        else values
        for name, values in search.items()
    }
    return with_plain_numbers(recorded)


@contextmanager
def _naming(variant: Variant) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"with {' '.join(spelled(variant))}: {error}" if variant else str(error)) from None


def _checked(run: Request, variant: Variant) -> Plan:
    """Only building a trainer shows whether its settings fit together."""
    import torch

    with _naming(variant):
        plan = make_plan(run._replace(tuned=run.tuned | variant))
        learner_class(plan.algo)(plan, torch.device("cpu"), 0)
    return plan


def _varied(plan: Plan, variant: Variant, folder: Path) -> Plan:
    tables: dict[str, Any] = {table: dict(getattr(plan, table)) for table in ("settings", *TABLES)}
    for name, value in variant.items():
        table, key = _place(name)
        tables[table][key] = value
    with _naming(variant):  # a stored sweep may have been edited, so its values are checked again
        return resumed_plan(replace(plan, **tables), Request(plan.id), folder)


def _shared_settings(plan: Plan, variant: Variant, folder: Path) -> Variant:
    """Variants share their settings, but a general recipe would fit them to each one's options and length."""
    is_general = plan.algo == "search" or plan.settings.get("network") == "general"
    if not is_general or not any(name == "steps" or _place(name)[0] == "options" for name in variant):
        return {}
    length = plan.settings["steps"], plan.minutes
    fitted = make_plan(Request(plan.id, plan.algo, 0, *length, plan.within(folder).options)).settings
    return {
        name: value
        for name, value in plan.settings.items()
        if (value != fitted[name] or name == "steps")
        and name not in variant
        and not re.search(f"--{name} |[ ']{name}=", plan.command)
    }


def _command(plan: Plan, seed: int, variant: Variant) -> str:
    """The `train` command that makes the same run."""
    command = re.sub(r"--seed \d+", f"--seed {seed}", plan.command, count=1)
    return " ".join([command, *(f"--tune {shlex.quote(pair)}" for pair in spelled(variant))])
