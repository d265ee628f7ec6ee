"""What differs between two texts, and what each event of a history changed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from cli.dashboard.pages import as_text
from memreplay import Conflict, Entry, Side

# Matching is quadratic at worst. Past this many pieces, words give way to lines, and lines to one block.
_MOST_PIECES = 1500
_CONTEXT = 160
_NOT_SHOWN = ("anchors", "deleted")  # the event's action says it


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def diff(old: str, new: str) -> list[Piece]:
    """The pieces that are not `added` make up `old`, and those that are not `removed` make up `new`."""
    for unit in (r"\w+|\s+|[^\w\s]", r".*\n|.+"):
        before, after = re.findall(unit, old), re.findall(unit, new)
        start = _shared_length(before, after)
        end = _shared_length(before[start:][::-1], after[start:][::-1])
        removed, added = before[start : len(before) - end], after[start : len(after) - end]
        if max(len(removed), len(added)) <= _MOST_PIECES:
            middle = _matched(removed, added)
            break
    else:
        middle = [Piece("removed", "".join(removed)), Piece("added", "".join(added))]
    pieces = [Piece("same", "".join(before[:start])), *middle, Piece("same", "".join(before[len(before) - end :]))]
    return [piece for piece in pieces if piece.text]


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
    return [
        Piece(kind, f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}" if kind == "same" and len(text) > 3 * _CONTEXT else text)
        for kind, text in diff(as_text(old), as_text(new))
    ]


def _shared_length(a: Sequence[str], b: Sequence[str]) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _matched(before: list[str], after: list[str]) -> list[Piece]:
    pieces = []
    # Spaces are junk, or two unrelated sentences would be woven together at each one.
    for tag, a, b, c, d in SequenceMatcher(str.isspace, before, after).get_opcodes():
        old, new = "".join(before[a:b]), "".join(after[c:d])
        pieces += [Piece("same", old)] if tag == "equal" else [Piece("removed", old), Piece("added", new)]
    return pieces
