"""The flags that name a policy and say how to call it."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

POLICY_FAILED = 1
AGENT_HELP = (
    "expert, heuristic, random, a shipped agent, a run's folder, an SB3 .zip, FILE.py:NAME or MODULE:NAME."
)
Command: TypeAlias = Callable[..., Any]

_HOW_TO_CALL = (
    click.option("--batched", is_flag=True, help="Give your policy all the worlds at once."),
    click.option(
        "--wrapper",
        "wrappers",
        multiple=True,
        metavar="MODULE:NAME",
        help="Put a wrapper around the environment; the first is innermost.",
    ),
    click.option(
        "--vec-normalize",
        metavar="FILE",
        help="The VecNormalize statistics of an SB3 model, or none.",
    ),
    click.option(
        "--budget",
        type=click.IntRange(0),
        help="The positions that a search agent judges for each step; --agent search@100 says the same.",
    ),
)


def showing_policy_errors(command: Command) -> Command:
    """An error in a user's own code keeps its traceback, where one of ours becomes a single line."""

    @wraps(command)
    def run(*arguments: Any, **keywords: Any) -> Any:
        from pocket_arcade.agents.policies.users_code import is_marked

        try:
            return command(*arguments, **keywords)
        except Exception as error:
            if not is_marked(error):
                raise
            traceback.print_exception(error)
            sys.exit(POLICY_FAILED)

    return run


def policy_options(
    default: tuple[str, ...] = ("expert",), most: int | None = None
) -> Callable[[Command], Command]:
    """Adds `--agent` and its companions. The command gets `policies`, one `Policy` for each `--agent`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(
            agents: Any, batched: bool, wrappers: Any, vec_normalize: Any, budget: Any, **others: Any
        ) -> Any:
            from pocket_arcade.agents.policies.adapters import with_budget
            from pocket_arcade.agents.policies.policy import Policy

            if most is not None and len(agents) > most:
                raise ValueError(
                    f"--agent is given {len(agents)} times, and this command takes at most {most}"
                )
            if vec_normalize is not None and len(agents) > 1:
                raise ValueError("--vec-normalize belongs to one model, so it needs a single --agent")
            policies = [
                Policy(with_budget(name, budget), batched, wrappers, vec_normalize) for name in agents
            ]
            return command(policies=policies, **others)

        decorated = showing_policy_errors(run)
        for option in reversed(_HOW_TO_CALL):
            decorated = option(decorated)
        return click.option("--agent", "agents", multiple=True, default=default, help=AGENT_HELP)(decorated)

    return decorate
