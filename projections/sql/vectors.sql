-- name: all_texts
SELECT text_hash, record FROM memory WHERE state <> 'purged' ORDER BY updated DESC LIMIT $limit

-- name: missing
SELECT text_hash, record
FROM memory
WHERE doc IN (
    SELECT doc FROM memory ANTI JOIN read_parquet($shards) USING (text_hash)
    WHERE state <> 'purged'
    ORDER BY updated DESC
    LIMIT $limit
)

-- name: write
COPY (
    SELECT unnest(from_json($rows, '[{"text_hash": "VARCHAR", "vector": ["FLOAT"]}]'), recursive := true)
) TO $path (FORMAT parquet, COMPRESSION uncompressed)

-- name: merge
COPY (SELECT DISTINCT ON (text_hash) * FROM read_parquet($shards)) TO $path (FORMAT parquet, COMPRESSION uncompressed)

-- name: check
SELECT sum(len(vector)) FROM read_parquet($shards)
