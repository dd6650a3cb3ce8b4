"""Records what `pocket-arcade benchmark` measures against.

python benchmarks/record_protocol.py              # the episodes of the shipped agents whose weights changed
python benchmarks/record_protocol.py --protocol   # also the latest protocol, if it is not released yet

A released protocol never changes: raise `LATEST` first. The experts' returns come from each game's
`expert_returns.json`, which `benchmarks/expert_returns.py` writes.
"""

import argparse

from pocket_arcade.agents.catalog import shipped_agents
from pocket_arcade.agents.policy import Policy
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.evaluation.benchmark import protocol, references
from pocket_arcade.train.evaluation.benchmark.protocol import Protocol, Scale, as_text
from pocket_arcade.train.evaluation.benchmark.references import RecordedPlay, References, weights_digest
from pocket_arcade.train.evaluation.benchmark.running import FREE_OPTIONS
from pocket_arcade.train.evaluation.yardsticks import EpisodeSet, recorded_returns

SEED, EPISODES = 0, 100
IDS = {env_id: game for game in OUR_GAMES for env_id in game.ids}


def scale(env_id: str) -> Scale:
    episodes, expert = EpisodeSet(env_id, {}, EPISODES, SEED), recorded_returns(env_id)
    if expert is None or len(expert) < EPISODES:
        print(f"{env_id}: no expert's returns are on record, so the expert plays", flush=True)
        expert = episodes.play(Policy("expert")).returns
    measure = "moves" if IDS[env_id].optimum else "return"
    return Scale(measure, float(episodes.random_returns.mean()), as_text(expert[:EPISODES]))


def record_protocol() -> None:
    scales = {env_id: scale(env_id) for env_id, game in IDS.items() if game.expert}
    path = protocol.protocol_path(protocol.LATEST)
    protocol.PROTOCOL_FORMAT.write(path, Protocol(protocol.LATEST, SEED, EPISODES, scales))


def record_shipped_agents(skipped: list[str]) -> None:
    path, agents = references.references_path(), {}
    earlier = references.read_references().agents if path.exists() else {}
    for env_id in IDS:
        for name, folder in shipped_agents(env_id).items():
            record, weights = earlier.get(env_id, {}).get(name), weights_digest(folder)
            if record is None or record.weights != weights:
                if name in skipped:
                    continue
                print(f"{env_id}: {name} plays", flush=True)
                trained = Policy(name).trained_options(env_id)
                options = {option: trained[option] for option in FREE_OPTIONS if option in trained}
                record = RecordedPlay.of(
                    weights, EpisodeSet(env_id, options, EPISODES, SEED).play(Policy(name))
                )
            agents.setdefault(env_id, {})[name] = record
    references.REFERENCES_FORMAT.write(path, References(SEED, agents))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--protocol", action="store_true", help="rewrite the latest protocol")
    parser.add_argument("--skip", action="append", default=[], help="leave out the shipped agents of a name")
    arguments = parser.parse_args()
    if arguments.protocol:
        record_protocol()
    record_shipped_agents(arguments.skip)
