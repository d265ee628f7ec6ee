-- A search is `WITH` the parts that it needs, each adding rows to `signal`, then `ranked` or `matching`.
-- Words and files are scaled by their best score, so that a weighted sum of signals means the same on any log.

-- name: words
posted AS (
    SELECT * FROM posting WHERE term IN (SELECT hash(unnest($terms::VARCHAR[])))
),
weighed AS (
    SELECT
        unnest(list(doc)) AS doc,
        unnest(list(weight)) AS weight,
        ln(1 + ($memories - count(*) + 0.5) / (count(*) + 0.5)) AS idf
    FROM posted
    GROUP BY term
),
bm25 AS (
    SELECT doc, sum(idf * weight) AS score FROM weighed GROUP BY doc
),
by_words AS (
    SELECT doc, score / max(score) OVER () AS words, 0 AS files, 0 AS meaning FROM bm25
)

-- name: files
-- Sharing a file that few memories cite says more than sharing one that most do.
file_score AS (
    SELECT doc, sum(idf) AS score
    FROM (SELECT doc, ln(1 + $memories / count(*) OVER (PARTITION BY path)) AS idf FROM cited_path WHERE path IN $covering)
    GROUP BY doc
),
by_files AS (
    SELECT doc, 0 AS words, $files_weight * score / max(score) OVER () AS files, 0 AS meaning FROM file_score
)

-- name: meaning
-- Vectors have length 1, so their inner product is the cosine.
by_meaning AS (
    SELECT doc, 0 AS words, 0 AS files, $meaning_weight * (cosine - $unrelated) AS meaning
    FROM (
        SELECT text_hash, max(list_inner_product(vector, $vector::FLOAT[])) AS cosine
        FROM read_parquet($shards)
        GROUP BY text_hash
    )
    JOIN memory USING (text_hash)
    WHERE cosine > $unrelated
)

-- name: signal
signal AS (
    SELECT doc, sum(words) AS words, sum(files) AS files, sum(meaning) AS meaning FROM ({parts}) GROUP BY doc
)

-- name: ranked
-- Scores are rounded because a parallel sum's last digits vary, and the order must not.
, best AS (
    SELECT doc, round(words + files + meaning, 6) AS score, updated, id
    FROM signal JOIN memory USING (doc)
    WHERE {where}
    ORDER BY score DESC, updated DESC, id
    LIMIT $limit
)
SELECT record, score FROM best JOIN memory USING (doc) ORDER BY score DESC, best.updated DESC, best.id

-- name: matching
-- What packs choose from. Recency counts from the newest memory, so that the same log gives the same pack.
, best AS (
    SELECT doc, id, meaning, updated, round(words + meaning, 6) AS score
    FROM signal JOIN current USING (doc)
    WHERE type IN $types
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

-- name: named
SELECT record
FROM memory
WHERE doc IN (SELECT doc FROM memory WHERE (id IN $ids OR starts_with(id, $prefix)) AND {where} ORDER BY id LIMIT 10)
ORDER BY id

-- name: frequencies
WITH asked AS (SELECT unnest(string_split($terms, ' ')) AS word)
SELECT word, count(*) FROM asked JOIN posting ON term = hash(word) GROUP BY word

-- name: completions
-- The index has only hashes, so words are read from the first memories that have them, without the names of their
-- fields. $start is letters and digits.
WITH holding AS (
    SELECT lower(regexp_replace(record, '"\w+":|\\[nt]', ' ', 'g')) AS text
    FROM memory
    WHERE CASE WHEN regexp_matches(record, '(?i)' || $start) THEN regexp_matches(text, '[^\pL\pN]' || $start || '\pL') END
      AND {where}
    LIMIT 500
)
SELECT word
FROM (SELECT unnest(regexp_extract_all(text, '[^\pL\pN](' || $start || '\pL+)', 1)) AS word FROM holding)
GROUP BY word
ORDER BY count(*) DESC, word
LIMIT 40
