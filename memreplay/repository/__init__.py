"""What git knows of a project and its log."""
