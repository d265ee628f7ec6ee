-- name: begin
SET TimeZone = 'UTC';
ATTACH ':memory:' AS public{suffix};
USE public{suffix};

-- name: schema
SELECT view_name, any_value(v.comment), list((column_name, data_type) ORDER BY column_index)
FROM duckdb_views() AS v JOIN duckdb_columns() AS c ON c.table_oid = v.view_oid
WHERE v.database_name = 'public' AND v.comment IS NOT NULL
GROUP BY view_name
ORDER BY view_name <> 'memories', view_name

-- name: of_one_project
-- The global log is in every project's cache, so only the first gives its rows, which belong to no project.
SELECT CASE WHEN scope <> 'global' THEN {project} END AS project, *
FROM public_{number}.{view}
WHERE scope <> 'global' OR {number} = 0

-- name: search
CREATE MACRO search(words) AS TABLE SELECT * EXCLUDE (_text) FROM _hits WHERE _text = words ORDER BY score DESC, id

-- name: export
-- git_state describes one clone at one moment, so it has no place in a file.
COPY (
    SELECT $project::VARCHAR AS project, * EXCLUDE (git_state)
    FROM all_memories SEMI JOIN _chosen USING (scope, id)
    ORDER BY created, id
) TO {file} (FORMAT parquet, COMPRESSION zstd, KV_METADATA {{ {mark}: '1' }})
