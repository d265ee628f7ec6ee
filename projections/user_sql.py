"""Running a user's SQL over the public views: read-only, and without access to files unless they ask for it.

It runs on copies of the caches, in a DuckDB instance of its own, since the restrictions bind an instance for good.
"""

import faulthandler
import os
import pickle
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import duckdb
import msgspec

from eventlog.errors import InvalidInputError, MemError, StorageError
from projections import children
from projections.cache import Snapshot, attach_copy
from projections.database import Database, connect, explained, is_damage, quoted, sql
from projections.memory import FIELDS, default
from projections.queries import Selection
from projections.search import Query, search, with_snippet

SEARCH_RESULTS = 1000

UseRow = tuple[float, str, str, str, str, str]  # in the order of the view `uses`

_SEARCH_CALL = re.compile(r"\bsearch\s*\(\s*(?:'((?:[^']|'')*)'\s*\))?", re.IGNORECASE)
_QUERY_WORDS = "select|from|with|values|table|pivot|pivot_wider|unpivot|pivot_longer|describe|show|summarize"
_EXPLAIN = rf"explain (?:analy[sz]e |verbose |\( (?!\(|(?:{_QUERY_WORDS}) )[^)]*\) )*"
_READ_ONLY = ("Queries are read-only.", "Give a SELECT; change memories by saving, updating or deleting them.")
_VIEWS = re.findall(r"COMMENT ON VIEW (\w+)", sql("views"))
_USES_OF_ONE = "SELECT {project} AS project, * FROM public_{number}.uses"
_TYPES = {str: '"VARCHAR"', list: '["VARCHAR"]', bool: '"BOOLEAN"', float: '"DOUBLE"'}
_MARK = "memreplay.export"
_FOOTER_END = 4096  # a file's own metadata comes last in its footer, but for a few bytes a column
_IDLE_MEGABYTES = 100  # Python and DuckDB, before any query
_RESULT_SHARE = 8  # the caller holds a result several times over as it prints it


class Limits(msgspec.Struct, frozen=True):
    """What one query may take."""

    seconds: float
    megabytes: int
    rows: int


class Table(msgspec.Struct, frozen=True):
    """The result of a query. `truncated` says that rows beyond the limit were dropped."""

    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool = False

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class View(msgspec.Struct, frozen=True):
    """A public view, with the SQL type of each column."""

    name: str
    description: str
    columns: dict[str, str]


class ProjectCopy(msgspec.Struct, frozen=True):
    """One project's share of a query: a copy of its cache, what git says, and its use. Asked alone, it has no name."""

    project: str | None
    file: Path
    git_states: Mapping[str, str]
    uses: Sequence[UseRow]


class Job(msgspec.Struct, frozen=True):
    """A statement and all that it needs. The files of its parts are in `folder`."""

    statement: str
    allow_files: bool
    folder: Path
    parts: list[ProjectCopy]


def schema(db: Snapshot) -> list[View]:
    create_views(db)
    return [View(name, about, dict(columns)) for name, about, columns in db.rows(sql("user_sql.schema"))]


def create_views(db: Database, suffix: str = "") -> None:
    """Make and use the database `public`, with the views over `cache`. Both names take the suffix."""
    views = re.sub(r"\bcache\.(?=\w)", f"cache{suffix}.", sql("views"))
    defaults = {name: default(name) for name in FIELDS if type(default(name)) in _TYPES and name != "topic"}
    views = views.replace("{types}", ", ".join(f'"{name}": {_TYPES[type(each)]}' for name, each in defaults.items()))
    views = views.replace("{fields}", ", ".join(f"coalesce(m.{n}, {each!r}) AS {n}" for n, each in defaults.items()))
    db.connection.execute(sql("user_sql.begin").format(suffix=suffix) + views)


def _past_limit(which: str) -> InvalidInputError:
    return InvalidInputError(f"The query ran past its {which} limit.", "Narrow it with WHERE or LIMIT.")


