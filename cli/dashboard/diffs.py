"""What differs between two texts, how two edits of one are joined, and what each event of a history changed."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from msgspec.structs import asdict

from memreplay import FIELDS, Entry, Memory, render

# Matching costs up to the pieces times the places where they differ. Past this, a stretch counts as changed whole.
_MOST_WORK = 2_000_000
_CONTEXT, _LONG = 160, 20_000
_UNITS = re.compile(r".*\n|.+"), re.compile(r"\w+|\s+|[^\w\s]")  # lines, then words
_SHOWN = (*FIELDS, "key", "state", "superseded_by")  # of the rest, an event's action says enough


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def as_text(value: Any, separator: str = "\n") -> str:
    """Return any field's value as text, by default with a list's items on lines of their own."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return separator.join(value) if isinstance(value, list) else render.cell(value)


def diff(old: str, new: str) -> list[Piece]:
    """The pieces that are not `added` make up `old`, and those that are not `removed` make up `new`."""
    pieces, done = [], 0
    for start, end, text in _edits(old, new):
        pieces += [Piece("same", old[done:start]), Piece("removed", old[start:end]), Piece("added", text)]
        done = end
    return [piece for piece in (*pieces, Piece("same", old[done:])) if piece.text]


def merged(base: str, one: str, other: str) -> str | None:
    """Return `base` with both edits, or None if they touch the same place."""
    text, done = "", -1
    for start, end, new in sorted({*_edits(base, one), *_edits(base, other)}):
        if start <= done:
            return None
        text, done = text + base[max(done, 0) : start] + new, end
    return text + base[max(done, 0) :]


def _edits(
    old: str, new: str, at: int = 0, units: Sequence[re.Pattern[str]] = _UNITS
) -> Iterator[tuple[int, int, str]]:
    """Yield the start and the end of each stretch of `old` that differs, and what `new` has in its place."""
    before, after = (units[0].findall(text) if units else [] for text in (old, new))
    if not units or len(before) * len(set(pairwise(before)) ^ set(pairwise(after))) > _MOST_WORK:
        yield at, at + len(old), new
        return
    # Spaces are junk, or two unrelated sentences would be woven together at each one.
    for tag, a, b, c, d in SequenceMatcher(" ".__eq__, before, after).get_opcodes():
        stretch = "".join(before[a:b])
        if tag != "equal":
            yield from _edits(stretch, "".join(after[c:d]), at, units[1:])
        at += len(stretch)


def marked(text: str, other: str) -> list[Piece]:
    """Return `text` with what `other` lacks as `added`. Of a long one, only what is near a difference is kept."""
    return [piece for piece in (_brief if len(text) > _LONG else diff)(other, text) if piece.kind != "removed"]


def between(memory: Memory | None, values: Mapping[str, Any]) -> dict[str, list[Piece]]:
    """Return what these values would change in a memory, or would give a new one."""
    return _changed(asdict(memory) if memory else {}, values)


def changes(history: Sequence[Entry], shown: slice) -> list[tuple[Entry, dict[str, list[Piece]]]]:
    """Return a slice of the history, newest first, each event with its fields against their values before it."""
    befores: Iterator[dict[str, Any]] = accumulate((entry.fields for entry in history), operator.or_, initial={})
    steps = list(zip(history, befores, strict=False))[::-1][shown]
    return [(entry, _changed(before, entry.fields)) for entry, before in steps]


def _changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, list[Piece]]:
    texts = {name: (as_text(before.get(name)), as_text(new)) for name, new in after.items() if name in _SHOWN}
    return {name: _brief(old, new) for name, (old, new) in texts.items() if old != new}


def _brief(old: str, new: str) -> list[Piece]:
    """Of what stayed the same, keep only the little that is next to a change."""
    pieces = diff(old, new)
    for at, (kind, text) in enumerate(pieces):
        if kind == "same":
            head = "\n".join(text[:_CONTEXT].split("\n")[:2]) if at or len(pieces) == 1 else ""
            tail = "\n".join(text[-_CONTEXT:].split("\n")[-2:]) if at < len(pieces) - 1 else ""
            if left_out := text[len(head) : max(len(text) - len(tail), 0)].strip():
                gap = "\n" if "\n" in left_out else " "
                pieces[at] = Piece(kind, gap.join(filter(None, (head, "…", tail))))
    return pieces
