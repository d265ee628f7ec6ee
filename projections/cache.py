"""The cache: held for one operation at a time, always brought up to date, and never a reason to fail.

DuckDB lets in many readers or one writer, per process. So an operation has the file read-only, and it is taken for
writing only to catch up with the log. A damaged file is rebuilt; one that stays locked or cannot be written gives
way to a private copy in memory.
"""

import errno
import functools
import os
import random
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import duckdb
import msgspec

from eventlog.errors import StorageError, trying_to
from projections.database import DamagedError, Database, connect, explained, quoted
from projections.refresh import CACHE_FORMAT, Logs, Manifest, Seen, refresh

T = TypeVar("T")

PATIENCE_SECONDS = 1.5
_PARALLEL_FROM = 20_000  # memories; with fewer, threads spend longer on meeting than they save

# What a file raises that is damaged, of another format, or out of reach.
_UNUSABLE = (duckdb.Error, DamagedError, msgspec.DecodeError, UnicodeDecodeError, OSError)

# What DuckDB says on POSIX and on Windows when another process has the file, and when this one has.
_LOCK_MESSAGES = ("Could not set lock", "used by another process", "already open in", "file handle conflict")

# Without a write-ahead log a killed writer leaves the last checkpoint, which the next read catches up from.
# Small row groups go to disk as they fill, which lowers a replay's peak memory.
# A checkpoint writes whole blocks, and a read fetches them, so small ones suit a cache that changes by a row at a time.
_FOR_WRITING = "RECOVERY_MODE 'no_wal_writes', ROW_GROUP_SIZE 32768, BLOCK_SIZE 32768"

# A file's lock belongs to the whole process, so its threads take turns by these, one for each process and file.
_mutexes: dict[tuple[int, Path], threading.RLock] = {}

# Starting DuckDB costs more than a search, so an instance with nothing attached waits here, by process, for any file.
_idle: dict[int, list[Database]] = {}


class Snapshot(Database):
    """An up-to-date cache, for the length of one operation."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, manifest: Manifest) -> None:
        super().__init__(connection)
        self.manifest = manifest


class Cache:
    """The projection of some logs, kept in the file `path` or, without one, in memory."""

    def __init__(self, path: Path | None, logs: Logs) -> None:
        self.path = path
        self.logs = logs
        self._mutex = _mutex_of(path) if path else threading.RLock()
        self._private: Database | None = None
        self._may_borrow = True

    def read(self, operation: Callable[[Snapshot], T]) -> T:
        """Run `operation` on the current state."""
        with self._mutex:
            return self._mending(lambda: self._read(operation))

    def read_apart(self, operation: Callable[[Snapshot], T]) -> T:
        """Like `read`, but on a copy, so that `operation` may take any time and change any setting."""

        def on_a_copy() -> T:
            with TemporaryDirectory(prefix="mem-") as folder, closing(connect()) as connection:
                file = Path(folder, "cache.duckdb")
                self.read(lambda db: self.copy(db, file))
                with explained(file):
                    return operation(attach_copy(connection, file, "cache"))

        return self._mending(on_a_copy)

    def copy(self, db: Snapshot, file: Path) -> None:
        """Closing any handle of a file drops the process's lock on it, so this must be an operation's last step."""
        if self.path and not self._private:
            with trying_to(f"copy the cache to {file.parent}", "Free some space, or set TMPDIR."):
                shutil.copyfile(self.path, file)
        else:
            db.connection.execute(f"ATTACH {quoted(str(file))} AS apart; COPY FROM DATABASE cache TO apart")
            db.connection.execute("DETACH apart")

    def discard(self) -> None:
        """Delete the cache. Deleted rows stay in a DuckDB file, so this is the only way to be rid of text."""
        with self._mutex:
            self._may_borrow = False  # a sibling could bring back the damage, or the text
            if self._private:
                self._private.connection.close()
                self._private = None
            for file in (self.path, f"{self.path}.wal") if self.path else ():
                with suppress(OSError):
                    os.unlink(file)

    def _mending(self, attempt: Callable[[], T]) -> T:
        """Run `attempt`, and again if DuckDB meets a damaged or missing file."""
        try:
            return attempt()
        except DamagedError:
            self.discard()
        except StorageError as error:
            if not isinstance(error.__cause__, duckdb.IOException):  # as when another process merges files of vectors
                raise
        return attempt()

    def _read(self, operation: Callable[[Snapshot], T]) -> T:
        with explained(self.path), ExitStack() as held:
            db = (self.path and self._from_file(self.path, held)) or self._in_memory()
            db.rows("RESET threads" if db.manifest.memories >= _PARALLEL_FROM else "SET threads = 1")
            return operation(db)

    def _from_file(self, path: Path, held: ExitStack) -> Snapshot | None:
        """Leave the file `held`, read-only and current, or return None if that cannot be done."""
        # With a private copy at hand there is no reason to wait for the file.
        deadline = time.monotonic() + (0 if self._private else PATIENCE_SECONDS)
        discarded = False
        while True:
            try:
                snapshot = self._caught_up(path, held)
            except _LockedError:
                held.close()
                if time.monotonic() > deadline:
                    return None
                time.sleep(random.uniform(0.002, 0.02))
            except _UNUSABLE:
                held.close()
                if discarded or self._private:
                    return None
                self.discard()
                discarded = True
            else:
                self._private = None
                return snapshot

    def _caught_up(self, path: Path, held: ExitStack) -> Snapshot:
        if path.exists():
            db = held.enter_context(_attached(path))
            if (manifest := Manifest.of(db)) and manifest.is_current(self.logs):
                return Snapshot(db.connection, manifest)
            held.close()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            if self._may_borrow:
                _borrow(path)
        with _attached(path, write=True) as db:
            refresh(db, self.logs)
            db.rows("CHECKPOINT")  # so that a full disk is an error here, and not a stale answer below
        db = held.enter_context(_attached(path))
        manifest = Manifest.of(db)
        if manifest and all(manifest.logs.get(scope, Seen()).place == repr(log) for scope, log in self.logs):
            return Snapshot(db.connection, manifest)
        raise _LockedError  # another process has just put a new file in its place

    def _in_memory(self) -> Snapshot:
        if self._private is None:
            self._private = Database(connect(threads=1))
            self._private.rows("ATTACH ':memory:' AS cache; USE cache")
        return Snapshot(self._private.connection, refresh(self._private, self.logs))


def attach_copy(connection: duckdb.DuckDBPyConnection, file: Path, name: str) -> Snapshot:
    """Attach a copy of a cache under `name`, and use it."""
    connection.execute(f"ATTACH {quoted(str(file))} AS {name} (TYPE duckdb, READ_ONLY); USE {name}")
    return Snapshot(connection, Manifest.of(Database(connection)) or Manifest(CACHE_FORMAT))


@functools.lru_cache(maxsize=8)
def shared(path: Path, logs: Logs, process: int) -> Cache:
    """Return a process's one cache for these logs, so that a private copy outlasts an operation."""
    return Cache(path, logs)


