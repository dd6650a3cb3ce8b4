"""One training run: its plan, its loop, its folder and its report."""
