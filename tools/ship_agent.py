"""Copies a finished run into the package, as an agent that ships: python tools/ship_agent.py RUN [RUN...]

Several runs are seeds of one recipe: the median one ships, with the results of all.
The agent's name is the algorithm's, with "-raw" for a plain observation.
Run record_protocol.py and agent_tables.py afterwards.
"""

import json
import shutil
import sys
from pathlib import Path

from pocket_arcade.agents.policies.card import BEST_FILE, CARD_FILE, read_card
from pocket_arcade.agents.policies.kept_files import FILES_FOLDER
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.runs.algorithms import agent_name
from pocket_arcade.train.runs.folder import EVALUATION_FILE


def ship(*runs: Path) -> Path:
    if not all((run / EVALUATION_FILE).exists() and not (run / FILES_FOLDER).exists() for run in runs):
        sys.exit("each must be a finished run whose options name no file")
    results = {run: json.loads((run / EVALUATION_FILE).read_text()) for run in runs}
    run = sorted(runs, key=lambda run: results[run]["mean_return"])[(len(runs) - 1) // 2]
    card = read_card(run)
    name = agent_name(card.algo, "observation" in card.options)
    folder = listings()[card.id].spec.data_path() / "shipped" / card.id / name
    folder.mkdir(parents=True, exist_ok=True)
    for file in (BEST_FILE, CARD_FILE):
        shutil.copyfile(run / file, folder / file)
    seeds = [{key: result[key] for key in ("mean_return", "cpu_seconds")} for result in results.values()]
    evaluation = results[run] | {"agent": name, "seeds": seeds}
    (folder / EVALUATION_FILE).write_text(json.dumps(evaluation, indent=2) + "\n")
    return folder


if __name__ == "__main__":
    print(ship(*map(Path, sys.argv[1:])))
