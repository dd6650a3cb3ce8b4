"""Records what `pocket-arcade benchmark` measures against.

python tools/record_protocol.py [ID...]              # the shipped agents whose weights changed
python tools/record_protocol.py [ID...] --protocol   # also the reference returns of the latest protocol

With ids, the records of all other ids stay as they are. A released protocol never changes: raise `LATEST`
first. The experts' returns come from each game's `expert_returns.json`, which `tools/expert_returns.py`
writes.
"""

import argparse

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.registry import OUR_GAMES, known_id
from pocket_arcade.evaluation.baselines import EpisodeSet, recorded_returns
from pocket_arcade.evaluation.benchmark import protocol, references
from pocket_arcade.evaluation.benchmark.protocol import Protocol, RecordedScale, as_text
from pocket_arcade.evaluation.benchmark.references import RecordedPlay, References, weights_digest
from pocket_arcade.evaluation.benchmark.task_spec import FREE_OPTIONS
from pocket_arcade.evaluation.scale import measure_of

SEED, EPISODES = 0, 100
IDS = {env_id: game for game in OUR_GAMES for env_id in game.ids}


def scale(env_id: str) -> RecordedScale:
    episodes, expert = EpisodeSet(env_id, {}, EPISODES, SEED), recorded_returns(env_id)
    if expert is None or len(expert) < EPISODES:
        print(f"{env_id}: no expert's returns are on record, so the expert plays", flush=True)
        expert = episodes.play(Policy("expert")).returns
    return RecordedScale(
        measure_of(env_id), float(episodes.random_returns.mean()), as_text(expert[:EPISODES])
    )


def record_protocol(ids: list[str]) -> None:
    path = protocol.protocol_path(protocol.LATEST)
    scales = protocol.read_protocol().scales if path.exists() else {}
    scales |= {env_id: scale(env_id) for env_id in ids if IDS[env_id].expert}
    ordered = {env_id: scales[env_id] for env_id in IDS if env_id in scales}
    protocol.PROTOCOL_FORMAT.write(path, Protocol(protocol.LATEST, SEED, EPISODES, ordered))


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
    parser.add_argument("--protocol", action="store_true", help="rewrite the latest protocol")
    parser.add_argument("--skip", action="append", default=[], help="leave out the shipped agents of a name")
    arguments = parser.parse_args()
    if arguments.protocol:
        record_protocol(arguments.ids)
    record_shipped_agents(arguments.ids, arguments.skip)
