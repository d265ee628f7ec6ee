"""The commits that changed a file, and finding cited code that is not where it was.

This searches history and other files, so no read waits for it. Nothing is fetched.
"""

import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import msgspec

from eventlog import git
from eventlog.errors import StorageError
from memreplay.staleness.cited_files import CitedFiles, normalised
from memreplay.staleness.symbols import Span
from memreplay.store.store import MAX_BYTES

_MOST_COMMITS = 200
_COMMITS_PER_READ = 10
_MOST_FILES = 200
_MOST_LINES = 20_000  # a diff can take quadratic time
_ALIKE = 0.5
PARTIAL = (
    "This partial clone lacks old contents, which mem does not fetch, so a commit may go unnamed. "
    "`git log -p -- FILE` fetches a file's."
)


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
    homes = [other for other in others[:_MOST_FILES] if holds(files.read(other) or b"")]
    return homes[0] if len(homes) == 1 else None


def edited_lines(files: CitedFiles, path: str, found_in: Callable[[bytes], Span | None]) -> Span | None:
    """Return what the cited lines have become in today's file, if a commit has them as they were."""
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
