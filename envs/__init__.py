"""The games, one folder each, and what they share: the engine, its compiler, and the display."""

import os

# pygame's greeting would land in the middle of JSON on standard output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
