"""Anchors record what a cited file held, so that a memory can be checked against the code.

An anchor is `HASH:BYTES CITATION`. The hash starts git's blob id of the cited file or lines, with LF line ends.
For `path::Name` it is of the lines that define the name, and has `+` for the colon: a release that knows no such
citations then passes over the anchor, and does not report a missing file.
"""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from memreplay.repository.cited_files import CitedFiles
from memreplay.repository.definitions import span_of
from memreplay.store.store import Store
from projections.citations import cited_name, is_glob, split_lines
from projections.memory import Memory, Staleness

M = TypeVar("M", bound=Memory)

_ANCHOR = re.compile(r"([0-9a-f]{12})[:+](\d{1,9}) (.+)")
_STALE_WEIGHT = 0.5


class Anchor(NamedTuple):
    hash: str
    size: int
    citation: str

    def __str__(self) -> str:
        return f"{self.hash}{'+' if cited_name(self.citation) else ':'}{self.size} {self.citation}"

    def holds(self, content: bytes) -> bool:
        """Whether `content` is the file that was cited, or has the cited lines anywhere."""
        if _is_of_whole_file(self.citation):
            return len(content) == self.size and _hash(content) == self.hash
        if cited_name(self.citation):
            return _hash(_cited_part(self.citation, content)) == self.hash
        return self.found_in(content) is not None

    def found_in(self, content: bytes) -> tuple[int, int] | None:
        """Return the first and last line of the cited lines, wherever they are now."""
        offsets = [0, *itertools.accumulate(map(len, content.splitlines(keepends=True)))]
        line_at = {offset: number for number, offset in enumerate(offsets, start=1)}
        starts = (
            at for at in offsets if at + self.size in line_at and _hash(content[at : at + self.size]) == self.hash
        )
        return next(((line_at[at], line_at[at + self.size] - 1) for at in starts), None)


def anchors_of(memory: Memory) -> dict[str, list[Anchor]]:
    """Return the anchors of each citation. There are several after concurrent saves, and any one may hold."""
    found = defaultdict(list)
    for text in memory.anchors:
        if (match := _ANCHOR.fullmatch(text)) and match[3] in memory.files:
            found[match[3]].append(Anchor(match[1], int(match[2]), match[3]))
    return found


def anchors_after(store: Store, memory: Memory | None, values: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the `anchors` to write along with `values`. A new body describes the files as they are now."""
    reworded = memory is not None and values.get("body", memory.body) != memory.body
    if ("files" not in values and not reworded) or values.get("type", memory and memory.type) == "task_summary":
        return {}
    files = CitedFiles(store)
    before = anchors_of(memory) if memory else {}
    anchors: list[Anchor] = []
    for citation in values.get("files", memory.files if memory else []):
        kept = before.get(citation, [])
        anchors += kept if kept and not reworded else _renewed(files, citation, kept) or kept
    texts = [str(anchor) for anchor in anchors]
    return {"anchors": texts} if texts != (memory.anchors if memory else []) else {}


def confirmed(store: Store, memory: Memory) -> dict[str, list[str]]:
    """Return the values that record that the memory holds for the files as they are, under their present names."""
    files = CitedFiles(store)
    before = anchors_of(memory)
    citations, anchors = [], []
    for citation in memory.files:
        kept = before.get(citation, [])
        path = split_lines(citation)[0]
        if kept and (now := _whereabouts(files, path, kept)):
            citation = now + citation.removeprefix(path)
            kept = [anchor._replace(citation=citation) for anchor in kept]
        citations.append(citation)
        anchors += [str(anchor) for anchor in _renewed(files, citation, kept)]
    return {"anchors": anchors} | ({"files": citations} if citations != memory.files else {})


def with_staleness(store: Store, memories: Sequence[M]) -> list[M]:
    """Return the memories with `stale` filled in."""
    files = CitedFiles(store)
    files.fetch({split_lines(file)[0] for memory in memories if memory.anchors for file in memory.files})
    return [
        msgspec.structs.replace(memory, stale=stale) if (stale := _staleness(files, memory)) else memory
        for memory in memories
    ]


def lines_now(files: CitedFiles, memory: Memory, citation: str) -> tuple[int, int] | None:
    """Return the lines that a citation stands for in today's file, or None if it is of the whole."""
    content = b"" if _is_of_whole_file(citation) else files.read(split_lines(citation)[0]) or b""
    anchors = anchors_of(memory).get(citation, []) if content and not cited_name(citation) else []
    return next(filter(None, (anchor.found_in(content) for anchor in anchors)), None) or _span(citation, content)


def rank_weight(memory: Memory) -> float:
    """A changed file is only a hint; changed lines or a missing file lower the rank."""
    return _STALE_WEIGHT if any(stale.change != "file changed" for stale in memory.stale) else 1.0


def _staleness(files: CitedFiles, memory: Memory) -> list[Staleness]:
    found = []
    for citation, anchors in anchors_of(memory).items():
        path = split_lines(citation)[0]
        now = _whereabouts(files, path, anchors)
        if now is None:
            found.append(Staleness(citation, "missing"))
        elif not _any_holds(files, now, anchors):
            whole, moved = _is_of_whole_file(citation), None if now == path else now
            found.append(Staleness(citation, "file changed" if whole else "lines changed", moved))
    return found


def _whereabouts(files: CitedFiles, path: str, anchors: list[Anchor]) -> str | None:
    if files.read(path) is not None:
        return path
    copies = (copy for anchor in anchors for copy in files.possible_copies(path, anchor.hash))
    return files.renamed_to(path) or next((copy for copy in copies if _any_holds(files, copy, anchors)), None)


def _any_holds(files: CitedFiles, path: str, anchors: list[Anchor]) -> bool:
    content = files.read(path)
    return content is not None and any(anchor.holds(content) for anchor in anchors)


def _renewed(files: CitedFiles, citation: str, anchors: list[Anchor]) -> list[Anchor]:
    """Keep an anchor that holds, since its lines may have moved; otherwise take what is at the cited place now."""
    path = split_lines(citation)[0]
    content = None if is_glob(path) else files.read(path)
    if content is None:
        return []
    if holding := [anchor for anchor in anchors if anchor.holds(content)]:
        return holding
    content = _cited_part(citation, content)
    return [Anchor(_hash(content), len(content), citation)] if content else []


def _is_of_whole_file(citation: str) -> bool:
    return split_lines(citation)[0] == citation


def _span(citation: str, content: bytes) -> tuple[int, int] | None:
    if name := cited_name(citation):
        return span_of(name, content.decode(errors="replace").split("\n"))
    return split_lines(citation)[1]


def _cited_part(citation: str, content: bytes) -> bytes:
    if _is_of_whole_file(citation):
        return content
    first, last = _span(citation, content) or (1, 0)
    return b"".join(content.splitlines(keepends=True)[first - 1 : last])


def _hash(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()[:12]
