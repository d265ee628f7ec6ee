"""The `mem` command, and what it starts: hooks, set-up and the dashboard."""
