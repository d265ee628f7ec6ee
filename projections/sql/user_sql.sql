-- name: begin
SET TimeZone = 'UTC';
ATTACH ':memory:' AS public{suffix};
USE public{suffix};

-- name: add_git_states
INSERT INTO _git_state FROM loaded

-- name: add_uses
INSERT INTO _use FROM loaded

-- name: add_searched
INSERT INTO _searched FROM loaded

-- name: schema
SELECT view_name, any_value(v.comment), list((column_name, data_type) ORDER BY column_index)
FROM duckdb_views() AS v JOIN duckdb_columns() AS c ON c.table_oid = v.view_oid
WHERE v.database_name = 'public' AND NOT v.internal
GROUP BY view_name
ORDER BY view_name <> 'memories', view_name

-- name: hits
CREATE VIEW _hits AS SELECT text AS _text, m.*, score, snippet FROM _searched JOIN memories AS m USING (id, scope)

-- name: of_one_project
-- The global log is in every project's cache, so only the first gives its rows, which belong to no project.
SELECT CASE WHEN scope <> 'global' THEN {project} END AS project, *
FROM public_{number}.{view}
WHERE scope <> 'global' OR {number} = 0

-- name: uses_of_one_project
SELECT {project} AS project, * FROM public_{number}.uses

-- name: search_all
CREATE MACRO search(words) AS TABLE SELECT * EXCLUDE (_text) FROM _hits WHERE _text = words ORDER BY score DESC, id
