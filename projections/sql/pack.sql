-- What packs choose from. projections/relevance.py says which of it is worth an agent's attention.

-- name: standing
SELECT record
FROM memory
WHERE doc IN (SELECT doc FROM memory WHERE standing AND state = 'live')
ORDER BY type <> 'constraint', scope <> 'project', updated DESC, id

-- name: frequencies
WITH asked AS (SELECT unnest(string_split($terms, ' ')) AS word)
SELECT word, count(*) FROM asked JOIN posting ON term = hash(word) GROUP BY word

-- name: matching
-- Follows the `WITH` of a search. Recency counts from the newest memory, so that the same log gives the same pack.
, best AS (
    SELECT doc, id, meaning, updated, round(words + meaning, 6) AS score
    FROM signal JOIN memory USING (doc)
    WHERE state = 'live' AND (status IS DISTINCT FROM 'resolved' OR type = 'open_question')
      AND list_contains($types::VARCHAR[], type)
    ORDER BY score DESC, updated DESC, id
    LIMIT $limit
),
shared AS (
    SELECT doc, list((word, weight / 10000)) AS words
    FROM posted SEMI JOIN best USING (doc) JOIN unnest($terms::VARCHAR[]) AS asked(word) ON term = hash(word)
    GROUP BY doc
)
SELECT record, shared.words, meaning, pow(0.5, date_diff('day', best.updated, (SELECT max(updated) FROM memory)) / 180)
FROM best JOIN memory USING (doc) LEFT JOIN shared USING (doc)
ORDER BY score DESC, best.id

-- name: citing
WITH covering AS (
    SELECT doc, max(CASE WHEN regex IS NULL THEN length(path) ELSE 0 END) AS narrowness
    FROM cited_path
    WHERE path IN (SELECT unnest($paths::VARCHAR[]))
       OR (regex IS NOT NULL AND EXISTS (FROM unnest($files::VARCHAR[]) AS given(file) WHERE regexp_full_match(file, regex)))
    GROUP BY doc
),
best AS (
    SELECT doc, row_number() OVER (ORDER BY type <> 'constraint', narrowness DESC, updated DESC, id) AS place
    FROM covering JOIN memory USING (doc)
    WHERE state = 'live' AND (status IS DISTINCT FROM 'resolved' OR type = 'open_question')
    ORDER BY place
    LIMIT $limit
)
SELECT record FROM best JOIN memory USING (doc) ORDER BY place

-- name: cited_as
SELECT DISTINCT path
FROM cited_path JOIN unnest($names::VARCHAR[]) AS given(name) ON parse_filename(path) = parse_filename(name)
WHERE ends_with('/' || path, '/' || name) AND regex IS NULL
ORDER BY path

-- name: uncited
-- Open work is in the resume, and a memory with triggers comes by them.
WITH uncited AS (
    SELECT doc, id, type, topic, confidence, updated, record
    FROM memory
    WHERE state = 'live'
      AND NOT standing
      AND type NOT IN ('task_summary', 'todo', 'open_question', 'attention')
      AND coalesce(status, 'decided') IN ('decided', 'rejected')
      AND doc NOT IN (SELECT doc FROM cited_path)
      AND NOT contains(record, '"triggers":["')
)

-- name: has
SELECT 1 FROM uncited WHERE id = $id

-- name: most_valuable
-- The types take turns, each as often as it saves an agent from a mistake.
, best AS (
    SELECT doc, id, row_number() OVER (PARTITION BY type ORDER BY confidence DESC, updated DESC, id) / CASE type
        WHEN 'constraint' THEN 6
        WHEN 'preference' THEN 6
        WHEN 'verified_command' THEN 3
        WHEN 'failed_attempt' THEN 3
        WHEN 'decision' THEN 3
        WHEN 'note' THEN 1
        ELSE 2
    END AS turn
    FROM uncited
    ORDER BY turn, id
    LIMIT $limit
)
SELECT record FROM best JOIN memory USING (doc) ORDER BY turn, best.id

-- name: topics
SELECT lower(coalesce(nullif(topic, ''), record ->> '$.tags[0]', type)) AS name, count(*) AS memories
FROM uncited
WHERE id NOT IN (SELECT unnest($listed::VARCHAR[]))
GROUP BY name
ORDER BY memories DESC, name
