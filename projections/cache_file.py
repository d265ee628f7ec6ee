"""Holding one cache's file: its locks, and making it from the cache of another worktree."""

import os
import random
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import msgspec

from projections.database import DamagedError, Database, connect, quoted
from projections.manifest import Manifest

# What a file raises that is damaged, of another format, or out of reach.
UNUSABLE = (duckdb.Error, DamagedError, msgspec.DecodeError, UnicodeDecodeError, OSError)

# What DuckDB says on POSIX and on Windows when another process has the file, and when this one has.
_LOCK_MESSAGES = ("Could not set lock", "used by another process", "already open in", "file handle conflict")

# Without a write-ahead log a killed writer leaves the last checkpoint, which the next read catches up from.
# Small row groups go to disk as they fill, which lowers a replay's peak memory.
_FOR_WRITING = "RECOVERY_MODE 'no_wal_writes', ROW_GROUP_SIZE 32768"

_SIBLING_PATIENCE_SECONDS = 0.4  # enough for one that is catching up, but not for one that is replaying

# A file's lock belongs to the whole process, so its threads take turns by these, one for each process and file.
_mutexes: dict[tuple[int, Path], threading.RLock] = {}


class LockedError(Exception):
    pass


class CacheFile:
    """The file at `path`, and the DuckDB instance that attaches it. Hold `mutex` to use either."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.mutex = _mutex(path)
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._attached = False

    def attach(self, *, write: bool) -> Database:
        return self._attach(self.path, _FOR_WRITING if write else "READ_ONLY")

    def detach(self) -> None:
        if self._connection and self._attached:
            try:
                self._connection.execute("USE memory; DETACH DATABASE IF EXISTS cache")
                self._attached = False
            except duckdb.Error:
                self._close()  # the one sure way to let go of the file, whatever state it is in

    def delete(self) -> None:
        self._close()
        for file in (self.path, Path(f"{self.path}.wal")):
            with suppress(OSError):
                file.unlink()

    def borrow(self) -> None:
        """Make the file from the newest sibling that will do, if any. Catching up then compares every log file."""
        deadline = time.monotonic() + _SIBLING_PATIENCE_SECONDS
        waiting = _siblings(self.path)
        while waiting and not self.path.exists():
            sibling = waiting.pop(0)
            try:
                self._copy_from(sibling)
            except LockedError:
                if time.monotonic() < deadline:
                    waiting.append(sibling)
                    pause()
            except UNUSABLE:
                continue
        for partial in self.path.parent.glob(f"{self.path.name}.*.part"):  # ours, and any that a killed hook left
            with suppress(OSError):
                partial.unlink()

    def _copy_from(self, sibling: Path) -> None:
        if not (mutex := _mutex(sibling)).acquire(blocking=False):
            raise LockedError
        try:
            if Manifest.of(self._attach(sibling, "READ_ONLY")):  # the lock keeps writers out during the copy
                partial = shutil.copyfile(sibling, f"{self.path}.{os.getpid()}.part")
                os.link(partial, self.path)  # unlike a rename, never replaces a file that another process has made
        finally:
            self.detach()
            mutex.release()

    def _attach(self, path: Path, options: str) -> Database:
        self.detach()
        connection = self._connection = self._connection or connect()
        self._attached = True
        try:
            connection.execute(f"ATTACH {quoted(str(path))} AS cache (TYPE duckdb, {options}); USE cache")
        except duckdb.Error as error:
            if any(message in str(error) for message in _LOCK_MESSAGES):
                raise LockedError from error
            raise
        return Database(connection)

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def pause() -> None:
    """Wait before asking for a lock again."""
    time.sleep(random.uniform(0.002, 0.02))


def _mutex(path: Path) -> threading.RLock:
    return _mutexes.setdefault((os.getpid(), path), threading.RLock())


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