def run(job: Job, limits: Limits | None) -> Table:
    """Run the statement in this process. Only `run_limited` can hold it to `limits`."""
    from concurrent.futures import ThreadPoolExecutor, wait

    with explained(job.folder), closing(connect()) as connection:
        db = Database(connection)
        _check(db, job)
        _prepare(db, job)
        shutil.rmtree(job.folder, ignore_errors=True)  # the copies are open, and a killed query must leave none
        if limits:
            connection.execute(f"SET memory_limit = '{limits.megabytes}MB'")
        if not job.allow_files:
            connection.execute("SET enable_external_access = false")
        connection.execute("SET lock_configuration = true; BEGIN TRANSACTION READ ONLY")
        # Left to itself, DuckDB answers Ctrl-C by waiting for the running task, which a runaway query never ends.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(int).result()  # Ctrl-C while the thread starts would leave it running unawaited
            try:
                return thread.submit(_fetch, db, job, limits).result()
            except KeyboardInterrupt:
                idle = thread.submit(int)
                while wait([idle], timeout=0.01).not_done:  # DuckDB forgets an interrupt that comes before the query
                    connection.interrupt()
                raise


def _check(db: Database, job: Job) -> None:
    """Accept one query, explained or not. A write inside it is left to the read-only transaction."""
    try:
        statements = db.connection.extract_statements(job.statement)
    except duckdb.Error as error:
        raise _query_error(error) from error
    if len(statements) != 1:
        raise InvalidInputError(f"The SQL has {len(statements)} statements.", "Give exactly one SELECT.")
    # DuckDB gives no type to what is explained, or to a statement with a PIVOT in it, so the first word decides.
    words = "".join(f"{word} " for _, word in _tokens(job.statement))
    allowed = f"{_QUERY_WORDS}|copy" if job.allow_files else _QUERY_WORDS
    is_query = re.match(rf"(?:; )*(?:{_EXPLAIN})?(?:\( )*(?:{allowed}) ", words)
    if not is_query and statements[0].type != duckdb.StatementType.SELECT:
        raise InvalidInputError(*_READ_ONLY)


def _prepare(db: Database, job: Job) -> None:
    """Create each project's views, with its searches and git states, and unite them if they have names."""
    queries = {text: Query.of(text) for text in _searches(job.statement)}
    for number, part in enumerate(job.parts):
        suffix = "" if part.project is None else f"_{number}"
        copy = attach_copy(db.connection, part.file, f"cache{suffix}")
        searched = [
            (text, hit.id, hit.scope, hit.score, with_snippet(hit, query).snippet)
            for text, query in queries.items()
            for hit in search(copy, query, Selection(), SEARCH_RESULTS)
        ]
        create_views(db, suffix)
        db.insert("_searched", searched)
        db.insert("_git_state", part.git_states.items())
        db.insert("_use", part.uses)
    if projects := [quoted(part.project) for part in job.parts if part.project is not None]:
        db.connection.execute(sql("user_sql.begin").format(suffix=""))
        for view in [*_VIEWS, "_hits"]:
            select = _USES_OF_ONE if view == "uses" else sql("user_sql.of_one_project")
            selects = [select.format(project=name, number=number, view=view) for number, name in enumerate(projects)]
            db.connection.execute(f"CREATE VIEW {view} AS {' UNION ALL '.join(selects)}")
    db.rows(sql("user_sql.search"))


def _tokens(statement: str) -> list[tuple[int, str]]:
    """Return the byte offset of each token but the comments, with its word or else its first character."""
    encoded, start = statement.encode(), re.compile(rb"\w+|.", re.DOTALL)
    return [
        (offset, match[0].decode(errors="replace").lower())
        for offset, kind in duckdb.tokenize(statement)
        if kind != duckdb.token_type.comment and (match := start.match(encoded, offset))
    ]


def _searches(statement: str) -> set[str]:
    """Return the text of each `search('…')`. It is analysed in Python, so it must be known beforehand."""
    texts = set()
    for offset, word in _tokens(statement):
        if word == "search" and (call := _SEARCH_CALL.match(statement.encode()[offset:].decode())):
            if call[1] is None:
                raise InvalidInputError("search() takes one quoted text.", "Write: SELECT * FROM search('some words')")
            texts.add(call[1].replace("''", "'"))
    return texts


