"""Measures agents against random and expert play."""
