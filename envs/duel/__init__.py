"""Duel: a two-player fighting game on the move recogniser."""
