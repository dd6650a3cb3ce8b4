"""Runs many jobs side by side, here or on a cluster: the trials of a sweep, and the runs of a study."""
