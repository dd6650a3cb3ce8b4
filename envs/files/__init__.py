"""Reading users' files, writing ours safely, and the versions of stored formats."""
