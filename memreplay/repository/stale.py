"""The memories that the code has outgrown, each with the commit responsible."""

import functools
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from eventlog import git
from eventlog.errors import StorageError
from memreplay.repository.anchors import Anchor, anchors_of, with_staleness
from memreplay.repository.cited_files import CitedFiles, normalised
from memreplay.store.store import Store
from memreplay.store.trees import MAX_BYTES
from projections import review
from projections.citations import split_lines
from projections.memory import Memory, Staleness

_MOST_COMMITS = 200
_COMMITS_PER_READ = 10
_PARTIAL = (
    "This partial clone lacks old contents, which mem does not fetch, so a commit may go unnamed. "
    "`git log -p -- FILE` fetches a file's."
)


class Commit(msgspec.Struct, frozen=True):
    hash: str
    author: str
    time: datetime
    subject: str


class Cause(Staleness, frozen=True):
    """What made one citation stale. With neither a commit nor `uncommitted`, history does not say."""

    commit: Commit | None = None
    uncommitted: bool = False


class StaleMemory(Memory, frozen=True, kw_only=True):
    """A memory with a cause for each entry of `stale`."""

    causes: list[Cause]


class _Edit(NamedTuple):
    """One commit's change to one file, with the blobs before and after."""

    commit: Commit
    status: str
    before: str
    after: str


def stale(store: Store) -> list[StaleMemory]:
    """Check every live memory that cites a file. Those with changed lines or a missing file come first."""
    flagged = [memory for memory in with_staleness(store, store.read(review.anchored)) if memory.stale]
    flagged.sort(key=lambda memory: all(each.change == "file changed" for each in memory.stale))
    head = store.head() if flagged else None
    history = _History(store, head, flagged) if head else None
    return [
        StaleMemory(
            **msgspec.structs.asdict(memory),
            causes=[
                Cause(each.file, each.change, each.now, *history.blame(memory, each) if history else ())
                for each in memory.stale
            ],
        )
        for memory in flagged
    ]


class _History:
    def __init__(self, store: Store, head: str, memories: Sequence[Memory]) -> None:
        self.store = store
        self.root = store.root
        self.head = head
        self.present = CitedFiles(store)
        self.committed = CitedFiles(store.at(head))
        self.committed.fetch({path for memory in memories for each in memory.stale for path in _paths(each)})
        self.edits = functools.cache(self._edits)

    def blame(self, memory: Memory, staleness: Staleness) -> tuple[Commit | None, bool]:
        """Return the commit responsible, and whether uncommitted work is instead."""
        paths = _paths(staleness)
        path = next((each for each in paths if self.committed.read(each) is not None), paths[0])
        content = self.committed.read(path)
        if staleness.change == "missing":
            if content is not None:
                return None, True
            return next((edit.commit for edit in self.edits(path) if edit.status == "D"), None), False
        anchors = anchors_of(memory)[staleness.file]
        if _holds(anchors, content):
            return None, True
        saved = memory.updated.replace(microsecond=0)
        since = [edit.commit for edit in self.edits(path) if edit.status != "A" and edit.commit.time >= saved]
        try:
            for edit, before, after in self._with_contents(self.edits(path)):
                if _holds(anchors, before) and not _holds(anchors, after):
                    return edit.commit, False
        except StorageError:
            if len(since) != 1:
                self.store.warn(_PARTIAL)
                return None, False
        # What the memory saw was never committed, or is not at hand. The first commit since then replaced it.
        return (since[-1], False) if since else (None, content != self.present.read(paths[0]))

    def _edits(self, path: str) -> list[_Edit]:
        """Return the latest changes to a file, newest first, through its renames."""
        options = ("--raw", "--no-abbrev", f"-{_MOST_COMMITS}", "--format=%x00%H%x00%an%x00%ct%x00%s%x00", self.head)
        # Following compares contents, which a partial clone may lack.
        output = git.ask(self.root, "log", "--follow", *options, "--", path) or git.ask(
            self.root, "log", *options, "--", path
        )
        fields = (output or "").split("\0")[1:]
        edits = []
        for at in range(0, len(fields), 5):
            hash, author, time, subject, raw = fields[at : at + 5]
            if raw.strip():
                _, _, before, after, status = raw.split()[:5]
                commit = Commit(hash, author, datetime.fromtimestamp(int(time), UTC), subject)
                edits.append(_Edit(commit, status[0], before, after))
        return edits

    def _with_contents(self, edits: Sequence[_Edit]) -> Iterator[tuple[_Edit, bytes | None, bytes | None]]:
        for start in range(0, len(edits), _COMMITS_PER_READ):
            batch = edits[start : start + _COMMITS_PER_READ]
            names = [name for edit in batch for name in (edit.before, edit.after)]
            blobs = git.blobs(self.root, names, git.OFFLINE)
            if any(blob is None and name.strip("0") for name, blob in zip(names, blobs, strict=True)):
                raise StorageError(_PARTIAL)  # as older versions of git do themselves
            contents = [blob and normalised(blob[:MAX_BYTES]) for blob in blobs]
            yield from zip(batch, contents[::2], contents[1::2], strict=True)


def _paths(staleness: Staleness) -> list[str]:
    """The file's present name, then the one that was cited."""
    return [path for path in (staleness.now, split_lines(staleness.file)[0]) if path]


def _holds(anchors: Sequence[Anchor], content: bytes | None) -> bool:
    return content is not None and any(anchor.holds(content) for anchor in anchors)
