"""Users' SQL over the public views."""

from memreplay.repository.git_state import git_states
from memreplay.store.store import Store
from memreplay.values.filters import valid_text
from projections import user_sql
from projections.cache import Snapshot
from projections.user_sql import Limits, Table, View


def query(store: Store, sql: str, allow_files: bool, limits: Limits | None) -> Table:
    def run(db: Snapshot) -> Table:
        return user_sql.run_query(db, valid_text(sql), lambda: git_states(store, db), allow_files, limits)

    return store.read(run, apart=True)


def schema(store: Store) -> list[View]:
    return store.read(user_sql.schema, apart=True)
