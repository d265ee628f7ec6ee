-- The memories that an import first saved and that cite one of these files.
SELECT record
FROM memory
WHERE contains(record, '"origin"')
  AND (record ->> '$.source.via') = 'import'
  AND regexp_replace(record ->> 'origin', ':[0-9]+$', '') IN (SELECT unnest($files::VARCHAR[]))
ORDER BY id
