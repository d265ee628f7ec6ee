-- name: forget
-- Of `files`, those that are not `outdated` keep their lines.
DELETE FROM log_file WHERE scope = $scope AND file IN $files;
DELETE FROM bad_line WHERE scope = $scope AND file IN $outdated;
DELETE FROM log_line WHERE scope = $scope AND file IN $outdated RETURNING event, memory

-- name: shared_ids
-- A new line is taken to count, which is right unless another has its event id, or had.
SELECT event FROM log_line WHERE scope = $scope AND event IN $events
GROUP BY event HAVING count(*) > 1 OR bool_or(role <> 'counts')

-- name: settle_roles
UPDATE log_line SET role = judged.role
FROM (
    SELECT file, line, CASE
        WHEN row_number() OVER same_id = 1 THEN 'counts' WHEN raw = first(raw) OVER same_id THEN 'copy' ELSE 'rival'
    END AS role
    FROM log_line
    WHERE scope = $scope AND event IN $events
    WINDOW same_id AS (PARTITION BY event ORDER BY raw, file, line)
) AS judged
WHERE scope = $scope AND log_line.file = judged.file AND log_line.line = judged.line
RETURNING event, memory

-- name: add_postings
-- Each entry of the lists is one field of a memory: its doc, what each occurrence adds, and its terms.
-- The sum saturates with k1 = 2. Rows go in term order, so that a search skips nearly every block.
INSERT INTO posting
SELECT hash(term) AS hashed, doc, 10000 * sum(share) / (sum(share) + 2000)
FROM (
    SELECT doc, share, unnest(string_split(terms, ' ')) AS term
    FROM (SELECT unnest($docs) AS doc, unnest($shares) AS share, unnest($terms) AS terms)
)
WHERE term <> ''
GROUP BY hashed, doc
ORDER BY hashed

-- name: summary
SELECT count(*), (SELECT count(*) FROM problem), coalesce(list(id) FILTER (state = 'purged' AND scope = 'project'), [])
FROM memory
