"""Writing memories out: as Markdown, JSON Lines, Parquet, a clinotes folder or a block in AGENTS.md."""
