"""Anchors record what a cited file held, so that a memory can be checked against the code.

An anchor is `HASH:BYTES CITATION`. The hash starts git's blob id of the cited file or lines, with LF line ends.
"""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from memreplay.repository.cited_files import CitedFiles
from memreplay.store.store import Store
from projections.citations import is_glob, split_lines
from projections.memory import Memory, Staleness

M = TypeVar("M", bound=Memory)

_ANCHOR = re.compile(r"([0-9a-f]{12}):(\d{1,9}) (.+)")
_STALE_WEIGHT = 0.5


class Anchor(NamedTuple):
    hash: str
    size: int
    citation: str

    def __str__(self) -> str:
        return f"{self.hash}:{self.size} {self.citation}"

    def holds(self, content: bytes) -> bool:
        """Whether `content` is the file that was cited, or has the cited lines anywhere."""
        if split_lines(self.citation)[1] is None:
            return len(content) == self.size and _hash(content) == self.hash
        starts = {0, *itertools.accumulate(map(len, content.splitlines(keepends=True)))}
        return any(_hash(content[at : at + self.size]) == self.hash for at in starts if at + self.size in starts)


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


def rank_weight(memory: Memory) -> float:
    """A changed file is only a hint; changed lines or a missing file lower the rank."""
    return _STALE_WEIGHT if any(stale.change != "file changed" for stale in memory.stale) else 1.0


def _staleness(files: CitedFiles, memory: Memory) -> list[Staleness]:
    found = []
    for citation, anchors in anchors_of(memory).items():
        path, lines = split_lines(citation)
        now = _whereabouts(files, path, anchors)
        if now is None:
            found.append(Staleness(citation, "missing"))
        elif not _any_holds(files, now, anchors):
            found.append(
                Staleness(citation, "lines changed" if lines else "file changed", None if now == path else now)
            )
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
    path, lines = split_lines(citation)
    content = None if is_glob(path) else files.read(path)
    if content is None:
        return []
    if holding := [anchor for anchor in anchors if anchor.holds(content)]:
        return holding
    if lines:
        content = b"".join(content.splitlines(keepends=True)[lines[0] - 1 : lines[1]])
    return [Anchor(_hash(content), len(content), citation)] if content else []


def _hash(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()[:12]
