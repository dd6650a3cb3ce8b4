"""Copies a finished run into the package, as an agent that ships: python tools/ship_agent.py RUN [RUN...]

Further runs are other seeds of the same recipe: their results are kept beside the first one's.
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
from pocket_arcade.train.runs.folder import EVALUATION_FILE


def ship(run: Path, *others: Path) -> Path:
    card = read_card(run)
    if not (run / EVALUATION_FILE).exists() or (run / FILES_FOLDER).exists():
        sys.exit(f"{run} must be a finished run whose options name no file")
    name = card.algo + "-raw" * ("observation" in card.options)
    folder = listings()[card.id].spec.data_path() / "shipped" / card.id / name
    folder.mkdir(parents=True, exist_ok=True)
    for file in (BEST_FILE, CARD_FILE):
        shutil.copyfile(run / file, folder / file)
    results = [json.loads((each / EVALUATION_FILE).read_text()) for each in (run, *others)]
    seeds = [{key: result[key] for key in ("mean_return", "cpu_seconds")} for result in results]
    evaluation = results[0] | {"agent": name, "seeds": seeds}
    (folder / EVALUATION_FILE).write_text(json.dumps(evaluation, indent=2) + "\n")
    return folder


if __name__ == "__main__":
    print(ship(*map(Path, sys.argv[1:])))
