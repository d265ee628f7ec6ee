"""Running the statements in sql/ on an attached cache."""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

_ROWS_PER_LOAD = 20_000


def connect() -> duckdb.DuckDBPyConnection:
    """Return a new in-memory instance that downloads nothing and spills nothing into the working directory."""
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
        }
    )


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

    def rows(self, name: str, /, **parameters: Any) -> list[Any]:
        """Run a named statement."""
        return self.run(sql(name), parameters)

    def run(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        """Run a statement that was put together from named ones."""
        return self.connection.execute(statement, parameters).fetchall()

    def load(self, name: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run a named statement that reads `rows` as `loaded`. Binding a list a column is far quicker than a row."""
        remaining = iter(rows)
        while columns := [list(column) for column in zip(*islice(remaining, _ROWS_PER_LOAD), strict=True)]:
            loaded = ", ".join(["unnest(?)"] * len(columns))
            self.connection.execute(f"WITH loaded AS (SELECT {loaded}) {sql(name)}", columns)
