"""Running SQL on an attached cache. A statement of one line stands where it is run, and a longer one in sql/."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from eventlog.errors import StorageError

_FEW = 16  # values that are quicker to compare with one by one than to join
_IN_LIST = re.compile(r"IN \$(\w+)")
_ROWS_PER_LOAD = 4_000  # DuckDB holds several copies of a load while it takes it in

# Parsing is a tenth of a small query's time, and the same texts come again and again.
_parsed: dict[str, list[duckdb.Statement]] = {}


class DamagedError(StorageError):
    """The cache's file cannot be used, so it must be built again."""


def connect(**settings: int) -> duckdb.DuckDBPyConnection:
    """Return a new in-memory instance that downloads nothing and spills nothing into the working directory."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "async_threads": 0,  # by default four for each core, which a local file has no use for
            "python_enable_replacements": False,
            "temp_directory": "",
            "write_buffer_row_group_count": 1,  # rows go to disk sooner, which lowers a replay's peak memory
            **settings,
        }
    )
    return connection.execute("SET enable_progress_bar = false")


def is_damage(error: duckdb.Error, place: Path) -> bool:
    """Whether the fault is in the bytes of a cache at or under `place`. A query can put any words in its own errors."""
    said = str(error)
    return said.startswith("Corrupt database file") or (isinstance(error, duckdb.IOException) and str(place) in said)


@contextmanager
def explained(place: Path | None) -> Iterator[None]:
    """Turn DuckDB's errors into ours, and tell damage to the cache at `place` from the rest."""
    try:
        yield
    except duckdb.Error as error:
        if place and is_damage(error, place):
            raise DamagedError("The cache was damaged.", "Try again.") from error
        raise StorageError(f"DuckDB failed: {str(error).splitlines()[0]}", "Please report this.") from error


def sql(name: str) -> str:
    """Return the statement under `-- name: STATEMENT` in sql/FILE.sql for "FILE.STATEMENT", or all of "FILE"."""
    file, _, statement = name.partition(".")
    return _statements(file)[statement]


@functools.cache
def _statements(file: str) -> dict[str, str]:
    text = (Path(__file__).parent / "sql" / f"{file}.sql").read_text(encoding="utf-8")
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return {"": text} | dict(zip(pieces[::2], pieces[1::2], strict=True))


def quoted(text: str) -> str:
    """Return `text` as an SQL string, for the few statements that take no parameter."""
    return "'" + text.replace("'", "''") + "'"


class Database:
    """A connection on which the cache is attached and in use."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def rows(self, text: str, /, **parameters: Any) -> list[Any]:
        """Run statements that are ours and not a user's, each with the parameters that it names, and read the last."""

        def cheapest(test: re.Match[str]) -> str:
            is_long = len(parameters.get(test[1], ())) > _FEW  # a quoted path can look like a test, and has no list
            return f"IN (SELECT unnest(${test[1]}))" if is_long else test[0]

        text = _IN_LIST.sub(cheapest, text)
        for statement in _parsed.get(text) or _parsed.setdefault(text, self.connection.extract_statements(text)):
            self.connection.execute(statement, {name: _bound(parameters[name]) for name in statement.named_parameters})
        return self.connection.fetchall()

    def column(self, text: str, /, **parameters: Any) -> list[Any]:
        return [value for (value,) in self.rows(text, **parameters)]

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """Binding a list a column is far quicker than a row at a time."""
        rows = iter(rows)
        while batch := list(islice(rows, _ROWS_PER_LOAD)):
            columns = [list(column) for column in zip(*batch, strict=True)]
            self.connection.execute(f"INSERT INTO {table} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns)


def _bound(value: Any) -> Any:
    """The cache's times are in UTC with no zone. DuckDB would take one that has a zone to the machine's."""
    return value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) else value