class _LockedError(Exception):
    pass


def _mutex_of(path: Path) -> threading.RLock:
    return _mutexes.setdefault((os.getpid(), path), threading.RLock())


@contextmanager
def _attached(path: Path, *, write: bool = False) -> Iterator[Database]:
    """Hold the file, for a caller that holds its mutex."""
    idle = _idle.setdefault(os.getpid(), [])
    try:
        db = idle.pop()
    except IndexError:
        db = Database(connect(threads=1))
    try:
        _attach(db, path, _FOR_WRITING if write else "READ_ONLY")
        yield db
    finally:
        try:
            db.rows("USE memory; DETACH DATABASE IF EXISTS cache")
            idle.append(db)
        except duckdb.Error:
            db.connection.close()  # the one sure way to let go of the file, whatever state it is in


def _attach(db: Database, path: Path, options: str) -> None:
    try:
        db.rows(f"ATTACH {quoted(str(path))} AS cache (TYPE duckdb, {options}); USE cache")
    except duckdb.Error as error:
        has_locks = os.strerror(errno.ENOLCK) not in str(error)  # a network disk may not, and waiting is no use
        if has_locks and any(message in str(error) for message in _LOCK_MESSAGES):
            raise _LockedError from error
        raise


def _borrow(path: Path) -> None:
    """Make the file from the newest sibling that is free and will do. Catching up then compares every log file."""
    for sibling in _siblings(path):
        if not path.exists() and _mutex_of(sibling).acquire(blocking=False):
            try:
                with suppress(_LockedError, *_UNUSABLE), _attached(sibling) as db:  # which keeps writers out
                    if Manifest.of(db):
                        partial = shutil.copyfile(sibling, f"{path}.{os.getpid()}.part")
                        os.link(partial, path)  # unlike a rename, never replaces a file that another process has made
            finally:
                _mutex_of(sibling).release()
    for left in path.parent.glob(f"{path.name}.*.part"):  # ours, and any that a killed hook left
        with suppress(OSError):
            left.unlink()


def _siblings(path: Path) -> list[Path]:
    """Return the files at the same place in the git folders of the clone's other worktrees, the newest first."""
    own = next((folder for folder in path.parents if (folder / "HEAD").is_file()), None)
    if own is None:
        return []
    common = own.parents[1] if (own / "commondir").is_file() else own
    times = {}
    for folder in {common, *common.glob("worktrees/*")} - {own}:
        with suppress(OSError):
            file = folder / path.relative_to(own)
            times[file] = file.stat().st_mtime
    return sorted(times, key=times.__getitem__, reverse=True)
