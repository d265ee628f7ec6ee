"""One project's places, settings, logs and private state."""
