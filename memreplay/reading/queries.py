"""Users' SQL over the public views."""

from collections.abc import Callable
from typing import TypeVar

from memreplay.repository.git_state import git_states
from memreplay.store.store import Store
from memreplay.values.filters import valid_text
from projections import user_sql
from projections.cache import Copy
from projections.combined import combined
from projections.user_sql import Limits, Table, View

T = TypeVar("T")


def query(store: Store, sql: str, allow_files: bool, limits: Limits | None) -> Table:
    def run(db: Copy) -> Table:
        with combined(valid_text(sql), allow_files) as query:
            query.add(db, None, lambda: git_states(store, db))
            return query.run(limits)

    return read_apart(store, run)


def schema(store: Store) -> list[View]:
    return read_apart(store, user_sql.schema)


def read_apart(store: Store, operation: Callable[[Copy], T]) -> T:
    """Run `operation` on a copy of the cache, so that nothing else waits for it."""
    store.read(lambda db: None)  # warns of bad lines
    return store.cache.read_apart(operation)
