"""One project as operations see it: its files, logs and cache, and who is using them."""

import functools
import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, StorageError
from eventlog.events import SCOPES, Event, Scope, Source
from eventlog.logs import PROJECT_LOG, FolderLog, Log, RevisionLog, append, pack_files
from memreplay.store import erasing
from memreplay.store.config import SHARED, Config, Settings
from memreplay.store.places import MARKER, Places, adopt_private_files, bytes_in, left_out
from memreplay.text.sanitise import counted, one_line
from memreplay.text.secrets import redact
from projections import queries
from projections.cache import Cache, Snapshot, shared

MAX_BYTES = 8 * 2**20

# Without git there is no list of what to ignore.
_NOT_THE_PROJECTS = (MARKER, ".git", ".hg", ".svn", ".venv", ".tox", ".cache", "node_modules")
_MOST_FOLDERS = 20_000

T = TypeVar("T")

_MOST_WARNED = 5


def blob_id(content: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


class _PurgedError(Exception):
    """Ends a read that has met new purges, since heeding them deletes the cache that it holds."""


class Caller(msgspec.Struct, frozen=True):
    """What the front end knows of who is writing. `via` is manual, mcp, hook or import."""

    via: str = "manual"
    client: str | None = None
    session: str | None = None
    agent: str | None = None  # which of the session's agents, if a hook has said; "" is the main one


class Store:
    """With `commit`, it is the read-only project that a clone at that commit would have, read from git.

    The folder need not be in a repository. Making one reads and changes nothing.
    """

    def __init__(self, places: Places, caller: Caller, warn: Callable[[str], None], commit: str | None = None) -> None:
        self.places = places
        self.root = Path(places.root)
        self.caller = caller
        self.commit = commit
        self.log: Log = RevisionLog(self.root, commit) if commit else FolderLog(places.project_log, places.git_folder)
        self._warn = warn
        self._warned: set[str] = set()

    @functools.cached_property
    def settings(self) -> Settings:
        return Settings((self.contents([SHARED])[0] or b"") if self.commit else self.places)

    @functools.cached_property
    def config(self) -> Config:
        for fault in self.settings.faults[:_MOST_WARNED]:
            self.warn(f"{fault.problem} {fault.fix}")
        return self.settings.config

    @functools.cached_property
    def cache(self) -> Cache:
        logs: dict[Scope, Log] = {scope: FolderLog(self.places.log(scope)) for scope in SCOPES}
        logs["project"] = self.log
        if self.commit:
            del logs["local"]
            return Cache(None, tuple(logs.items()))
        adopt_private_files(self.places)
        if error := left_out(self.places):
            self.warn(str(error))
        return shared(Path(self.places.cache_folder, "cache.duckdb"), tuple(logs.items()), os.getpid())

    def at(self, commit: str) -> "Store":
        return Store(self.places, self.caller, self._warn, commit)

    def require_writable(self) -> None:
        """Whatever changes a log, the private copy or git asks this first."""
        if self.commit:
            raise InvalidInputError("A past commit cannot be changed.", "Leave out --at.")

    def warn(self, message: str) -> None:
        """Tell the user, once."""
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def read(self, operation: Callable[[Snapshot], T]) -> T:
        """Run `operation` on the current state of the logs."""
        _ = self.config  # its faults are told with any read, and a commit's comes from git: not while the cache is held

        def checked(db: Snapshot, heeding: bool = not self.commit) -> T:
            if heeding and db.manifest.purged and (new := {*db.manifest.purged} - self.places.ids_in(erasing.HEEDED)):
                raise _PurgedError(new)
            if count := db.manifest.problems:
                first = queries.problems(db)[0]
                self.warn(
                    f"Skipped {counted(count, 'bad log line')}, such as {one_line(first.file)}:{first.line} "
                    f"({first.cause}). The `problems` view lists them."
                )
            return operation(db)

        try:
            return self.cache.read(checked)
        except _PurgedError as purged:
            with suppress(OSError, StorageError):  # a read never fails for this, and the next one tries again
                erasing.heed(self.places, self.cache, *purged.args)
        return self.cache.read(lambda db: checked(db, heeding=False))

    def append(self, scope: Scope, events: Sequence[Event]) -> None:
        """Write one operation's events. When this returns they are on disk."""
        self.require_writable()
        files = pack_files(events)
        append(Path(self.places.log(scope)), files)
        if scope == "project":
            try:
                append(Path(self.places.written_log), files)
            except StorageError as error:
                self.warn(f"Saved, but without the clone's private copy for `mem recover`. {error.problem}")
            ignored = self.places.top and self.ignores_log()
            if ignored and git.ask(self.root, "ls-files", "--", SHARED):  # else the project is private by choice
                self.warn(str(ignored))

    def source(self, via: str | None = None) -> Source:
        """Return the source for events written now. This runs git twice and needs no cache, so ask it before a read."""
        commit, branch = self._checked_out()
        details = {
            "client": self.caller.client,
            "session": self.caller.session,
            "author": git.ask(self.root, "config", "user.name") or os.environ.get("GIT_AUTHOR_NAME"),
            "branch": branch,
            "commit": self.commit or commit,
        }
        cleaned = {name: redact(one_line(value[:200]))[0] for name, value in details.items() if value}
        return Source(via or self.caller.via, **cleaned)

    def branch(self) -> str | None:
        return self._checked_out()[1]

    def head(self) -> str | None:
        return self.commit or self._checked_out()[0]

    def has_git(self) -> bool:
        """Whether this is a repository that git will work in. If git refuses, the user is told why."""
        if self.places.top and (error := git.refusal(self.root)):
            self.warn(str(error))
            return False
        return bool(self.places.top)

    def ignores_log(self) -> StorageError | None:
        """Return the error that names the rule, if git would overlook a new log file."""
        asked = b"%b/2000-01/0.jsonl\0" % PROJECT_LOG.encode()
        try:
            said = git.run(self.root, "check-ignore", "-vz", "--stdin", stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"})
        except StorageError:
            return None
        file, line, rule = (one_line(each) for each in said.decode(errors="replace").split("\0")[:3])
        if rule.startswith("!"):
            return None
        return StorageError(
            f"Git ignores {PROJECT_LOG}, so new memories will not reach your team.",
            f"Remove or narrow the rule `{rule}` at {file}:{line}.",
        )

    def _checked_out(self) -> tuple[str | None, str | None]:
        """Return the commit and the branch. A new repository lacks the one, and a detached HEAD the other."""
        if not self.places.top:
            return None, None
        if both := git.ask(self.root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"):
            commit, ref = both.split("\n")[:2]
            return commit, ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
        return None, git.ask(self.root, "branch", "--show-current") if self.has_git() else None

    def contents(self, paths: Sequence[str], most: int = MAX_BYTES) -> list[bytes | None]:
        """Return the start of each file; None if there is no such file inside the project."""
        if self.commit:
            stored = self.stored(f"{self.commit}:./{path}" for path in paths)
            return [(blob := stored.get(f"{self.commit}:./{path}")) and blob[:most] for path in paths]
        contents = {path: bytes_in(self.places.root, path, most) for path in paths}
        if self.places.may_be_sparse and None in contents.values():
            with suppress(StorageError):  # what a sparse checkout omits is not gone
                omitted = {entry[2:] for entry in git.paths(self.root, "ls-files", "-t") if entry[0] == "S"}
                absent = (f":./{path}" for path in paths if contents[path] is None and path in omitted)
                contents |= {name[3:]: blob[:most] for name, blob in self.stored(absent, git.OFFLINE).items()}
        return [contents[path] for path in paths]

    def stored(self, names: Iterable[str], env: Mapping[str, str] | None = None) -> dict[str, bytes]:
        """Return the files that git has by these names, such as `HEAD:./path`. None leads out of the project."""
        asked = [name for name in dict.fromkeys(names) if name.isprintable() and ".." not in name.split("/")]
        blobs = zip(asked, git.blobs(self.root, asked, env), strict=True)
        return {name: blob for name, blob in blobs if blob is not None}

    def files(self, ignored: bool = True) -> list[str]:
        """Return the files that git does not ignore, and `ignored` ones in their folders, such as AGENTS.local.md."""
        if self.commit:
            return git.paths(self.root, "ls-tree", "-r", "--name-only", self.commit)
        if self.has_git():
            asked = ("ls-files", "--others", "--exclude-standard")
            beside = git.paths(self.root, *asked, "--ignored", "--directory") if ignored else []
            return git.paths(self.root, *asked, "--cached", env=git.OFFLINE) + [
                path for path in beside if path[-1] != "/"
            ]
        found = []
        for folder, inner, names in islice(os.walk(self.root), _MOST_FOLDERS):
            inner[:] = [name for name in inner if name not in _NOT_THE_PROJECTS]
            found += [Path(folder, name).relative_to(self.root).as_posix() for name in names]
        return found

    def untracked(self) -> list[str]:
        if self.commit or not self.has_git():
            return []
        return git.paths(self.root, "ls-files", "--others", "--exclude-standard", f"--exclude={MARKER}")

    def changed_since(self, commit: str) -> list[str]:
        """By way of the index: straight to the working tree, git's time grows with the square of a folder's size."""
        steps = [(commit, self.commit)] if self.commit else [("--cached", commit), ()]
        diff = ("diff", "--name-only", "--no-renames", "--relative")
        return sorted(set(self.untracked()).union(*(git.paths(self.root, *diff, *sides, "--") for sides in steps)))
