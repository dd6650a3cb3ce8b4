"""Searches that find short solutions with no proof."""
