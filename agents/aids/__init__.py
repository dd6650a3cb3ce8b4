"""Training aids: designed features, shaped rewards and curricula."""
