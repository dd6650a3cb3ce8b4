"""Compilation and its cache. Only this folder uses Numba's internals."""
