"""The memories that the code has outgrown, each with the commit responsible."""

import functools
import zlib
from collections.abc import Callable

import msgspec

from eventlog.errors import StorageError
from memreplay.staleness import source_file, tasks
from memreplay.staleness.anchors import Watch, followed, watches_of, with_staleness
from memreplay.staleness.cited_files import PARTIAL, CitedFiles, Commit, edits_of, with_contents
from memreplay.staleness.symbols import Code
from memreplay.store.naming import find_memories
from memreplay.store.store import Store
from memreplay.text.secrets import redact
from projections import queries
from projections.citations import cited_name, split_lines
from projections.memory import Memory, Staleness

_MOST_LINES, _LONGEST_LINE = 60, 300


class Excerpt(msgspec.Struct, frozen=True):
    """Lines `first` to `last` of a file as it is now. `lines` has the text of up to 60 of them."""

    file: str
    first: int
    last: int
    lines: list[str]


class Cause(Staleness, frozen=True):
    """What made one citation stale. With neither a commit nor `uncommitted`, history does not say.

    `confirms` is what the memory would cite once confirmed, and None if the file is gone. Unless that is a whole file,
    `excerpt` has its lines. `hashes` stand for all that confirming would vouch for, shown or not.
    """

    commit: Commit | None = None
    uncommitted: bool = False
    confirms: str | None = None
    excerpt: Excerpt | None = None
    hashes: tuple[str, ...] = ()


class StaleMemory(Memory, frozen=True, kw_only=True):
    """A memory with a cause for each entry of `stale`."""

    causes: list[Cause]

    @property
    def seen(self) -> str:
        """Changes with the memory and with what it would cite, so that `confirm` vouches for nothing newer."""
        shown = [self.version, *((each.confirms, each.hashes) for each in self.causes)]
        return f"{zlib.crc32(msgspec.json.encode(shown)):08x}"


def stale(store: Store, *ids: str, every_edit: bool = False) -> list[StaleMemory]:
    """Return the memories whose subject has changed or gone, with the commits responsible: of all, or of `ids`.

    With `every_edit`, those whose files were edited in any other way follow.
    """
    checked = store.read(lambda db: find_memories(db, ids) if ids else queries.anchored(db))
    flagged = [memory for memory in with_staleness(store, checked, every_edit) if memory.stale]
    flagged.sort(key=lambda memory: all(each.change == "file changed" for each in memory.stale))
    files = CitedFiles(store)
    committed = CitedFiles(store.at(head)) if flagged and (head := store.head()) else None
    if committed:
        committed.fetch({path for memory in flagged for each in memory.stale for path in _paths(each)})

    def cause(memory: Memory, each: Staleness) -> Cause:
        blamed = _blame(files, committed, memory, each) if committed else (None, False)
        before = watches_of(memory).get(each.file)  # a command's script has none
        watch = followed(files, memory, before) if before else Watch(each.file)
        now = each.now if watch.path == split_lines(each.file)[0] else watch.path
        confirms, excerpt = (watch.citation, _excerpt(files, watch)) if watch.anchors else (None, None)
        hashes = tuple(anchor.hash for anchor in watch.anchors)
        return Cause(each.file, each.change, now, each.names, *blamed, confirms, excerpt, hashes)

    return [
        StaleMemory(**msgspec.structs.asdict(memory), causes=[cause(memory, each) for each in memory.stale])
        for memory in flagged
    ]


def _excerpt(files: CitedFiles, watch: Watch) -> Excerpt | None:
    if not (span := watch.span(files)):
        return None
    lines = files.read_for(watch.citation, watch.path).splitlines()[span[0] - 1 : span[1]]
    shown = redact("\n".join(line.decode(errors="replace") for line in lines[:_MOST_LINES]))[0]
    return Excerpt(watch.path, span[0], span[0] + len(lines) - 1, [line[:_LONGEST_LINE] for line in shown.split("\n")])


def _blame(files: CitedFiles, committed: CitedFiles, memory: Memory, stale: Staleness) -> tuple[Commit | None, bool]:
    """Return the commit responsible, and whether uncommitted work is instead."""
    store, paths = files.store, _paths(stale)
    edits = functools.partial(edits_of, store.root, committed.store.commit)
    if stale.change == "missing":
        if committed.read(paths[-1]) is not None:
            return None, True
        return next((edit.commit for edit in edits(paths[-1]) if edit.status == "D"), None), False
    path = next((each for each in paths if committed.read(each) is not None), paths[0])
    content, holds = committed.read_for(stale.file, path), _test_of(memory, stale)
    if content and holds(content):
        return None, True
    saved = memory.updated.replace(microsecond=0)
    since = [edit.commit for edit in edits(path) if edit.status != "A" and edit.commit.time >= saved]
    try:
        for edit, before, after in with_contents(store.root, edits(path)):
            if before and holds(before) and not (after and holds(after)):
                return edit.commit, False
    except StorageError:
        if len(since) != 1:
            store.warn(PARTIAL)
            return None, False
    # What the memory saw was never committed, or is not at hand. The first commit since then replaced it.
    return (since[-1], False) if since else (None, content != files.read_for(stale.file, paths[0]))


def _paths(staleness: Staleness) -> list[str]:
    """The file's present name, then the one that was cited."""
    return [path for path in (staleness.now, split_lines(staleness.file)[0]) if path]


def _test_of(memory: Memory, staleness: Staleness) -> Callable[[bytes], object]:
    """Return a test of whether a content of the file still has what is now lost."""
    name = next(iter(staleness.names), "")
    if staleness.change == "source changed":
        return lambda content: source_file.says(content.decode(errors="replace"), memory.anchors)
    if staleness.change == "task gone":
        return lambda content: tasks.is_met(f"{staleness.file}::{name}", lambda _: content)
    if name and name != cited_name(staleness.file):
        # Where the file defined the name, a mention that is left over does not count.
        form = f"+{name}" if any(f"+{name}" in each for each in memory.anchors) else name
        return lambda content: Code(content).has(form) or Code(content).has(f"+{name}")
    return watches_of(memory)[staleness.file].holding
