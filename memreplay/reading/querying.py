"""Users' SQL over the public views, of one project or of many."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TypeVar

from memreplay.reading import usage
from memreplay.repository.branches import git_states
from memreplay.store.store import Store
from memreplay.values.fields import valid_text
from projections import user_sql
from projections.cache import Snapshot
from projections.database import DamagedError
from projections.user_sql import Job, Limits, ProjectCopy, Table, View

T = TypeVar("T")
EachProject = Callable[[Callable[[str | None, Store], None]], None]
_SHOWS_GIT_STATE = re.compile(r"memories|search", re.IGNORECASE)
_SHOWS_USES = re.compile(r"\buses\b", re.IGNORECASE)


def query(each_project: EachProject, sql: str, allow_files: bool, limits: Limits | None) -> Table:
    """`each_project` calls back with each project's name and store. With names, every view gains that column."""

    def attempt() -> Table:
        with TemporaryDirectory(prefix="mem-") as folder:
            job = Job(valid_text(sql), allow_files, Path(folder), [])
            each_project(lambda name, store: _add(job, name, store))
            return user_sql.run_limited(job, limits) if limits else user_sql.run(job, None)

    try:
        return attempt()
    except DamagedError:
        each_project(lambda name, store: store.cache.discard())  # DuckDB does not say which it was
    return attempt()


def schema(store: Store) -> list[View]:
    """Describe the public views."""
    return read_apart(store, user_sql.schema)


def read_apart(store: Store, operation: Callable[[Snapshot], T]) -> T:
    """Run `operation` on a copy of the cache, so that nothing else waits for it."""
    store.read(lambda db: None)  # warns of bad lines
    return store.cache.read_apart(operation)


def _add(job: Job, project: str | None, store: Store) -> None:
    file = Path(mkdtemp(dir=job.folder), "cache.duckdb")
    store.read(lambda db: store.cache.copy(db, file))
    states = git_states(store) if _SHOWS_GIT_STATE.search(job.statement) else {}  # asking git takes time
    record = usage.record(store) if _SHOWS_USES.search(job.statement) else []
    uses = [(use.time, use.session, use.client, use.id, use.route, use.form) for use in record]
    job.parts.append(ProjectCopy(project, file, states, uses))
