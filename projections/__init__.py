"""What is derived from the log: the fold, the DuckDB cache, search, ranking and context packs."""
