"""The trainers' names, apart from their slow imports. Each is a module here, with `_` for `-`."""

ALGORITHMS = ("ppo", "dqn", "recurrent-ppo", "sac", "imitation", "value")
