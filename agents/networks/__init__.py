"""Networks that play on NumPy and train on torch, and their weights on disk."""
