"""The engine that every game shares, and its interfaces: Gymnasium, PettingZoo and search."""
