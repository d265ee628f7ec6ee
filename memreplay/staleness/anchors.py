"""Anchors record what a cited file held, so that a memory can be checked against the code.

An anchor is `HASH:BYTES CITATION`. The hash starts git's blob id of the cited file or lines, with LF line ends.
For `path::Name` it is of the lines that define the name, and has `=` for the colon. With `+`, as it was first
written, it is of the *bare* definition: without decorators, and only up to its first unindented line.

`names:A,+B, CITATION` has the names that the memory mentions and the file had, and `needs:NEED` one thing that a
command needs and the project had. With `needs:` alone, it had none. Without these two, git is asked.
source_file.py describes `source:`.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from eventlog import git
from memreplay.staleness import source_file, tasks
from memreplay.staleness.cited_files import CitedFiles
from memreplay.staleness.symbols import Code, Span, defined_names, gone, span_of, spelled, text_of
from memreplay.store.store import Store, blob_id
from projections.citations import cited_name, split_lines
from projections.memory import M, Memory, Staleness

_ANCHOR = re.compile(r"([0-9a-f]{12})([:+=])(\d{1,9}) (.+)")
_NAMES = re.compile(r"names:(\S*) (.+)")
_STALE_WEIGHT = 0.5


class Anchor(NamedTuple):
    hash: str
    size: int
    bare: bool = False


class Watch:
    """A citation, its anchors and its lists of names. There are several after concurrent saves, and any may hold."""

    def __init__(self, citation: str, anchors: Sequence[Anchor] = (), names: Sequence[list[str]] = ()) -> None:
        self.citation, self.anchors, self.names = citation, list(anchors), list(names)
        self.path, self.lines = split_lines(citation)
        self.name = cited_name(citation)
        self.is_whole = self.path == citation

    def texts(self) -> list[str]:
        """A comma ends the last name too, or `mem check` would read `--token cli.py:12` as a flag and its secret."""
        sign = "=" if self.name else ":"
        anchors = [f"{each.hash}{'+' if each.bare else sign}{each.size}" for each in self.anchors]
        names = ["names:" + "".join(f"{name}," for name in dict.fromkeys(each)) for each in self.names]
        return [f"{text} {self.citation}" for text in anchors + names]

    def anchor_in(self, content: bytes, bare: bool = False) -> Anchor:
        """Return the anchor of what is now at the cited place."""
        if not self.is_whole:
            first, last = self._place(content, bare) or (1, 0)
            content = b"".join(content.splitlines(keepends=True)[first - 1 : last])
        return Anchor(blob_id(content)[:12], len(content), bare)

    def holding(self, content: bytes) -> list[Anchor]:
        """Return the anchors that match the file's content. Cited lines may be anywhere in it."""
        return [
            each
            for each in self.anchors
            if each == self.anchor_in(content, each.bare) or (self.lines and _found(each, content))
        ]

    def found_in(self, content: bytes) -> Span | None:
        """Return where the cited lines are now, unchanged."""
        return next(filter(None, (_found(each, content) for each in self.anchors if self.lines)), None)

    def span(self, files: CitedFiles) -> Span | None:
        """Return the lines that it stands for in today's file, or None if it is of the whole."""
        content = b"" if self.is_whole else files.read_for(self.citation, self.path)
        return self.found_in(content) or self._place(content)

    def lacks_name(self, content: bytes) -> bool:
        """Another class's method of the same name, or a call, is not the definition."""
        if not self.name:
            return False
        parts, defined = re.findall(r"\w+", self.name)[-2:], defined_names(content.decode(errors="replace"))
        is_elsewhere = len(parts) == 2 and parts[1] in defined and ".".join(parts) not in defined
        return is_elsewhere or self._place(content) is None

    def whereabouts(self, files: CitedFiles) -> str | None:
        """Return the present path of its file."""
        if files.read(self.path) is not None:
            return self.path
        copies = (copy for anchor in self.anchors for copy in files.possible_copies(self.path, anchor.hash))
        same = (copy for copy in copies if self.holding(files.read_for(self.citation, copy)))
        return files.renamed_to(self.path) or next(same, None)

    def _place(self, content: bytes, bare: bool = False) -> Span | None:
        return span_of(self.name, content.decode(errors="replace").split("\n"), bare) if self.name else self.lines


def watches_of(memory: Memory) -> dict[str, Watch]:
    """Return the citations that have an anchor."""
    found: dict[str, Watch] = {}
    for match in filter(None, map(_ANCHOR.fullmatch, memory.anchors)):
        if match[4] in memory.files:
            found.setdefault(match[4], Watch(match[4])).anchors.append(Anchor(match[1], int(match[3]), match[2] == "+"))
    for match in filter(None, map(_NAMES.fullmatch, memory.anchors)):
        if match[2] in found:
            found[match[2]].names.append([name for name in match[1].split(",") if name])
    return found


