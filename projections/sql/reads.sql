-- name: memories
-- The records are fetched last, since they are most of the table.
SELECT record
FROM memory
WHERE doc IN (SELECT doc FROM memory WHERE {where} ORDER BY {order} LIMIT $limit OFFSET $offset)
ORDER BY {order}

-- name: citing
WITH cited AS (
    SELECT doc, max(if(is_glob, 0, length(path))) AS narrowness FROM cited_path WHERE path IN $covering GROUP BY doc
),
best AS (
    SELECT doc, row_number() OVER (ORDER BY type <> 'constraint', narrowness DESC, updated DESC, id) AS place
    FROM cited JOIN current USING (doc)
    ORDER BY place
    LIMIT $limit
)
SELECT record FROM best JOIN memory USING (doc) ORDER BY place

-- name: cited_as
SELECT DISTINCT path
FROM cited_path JOIN unnest($names::VARCHAR[]) AS given(name) ON parse_filename(path) = parse_filename(name)
WHERE ends_with('/' || path, '/' || name) AND NOT is_glob
ORDER BY path

-- name: is_listed
-- Settled, of these types, and no standing rule; if $unrouted, with no files or phrases either.
state = 'live' AND NOT standing AND type IN $types AND coalesce(status, 'decided') IN ('decided', 'rejected')
AND NOT ($unrouted AND regexp_matches(record, '"(files|triggers|forbids)":\["'))

-- name: links_to
contains(record, $id) AND state <> 'deleted'
AND (superseded_by = $id OR list_contains(from_json(record -> 'links', '["VARCHAR"]'), $id))

-- name: is_imported_from
-- An import first saved it, and it cites one of these files.
contains(record, '"origin"') AND (record ->> '$.source.via') = 'import'
AND regexp_replace(record ->> 'origin', ':[0-9]+$', '') IN $files

-- name: handoffs
-- Saving one again writes its type again. Before that was so, only hooks saved a summary again as a matter of course.
WITH summary AS (
    SELECT doc, scope, id AS memory FROM memory WHERE type = 'task_summary' AND {where}
), page AS (
    SELECT doc, memory, max(written) FILTER ((raw ->> '$.set.type') IS NOT NULL OR via = 'hook') AS saved
    FROM summary JOIN counted USING (scope, memory)
    GROUP BY doc, memory
    HAVING saved IS NOT NULL
    ORDER BY saved DESC, memory
    LIMIT $limit
)
SELECT record, saved FROM page JOIN memory USING (doc) ORDER BY saved DESC, id

-- name: totals
-- Records have a fixed key order and no detail of this clone, so equal states give an equal digest.
WITH part AS (
    SELECT sha256(record) AS hash FROM memory WHERE scope = 'project'
    UNION ALL
    SELECT sha256(id || field || sides) FROM dispute JOIN memory USING (doc) WHERE scope = 'project'
    UNION ALL
    SELECT sha256(id || event || exit_code) FROM verification JOIN memory USING (doc) WHERE scope = 'project'
)
SELECT
    (SELECT count(*) FROM counted WHERE scope = 'project'),
    (SELECT count(*) FROM memory WHERE scope = 'project' AND state = 'live'),
    (SELECT count(*) FROM open_dispute WHERE scope = 'project'),
    (SELECT count(*) FROM problem WHERE scope = 'project'),
    (SELECT sha256(coalesce(string_agg(hash, '' ORDER BY hash), '')) FROM part)

-- name: topics
-- Topics that differ only in letter case are one, as they are to the filter.
SELECT min(topic), count(*) FROM memory WHERE {where} AND topic <> '' GROUP BY lower(topic) ORDER BY lower(topic)

-- name: neighbours
-- The pairs of ids that share rare words, and so are worth comparing. One thread is nearly as quick as several, each
-- of which would hold its own part of the aggregates.
-- Each memory is paired only with a few neighbours under each of its most telling terms, so the work grows with the
-- number of memories. `signature` puts the alike ones side by side.
SET threads = 1;
WITH open AS (
    SELECT doc, id FROM memory
    WHERE state = 'live' AND status IS DISTINCT FROM 'resolved' AND type IN $types
),
rarity AS (
    SELECT term, count(*) AS memories, ln(1 + ($n + 100) / count(*)) AS idf
    FROM posting SEMI JOIN open USING (doc)
    WHERE term NOT IN (SELECT hash(unnest($ignored::VARCHAR[])))
    GROUP BY term
),
summary AS MATERIALIZED (
    SELECT doc, arg_max(term, ((idf * weight)::FLOAT, term), 8) AS telling, min(term) AS signature
    FROM posting SEMI JOIN open USING (doc) JOIN rarity USING (term)
    WHERE memories > 1
    GROUP BY doc
),
neighbours AS (
    SELECT id, [lead(id) OVER near, lead(id, 2) OVER near, lead(id, 3) OVER near] AS others, terms
    FROM (SELECT doc, id, signature, unnest(telling) AS term, len(telling) AS terms FROM summary JOIN open USING (doc))
    WINDOW near AS (PARTITION BY term ORDER BY signature, id)
)
SELECT id, other
FROM (SELECT id, unnest(others) AS other, terms FROM neighbours)
WHERE other IS NOT NULL
GROUP BY id, other
HAVING count(*) >= least(2, min(terms))

-- name: activity
-- The events of each kind of source by the quarter of an hour, since every time zone's midnight is on one.
SELECT time_bucket(INTERVAL 15 MINUTE, written), via, count(*) FROM counted WHERE written BETWEEN $start AND $end GROUP BY ALL

-- name: last_operation
-- The private logs are all the user's own; of the project's, only the events in $ours are.
SELECT operation FROM counted WHERE (scope <> 'project' OR event IN $ours) AND via <> 'hook' ORDER BY event DESC LIMIT 1

-- name: operations
-- The number of events of each, newest first: an operation's id starts with its time.
SELECT operation, count(DISTINCT event)
FROM counted
WHERE ($via IS NULL OR via = $via) AND ($session IS NULL OR session = $session) AND ($before IS NULL OR time < $before)
GROUP BY operation
ORDER BY operation DESC
LIMIT $limit OFFSET $offset

-- name: events_in
SELECT scope, raw
FROM counted
WHERE operation IN $ops
QUALIFY row_number() OVER (PARTITION BY operation ORDER BY event, scope) BETWEEN $offset + 1 AND $offset + $limit
ORDER BY event, scope

-- name: saved_types
-- Only Claude Code tells the MCP server its session, so a call without one counts if it came after this one began.
SELECT DISTINCT type FROM memory WHERE id IN (
    SELECT memory FROM counted
    WHERE time >= $started AND via IN ('mcp', 'manual') AND coalesce(session = $session, via = 'mcp')
      AND (raw ->> 'kind') IN ('save', 'update')
)
