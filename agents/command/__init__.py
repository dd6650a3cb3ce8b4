"""Agents for command input."""
