"""Running a user's SQL over the public views of many projects, as if they were one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from projections import user_sql
from projections.cache import Snapshot
from projections.database import Database, connect, quoted, sql
from projections.user_sql import Limits, Table

_HITS = "_hits"


class Combined:
    """Takes each project's rows in turn, so that no cache is held while another is read or the statement runs."""

    def __init__(self, db: Database, folder: Path, statement: str, allow_files: bool) -> None:
        user_sql.check(db, statement, allow_files)
        self._db = db
        self._folder = folder
        self._statement = statement
        self._allow_files = allow_files
        words = set(re.findall(r"\w+", statement.lower()))
        named = [view for view in user_sql.view_names() if view in words] + [_HITS] * ("search" in words)
        self._views = named or user_sql.view_names()
        self._files: dict[str, list[str]] = defaultdict(list)

    def add(self, db: Snapshot, project: str, git_states: Callable[[], Mapping[str, str]]) -> None:
        """Take a project's rows, all or none. `db` must be an instance of its own."""
        user_sql.prepare(db, self._statement, git_states)
        db.rows("combined.searched")
        number = len(self._files[self._views[0]])
        files = {view: str(self._folder / f"{view}-{number}.parquet") for view in self._views}
        for view, file in files.items():
            dump = sql("combined.dump").format(view=view, file=quoted(file))
            db.run(dump, {"project": project, "with_global": number == 0})
        for view, file in files.items():
            self._files[view].append(file)

    def run(self, limits: Limits | None) -> Table:
        self._db.connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        for view, files in self._files.items():
            self._db.run(sql("combined.load").format(view=view), {"files": files})
        if _HITS in self._files:
            self._db.rows("combined.search")
        return user_sql.run_restricted(self._db, self._statement, self._allow_files, limits)


@contextmanager
def combined(statement: str, allow_files: bool) -> Iterator[Combined]:
    """Yield a query that waits for its projects. A statement that could not run is refused before any is read."""
    with TemporaryDirectory() as folder, closing(connect()) as connection:
        yield Combined(Database(connection), Path(folder), statement, allow_files)