def with_staleness(store: Store, memories: Sequence[M], every_edit: bool = False) -> list[M]:
    """Return the memories with `stale` filled in. With `every_edit`, any change to a cited file counts."""
    files = CitedFiles(store)
    files.fetch({split_lines(file)[0] for memory in memories if memory.anchors for file in memory.files})
    found = ((memory, [*_staleness(files, memory, every_edit), *_needs_lost(files, memory)]) for memory in memories)
    return [msgspec.structs.replace(memory, stale=stale) if stale else memory for memory, stale in found]


def newly_stale(store: Store, memories: Sequence[Memory]) -> list[Memory]:
    """Return those that are stale now and were not at that commit. One that was written since cannot have been."""
    stale = [each for each in with_staleness(store, [each for each in memories if each.state == "live"]) if each.stale]
    if not stale or not (head := store.head()):
        return stale
    committed = datetime.fromtimestamp(int(git.ask(store.root, "show", "-s", "--format=%ct", head) or 0) + 1, UTC)
    older = [each for each in memories if each.updated < committed and any(each.id == other.id for other in stale)]
    already = {each.id for each in with_staleness(store.at(head), older) if each.stale}
    return [each for each in stale if each.id not in already]


def lines_now(files: CitedFiles, memory: Memory, citation: str) -> Span | None:
    return (watches_of(memory).get(citation) or Watch(citation)).span(files)


def is_unsaid(files: CitedFiles, memory: Memory) -> bool:
    """Whether it was imported from a file that no longer says it."""
    content = files.read(source_file.origin_file(memory.origin)) if memory.anchors and memory.origin else None
    return content is not None and source_file.says(content.decode(errors="replace"), memory.anchors) is False


def rank_weight(memory: Memory) -> float:
    return _STALE_WEIGHT if memory.stale else 1.0


def _staleness(files: CitedFiles, memory: Memory, every_edit: bool) -> Iterator[Staleness]:
    if is_unsaid(files, memory):
        yield Staleness(source_file.origin_file(memory.origin), "source changed")
    places = {watch: watch.whereabouts(files) for watch in watches_of(memory).values()}
    for watch, now in places.items():
        if now is None:
            yield Staleness(watch.citation, "missing")
            continue
        moved, content = None if now == watch.path else now, files.read_for(watch.citation, now)
        holds = watch.holding(content)
        # An edit may have added the names of a later content.
        if holds and watch.is_whole and (memory.updated == memory.created or not watch.names):
            continue
        # A name that went from one cited file to another is still where the memory says.
        sources = [files.source(path) for path in (now, *places.values()) if path]
        names = watch.names or _names_in_git(files, memory, watch)
        lost = [gone(each, text_of(memory), sources) for each in names]
        if not holds and watch.lacks_name(content):
            yield Staleness(watch.citation, "name gone", moved, [watch.name])
        elif not holds and not watch.is_whole:
            yield Staleness(watch.citation, "lines changed", moved)
        elif lost and all(lost):
            yield Staleness(watch.citation, "name gone", moved, spelled(lost[0]))
        elif not holds and every_edit:
            yield Staleness(watch.citation, "file changed", moved)


def _names_in_git(files: CitedFiles, memory: Memory, watch: Watch) -> list[list[str]]:
    """Return the names that the file had, for a memory that does not record them."""
    seen = (watch.is_whole and files.past(watch.anchors[-1].hash)) or _at_save(files, memory, watch.path)
    # The commit of the first save says nothing of what a later confirmation saw.
    if seen and (memory.updated == memory.created or watch.holding(seen)):
        return [Code(seen).mentioned_in(text_of(memory))]
    return []


def _needs_lost(files: CitedFiles, memory: Memory) -> Iterator[Staleness]:
    """Yield the scripts and tasks that a command had when it was saved, and now lacks."""
    if memory.type != "verified_command" or memory.scope == "global":
        return
    recorded = [each.removeprefix(tasks.NEEDS) for each in memory.anchors if each.startswith(tasks.NEEDS)]
    for need in tasks.unmet(tasks.needs(memory.title, memory.folder), files.read):
        if need in recorded or (not recorded and tasks.is_met(need, lambda path: _at_save(files, memory, path))):
            path, _, task = need.partition("::")
            if files.read(path) is None:
                yield Staleness(path, "missing", files.renamed_to(path))
            else:
                yield Staleness(path, "task gone", None, [task])


def _at_save(files: CitedFiles, memory: Memory, path: str) -> bytes | None:
    """Return the file as it is in the commit that was checked out at the first save."""
    is_hash = re.fullmatch("[0-9a-f]{7,64}", memory.source.commit or "")
    return files.past(f"{memory.source.commit}:./{path}") if is_hash and not path.startswith("/") else None


def _found(anchor: Anchor, content: bytes) -> Span | None:
    offsets = [0, *itertools.accumulate(map(len, content.splitlines(keepends=True)))]
    line_at = {offset: number for number, offset in enumerate(offsets, start=1)}
    for start in offsets:
        if (end := start + anchor.size) in line_at and blob_id(content[start:end]).startswith(anchor.hash):
            return line_at[start], line_at[end] - 1
    return None
