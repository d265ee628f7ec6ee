"""One project's logs and cache, and who is using them. Every operation reads and writes through a Store."""

import functools
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from eventlog import git
from eventlog.append import append, pack_files
from eventlog.errors import InvalidInputError, StorageError
from eventlog.events import SCOPES, Event, Scope, Source
from eventlog.logs import FolderLog, Log, RevisionLog
from memreplay.store import config
from memreplay.store.places import Places
from projections import reads
from projections.cache import Cache, Snapshot
from projections.plain import counted, one_line

T = TypeVar("T")


class Caller(msgspec.Struct, frozen=True):
    """What the front end knows of who is writing. `via` is manual, mcp, hook or import."""

    via: str = "manual"
    client: str | None = None
    session: str | None = None


class Store:
    """With `commit`, it is the read-only project that a clone at that commit would have."""

    def __init__(self, places: Places, caller: Caller, warn: Callable[[str], None], commit: str | None = None) -> None:
        self.places = places
        self.root = Path(places.root)
        self.caller = caller
        self.commit = commit
        self._warn = warn
        self._warned: set[str] = set()
        self.config = config.load(self._committed_config())
        self._adopt_private_log()

    @functools.cached_property
    def cache(self) -> Cache:
        logs: dict[Scope, Log] = {scope: FolderLog(self.places.log(scope)) for scope in SCOPES}
        if self.commit:
            return Cache(None, (("project", RevisionLog(self.root, self.commit)), ("global", logs["global"])))
        return Cache.shared(Path(self.places.cache_folder, "cache.duckdb"), tuple(logs.items()))

    def at(self, commit: str) -> "Store":
        return Store(self.places, self.caller, self._warn, commit)

    def warn(self, message: str) -> None:
        """Tell the user, once."""
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def read(self, operation: Callable[[Snapshot], T], *, apart: bool = False) -> T:
        """Run `operation` on the current state of the logs."""

        def warned(db: Snapshot) -> T:
            if count := db.manifest.problems:
                first = reads.problems(db)[0]
                self.warn(
                    f"Skipped {counted(count, 'bad log line')}, such as {one_line(first.file)}:{first.line} "
                    f"({first.cause}). The `problems` view lists them."
                )
            return operation(db)

        return self.cache.read_apart(warned) if apart else self.cache.read(warned)

    def append(self, scope: Scope, events: Sequence[Event]) -> None:
        """Write one operation's events. When this returns they are on disk."""
        self.append_files(scope, pack_files(events))

    def append_files(self, scope: Scope, files: Mapping[str, bytes]) -> None:
        if self.commit:
            raise InvalidInputError("A past commit cannot be changed.", "Leave out --at.")
        append(Path(self.places.log(scope)), files)
        if scope == "project":
            try:
                append(Path(self.places.written_log), files)
            except StorageError as error:
                self.warn(f"Saved, but without the clone's private copy for `mem recover`. {error.problem}")

    def source(self, via: str | None = None) -> Source:
        """Return the source for events written now."""
        from memreplay.values.secrets import redact

        details = {
            "client": self.caller.client,
            "session": self.caller.session,
            "author": git.ask(self.root, "config", "user.name") or os.environ.get("GIT_AUTHOR_NAME"),
            "branch": self.branch(),
            "commit": self.head(),
        }
        cleaned = {name: redact(one_line(value[:200]))[0] for name, value in details.items() if value}
        return Source(via or self.caller.via, **cleaned)

    def branch(self) -> str | None:
        """The branch that is checked out, even before its first commit; None for a detached HEAD or without git."""
        return git.ask(self.root, "branch", "--show-current") if self.places.top else None

    def head(self) -> str | None:
        return self.commit or (self.places.top and git.ask(self.root, "rev-parse", "--verify", "--quiet", "HEAD"))

    def _committed_config(self) -> bytes:
        if self.commit:
            return git.blobs(self.root, [f"{self.commit}:./.mem/config.toml"])[0] or b""
        path = Path(self.places.project_config)
        if path.is_symlink():
            raise StorageError(f"{path} is a symbolic link, which mem does not follow.", "Replace it with a file.")
        return path.read_bytes() if path.is_file() else b""

    def _adopt_private_log(self) -> None:
        """After `git init` in a plain folder, its private memories belong in the repository's git folder."""
        if self.places.top and os.path.isdir(old := self.places.folder_without_git):
            shutil.copytree(old, self.places.clone_folder, dirs_exist_ok=True)
            shutil.rmtree(old)
