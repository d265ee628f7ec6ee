"""Reading the files that memories cite, from the working tree or a commit, and following their renames."""

import codecs
import functools
import os
from collections.abc import Collection
from contextlib import suppress

from eventlog import git
from eventlog.errors import StorageError
from memreplay.staleness import renames
from memreplay.staleness.symbols import Code
from memreplay.store.store import MAX_BYTES, Store
from projections.citations import split_lines

_MOST_READ = 200
MAX_CITED_BYTES = 2**27


def normalised(content: bytes) -> bytes:
    """Line ends and a byte order mark are no change."""
    lines = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return lines if lines.endswith(b"\n") or not lines else lines + b"\n"


class CitedFiles:
    """The project's files for the length of one read; each is read at most once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._contents: dict[str, bytes | None] = {}
        self._cut: set[str] = set()
        self._whole: dict[str, bytes] = {}
        self.source = functools.cache(lambda path: Code(self.read(path) or b""))
        self._past: dict[str, bytes | None] = {}

    def fetch(self, paths: set[str]) -> None:
        """Read many at once, which for a commit's takes one process."""
        wanted = [path for path in paths if path not in self._contents]
        for path, content in zip(wanted, self.store.tree.read(wanted), strict=True):
            self._contents[path] = content and normalised(content)
            if content and len(content) == MAX_BYTES:
                self._cut.add(path)

    def read(self, path: str) -> bytes | None:
        """Return the start of the file, normalised; None if there is no such file inside the project."""
        if path not in self._contents:
            self.fetch({path})
        return self._contents[path]

    def read_for(self, citation: str, path: str) -> bytes:
        """Return what an anchor describes: of a whole file only the start, but cited lines may be anywhere in it."""
        if self.read(path) is None or path not in self._cut or split_lines(citation)[0] == citation:
            return self.read(path) or b""
        if path not in self._whole:
            [content] = self.store.tree.read([path], MAX_CITED_BYTES)
            self._whole[path] = normalised(content or b"")
            if len(content or b"") == MAX_CITED_BYTES:
                self.store.warn(f"Only the first {MAX_CITED_BYTES >> 20} MiB of {path} are watched for changes.")
        return self._whole[path]

    def past(self, name: str) -> bytes | None:
        """Return the start of one of git's blobs, normalised, if it is at hand."""
        if name not in self._past and self.store.places.top:
            self._past[name] = None
            with suppress(StorageError, KeyError):
                self._past[name] = normalised(self.store.tree.stored([name], git.OFFLINE)[name][:MAX_BYTES])
        return self._past.get(name)

    def renamed_to(self, path: str) -> str | None:
        """Return where git says that a missing file went."""
        now = self.moves([path]).get(path)
        return now if now and self.read(now) is not None else None

    def moves(self, paths: Collection[str]) -> dict[str, str]:
        """Return where git says that missing files and folders went."""
        if not paths or not self._head:
            return {}
        return renames.follow(self.store.root, self._head, paths, self._staged_renames, self._has)

    def possible_copies(self, path: str, blob: str) -> list[str]:
        """Return files that may be a missing one under a name that history does not show: a move not yet staged, or
        one beyond a shallow clone's horizon. `blob` starts the hash of its content."""
        tracked, untracked = self._listed
        alike = [other for other in untracked if os.path.splitext(other)[1] == os.path.splitext(path)[1]]
        return [entry.partition("\t")[2] for entry in tracked if f" blob {blob}" in entry] + alike[:_MOST_READ]

    def _has(self, path: str) -> bool:
        return self.read(path) is not None or (not self.store.commit and (self.store.root / path).is_dir())

    @functools.cached_property
    def _head(self) -> str | None:
        return self.store.head()

    @functools.cached_property
    def _staged_renames(self) -> dict[str, str]:
        return {} if self.store.commit else git.renames(self.store.root, "diff-index", "--cached", "HEAD")

    @functools.cached_property
    def _listed(self) -> tuple[list[str], list[str]]:
        tracked = git.paths(self.store.root, "ls-tree", "-r", self._head) if self._head else []
        return tracked, self.store.tree.untracked()
