"""Rates match-3 levels by how agents do on them."""
