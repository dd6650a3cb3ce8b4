import os
import textwrap
from collections import Counter
from typing import Any

import click

from pocket_arcade.cli.shared import id_argument, json_option, make_env, print_json, set_option

CONTRACT_BROKEN = 1
_MARKS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped"}


@click.command("check")
@id_argument
@set_option
@json_option
def command(env_id: str, options: dict[str, Any], as_json: bool) -> int:
    """Check that an id keeps the environment contract."""
    from pocket_arcade.envs.jit.compiler import check_bounds

    check_bounds()
    os.environ["SDL_VIDEODRIVER"] = "dummy"  # Gymnasium's checker would open windows
    from pocket_arcade.contract.checks import Setup
    from pocket_arcade.contract.running import CHECKS, run_checks

    if options:  # a mistake in them is the user's, and not the game's
        make_env(env_id, options)
    counts = Counter[str]()
    for check, status, detail in run_checks(Setup(env_id, options)):
        counts[status] += 1
        if as_json:
            names = {"id": env_id, "subject": check.subject, "check": check.name}
            print_json(names | {"status": status, "detail": detail})
        else:
            print(f"{_MARKS[status]:<9}{check.subject:<11}{check.promise}", flush=True)
            if detail:
                print(textwrap.indent(detail, " " * 20), flush=True)
    if not as_json:
        counts["not run"] = len(CHECKS) - counts.total()
        print(f"{env_id}: {', '.join(f'{count} {status}' for status, count in counts.items() if count)}")
    return CONTRACT_BROKEN if counts["failed"] else 0
