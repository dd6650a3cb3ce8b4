"""The id and parts of match-3 levels."""

from pocket_arcade.envs.spec import GameSpec, IdSpec

LEVELS = GameSpec(
    name="levels",
    ids={"Match3Levels-v0": IdSpec("meet a level's goals, with special tiles, ice and crates")},
    env="pocket_arcade.envs.levels.env:LevelsEnv",
    vector_env="pocket_arcade.envs.levels.env:LevelsVectorEnv",
    observations={
        "flat": "pocket_arcade.envs.levels.observations:FlatLevel",
        "planes": "pocket_arcade.envs.levels.observations:LevelPlanes",
        "pixels": "pocket_arcade.envs.levels.pixels:LevelPixels",
    },
    view="pocket_arcade.envs.levels.view:LevelsView",
    controls="pocket_arcade.envs.levels.controls:LevelsControls",
    text="pocket_arcade.envs.levels.text:LevelsText",
    expert="pocket_arcade.agents.levels.expert:LevelsExpert",
    heuristic="pocket_arcade.agents.levels.heuristic:LevelsHeuristic",
    features="pocket_arcade.agents.levels.features:LevelsFeatures",
    shaping="pocket_arcade.agents.levels.shaping:LevelsShaping",
    data="pocket_arcade.agents.levels",
)
