"""Runs every check on one id, and says how each went."""

import textwrap
import traceback
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pocket_arcade.contract import batches, experts, libraries, parts, rendering, single
from pocket_arcade.contract.checks import BrokenPromiseError, Check, NotApplicableError, Setup

CHECKS = (
    *parts.FIRST_CHECKS,
    *parts.CHECKS,
    *single.CHECKS,
    *batches.CHECKS,
    *rendering.CHECKS,
    *experts.CHECKS,
    *libraries.CHECKS,
)
LONGEST_FAULT = 400  # characters


class CheckResult(NamedTuple):
    check: Check
    status: Literal["passed", "failed", "skipped"]
    detail: str | None = None


def run_checks(setup: Setup) -> Iterator[CheckResult]:
    """It stops early where the game cannot be played at all."""
    for check in CHECKS:
        outcome = _outcome_of(check, setup)
        yield outcome
        if outcome.status == "failed" and check in parts.FIRST_CHECKS:
            return


def _outcome_of(check: Check, setup: Setup) -> CheckResult:
    try:
        check.run(setup)
    except NotApplicableError as reason:
        return CheckResult(check, "skipped", str(reason))
    except BrokenPromiseError as fault:
        return CheckResult(check, "failed", textwrap.shorten(str(fault), LONGEST_FAULT, placeholder=" ..."))
    except Exception as error:  # A game's own code can raise anything.
        return CheckResult(check, "failed", "".join(traceback.format_exception(error, limit=-3)).strip())
    return CheckResult(check, "passed")
