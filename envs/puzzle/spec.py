"""The ids and parts of the sliding puzzle."""

from pocket_arcade.envs.spec import GameSpec, IdSpec

PUZZLE = GameSpec(
    name="puzzle",
    ids={
        "Puzzle15-v0": IdSpec("4x4 sliding puzzle, one tile a move"),
        "Puzzle8-v0": IdSpec("3x3 sliding puzzle", {"rows": 3, "columns": 3}),
        "Puzzle24-v0": IdSpec("5x5 sliding puzzle", {"rows": 5, "columns": 5}),
        "Puzzle15Tap-v0": IdSpec("tap a cell, and its whole row or column slides", {"tap": True}),
    },
    env="pocket_arcade.envs.puzzle.env:PuzzleEnv",
    vector_env="pocket_arcade.envs.puzzle.env:PuzzleVectorEnv",
    observations={
        "planes": "pocket_arcade.envs.puzzle.observations:PuzzlePlanes",
        "pixels": "pocket_arcade.envs.puzzle.pixels:PuzzlePixels",
        "index": "pocket_arcade.envs.puzzle.index:PuzzleIndex",
    },
    view="pocket_arcade.envs.puzzle.view:PuzzleView",
    controls="pocket_arcade.envs.puzzle.controls:PuzzleControls",
    text="pocket_arcade.envs.puzzle.text:PuzzleText",
    tasks="pocket_arcade.agents.puzzle.tasks:PuzzleTasks",
    expert="pocket_arcade.agents.puzzle.expert:PuzzleExpert",
    heuristic="pocket_arcade.agents.puzzle.heuristic:PuzzleHeuristic",
    features="pocket_arcade.agents.puzzle.features:PuzzleFeatures",
    shaping="pocket_arcade.agents.puzzle.shaping:PuzzleShaping",
    curriculum="pocket_arcade.agents.puzzle.curriculum:PuzzleCurriculum",
    scored_by_moves=True,
    optimum="pocket_arcade.agents.puzzle.optimum:fewest_steps_counter",
    cost_to_go="pocket_arcade.agents.puzzle.approximate.value",
    data="pocket_arcade.agents.puzzle",
)
