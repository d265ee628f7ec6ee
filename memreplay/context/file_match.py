"""Choosing among the memories that cite a file, by the lines being read and the task.

What is high always comes, and so does what is about these very lines. What cites the file itself comes too, unless the
file has more memories than there is room for. Any other must suit the task.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memreplay.context.pack import Offer
from memreplay.staleness.anchors import Watch, watches_of, with_staleness
from memreplay.staleness.cited_files import CitedFiles
from memreplay.store.store import Store
from memreplay.text import english
from memreplay.triggers import match
from memreplay.triggers.extract import phrases_of
from projections.cache import Snapshot
from projections.citations import covers, split_lines
from projections.memory import RULE_TYPES, Memory
from projections.queries import frequencies
from projections.terms import analyse

LARGE = 300  # memories. In a smaller log, a word's being rare or absent says little.
_SUITS = 0.8  # the weight of one subject in a title, if few memories have it
_NEAR = 10  # lines
_MOST_CHECKED = 50
_NAME = re.compile(r"[A-Za-z0-9]*[a-z0-9](?:_[A-Za-z0-9]|[A-Z])\w*|(?<=`)\w{4,}|\w{4,}(?=\()")

Place = tuple[str, tuple[int, int] | None]  # a path, and some of its lines or all


class _Rating(NamedTuple):
    """Ratings sort by these, in turn. `sure` says that its detail is worth giving."""

    high: bool
    pointed: bool
    sure: bool
    shared: float
    is_rule: bool
    own: bool
    reason: str


def choose(
    store: Store,
    memories: Sequence[Memory],
    places: Sequence[Place],
    terms: Collection[str] | None,
    most: int,
    most_sure: int,
    revisited: Collection[str] = (),
) -> tuple[list[Offer], list[Memory]]:
    """Return the best few, and the others that cite one of these files itself.

    Without a task, `terms` is None and anything suits. Of a `revisited` file, the best have been given, so only what
    is about the lines in particular is.
    """
    if not memories:
        return [], []
    rarity = store.read(lambda db: rarities(db, terms)) if terms else {}
    weights = {term: english.weight(term) * rare for term, rare in rarity.items()}
    shared = {memory.id: _shared(memory, weights) for memory in memories}
    ordered = sorted(memories, key=lambda each: (each.severity != "high", not each.triggers, -shared[each.id]))
    own = {path: [each for each in ordered if cites(each, path)] for path, _ in places}
    checked = {each.id: each for some in [*own.values(), ordered] for each in some[:_MOST_CHECKED]}
    files, rated = CitedFiles(store), []
    views = [_View(files, path, lines, has_room=len(own[path]) <= most) for path, lines in places]
    for memory in checked.values():
        ratings = [
            rating
            for view in views
            if (rating := view.rate(memory, shared[memory.id]))
            and (rating.pointed or view.path not in revisited)
            and (terms is None or rating.sure or rating.shared >= _SUITS or (rating.own and view.has_room))
        ]
        rated += [(max(ratings), memory)] if ratings else []
    rated.sort(key=lambda pair: pair[0], reverse=True)
    chosen = rated[: max(most, sum(rating.high for rating, _ in rated))]
    sure = [memory.id for rating, memory in chosen if (rating.sure or terms is None) and not rating.high][:most_sure]
    offers = [
        Offer(memory, rating.reason, memory.id in sure or rating.high)
        for (rating, _), memory in zip(chosen, with_staleness(store, [memory for _, memory in chosen]), strict=True)
    ]
    given = {offer.memory.id for offer in offers}
    rest = {each.id: each for path, its in own.items() if path not in revisited for each in its if each.id not in given}
    return offers, list(rest.values())


def cites(memory: Memory, path: str) -> bool:
    """Whether it cites this very file, and not just its folder."""
    return any(split_lines(file)[0] == path for file in memory.files)


def rarities(db: Snapshot, terms: Collection[str]) -> dict[str, float]:
    """Return, for each of these terms that the log has, 1 if only one memory has it, and less the more do."""
    size = math.log(db.manifest.memories + LARGE)
    return {term: 1 - math.log(count) / size for term, count in frequencies(db, terms).items()}


def _shared(memory: Memory, weights: dict[str, float]) -> float:
    """Weigh the task's words in its title. A long text shares many by chance, so only its best counts, by half."""
    texts = (memory.title, " ".join([*memory.triggers, *memory.forbids, memory.body]))
    title, rest = (weights.keys() & analyse(text[:1000]).split() for text in texts)
    return sum(weights[term] for term in title) + max((weights[term] for term in rest - title), default=0) / 2


class _View:
    """What the agent sees of one place. It `has_room` if all of the file's own memories can be given."""

    def __init__(self, files: CitedFiles, path: str, lines: tuple[int, int] | None, *, has_room: bool) -> None:
        self.files, self.path, self.lines, self.has_room = files, path, lines, has_room
        first, last = lines or (1, None)
        self.text = b"\n".join((files.read(path) or b"").splitlines()[first - 1 : last]).decode(errors="replace")

    def rate(self, memory: Memory, shared: float) -> _Rating | None:
        if not (citations := [file for file in memory.files if covers(file, self.path)]):
            return None
        own, high = [file for file in citations if split_lines(file)[0] == self.path], memory.severity == "high"
        spans = [watches_of(memory).get(file, Watch(file)).span(self.files) for file in own] if self.lines else []
        pointed = self._pointed(memory, spans)
        is_elsewhere = bool(spans) and all(spans)
        sure = high or bool(pointed) or (bool(own) and self.has_room and not is_elsewhere)
        reason = pointed or ("cites other lines of the file" if is_elsewhere else f"cites {citations[0]}")
        return _Rating(high, bool(pointed), sure, shared, memory.type in RULE_TYPES, bool(own), reason)

    def _pointed(self, memory: Memory, spans: list[tuple[int, int] | None]) -> str:
        """Say how it is about these lines in particular, if it is. It has `spans` if it cites the file itself."""
        first, last = self.lines or (1, 0)
        if any(span and span[0] <= last + _NEAR and span[1] >= first - _NEAR for span in spans):
            return "cites these lines"
        for phrase in phrases_of(memory) if memory.triggers or memory.forbids else ():
            if match.in_change(phrase, self.path, "", self.text):
                return f"this code has {phrase.text}"
        names = _NAME.findall(memory.title) if spans else []
        found = next((name for name in names if re.search(rf"\b{name}\b", self.text)), "")
        return found and f"cites the file, and these lines have {found}"
