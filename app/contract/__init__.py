"""The environment contract as checks, which `pocket-arcade check` and `tests/contract` both run."""
