"""Turns a name, a file or a user's object into a policy."""
