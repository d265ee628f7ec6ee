"""Reading the files that memories cite: in the working tree, at a commit or through history. Nothing is fetched."""

import codecs
import functools
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import msgspec

from eventlog import git
from eventlog.errors import StorageError
from memreplay.staleness import renames
from memreplay.staleness.symbols import Code, Span
from memreplay.store.store import MAX_BYTES, Store
from projections.citations import split_lines

_MOST_READ = 200
MAX_CITED_BYTES = 2**27
_MOST_COMMITS = 200
_COMMITS_PER_READ = 10
_MOST_LINES = 20_000  # a diff can take quadratic time
_ALIKE = 0.5
PARTIAL = (
    "This partial clone lacks old contents, which mem does not fetch, so a commit may go unnamed. "
    "`git log -p -- FILE` fetches a file's."
)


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
        self.past = functools.cache(self._past)

    def fetch(self, paths: set[str]) -> None:
        """Read many at once, which for a commit's takes one process."""
        wanted = [path for path in paths if path not in self._contents]
        for path, content in zip(wanted, self.store.contents(wanted), strict=True):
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
            [content] = self.store.contents([path], MAX_CITED_BYTES)
            self._whole[path] = normalised(content or b"")
            if len(content or b"") == MAX_CITED_BYTES:
                self.store.warn(f"Only the first {MAX_CITED_BYTES >> 20} MiB of {path} are watched for changes.")
        return self._whole[path]

    def _past(self, name: str) -> bytes | None:
        """Return the start of one of git's blobs, normalised, if it is at hand."""
        with suppress(StorageError, KeyError):
            return normalised(self.store.stored([name] if self.store.places.top else [], git.OFFLINE)[name][:MAX_BYTES])
        return None

    def _has(self, path: str) -> bool:
        return self.read(path) is not None or (not self.store.commit and (self.store.root / path).is_dir())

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

    @functools.cached_property
    def _head(self) -> str | None:
        return self.store.head()

    @functools.cached_property
    def _staged_renames(self) -> dict[str, str]:
        return {} if self.store.commit else git.renames(self.store.root, "diff-index", "--cached", "HEAD")

    @functools.cached_property
    def _listed(self) -> tuple[list[str], list[str]]:
        tracked = git.paths(self.store.root, "ls-tree", "-r", self._head) if self._head else []
        return tracked, self.store.untracked()


class Commit(msgspec.Struct, frozen=True):
    hash: str
    author: str
    time: datetime
    subject: str


class FileCommit(NamedTuple):
    """One commit's change to one file, with the blobs before and after."""

    commit: Commit
    status: str
    before: str
    after: str


@functools.lru_cache(maxsize=256)
def edits_of(root: Path, head: str, path: str) -> list[FileCommit]:
    """Return the latest changes to a file, newest first, through its renames."""
    options = ("--raw", "--no-abbrev", f"-{_MOST_COMMITS}", "--format=%x00%H%x00%an%x00%ct%x00%s%x00", head)
    # Following compares contents, which a partial clone may lack.
    output = git.ask(root, "log", "--follow", *options, "--", path) or git.ask(root, "log", *options, "--", path)
    fields = (output or "").split("\0")[1:]
    edits = []
    for at in range(0, len(fields), 5):
        hash, author, time, subject, raw = fields[at : at + 5]
        if raw.strip():
            _, _, before, after, status = raw.split()[:5]
            commit = Commit(hash, author, datetime.fromtimestamp(int(time), UTC), subject)
            edits.append(FileCommit(commit, status[0], before, after))
    return edits


def with_contents(root: Path, edits: Sequence[FileCommit]) -> Iterator[tuple[FileCommit, bytes | None, bytes | None]]:
    """Raises StorageError on reaching a content that a partial clone lacks."""
    for start in range(0, len(edits), _COMMITS_PER_READ):
        batch = edits[start : start + _COMMITS_PER_READ]
        names = [name for edit in batch for name in (edit.before, edit.after)]
        blobs = git.blobs(root, names, git.OFFLINE)
        if any(blob is None and name.strip("0") for name, blob in zip(names, blobs, strict=True)):
            raise StorageError(PARTIAL)  # as older versions of git do themselves
        contents = [blob and normalised(blob[:MAX_BYTES]) for blob in blobs]
        yield from zip(batch, contents[::2], contents[1::2], strict=True)


def new_home(files: CitedFiles, path: str, name: str, holds: Callable[[bytes], object]) -> str | None:
    """Return the file that defines the name just as `path` did. A mere namesake may have been there all along."""
    word = (re.findall(r"\w+", name) or [name])[-1]
    where = [files.store.commit] if files.store.commit else ["--untracked"]
    found = git.ask_paths(files.store.root, "grep", "-lIwF", "-e", word, *where)
    others = [each.removeprefix(f"{files.store.commit}:") for each in found]
    others = [each for each in others if each != path and os.path.splitext(each)[1] == os.path.splitext(path)[1]]
    homes = [other for other in others[:_MOST_READ] if holds(files.read(other) or b"")]
    return homes[0] if len(homes) == 1 else None


def edited_lines(files: CitedFiles, path: str, found_in: Callable[[bytes], Span | None]) -> Span | None:
    """Return what the cited lines have become, if a commit has them as they were. No read waits for this search."""
    root, head = files.store.root, files.store.head()
    with suppress(StorageError):
        for _, *versions in with_contents(root, edits_of(root, head, path) if head else []):
            for old in filter(None, reversed(versions)):
                if span := found_in(old):
                    return _through_diff(old.splitlines(), span, (files.read(path) or b"").splitlines())
    return None


def _through_diff(old: list[bytes], span: Span, new: list[bytes]) -> Span | None:
    """Return the lines that a diff puts in the span's place, unless they have little in common with it."""
    start, end = span[0] - 1, span[1]
    changes = SequenceMatcher(None, old, new).get_opcodes() if len(old) + len(new) <= _MOST_LINES else []
    lines: list[int] = []
    for _, first, last, new_first, new_last in changes:
        if first < end and start < last:
            block = range(new_first, new_last)
            lines += block[max(0, start - first) : end - first] if len(block) == last - first else block
    if not lines:
        return None
    before, after = (re.findall(rb"\w+", b" ".join(each)) for each in (old[start:end], new[lines[0] : lines[-1] + 1]))
    return (lines[0] + 1, lines[-1] + 1) if SequenceMatcher(None, before, after).quick_ratio() >= _ALIKE else None
