"""A game as a notebook's widget."""
