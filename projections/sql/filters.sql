-- Conditions on the `memory` table, one for each attribute of a Selection.

-- name: types
list_contains($types::VARCHAR[], type)

-- name: states
list_contains($states::VARCHAR[], state)

-- name: status
status = $status

-- name: unsettled
list_contains($unsettled::VARCHAR[], type || ' ' || status)

-- name: without
id NOT IN (SELECT unnest($without::VARCHAR[]))

-- name: topic
lower(topic) = lower($topic)

-- name: tags
-- A log may have a tag with its leading #.
list_has_all([ltrim(tag, '# ') FOR tag IN from_json(lower(record ->> 'tags'), '["VARCHAR"]')], $tags::VARCHAR[])

-- name: file
-- Memories that cover the path, or that cite something inside it.
doc IN (
    SELECT doc
    FROM cited_path
    WHERE list_contains($file_and_folders::VARCHAR[], path)
       OR starts_with(path, $file || '/')
       OR (regex IS NOT NULL AND regexp_full_match($file, regex))
)

-- name: scope
scope = $scope

-- name: author
contains(lower(record ->> '$.source.author'), lower($author))

-- name: branch
(record ->> '$.source.branch') = $branch

-- name: source
(record ->> '$.source.via') = $source

-- name: since
updated >= $since::TIMESTAMP

-- name: op
(scope, id) IN (SELECT (scope, memory) FROM log_line WHERE contains(raw, $op) AND (raw ->> 'op') = $op)

-- name: imported
-- From that file, or from one in that folder.
starts_with(regexp_replace(record ->> 'origin', ':[0-9]+(-[0-9]+)?$', '') || '/', $imported || '/')
