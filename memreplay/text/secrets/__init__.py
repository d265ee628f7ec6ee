"""Finding secrets in text and replacing them with a note of their kind.

A secret is known by its shape, or by a name or a command beside it together with what it looks like. Every pattern
starts at a cue and repeats possessively or within a bound, so time is linear in the text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from memreplay.text.sanitise import ESCAPE, INVISIBLE
from memreplay.text.secrets.looks import MARK, Found
from memreplay.text.secrets.nameless import by_position, by_shape
from memreplay.text.secrets.names import by_name

# What a reader does not see, and colour codes as a log or a string literal spells them out.
_UNSEEN = rf"(?:{ESCAPE}|{INVISIBLE}|(?:\\(?:033|x1[bB]|u001[bB]|e)|\^\[)\[[0-9;]{{0,30}}+[mK])++"
# A mark may bring another value within reach of a name. The limit keeps a chain of those from taking quadratic time.
_MOST_ROUNDS = 8


def redact(text: str) -> tuple[str, set[str]]:
    """Return the text without its secrets, and their kinds. Doing it again changes nothing."""
    kinds: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        if not (found := _outside_marks(text)):
            break
        pieces, done = [], 0
        for start, end, kind in found:
            if start >= done:
                pieces += [text[done:start], f"{MARK}{kind}]"]
                kinds.add(kind)
            done = max(done, end)
        text = "".join([*pieces, text[done:]])
    return text, kinds


def _outside_marks(text: str) -> list[Found]:
    """A mark has a name and a colon in it, and must not be taken for a secret itself."""
    found = sorted(_behind_escapes(text), key=lambda each: each.start)
    if not found or MARK not in text:
        return found
    masked = re.sub(rf"{re.escape(MARK)} ?[a-z-]{{1,20}}\]", lambda mark: "\0" * len(mark[0]), text)
    return [each for each in found if masked[each.start] != "\0" and masked[each.end - 1] != "\0"]


def _behind_escapes(text: str) -> Iterator[Found]:
    """An escape may split a secret, be all that parts it from a word, or hold one, as a terminal's link does."""
    simple = text.replace("\n", "").isprintable() and text.isascii() and "\\" not in text and "^[" not in text
    gaps = [] if simple else list(re.finditer(_UNSEEN, text))
    if not gaps:
        yield from _found(text)
        return
    places, skipped = [], [0]
    for gap in gaps:
        places.append(gap.start() - skipped[-1])
        skipped.append(skipped[-1] + len(gap[0]))
    for start, end, kind in _found(re.sub(_UNSEEN, "", text)):
        yield Found(start + skipped[bisect_right(places, start)], end + skipped[bisect_right(places, end - 1)], kind)
    yield from by_shape(re.sub(_UNSEEN, lambda gap: " " * len(gap[0]), text))
    for gap in gaps:
        if len(gap[0]) > 20:
            inside = _found(re.sub(INVISIBLE, " ", gap[0]))
            yield from (Found(gap.start() + start, gap.start() + end, kind) for start, end, kind in inside)


def _found(text: str) -> Iterator[Found]:
    """Of two finds that start together, the first names the kind."""
    lowered = text.replace("İ", "i").lower()  # the one letter that would grow
    yield from by_shape(text)
    yield from by_position(text, lowered)
    yield from by_name(text, lowered)
