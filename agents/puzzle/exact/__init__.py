"""Searches that prove a shortest solution, and their tables."""
