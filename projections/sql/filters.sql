-- The longer conditions of a Selection, on the `memory` table.

-- name: tags
-- A log may have a tag with its leading #.
list_has_all([ltrim(tag, '# ') FOR tag IN from_json(lower(record ->> 'tags'), '["VARCHAR"]')], $tags::VARCHAR[])

-- name: file
-- Memories that cover the path, or that cite something inside it. A path that none cites may be the end of one.
doc IN (
    SELECT doc
    FROM cited_path
    WHERE path IN $covering_file
       OR starts_with(path, $file || '/')
       OR (ends_with(path, '/' || $file) AND NOT EXISTS (FROM cited_path WHERE starts_with(path || '/', $file || '/')))
)

-- name: added
-- Saving what was deleted brings it back by an update.
(scope, id) IN (
    SELECT (scope, memory) FROM counted
    WHERE operation = $added AND ((raw ->> 'kind') = 'save' OR (raw ->> '$.set.deleted') = 'false')
)

-- name: failing
type = 'verified_command' AND (record ->> 'title', coalesce(record ->> 'folder', '')) IN (
    SELECT (command, folder) FROM runs WHERE exit_code <> 0
)

-- name: imported
-- From that file, or from one in that folder. If none is, any part of the path will do. Of a file outside the project
-- only the end is kept, after `...`, so there the real path must end as that does.
doc IN (
    WITH origin AS (
        SELECT doc, regexp_replace(record ->> 'origin', ':[0-9]+(-[0-9]+)?$', '') || '/' AS path
        FROM memory
        WHERE contains(record, '"origin":"')
    )
    SELECT doc
    FROM origin
    WHERE CASE
        WHEN EXISTS (FROM origin WHERE starts_with(path, $imported || '/')) THEN starts_with(path, $imported || '/')
        WHEN regexp_matches($imported, '^([/~]|\.\./|[A-Za-z]:)') THEN starts_with(path, '.../')
            AND (ends_with($imported || '/', path[4:]) OR ends_with($imported, '/' || split_part(path, '/', 2)))
        ELSE contains(path, '/' || $imported || '/')
    END
)
