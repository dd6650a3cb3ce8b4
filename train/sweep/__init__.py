"""Many runs, on this machine's cores or on a Ray cluster. `pocket-arcade sweep` is the way in."""
