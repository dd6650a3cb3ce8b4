"""Many runs on Ray Tune. `pocket-arcade sweep` is the way in."""
