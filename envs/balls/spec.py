"""The ids and parts of ball dodging."""

from pocket_arcade.envs.spec import GameSpec, IdSpec

BALLS = GameSpec(
    name="balls",
    ids={
        "BallDodge-v0": IdSpec("steer a ship through colliding balls"),
    },
    env="pocket_arcade.envs.balls.env:BallsEnv",
    vector_env="pocket_arcade.envs.balls.env:BallsVectorEnv",
    observations={
        "entities": "pocket_arcade.envs.balls.observations:BallEntities",
        "pixels": "pocket_arcade.envs.balls.pixels:BallPixels",
    },
    view="pocket_arcade.envs.balls.view:BallsView",
    controls="pocket_arcade.envs.balls.controls:BallsControls",
    expert="pocket_arcade.agents.balls.expert:BallsExpert",
    heuristic="pocket_arcade.agents.balls.heuristic:BallsHeuristic",
    features="pocket_arcade.agents.balls.features:BallsFeatures",
    shaping="pocket_arcade.agents.balls.shaping:BallsShaping",
    data="pocket_arcade.agents.balls",
)
