"""The games, one folder each, and the core that they share."""

import os

# pygame's greeting would land in the middle of JSON on standard output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
