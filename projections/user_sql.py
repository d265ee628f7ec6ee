"""Running a user's SQL over the public views: read-only, and without access to files unless they ask for it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import duckdb
import msgspec

from eventlog.errors import InvalidInputError
from projections.cache import Snapshot
from projections.database import Database, sql
from projections.filters import Selection
from projections.search import Query, search, with_snippet

SEARCH_RESULTS = 1000

_SEARCH_CALL = re.compile(r"\bsearch\s*\(\s*(?:'((?:[^']|'')*)'\s*\))?", re.IGNORECASE)
_SHOWS_GIT_STATE = re.compile(r"memories|search", re.IGNORECASE)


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


def schema(db: Snapshot) -> list[View]:
    create_views(db)
    return [View(name, about, dict(columns)) for name, about, columns in db.rows("user_sql.schema")]


def run_query(
    db: Snapshot, statement: str, git_states: Callable[[], Mapping[str, str]], allow_files: bool, limits: Limits | None
) -> Table:
    """Run one statement. `db` must be an instance of its own: the restrictions cannot be undone."""
    check(db, statement, allow_files)
    prepare(db, statement, git_states)
    return run_restricted(db, statement, allow_files, limits)


def prepare(db: Snapshot, statement: str, git_states: Callable[[], Mapping[str, str]]) -> None:
    """Create the views, with the searches and git states that the statement needs."""
    searched = [
        (text, hit.id, hit.scope, hit.score, with_snippet(hit, query).snippet)
        for text in _searches(statement)
        for query in [Query.of(text)]
        for hit in search(db, query, Selection(), SEARCH_RESULTS)
    ]
    states = list(git_states().items()) if _SHOWS_GIT_STATE.search(statement) else []  # asking git takes time
    create_views(db)
    db.load("user_sql.add_searched", searched)
    db.load("user_sql.add_git_states", states)


def run_restricted(db: Database, statement: str, allow_files: bool, limits: Limits | None) -> Table:
    """Lock the instance down for good, and run a statement that `check` has passed."""
    from concurrent.futures import ThreadPoolExecutor

    if limits:
        db.connection.execute(
            f"SET max_execution_time = {int(limits.seconds * 1000)}; SET memory_limit = '{limits.megabytes}MB'"
        )
    if not allow_files:
        db.connection.execute("SET enable_external_access = false")
    db.connection.execute("SET lock_configuration = true")
    # Left to itself, DuckDB answers Ctrl-C by waiting for the running task, which a runaway query never ends.
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(_fetch, db, statement, limits).result()
        except KeyboardInterrupt:
            db.connection.interrupt()
            raise


def view_names() -> list[str]:
    return re.findall(r"CREATE VIEW (\w+)", sql("views"))


def create_views(db: Snapshot) -> None:
    db.connection.execute(
        "SET TimeZone = 'UTC'; SET enable_progress_bar = false; ATTACH ':memory:' AS public; USE public;" + sql("views")
    )


def check(db: Database, statement: str, allow_files: bool) -> None:
    """Accept one statement that changes nothing."""
    try:
        statements = db.connection.extract_statements(statement)
    except duckdb.Error as error:
        raise _explained(error) from error
    if len(statements) != 1:
        raise InvalidInputError(f"The SQL has {len(statements)} statements.", "Give exactly one SELECT.")
    kind = statements[0].type
    if kind != duckdb.StatementType.SELECT and not (allow_files and kind == duckdb.StatementType.COPY):
        raise InvalidInputError(
            "Queries are read-only.", "Give a SELECT; change memories by saving, updating or deleting them."
        )


def _searches(statement: str) -> set[str]:
    """Return the text of each `search('…')`. It is analysed in Python, so it must be known beforehand."""
    encoded = statement.encode()
    texts = set()
    for offset, kind in duckdb.tokenize(statement) if "search" in statement.lower() else ():
        call = _SEARCH_CALL.match(encoded[offset:].decode(errors="ignore"))
        if call and kind != duckdb.token_type.string_const:
            if call[1] is None:
                raise InvalidInputError("search() takes one quoted text.", "Write: SELECT * FROM search('some words')")
            texts.add(call[1].replace("''", "'"))
    return texts


def _fetch(db: Database, statement: str, limits: Limits | None) -> Table:
    try:
        cursor = db.connection.execute(statement)
        columns = _distinct([column[0] for column in cursor.description])
        if limits is None:
            return Table(columns, cursor.fetchall())
        rows = cursor.fetchmany(limits.rows + 1)
        return Table(columns, rows[: limits.rows], truncated=len(rows) > limits.rows)
    except duckdb.Error as error:
        if "Corrupt database file" in str(error):
            raise  # the cache's fault, not the query's
        raise _explained(error) from error


def _distinct(names: list[str]) -> list[str]:
    """Number repeated column names, which JSON objects could not hold."""
    return [f"{name}_{count}" if (count := names[:at].count(name)) else name for at, name in enumerate(names)]


def _explained(error: duckdb.Error) -> InvalidInputError:
    said = " ".join(str(error).split("\n\nLINE")[0].split())
    if isinstance(error, duckdb.PermissionException):
        return InvalidInputError("This query cannot touch files.", "From a shell, `mem query --allow-files` can.")
    if isinstance(error, duckdb.InterruptException):
        return InvalidInputError("The query ran past its time limit.", "Narrow it with WHERE or LIMIT.")
    if isinstance(error, duckdb.OutOfMemoryException):
        return InvalidInputError("The query ran past its memory limit.", "Narrow it with WHERE or LIMIT.")
    views = ", ".join(view_names())
    return InvalidInputError(
        f"Bad SQL: {said[:400].rstrip('.')}.", f"The views are {views}; DESCRIBE one for its columns."
    )
