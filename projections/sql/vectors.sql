-- name: write
COPY (
    SELECT unnest(from_json($rows, '[{"text_hash": "VARCHAR", "vector": ["FLOAT"]}]'), recursive := true)
) TO $path (FORMAT parquet, COMPRESSION uncompressed)

-- name: merge
COPY (SELECT DISTINCT ON (text_hash) * FROM read_parquet($shards)) TO $path (FORMAT parquet, COMPRESSION uncompressed)
