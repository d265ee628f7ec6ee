-- name: counts
-- Topics that differ only in letter case are one, as they are to the filter.
SELECT min(topic), count(*) FROM memory WHERE {where} AND topic <> '' GROUP BY lower(topic) ORDER BY lower(topic)
