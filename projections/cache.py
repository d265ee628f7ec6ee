"""The cache file: held for one operation at a time, always brought up to date, and never a reason to fail.

DuckDB lets in many readers or one writer, per process. So an operation has the file read-only, and it is taken for
writing only to catch up with the log. A damaged file is rebuilt; one that stays locked or cannot be written gives
way to a private copy in memory.
"""

import functools
import gc
import os
import random
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import duckdb
import msgspec

from eventlog.errors import StorageError
from projections.database import DamagedError, Database, connect, explained, quoted, sql
from projections.manifest import CACHE_FORMAT, Logs, Manifest
from projections.refresh import Progress, refresh

T = TypeVar("T")

PATIENCE_SECONDS = 1.5

# What DuckDB says on POSIX and on Windows when another process has the file, and when this one has.
_LOCK_MESSAGES = ("Could not set lock", "used by another process", "already open in", "file handle conflict")

# Without a write-ahead log a killed writer leaves the last checkpoint, which the next read catches up from.
# Small row groups go to disk as they fill, which lowers a replay's peak memory.
_FOR_WRITING = "RECOVERY_MODE 'no_wal_writes', ROW_GROUP_SIZE 32768"

# A file's lock belongs to the whole process, so its threads take turns by these, one for each process and file.
_mutexes: dict[tuple[int, Path], threading.RLock] = {}


class Snapshot(Database):
    """An up-to-date cache, for the length of one operation."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, manifest: Manifest) -> None:
        super().__init__(connection)
        self.manifest = manifest


class Copy(Snapshot):
    """A snapshot in a `file` and an instance of its own, which no one else waits for."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, file: Path, original: "Cache") -> None:
        super().__init__(connection, attach_copy(connection, file, "cache").manifest)
        self.file = file
        self.original = original


class _LockedError(Exception):
    pass


