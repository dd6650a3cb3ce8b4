"""Trainers, recipes, evaluation and sweeps."""
