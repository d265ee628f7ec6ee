"""`mem init`, `mem setup` and `mem status`: wiring agents and git to a project."""
