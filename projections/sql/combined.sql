-- One query over many projects. Each writes the rows of its views to files, and one instance loads them all.

-- name: searched
CREATE VIEW _hits AS SELECT text AS _text, m.*, score, snippet FROM _searched JOIN memories AS m USING (id, scope)

-- name: dump
-- The global log is in every project's cache, so only one of them gives its rows, which belong to no project.
COPY (
    SELECT CASE WHEN scope <> 'global' THEN $project::VARCHAR END AS project, *
    FROM {view}
    WHERE scope <> 'global' OR $with_global
) TO {file} (FORMAT parquet)

-- name: load
CREATE TABLE {view} AS FROM read_parquet($files, hive_partitioning = false)

-- name: search
CREATE MACRO search(words) AS TABLE SELECT * EXCLUDE (_text) FROM _hits WHERE _text = words ORDER BY score DESC, id
