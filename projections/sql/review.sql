-- name: anchored
SELECT record
FROM memory
WHERE state = 'live' AND (type = 'verified_command' OR contains(record, '"anchors":["'))
ORDER BY updated DESC, id

-- name: governing
-- The constraints and decisions that cover any of some paths.
WITH changed AS (SELECT unnest($paths::VARCHAR[]) AS file)
SELECT record
FROM memory
WHERE state = 'live'
  AND type IN ('constraint', 'decision')
  AND doc IN (
    SELECT doc FROM cited_path WHERE path IN (SELECT unnest($paths_and_folders::VARCHAR[]))
    UNION
    SELECT doc FROM cited_path, changed WHERE regex IS NOT NULL AND regexp_full_match(file, regex)
  )
ORDER BY type, id

-- name: present
SELECT DISTINCT event FROM log_line WHERE scope = 'project' AND event IN (SELECT unnest($events::VARCHAR[]))

-- name: last_operation
-- The private logs are all the user's own; of the project's, only the files in $written are.
SELECT raw ->> 'op'
FROM log_line
WHERE (scope <> 'project' OR event IN (SELECT unnest($written::VARCHAR[]))) AND (raw ->> '$.source.via') <> 'hook'
ORDER BY event DESC
LIMIT 1

-- name: named
-- The first few operations or sessions, by the JSON path to their id, that start with a prefix.
SELECT DISTINCT raw ->> $path AS name FROM log_line WHERE starts_with(raw ->> $path, $prefix) ORDER BY name LIMIT 6

-- name: written_by
SELECT DISTINCT scope, memory, event FROM log_line WHERE (raw ->> $path) = $name ORDER BY event
