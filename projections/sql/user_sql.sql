-- name: add_git_states
INSERT INTO _git_state FROM loaded

-- name: add_searched
INSERT INTO _searched FROM loaded

-- name: schema
SELECT view_name, any_value(v.comment), list((column_name, data_type) ORDER BY column_index)
FROM duckdb_views() AS v JOIN duckdb_columns() AS c ON c.table_oid = v.view_oid
WHERE v.database_name = 'public' AND NOT v.internal
GROUP BY view_name
ORDER BY view_name <> 'memories', view_name
