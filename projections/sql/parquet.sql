-- name: choose
CREATE TEMPORARY TABLE _chosen AS SELECT scope, id FROM memory WHERE {where}

-- name: export
-- git_state describes one clone at one moment, so it has no place in a file.
COPY (
    SELECT $project::VARCHAR AS project, * EXCLUDE (git_state)
    FROM all_memories SEMI JOIN _chosen USING (scope, id)
    ORDER BY created, id
) TO {file} (FORMAT parquet, COMPRESSION zstd, KV_METADATA {{ {mark}: '1' }})
