-- The public views. Columns may be added, but never renamed, retyped or removed.
-- They live in the instance that runs one user's query, over the attached cache.

-- Filled before the query runs, and only if it needs them.
CREATE TABLE _git_state (id VARCHAR, git_state VARCHAR);
CREATE TABLE _use (time DOUBLE, session VARCHAR, client VARCHAR, memory VARCHAR, route VARCHAR, form VARCHAR);
CREATE TABLE _searched (text VARCHAR, id VARCHAR, scope VARCHAR, score DOUBLE, snippet VARCHAR);

-- Each field of memory.py that has a default is decoded by `types`, and given that default by `fields`.
CREATE VIEW all_memories AS
WITH decoded AS (
    SELECT *, from_json(record, '{
        {types},
        "title": "VARCHAR", "key": "VARCHAR", "severity": "VARCHAR", "kind": "VARCHAR", "disputed": ["VARCHAR"],
        "created": "TIMESTAMPTZ",
        "source": {"via": "VARCHAR", "client": "VARCHAR", "session": "VARCHAR", "author": "VARCHAR",
                   "branch": "VARCHAR", "commit": "VARCHAR"}
    }') AS m
    FROM cache.memory
)
SELECT
    id, type, m.title, body, why, m.key, scope, files, topic, tags, links, status, pinned, standing, confidence,
    alternatives, m.severity, folder, purpose, task, outcome, files_changed, commands_run, resume, plan, m.kind,
    raised_by, answer, origin, state, superseded_by,
    coalesce(m.disputed, []) AS disputed,
    m.created,
    updated::TIMESTAMPTZ AS updated,
    m.source.via AS source, m.source.client, m.source.session, m.source.author, m.source.branch, m.source.commit,
    CASE WHEN scope = 'project' THEN git_state END AS git_state,
    triggers, forbids
FROM (SELECT *, {fields} FROM decoded)
LEFT JOIN _git_state USING (id);
COMMENT ON VIEW all_memories IS 'Every memory; state is live, superseded, deleted or purged.';

CREATE VIEW memories AS SELECT * EXCLUDE (state) FROM all_memories WHERE state = 'live';
COMMENT ON VIEW memories IS 'Live memories of all scopes. The columns from source to commit describe the first save.';

CREATE VIEW verifications AS
SELECT id, scope, command, folder, v.time::TIMESTAMPTZ AS time, exit_code, session, event
FROM cache.verification AS v JOIN cache.memory USING (doc);
COMMENT ON VIEW verifications IS 'Each recorded run of a command.';

CREATE VIEW commands AS
SELECT
    id, title AS command, m.folder, purpose, scope,
    coalesce(passes, 0) AS passes, coalesce(failures, 0) AS failures,
    verified::TIMESTAMPTZ AS verified, last_run::TIMESTAMPTZ AS last_run, exit_code
FROM memories AS m LEFT JOIN cache.runs ON command = title AND runs.folder = m.folder
WHERE type = 'verified_command'
QUALIFY row_number() OVER (PARTITION BY title, m.folder ORDER BY scope DESC, id) = 1;
COMMENT ON VIEW commands IS 'One row a command, with its runs from every scope. exit_code is the latest run''s.';

CREATE VIEW open_questions AS
SELECT id, title, body, status, topic, tags, files, scope, author, created, updated
FROM memories
WHERE type = 'open_question' AND status <> 'resolved';
COMMENT ON VIEW open_questions IS 'Questions that are not resolved.';

CREATE VIEW events AS
SELECT
    event AS id,
    operation AS op,
    time::TIMESTAMPTZ AS time,
    raw ->> 'kind' AS kind,
    memory,
    scope,
    CASE WHEN (scope, memory) NOT IN (SELECT (scope, id) FROM cache.memory WHERE state = 'purged')
        THEN raw -> 'set'
    END AS fields,
    coalesce(from_json(raw -> 'replaces', '["VARCHAR"]'), []) AS replaces,
    (raw ->> 'exit_code')::BIGINT AS exit_code,
    via AS source,
    raw ->> '$.source.client' AS client,
    session,
    raw ->> '$.source.author' AS author,
    raw ->> '$.source.branch' AS branch,
    raw ->> '$.source.commit' AS commit,
    file,
    line
FROM cache.counted;
COMMENT ON VIEW events IS 'Each event once. fields is what it sets, as JSON; file is relative to its log.';

CREATE VIEW conflicts AS
SELECT id, scope, title, field, from_json(sides, '[{
    "value": "JSON", "event": "VARCHAR", "time": "TIMESTAMPTZ", "author": "VARCHAR", "branch": "VARCHAR"
}]') AS sides
FROM cache.open_dispute;
COMMENT ON VIEW conflicts IS 'One row a disputed field. The first side is the one shown.';

CREATE VIEW problems AS SELECT scope, file, line, cause FROM cache.problem;
COMMENT ON VIEW problems IS 'Lines of a log that are skipped. Line 0 is the whole file.';

CREATE VIEW uses AS
SELECT to_timestamp(time) AS time, session, client, memory, route, form FROM _use;
COMMENT ON VIEW uses IS 'What agents in this clone were given, and what became of the calls that were held.';

CREATE VIEW _hits AS
SELECT text AS _text, m.* EXCLUDE (triggers, forbids), score, snippet, triggers, forbids
FROM _searched JOIN memories AS m USING (id, scope);
