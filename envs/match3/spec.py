"""The ids and parts of match-3."""

from pocket_arcade.envs.spec import GameSpec, IdSpec

MATCH3 = GameSpec(
    name="match3",
    ids={
        "Match3-v0": IdSpec("drag a tile across the board, for most tiles"),
        "Match3Combo-v0": IdSpec(
            "drag a tile across a 5x6 board, for most combos",
            {"rows": 5, "colors": 6, "diagonals": False, "moves": 50, "reward": "combos"},
        ),
        "Match3Swap-v0": IdSpec(
            "swap two neighbours to make a run",
            {"rows": 8, "columns": 8, "colors": 6, "diagonals": False, "turns": 30, "swap": True},
        ),
    },
    env="pocket_arcade.envs.match3.env:Match3Env",
    vector_env="pocket_arcade.envs.match3.env:Match3VectorEnv",
    observations={
        "flat": "pocket_arcade.envs.match3.observations:FlatBoard",
        "planes": "pocket_arcade.envs.match3.observations:BoardPlanes",
        "pixels": "pocket_arcade.envs.match3.pixels:Match3Pixels",
    },
    view="pocket_arcade.envs.match3.view:Match3View",
    controls="pocket_arcade.envs.match3.controls:Match3Controls",
    text="pocket_arcade.envs.match3.text:Match3Text",
    tasks="pocket_arcade.agents.match3.tasks:Match3Tasks",
    expert="pocket_arcade.agents.match3.expert:Match3Expert",
    heuristic="pocket_arcade.agents.match3.heuristic:Match3Heuristic",
    features="pocket_arcade.agents.match3.features:Match3Features",
    shaping="pocket_arcade.agents.match3.shaping:Match3Shaping",
    data="pocket_arcade.agents.match3",
)
