"""Duel's expert, heuristic, scripts as agents, recipes and shipped agents."""
