"""The trainers, by name, so that listing them imports no torch."""

LEARNERS = {
    "ppo": "pocket_arcade.train.ppo:PpoLearner",
    "dqn": "pocket_arcade.train.dqn:DqnLearner",
    "recurrent-ppo": "pocket_arcade.train.recurrent_ppo:RecurrentPpoLearner",
    "sac": "pocket_arcade.train.sac:SacLearner",
    "imitation": "pocket_arcade.train.imitation:ImitationLearner",
    "self-play": "pocket_arcade.train.self_play:SelfPlayLearner",
    "search": "pocket_arcade.train.search:SearchLearner",
    "value": "pocket_arcade.train.value:ValueLearner",
}
ALGORITHMS = tuple(LEARNERS)
ALWAYS_RAW = ("search",)  # these know only plain observations, so their names never end in -raw


def agent_name(algo: str, is_raw: bool) -> str:
    """Also the name of its table in a recipe."""
    return f"{algo}-raw" if is_raw and algo not in ALWAYS_RAW else algo
