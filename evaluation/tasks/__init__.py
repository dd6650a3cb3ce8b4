"""Tasks for language models: sets of them, their marks, and adapters for other libraries."""
