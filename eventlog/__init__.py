"""The truth: events, their bytes on disk, and reading them from a folder or a git revision."""
