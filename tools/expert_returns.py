"""Plays the experts' evaluation episodes, and records their returns for `eval`'s score.

Run it for an id whenever its expert changes: python tools/expert_returns.py [ID...]
"""

import json
import sys
import time

from pocket_arcade.envs.registry import known_id, listings
from pocket_arcade.evaluation.baselines import EXPERT_RECORD, RECORD_FORMAT
from pocket_arcade.evaluation.scoring import play_evaluation

EPISODES = 100


def record(env_id: str) -> dict[str, object]:
    play_evaluation(env_id, "expert", 1, 0, {"max_steps": 2})  # tables and kernels load outside the timing
    started = time.process_time()
    played = play_evaluation(env_id, "expert", EPISODES, 0, {})[0]
    seconds = time.process_time() - started
    path = listings()[env_id].spec.data_path() / EXPERT_RECORD
    returns = RECORD_FORMAT.read(path, dict)["returns"] if path.exists() else {}
    returns[env_id] = " ".join(f"{value:g}" for value in played.returns)
    RECORD_FORMAT.write(path, {"returns": dict(sorted(returns.items()))})
    return {"id": env_id, **played.summary(), "seconds_per_episode": seconds / EPISODES}


if __name__ == "__main__":
    for name in sys.argv[1:] or listings():
        print(json.dumps(record(known_id(name))), flush=True)
