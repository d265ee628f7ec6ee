-- name: standing
SELECT record
FROM memory
WHERE doc IN (SELECT doc FROM memory WHERE standing AND state = 'live')
ORDER BY type <> 'constraint', scope <> 'project', updated DESC, id

-- name: candidates
-- Follows the `WITH` of a search, and decides what is a match and what a coincidence.
-- A word's `surprise` is -ln of the odds that a memory has it by chance; the prior keeps a word from looking common
-- just because the log is small. A memory's `evidence` adds up the words that it shares with the task.
, telling AS (
    SELECT term, memories IS NULL AS unknown, ln(($memories + $prior) / (coalesce(memories, 0) + 1)) AS surprise
    FROM (SELECT hash(unnest($telling::VARCHAR[])) AS term) LEFT JOIN rarity USING (term)
),
-- More memories and more words make more coincidences. Words that a large log has never seen mean another subject.
bar AS (
    SELECT
        0.8 * sum(surprise) AS nearly_all,
        1.6 * ln($memories + 1) + 3 * ln(greatest(count(*), 1)) - 4
            + 30 * avg(unknown::INTEGER) * $memories / ($memories + $prior) AS beyond_chance
    FROM telling
),
evidence AS (
    SELECT doc, greatest(
        sum(surprise) / any_value(nearly_all),
        sum(surprise + 2.5 * in_title::INTEGER) / greatest(any_value(beyond_chance), 1)
    ) AS strength
    FROM posted JOIN telling USING (term), bar
    GROUP BY doc
),
-- One sure match shows that the task is about this project, and then weaker ones are let in beside it.
relevant AS (
    SELECT doc, id, type, confidence, updated, words, files, meaning, words + files + meaning AS relevance
    FROM signal LEFT JOIN evidence USING (doc) JOIN memory USING (doc)
    WHERE state = 'live' AND (status IS DISTINCT FROM 'resolved' OR type = 'open_question') AND {where}
    QUALIFY files > 0 OR (
        (strength >= 0.5 OR meaning >= 0.75 * $close_in_meaning)
        AND bool_or(strength >= 1 OR meaning >= $close_in_meaning) OVER ()
        AND words + meaning >= 0.2 * max(words + meaning) OVER ()
    )
),
weighed AS (
    SELECT
        doc, id, words, files, meaning, relevance,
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
    FROM relevant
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
