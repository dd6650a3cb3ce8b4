"""The id and parts of Duel."""

from pocket_arcade.envs.spec import GameSpec, IdSpec

DUEL_ID = "Duel-v0"
DUEL = GameSpec(
    name="duel",
    ids={DUEL_ID: IdSpec("win a round of a two-player fighting game")},
    env="pocket_arcade.envs.duel.env:DuelEnv",
    vector_env="pocket_arcade.envs.duel.env:DuelVectorEnv",
    observations={
        "flat": "pocket_arcade.envs.duel.observations:DuelFlat",
        "pixels": "pocket_arcade.envs.duel.pixels:DuelPixels",
    },
    view="pocket_arcade.envs.duel.view:DuelView",
    controls="pocket_arcade.envs.duel.controls:DuelControls",
    expert="pocket_arcade.agents.duel.expert:DuelExpert",
    heuristic="pocket_arcade.agents.duel.heuristic:DuelHeuristic",
    agents={
        "rusher": "pocket_arcade.agents.duel.scripted:Rusher",
        "zoner": "pocket_arcade.agents.duel.scripted:Zoner",
        "blocker": "pocket_arcade.agents.duel.scripted:Blocker",
        "easy": "pocket_arcade.agents.duel.levels:Easy",
        "medium": "pocket_arcade.agents.duel.levels:Medium",
        "hard": "pocket_arcade.agents.duel.levels:Hard",
        "self-play-0.2.0": "pocket_arcade.agents.duel.levels:first_champion",
        "expert-0.2.0": "pocket_arcade.agents.duel.first_expert:FirstExpert",
    },
    opponent="pocket_arcade.agents.policies.opponent:PolicyOpponent",
    features="pocket_arcade.agents.duel.features:DuelFeatures",
    shaping="pocket_arcade.agents.duel.shaping:DuelShaping",
    curriculum="pocket_arcade.agents.duel.curriculum:DuelCurriculum",
    data="pocket_arcade.agents.duel",
)
