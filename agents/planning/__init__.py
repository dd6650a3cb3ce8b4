"""Search with a learned value, for any game with discrete actions."""
