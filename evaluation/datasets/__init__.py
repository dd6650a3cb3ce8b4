"""Minari data sets from any policy, and from a person's recorded games."""
