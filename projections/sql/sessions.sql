-- What hooks ask of the cache.

-- name: citations
-- The files that a task changed are not what its summary is about.
SELECT path, string_agg(id, ' ' ORDER BY id)
FROM cited_path JOIN memory USING (doc)
WHERE state = 'live'
  AND (status IS DISTINCT FROM 'resolved' OR type = 'open_question')
  AND CASE WHEN type = 'task_summary' THEN contains(record, '"files":["') ELSE true END
GROUP BY path
ORDER BY path

-- name: live_hashes
SELECT hash(record)::VARCHAR FROM memory WHERE state = 'live' AND status IS DISTINCT FROM 'resolved' ORDER BY id

-- name: by_hashes
SELECT hash(record)::VARCHAR AS name, record FROM memory WHERE name IN (SELECT unnest(string_split($hashes, ' ')))

-- name: by_ids
SELECT record
FROM memory
WHERE doc IN (SELECT doc FROM memory WHERE id IN (SELECT unnest($ids::VARCHAR[])))

-- name: edited_since_import
SELECT DISTINCT memory
FROM log_line
WHERE CASE WHEN contains(raw, '"update"') THEN (raw ->> 'kind') = 'update' AND (raw ->> '$.source.via') <> 'import' END

-- name: saved_types
-- Only Claude Code tells the MCP server its session, so a call without one counts if it came after this one began.
-- Event ids start with their time, which spares parsing the older lines.
SELECT DISTINCT type
FROM memory
WHERE id IN (
    SELECT memory
    FROM log_line
    WHERE CASE WHEN event >= $since THEN
        (raw ->> 'kind') IN ('save', 'update')
        AND (raw ->> '$.source.via') IN ('mcp', 'manual')
        AND coalesce((raw ->> '$.source.session') = $session, (raw ->> '$.source.via') = 'mcp')
    END
)

-- name: passed_elsewhere
SELECT count(*) > 0
FROM verification
WHERE command = $command AND folder = $folder AND exit_code = 0 AND session <> $session
