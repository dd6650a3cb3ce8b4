"""The ids and parts of command input."""

from pocket_arcade.envs.spec import GameSpec, IdSpec

COMMAND = GameSpec(
    name="command",
    ids={
        "CommandInput-v0": IdSpec("enter special moves, one press a frame"),
        "CommandInputArcade-v0": IdSpec(
            "enter special moves on a held pad, with charges and double motions", {"rules": "arcade"}
        ),
    },
    env="pocket_arcade.envs.command.env:CommandEnv",
    vector_env="pocket_arcade.envs.command.env:CommandVectorEnv",
    observations={
        "flat": "pocket_arcade.envs.command.observations:CommandFlat",
        "pixels": "pocket_arcade.envs.command.pixels:CommandPixels",
    },
    view="pocket_arcade.envs.command.view:CommandView",
    controls="pocket_arcade.envs.command.controls:CommandControls",
    expert="pocket_arcade.agents.command.expert:CommandExpert",
    heuristic="pocket_arcade.agents.command.heuristic:CommandHeuristic",
    features="pocket_arcade.agents.command.features:CommandFeatures",
    shaping="pocket_arcade.agents.command.shaping:CommandShaping",
    curriculum="pocket_arcade.agents.command.curriculum:CommandCurriculum",
    data="pocket_arcade.agents.command",
)
