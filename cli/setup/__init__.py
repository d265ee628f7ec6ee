"""Wiring agents to mem: what each client needs, and adding it to files that belong to the user."""