def _fetch(db: Database, job: Job, limits: Limits | None) -> Table:
    try:
        cursor = db.connection.execute(job.statement)
        names = [column[0] for column in cursor.description]
        # A repeated name is numbered, since a JSON object could not hold it.
        columns = [f"{name}_{count}" if (count := names[:at].count(name)) else name for at, name in enumerate(names)]
        if limits is None:
            return Table(columns, cursor.fetchall())
        rows = cursor.fetchmany(limits.rows + 1)
        return Table(columns, rows[: limits.rows], truncated=len(rows) > limits.rows)
    except duckdb.Error as error:
        if is_damage(error, job.folder):
            raise  # the cache's fault, not the query's
        raise _query_error(error) from error
    except MemoryError:
        raise _past_limit("memory") from None
    except (OverflowError, ValueError) as error:
        raise InvalidInputError(f"Python cannot hold a value of the result: {error}.", "Cast it to VARCHAR.") from error


def _query_error(error: duckdb.Error) -> InvalidInputError:
    said = " ".join(str(error).split("\n\nLINE")[0].split())
    if isinstance(error, duckdb.PermissionException):
        return InvalidInputError("This query cannot touch files.", "From a shell, `mem query --allow-files` can.")
    if isinstance(error, duckdb.TransactionException) or "read-only mode" in said:
        return InvalidInputError(*_READ_ONLY)
    if isinstance(error, duckdb.OutOfMemoryException):
        return _past_limit("memory")
    fix = f"The views are {', '.join(_VIEWS)}; DESCRIBE one for its columns."
    return InvalidInputError(f"Bad SQL: {said[:400].rstrip('.')}.".replace("?.", "?"), fix)


def as_parquet(db: Snapshot, selection: Selection, project: str) -> tuple[int, bytes]:
    """Return the number of memories, and a file with their columns of the `all_memories` view."""
    [(count,)] = selection.rows(db, "CREATE TEMPORARY TABLE _chosen AS SELECT scope, id FROM memory WHERE {where}")
    create_views(db)
    with TemporaryDirectory(prefix="mem-") as folder:
        file = Path(folder, "export.parquet")
        db.rows(sql("user_sql.export").format(file=quoted(str(file)), mark=quoted(_MARK)), project=project)
        return count, file.read_bytes()


def is_parquet_export(content: bytes) -> bool:
    return content.endswith(b"PAR1") and _MARK.encode() in content[-_FOOTER_END:]


def run_limited(job: Job, limits: Limits) -> Table:
    """DuckDB looks at the clock only between batches of rows, and does not count the memory of the values that it
    computes. So a child process runs the statement.
    """
    with TemporaryFile() as request, TemporaryFile() as answer:
        pickle.dump((job, limits), request)
        request.seek(0)
        started = time.monotonic()
        with children.start(_answer, stdin=request, stdout=answer) as child:
            try:
                while child.poll() is None:
                    if _resident_bytes(child.pid) > (limits.megabytes + _IDLE_MEGABYTES) * 10**6:
                        raise _past_limit("memory")
                    time.sleep(0.005)
            finally:
                child.kill()
        if child.returncode == 1 and 0 < limits.seconds <= time.monotonic() - started:
            raise _past_limit("time")
        if child.returncode:
            raise StorageError(f"The query's process ended with code {child.returncode}.", "Try a simpler query.")
        answer.seek(0)
        result: Table | MemError = pickle.load(answer)
    if isinstance(result, MemError):
        raise result
    return result


def _resident_bytes(process: int) -> int:
    """Return 0 for a process that has ended, and on Windows, which has only DuckDB's own count."""
    with suppress(OSError, ValueError):
        if sys.platform == "linux":
            with open(f"/proc/{process}/statm", "rb") as pages:
                return int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        if os.name == "posix":
            return int(subprocess.run(["/bin/ps", "-o", "rss=", "-p", str(process)], capture_output=True).stdout) * 1024
    return 0


def _answer() -> None:
    job, limits = pickle.load(sys.stdin.buffer)
    if limits.seconds > 0:
        # This exits with code 1 from a thread that needs no interpreter lock, and even if the parent has died.
        faulthandler.dump_traceback_later(limits.seconds, exit=True)
    try:
        answer = pickle.dumps(run(job, limits))
        if len(answer) * _RESULT_SHARE > limits.megabytes * 10**6:
            problem = f"The result is over {limits.megabytes / _RESULT_SHARE:g} MB."
            raise InvalidInputError(problem, "Select fewer columns, or shorten them with left().")
    except MemError as error:
        answer = pickle.dumps(error)
    sys.stdout.buffer.write(answer)
    sys.stdout.flush()
    os._exit(0)  # skips DuckDB's slow unloading
