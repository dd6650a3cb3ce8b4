"""Match-3 levels: special tiles, obstacles, goals and a limit on moves."""
