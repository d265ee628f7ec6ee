"""The `mem` command, and the dashboard that it starts."""
