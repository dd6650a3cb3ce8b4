"""The benchmark's protocols, and the recorded episodes of the shipped agents."""
