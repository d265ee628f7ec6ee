-- The cache's private tables. A checksum of this file is part of CACHE_FORMAT, so any change rebuilds every cache.
-- Long JSON is stored uncompressed: fetching ten rows of it is then as quick as fetching one.
-- So are ids and hashes, which hardly shrink, and whose dictionaries every read and every checkpoint would work through.

CREATE TABLE manifest (json VARCHAR USING COMPRESSION uncompressed);
INSERT INTO manifest VALUES (NULL);

-- Each log file that was read, so that a change or a removal can be noticed. One that could not be has no checksum.
CREATE TABLE log_file (
    scope VARCHAR,
    folder VARCHAR,
    file VARCHAR USING COMPRESSION uncompressed,
    stamp VARCHAR USING COMPRESSION uncompressed,
    checksum VARCHAR USING COMPRESSION uncompressed
);

-- Every valid line. Of those with one event id, the bytewise smallest `counts`, and any other is a `copy` or a `rival`.
CREATE TABLE log_line (
    scope VARCHAR,
    file VARCHAR USING COMPRESSION uncompressed,
    line INTEGER,
    role VARCHAR,
    event VARCHAR USING COMPRESSION uncompressed,
    memory VARCHAR USING COMPRESSION uncompressed,
    operation VARCHAR USING COMPRESSION uncompressed,
    time TIMESTAMP,
    via VARCHAR,
    session VARCHAR,
    raw VARCHAR USING COMPRESSION uncompressed
);

CREATE TABLE bad_line (scope VARCHAR, file VARCHAR, line INTEGER, cause VARCHAR);

-- One row a memory: all of it in `record`, and beside that what filters and ranking need.
-- `doc` numbers a version of a memory; the tables below refer to it.
CREATE TABLE memory (
    doc INTEGER,
    scope VARCHAR,
    id VARCHAR USING COMPRESSION uncompressed,
    type VARCHAR,
    state VARCHAR,
    status VARCHAR,
    topic VARCHAR,
    updated TIMESTAMP,
    standing BOOLEAN,
    content_id VARCHAR USING COMPRESSION uncompressed,
    superseded_by VARCHAR,
    text_hash VARCHAR USING COMPRESSION uncompressed,
    plain_title VARCHAR USING COMPRESSION uncompressed,
    record VARCHAR USING COMPRESSION uncompressed
);

-- The inverted index. `term` is the hash of a stem, and `weight` its BM25F weight in the memory, in ten-thousandths.
CREATE TABLE posting (term UBIGINT, doc INTEGER, weight SMALLINT);

-- The files that a memory cites or changed, without line numbers.
CREATE TABLE cited_path (doc INTEGER, path VARCHAR, is_glob BOOLEAN);

CREATE TABLE dispute (doc INTEGER, field VARCHAR, sides VARCHAR);

-- By text and folder, not by memory, so that a command's record adds up across scopes.
CREATE TABLE verification (
    doc INTEGER,
    command VARCHAR,
    folder VARCHAR,
    event VARCHAR,
    time TIMESTAMP,
    exit_code BIGINT,
    session VARCHAR
);

-- Each event once. An imported one was `written` before its time.
CREATE VIEW counted AS
SELECT *, coalesce(try_cast(raw ->> 'created' AS TIMESTAMP), time) AS written FROM log_line WHERE role = 'counts';

CREATE VIEW problem AS
FROM bad_line UNION ALL
SELECT scope, file, line, 'another line has the same event id and different content; the bytewise smaller one counts'
FROM log_line WHERE role = 'rival';

-- Each command's record. `exit_code` is the latest run's.
CREATE VIEW runs AS
SELECT
    command,
    folder,
    count(*) FILTER (exit_code = 0) AS passes,
    count(*) FILTER (exit_code <> 0) AS failures,
    max(time) FILTER (exit_code = 0) AS verified,
    max(time) AS last_run,
    arg_max(exit_code, (time, event)) AS exit_code
FROM verification
GROUP BY command, folder;

-- What may be put before an agent unasked.
CREATE VIEW current AS
FROM memory WHERE state = 'live' AND (status IS DISTINCT FROM 'resolved' OR type = 'open_question');

-- A dispute over a hidden memory needs no one's time, unless it is about the hiding.
CREATE VIEW open_dispute AS
SELECT id, scope, record ->> 'title' AS title, field, sides
FROM dispute JOIN memory USING (doc)
WHERE state = 'live' OR field = 'deleted' OR (field = 'superseded_by' AND state <> 'deleted');
