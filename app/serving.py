"""Serves a game in text."""

from typing import Any

from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.extras import needing_extra
from pocket_arcade.envs.registry import load_id

MAX_SESSIONS = 10_000


def openenv_app(env_id: str, *, sessions: int = 64, repeat_rules: bool = True, **options: Any) -> Any:
    """An OpenEnv server's app, which plays as `TextWrapper` does with up to `sessions` clients at once.

    An action is `{"reply": ...}`. An observation has `prompt`, `reply_error`, `is_success` and `truncated`.
    Other keywords are the game's options.
    """
    with needing_extra("openenv"):
        from pocket_arcade.evaluation.tasks.for_openenv import make_app
    return make_app(
        load_id(env_id), whole_number("sessions", sessions, 1, MAX_SESSIONS), repeat_rules, options
    )
