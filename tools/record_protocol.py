"""Records what the shipped agents do in `pocket-arcade benchmark`, for those whose weights have changed.

python tools/record_protocol.py [ID...]

With ids, the records of all other ids stay as they are.
`tools/reference_studies.py` records the latest protocol's scales.
"""

import argparse

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.registry import OUR_GAMES, known_id
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.benchmark import references
from pocket_arcade.evaluation.benchmark.references import RecordedPlay, References, weights_digest
from pocket_arcade.evaluation.benchmark.task_spec import FREE_OPTIONS

SEED, EPISODES = 0, 100
IDS = {env_id: game for game in OUR_GAMES for env_id in game.ids}


def play_shipped(env_id: str, name: str, weights: str) -> RecordedPlay:
    print(f"{env_id}: {name} plays", flush=True)
    trained = Policy(name).trained_options(env_id)
    options = {option: trained[option] for option in FREE_OPTIONS if option in trained}
    return RecordedPlay.of(weights, EpisodeSet(env_id, options, EPISODES, SEED).play(Policy(name)))


def record_shipped_agents(ids: list[str], skipped: list[str]) -> None:
    earlier = references.read_references().agents
    agents = {env_id: {} if env_id in ids else earlier.get(env_id, {}) for env_id in IDS}
    for env_id in ids:
        for name, folder in shipped_agents(env_id).items():
            record, weights = earlier.get(env_id, {}).get(name), weights_digest(folder)
            if record is not None and record.weights == weights:
                agents[env_id][name] = record
            elif name not in skipped:
                agents[env_id][name] = play_shipped(env_id, name, weights)
    recorded = {env_id: records for env_id, records in agents.items() if records}
    references.REFERENCES_FORMAT.write(references.references_path(), References(SEED, recorded))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ids", nargs="*", metavar="ID", type=known_id, default=list(IDS))
    parser.add_argument("--skip", action="append", default=[], help="leave out the shipped agents of a name")
    arguments = parser.parse_args()
    record_shipped_agents(arguments.ids, arguments.skip)