class Cache:
    """The projection of some logs, kept in the file `path` or, without one, in memory."""

    def __init__(self, path: Path | None, logs: Logs) -> None:
        self.path = path
        self.logs = logs
        self._mutex = _mutexes.setdefault((os.getpid(), path), threading.RLock()) if path else threading.RLock()
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._private: duckdb.DuckDBPyConnection | None = None

    @staticmethod
    def shared(path: Path | None, logs: Logs) -> "Cache":
        """Return the process's one cache for these logs: starting DuckDB costs more than a search."""
        return _shared(path, logs, os.getpid())

    def read(self, operation: Callable[[Snapshot], T]) -> T:
        """Run `operation` on the current state. It is run again if DuckDB meets a damaged or missing file."""
        with self._mutex:
            return self._mending(lambda: self._read(operation, None))

    def rebuild(self, operation: Callable[[Snapshot], T], progress: Progress | None = None) -> T:
        """Like `read`, but from every byte of the logs."""
        with self._mutex:
            self.discard()
            return self._read(operation, progress)

    def read_apart(self, operation: Callable[[Copy], T]) -> T:
        """Like `read`, but on a copy, so that `operation` may take any time and change any setting."""
        from tempfile import TemporaryDirectory

        def on_a_copy() -> T:
            with TemporaryDirectory(prefix="mem-") as folder, closing(connect()) as connection:
                file = Path(folder, "cache.duckdb")
                self.read(lambda db: self._copy(db, file))
                with explained(file):
                    return operation(Copy(connection, file, self))

        return self._mending(on_a_copy)

    def discard(self) -> None:
        """Delete the cache. Deleted rows stay in a DuckDB file, so this is the only way to be rid of text."""
        with self._mutex:
            for connection in (self._connection, self._private):
                if connection:
                    connection.close()
            self._connection = self._private = None
            if self.path:
                for file in (self.path, Path(f"{self.path}.wal")):
                    with suppress(OSError):
                        file.unlink()

    def _mending(self, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except DamagedError:
            self.discard()
        except StorageError as error:
            if not isinstance(error.__cause__, duckdb.IOException):  # as when another process merges files of vectors
                raise
        return attempt()

    def _read(self, operation: Callable[[Snapshot], T], progress: Progress | None) -> T:
        with explained(self.path):
            try:
                return operation(self._from_file(progress) or self._in_memory(progress))
            finally:
                self._detach()

    def _from_file(self, progress: Progress | None) -> Snapshot | None:
        """Leave the file attached, read-only and current, or return None if that cannot be done."""
        # With a private copy at hand there is no reason to wait for the file.
        deadline = time.monotonic() + (0 if self._private else PATIENCE_SECONDS)
        discarded = False
        while self.path:
            try:
                snapshot = self._caught_up(self.path, progress)
            except _LockedError:
                if time.monotonic() > deadline:
                    break
                time.sleep(random.uniform(0.002, 0.02))
            except (duckdb.Error, DamagedError, msgspec.DecodeError, UnicodeDecodeError, OSError):
                if discarded or self._private:
                    break
                self.discard()
                discarded = True
            else:
                self._private = None
                return snapshot
        self._detach()
        return None

    def _caught_up(self, path: Path, progress: Progress | None) -> Snapshot:
        if path.exists():
            db = self._attach(path, "READ_ONLY")
            if (manifest := _manifest(db)) and manifest.is_current(self.logs):
                return Snapshot(db.connection, manifest)
        path.parent.mkdir(parents=True, exist_ok=True)
        db = self._attach(path, _FOR_WRITING)
        self._refreshed(db, progress)
        db.connection.execute("CHECKPOINT")  # so that a full disk is an error here, and not a stale answer below
        db = self._attach(path, "READ_ONLY")
        if not (manifest := _manifest(db)):  # another process has just begun a new file
            raise _LockedError
        return Snapshot(db.connection, manifest)

    def _attach(self, path: Path, options: str) -> Database:
        self._detach()
        connection = self._connection = self._connection or connect()
        try:
            connection.execute(f"ATTACH {quoted(str(path))} AS cache (TYPE duckdb, {options}); USE cache")
        except duckdb.Error as error:
            if any(message in str(error) for message in _LOCK_MESSAGES):
                raise _LockedError from error
            raise
        return Database(connection)

    def _detach(self) -> None:
        if self._connection:
            try:
                self._connection.execute("USE memory; DETACH DATABASE IF EXISTS cache")
            except duckdb.Error:
                self._connection.close()  # the one sure way to let go of the file, whatever state it is in
                self._connection = None

    def _copy(self, db: Snapshot, file: Path) -> None:
        """Closing any handle of a file drops the process's lock on it, so this must be an operation's last step."""
        import shutil

        try:
            if self.path and not self._private:
                shutil.copyfile(self.path, file)
            else:
                db.connection.execute(f"ATTACH {quoted(str(file))} AS apart; COPY FROM DATABASE cache TO apart")
                db.connection.execute("DETACH apart")
        except OSError as error:
            raise StorageError(
                f"Cannot copy the cache to {file.parent}: {error.strerror}.", "Free some space, or set TMPDIR."
            ) from error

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
                manifest = Manifest(CACHE_FORMAT)
            refresh(db, self.logs, manifest, progress)
        except BaseException:
            db.connection.rollback()
            raise
        finally:
            if collecting:
                gc.enable()
        db.connection.commit()
        return Snapshot(db.connection, manifest)


def attach_copy(connection: duckdb.DuckDBPyConnection, file: Path, name: str) -> Snapshot:
    """Attach a copy of a cache under `name`, and use it."""
    connection.execute(f"ATTACH {quoted(str(file))} AS {name} (TYPE duckdb, READ_ONLY); USE {name}")
    return Snapshot(connection, _manifest(Database(connection)) or Manifest(CACHE_FORMAT))


def _manifest(db: Database) -> Manifest | None:
    """Return None for a database that is still empty."""
    try:
        [(json,)] = db.rows("refresh.manifest")
    except duckdb.CatalogException:
        return None
    manifest = msgspec.json.decode(json, type=Manifest)
    if manifest.format != CACHE_FORMAT:
        raise DamagedError("The cache is of another format.")
    return manifest


@functools.lru_cache(maxsize=8)
def _shared(path: Path | None, logs: Logs, process: int) -> Cache:
    return Cache(path, logs)
