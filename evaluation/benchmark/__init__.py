"""Agents side by side on every id, under a fixed protocol."""
