-- name: by_type
SELECT type, count(*) FROM memory WHERE state = 'live' GROUP BY type

-- name: activity
-- An imported memory counts when it was first written. Every time zone's midnight is on a quarter of an hour.
WITH parsed AS (
    SELECT event, json_extract_string(raw, ['$.created', '$.time', '$.source.via']) AS parts FROM log_line
), timed AS (
    SELECT event, try_cast(coalesce(parts[1], parts[2]) AS TIMESTAMP) AS time, parts[3] AS via FROM parsed
)
SELECT time_bucket(INTERVAL 15 MINUTE, time), via, count(DISTINCT event)
FROM timed
WHERE time BETWEEN $start::TIMESTAMP AND $end::TIMESTAMP
GROUP BY ALL
