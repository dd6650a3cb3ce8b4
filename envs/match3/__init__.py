"""Match-3: the drag game, its combo form and the swap game."""
