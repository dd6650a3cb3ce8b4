"""Trains the runs of a study. `evaluation/study/` scores them."""
