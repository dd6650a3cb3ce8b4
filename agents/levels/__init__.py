"""The agents of match-3 levels."""
