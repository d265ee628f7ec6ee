-- What tidying and the record of use ask of the cache.

-- name: alike
-- Each memory is a vector of its terms' weights. It is compared only with a few neighbours under each of its most
-- telling terms, so the work grows with the number of memories. `signature` puts the alike ones side by side.
WITH open AS (
    SELECT doc, id FROM memory
    WHERE state = 'live' AND status IS DISTINCT FROM 'resolved' AND list_contains($types::VARCHAR[], type)
),
rarity AS (
    SELECT term, count(*) AS memories, ln(1 + ($memories + 100) / count(*)) AS idf
    FROM posting SEMI JOIN open USING (doc)
    WHERE term NOT IN (SELECT hash(unnest($ignored::VARCHAR[])))
    GROUP BY term
),
vector AS MATERIALIZED (
    SELECT doc, term, memories, (idf * weight)::FLOAT AS size FROM posting SEMI JOIN open USING (doc) JOIN rarity USING (term)
),
summary AS MATERIALIZED (
    SELECT
        doc,
        sqrt(sum(size * size)) AS length,
        arg_max(term, (size, term), 8) FILTER (memories > 1) AS telling,
        min(term) FILTER (memories > 1) AS signature
    FROM vector
    GROUP BY doc
),
neighbours AS (
    SELECT doc, [lead(doc) OVER near, lead(doc, 2) OVER near, lead(doc, 3) OVER near] AS others, terms
    FROM (SELECT doc, id, signature, unnest(telling) AS term, len(telling) AS terms FROM summary JOIN open USING (doc))
    WINDOW near AS (PARTITION BY term ORDER BY signature, id)
),
compared AS (
    SELECT doc, other
    FROM (SELECT doc, unnest(others) AS other, terms FROM neighbours)
    WHERE other IS NOT NULL
    GROUP BY doc, other
    HAVING count(*) >= least(2, min(terms))
),
products AS (
    SELECT compared.doc, other, sum(ours.size * theirs.size) AS product
    FROM compared
    JOIN vector AS ours USING (doc)
    JOIN vector AS theirs ON theirs.doc = other AND theirs.term = ours.term
    GROUP BY ALL
)
SELECT one.id, another.id, round(product / ours.length / theirs.length, 4) AS cosine
FROM products
JOIN summary AS ours USING (doc)
JOIN summary AS theirs ON theirs.doc = other
JOIN open AS one USING (doc)
JOIN open AS another ON another.doc = other
WHERE cosine >= $least
ORDER BY cosine DESC, one.id, another.id

-- name: live
SELECT record FROM memory WHERE state = 'live' ORDER BY id

-- name: saves_by_session
SELECT raw ->> '$.source.session' AS session, count(DISTINCT memory)
FROM log_line
WHERE CASE WHEN contains(raw, '"session"') THEN
    session IN (SELECT unnest($sessions::VARCHAR[])) AND (raw ->> '$.source.via') <> 'hook'
END
GROUP BY session

-- name: events_of_session
SELECT scope, min(raw)
FROM log_line
WHERE CASE WHEN contains(raw, '"session"') THEN (raw ->> '$.source.session') = $session END
GROUP BY scope, event
ORDER BY event
