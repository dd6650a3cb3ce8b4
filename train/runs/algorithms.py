"""The trainers, by name, so that listing them imports no torch."""

LEARNERS = {
    "ppo": "pocket_arcade.train.ppo:PpoLearner",
    "dqn": "pocket_arcade.train.dqn:DqnLearner",
    "recurrent-ppo": "pocket_arcade.train.recurrent_ppo:RecurrentPpoLearner",
    "sac": "pocket_arcade.train.sac:SacLearner",
    "imitation": "pocket_arcade.train.imitation:ImitationLearner",
    "self-play": "pocket_arcade.train.self_play:SelfPlayLearner",
    "value": "pocket_arcade.train.value:ValueLearner",
}
ALGORITHMS = tuple(LEARNERS)
