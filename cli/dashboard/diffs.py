"""What differs between two texts, and what each event of a history changed."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, Literal, NamedTuple

from cli.dashboard.pages import as_text
from memreplay import Conflict, Entry, Side

# Matching is quadratic at worst. Past this many pieces, words give way to lines, and lines to one block.
_MOST_PIECES = 1500
_CONTEXT = 160
_WORD, _LINE = re.compile(r"\w+|\s+|[^\w\s]"), re.compile(r".*\n|.+")
_NOT_SHOWN = ("anchors", "deleted")  # the event's action says it


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def diff(old: str, new: str) -> list[Piece]:
    """The pieces that are not `added` make up `old`, and those that are not `removed` make up `new`."""
    before, after = _LINE.findall(old), _LINE.findall(new)
    pieces, a, b = [], 0, 0
    for x, y in [*_landmarks(before, after), (len(before), len(after))]:
        pieces += _compared("".join(before[a:x]), "".join(after[b:y]))
        pieces.append(Piece("same", "".join(before[x : x + 1])))
        a, b = x + 1, y + 1
    runs = groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.kind)
    return [Piece(kind, "".join(piece.text for piece in run)) for kind, run in runs]


def _landmarks(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """Return the places of as many lines as possible that each text has once, and in the same order."""
    counts, places = Counter(before), {line: y for y, line in enumerate(after)}
    single = {line for line, count in Counter(after).items() if count == counts[line] == 1 and line.strip()}
    ends: list[tuple[int, int]] = []  # the pair that ends the best chain of each length
    previous = {}
    for pair in ((x, places[line]) for x, line in enumerate(before) if line in single):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _compared(old: str, new: str) -> list[Piece]:
    if old == new:
        return [Piece("same", old)]
    for unit in (_WORD, _LINE):
        before, after = unit.findall(old), unit.findall(new)
        start = _shared_length(before, after)
        end = _shared_length(before[start:][::-1], after[start:][::-1])
        removed, added = before[start : len(before) - end], after[start : len(after) - end]
        if max(len(removed), len(added)) <= _MOST_PIECES:
            middle = _matched(removed, added)
            break
    else:
        middle = [Piece("removed", "".join(removed)), Piece("added", "".join(added))]
    return [Piece("same", "".join(before[:start])), *middle, Piece("same", "".join(before[len(before) - end :]))]


def marked(text: str, other: str) -> list[Piece]:
    """Return all of `text`, with what `other` lacks as `added`."""
    return [piece for piece in diff(other, text) if piece.kind != "removed"]


def sides(conflict: Conflict) -> list[tuple[Side, list[Piece]]]:
    """Return each side with its value marked against the next side's."""
    texts = [as_text(side.value) for side in conflict.sides]
    return [(side, marked(texts[at], texts[(at + 1) % len(texts)])) for at, side in enumerate(conflict.sides)]


def changes(history: Sequence[Entry], shown: slice) -> list[tuple[Entry, dict[str, list[Piece]]]]:
    """Return a slice of the history, newest first, each event with its fields against their values before it."""
    steps = []
    values: dict[str, Any] = {}
    for entry in history:
        steps.append((entry, values))
        values = values | entry.fields
    return [
        (
            entry,
            {name: _brief(before.get(name), new) for name, new in entry.fields.items() if _shows(name, new, before)},
        )
        for entry, before in steps[::-1][shown]
    ]


def _shows(name: str, new: Any, before: dict[str, Any]) -> bool:
    return name not in _NOT_SHOWN and bool(as_text(new) or as_text(before.get(name)))


def _brief(old: Any, new: Any) -> list[Piece]:
    """Of what stayed the same, keep only the little that is next to a change."""
    pieces = diff(as_text(old), as_text(new))
    for at, (kind, text) in enumerate(pieces):
        if kind == "same":
            head = "\n".join(text[:_CONTEXT].split("\n")[:2]) if at or len(pieces) == 1 else ""
            tail = "\n".join(text[-_CONTEXT:].split("\n")[-2:]) if at < len(pieces) - 1 else ""
            if left_out := text[len(head) : max(len(text) - len(tail), 0)].strip():
                gap = "\n" if "\n" in left_out else " "
                pieces[at] = Piece(kind, gap.join(filter(None, (head, "…", tail))))
    return pieces


def _shared_length(a: Sequence[str], b: Sequence[str]) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _matched(before: list[str], after: list[str]) -> list[Piece]:
    pieces = []
    # Spaces are junk, or two unrelated sentences would be woven together at each one.
    for tag, a, b, c, d in SequenceMatcher(str.isspace, before, after).get_opcodes():
        old, new = "".join(before[a:b]), "".join(after[c:d])
        pieces += [Piece("same", old)] if tag == "equal" else [Piece("removed", old), Piece("added", new)]
    return pieces
