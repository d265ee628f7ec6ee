"""The part of a text that best matches a query."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from projections.terms import analyse

LONG_TEXT = 4000
PASSAGE = 600
SNIPPET = 160

_CHUNK = re.compile(r"[!-~]{1,80}|\S{1,24}")  # bounded, since some scripts have no spaces
_SENTENCE_START = re.compile(r"(?:[.!?]\s+|[。！？\n]\s*)(?=\S)")


def snippet(texts: Iterable[str], terms: Sequence[str]) -> str:
    """Return one short line from the texts."""
    return " ".join(passage(" · ".join(filter(None, texts)), terms, SNIPPET).split())


def passage(text: str, terms: Sequence[str], size: int = PASSAGE) -> str:
    """Return about `size` characters of `text` that hold the most of `terms`, with an ellipsis where it is cut."""
    if len(text) <= size:
        return text
    first, last = _densest(text, frozenset(terms), size * 3 // 4)
    earliest = max(0, last - size)
    if earliest == 0:
        start = 0
    elif sentences := [match.end() for match in _SENTENCE_START.finditer(text, earliest, first + 1)]:
        start = sentences[-1]
    else:
        lead = max(earliest, first - size // 4)
        start = text.find(" ", lead, first) + 1 or lead
    end = start + size
    if end < len(text) and (space := text.rfind(" ", max(last, end - 30), end)) > 0:
        end = space
    return ("…" if start else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _densest(text: str, terms: frozenset[str], width: int) -> tuple[int, int]:
    """Return the first span of at most `width` characters with the most distinct terms."""
    matches = [
        (chunk.start(), chunk.end(), found)
        for chunk in (_CHUNK.finditer(text) if terms else ())
        if (found := terms.intersection(analyse(chunk.group()).split()))
    ]
    best, span = 0, (0, 0)
    inside: Counter[str] = Counter()
    oldest = 0
    for _, end, found in matches:
        inside.update(found)
        while end - matches[oldest][0] > width:
            inside -= Counter(matches[oldest][2])
            oldest += 1
        if len(inside) > best:
            best, span = len(inside), (matches[oldest][0], end)
    return span
