-- name: standing
SELECT record
FROM memory
WHERE doc IN (SELECT doc FROM memory WHERE standing AND state = 'live')
ORDER BY type <> 'constraint', scope <> 'project', updated DESC, id

-- name: candidates
-- Follows the `WITH` of a search. A memory is a match if it covers one of the files, holds most of the task's words,
-- or shares words too rare to be chance. `surprise` is -ln of the odds that a memory has a word by chance; the prior
-- keeps a word from looking common just because the log is small.
, telling AS (
    SELECT term, coalesce(memories, 0) AS memories, ln(($memories + $prior) / (coalesce(memories, 0) + 1)) AS surprise
    FROM (SELECT hash(unnest($telling::VARCHAR[])) AS term) LEFT JOIN rarity USING (term)
),
evidence AS (
    SELECT doc, sum(surprise) AS surprise FROM posted JOIN telling USING (term) GROUP BY doc
),
relevant AS (
    SELECT doc, words, files, meaning, words + files + meaning AS relevance
    FROM signal LEFT JOIN evidence USING (doc)
    WHERE files > 0
       OR meaning > $close_in_meaning
       OR surprise >= $coverage * (SELECT sum(surprise) FROM telling)
       OR surprise >= $chance
),
weighed AS (
    SELECT
        doc, id, standing, words, files, meaning, relevance,
        CASE type
            WHEN 'constraint' THEN 1.15
            WHEN 'decision' THEN 1.1
            WHEN 'failed_attempt' THEN 1.1
            WHEN 'bug_note' THEN 1.05
            WHEN 'task_summary' THEN 0.85
            ELSE 1
        END::DOUBLE AS type_weight,
        0.6 + 0.4 * confidence AS confidence_weight,
        0.9 + 0.1 * pow(0.5, date_diff('day', updated, (SELECT max(updated) FROM memory)) / 180) AS recency_weight
    FROM relevant JOIN memory USING (doc)
    WHERE state = 'live' AND (status IS DISTINCT FROM 'resolved' OR type = 'open_question') AND {where}
    QUALIFY files > 0 OR relevance >= $share_of_best * max(relevance) OVER ()
),
best AS (
    SELECT *, round(relevance * type_weight * confidence_weight * recency_weight, 6) AS score, count(*) OVER () AS matches
    FROM weighed
    ORDER BY score DESC, id
    LIMIT $limit
)
SELECT record, score, matches, words, files, meaning, type_weight, confidence_weight, recency_weight
FROM best JOIN memory USING (doc)
ORDER BY score DESC, best.id
