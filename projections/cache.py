"""The cache file: held for one operation at a time, always brought up to date, and never a reason to fail.

DuckDB lets in many readers or one writer, per process. So a read attaches the file read-only, and takes it for
writing only when the log has moved on. A damaged file is rebuilt; one that stays locked or cannot be written gives
way to a private copy in memory.
"""

import functools
import gc
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import duckdb
import msgspec

from eventlog.errors import StorageError
from projections.database import Database, connect, quoted, sql
from projections.manifest import CACHE_FORMAT, Logs, Manifest
from projections.refresh import Progress, refresh

T = TypeVar("T")

PATIENCE_SECONDS = 1.5

# What DuckDB says on POSIX and on Windows when another process has the file.
_LOCK_MESSAGES = ("Could not set lock", "used by another process", "already open in")

# The file lock belongs to the process, so threads take turns by this one.
_mutex = threading.RLock()


class Snapshot(Database):
    """An up-to-date cache, for the length of one operation."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, manifest: Manifest) -> None:
        super().__init__(connection)
        self.manifest = manifest


class _LockedError(Exception):
    pass


class _OutdatedError(Exception):
    pass


class Cache:
    """The projection of some logs, kept in the file `path` or, without one, in memory."""

    def __init__(self, path: Path | None, logs: Logs) -> None:
        self.path = path
        self.logs = logs
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._private: duckdb.DuckDBPyConnection | None = None

    @staticmethod
    def shared(path: Path | None, logs: Logs) -> "Cache":
        """Return the process's one cache for these logs: starting DuckDB costs more than a search."""
        return _shared(path, logs, os.getpid())

    def read(self, operation: Callable[[Snapshot], T]) -> T:
        """Run `operation` on the current state. It may be run again if the file turns out to be damaged."""
        with _mutex:
            return self._read(operation, None)

    def rebuild(self, operation: Callable[[Snapshot], T], progress: Progress | None = None) -> T:
        """Like `read`, but from every byte of the logs."""
        with _mutex:
            self.discard()
            return self._read(operation, progress)

    def read_apart(self, operation: Callable[[Snapshot], T]) -> T:
        """Like `read`, but read-only and on an instance of its own, which `operation` may lock down."""
        with _mutex:
            apart = Cache(self.path, self.logs)
            try:
                return apart._read(operation, None, read_only=True)
            finally:
                apart._close()

    def discard(self) -> None:
        """Delete the cache. Deleted rows stay in a DuckDB file, so this is the only way to be rid of text."""
        with _mutex:
            self._close()
            if self.path:
                for file in (self.path, Path(f"{self.path}.wal")):
                    with suppress(OSError):
                        file.unlink()

    def _close(self) -> None:
        for connection in (self._connection, self._private):
            if connection:
                connection.close()
        self._connection = self._private = None

    def _read(self, operation: Callable[[Snapshot], T], progress: Progress | None, read_only: bool = False) -> T:
        # With a private copy at hand there is no reason to wait for the file.
        deadline = time.monotonic() + (0 if self._private else PATIENCE_SECONDS)
        discarded = False
        while self.path:
            try:
                result = self._read_file(self.path, operation, progress, read_only)
            except _LockedError:
                if time.monotonic() > deadline:
                    break
                time.sleep(random.uniform(0.002, 0.02))
            except (duckdb.Error, _OutdatedError, msgspec.DecodeError, UnicodeDecodeError, OSError):
                if discarded or self._private:
                    break
                self.discard()
                discarded = True
            else:
                self._private = None
                return result
        try:
            return operation(self._in_memory(progress))
        except duckdb.Error as error:
            self._close()
            raise StorageError(f"DuckDB failed: {str(error).splitlines()[0]}", "Please report this.") from error

    def _read_file(
        self, path: Path, operation: Callable[[Snapshot], T], progress: Progress | None, read_only: bool
    ) -> T:
        if path.exists():
            with self._attached(path, read_only=True) as db:
                manifest = _manifest(db)
                if manifest and manifest.is_current(self.logs):
                    return operation(Snapshot(db.connection, manifest))
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._attached(path, read_only=False) as db:
            snapshot = self._refreshed(db, progress)
            if not read_only:
                return operation(snapshot)
        with self._attached(path, read_only=True) as db:
            return operation(Snapshot(db.connection, snapshot.manifest))

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool) -> Iterator[Database]:
        connection = self._connection = self._connection or connect()
        # Without a write-ahead log a killed writer leaves the last checkpoint, which the next read catches up from.
        # Small row groups go to disk as they fill, which lowers a replay's peak memory.
        mode = "READ_ONLY" if read_only else "RECOVERY_MODE 'no_wal_writes', ROW_GROUP_SIZE 32768"
        try:
            connection.execute(f"ATTACH {quoted(str(path))} AS cache (TYPE duckdb, {mode}); USE cache")
        except duckdb.IOException as error:
            if any(message in str(error) for message in _LOCK_MESSAGES):
                raise _LockedError from error
            raise
        try:
            yield Database(connection)
            connection.execute("USE memory; DETACH cache")
        except BaseException:
            connection.close()  # the one sure way to let go of the file, whatever state it is in
            self._connection = None
            raise

    def _in_memory(self, progress: Progress | None) -> Snapshot:
        if self._private is None:
            self._private = connect().execute("ATTACH ':memory:' AS cache; USE cache")
        return self._refreshed(Database(self._private), progress)

    def _refreshed(self, db: Database, progress: Progress | None) -> Snapshot:
        manifest = _manifest(db)
        if manifest and manifest.is_current(self.logs):
            return Snapshot(db.connection, manifest)
        db.connection.execute("SET enable_progress_bar = false; BEGIN")
        collecting = gc.isenabled()
        gc.disable()  # a replay makes millions of objects and no cycles
        try:
            if manifest is None:
                db.connection.execute(sql("schema"))
                manifest = Manifest()
            refresh(db, self.logs, manifest, progress)
        except BaseException:
            db.connection.rollback()
            raise
        finally:
            if collecting:
                gc.enable()
        db.connection.commit()
        return Snapshot(db.connection, manifest)


def _manifest(db: Database) -> Manifest | None:
    """Return None for a database that is still empty."""
    try:
        [(json,)] = db.rows("refresh.manifest")
    except duckdb.CatalogException:
        return None
    manifest = msgspec.json.decode(json, type=Manifest)
    if manifest.format != CACHE_FORMAT:
        raise _OutdatedError
    return manifest


@functools.lru_cache(maxsize=8)
def _shared(path: Path | None, logs: Logs, process: int) -> Cache:
    return Cache(path, logs)
