"""Whether the file that a memory was imported from still says it. Hooks ask, so this imports little.

An import records the anchor `source:MARK,MARK,`. A mark is a hash of one passage of the file with the heading above it,
so the passage may move within its section, be rewrapped or get another bullet, and any other edit is noticed.
"""

import functools
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from memreplay.store.places import text_in

SOURCE = "source:"
UNSAID = f"{SOURCE}gone,"  # no file has this mark: it is for a passage that was dropped before it had one
WHOLE_FILE = 0  # in place of a line's number
MAX_BYTES = 4 * 2**20  # of a file of prose, or one record of JSON, that an import reads

_BULLET = re.compile(r" ?(?:[-*+]|\d+[.)])\s")
_HEADING = re.compile(r" {0,3}#+\s")


def anchor(text: str, lines: Iterable[int]) -> str:
    """Return the anchor of a memory that was read from these lines."""
    marks = _marks(text)
    return SOURCE + "".join(f"{mark}," for mark in dict.fromkeys(marks[line] for line in lines) if mark)


def says(text: str | None, anchors: Sequence[str]) -> bool | None:
    """Return whether a file's text still has the passage that `anchors` mark.

    None means that the memory stands alone. No file was marked, or an edit or a confirmation has made the memory the
    user's own, or the file is gone, as it is once a project has moved to mem.
    """
    marked = [set(each.removeprefix(SOURCE).split(",")[:-1]) for each in anchors if each.startswith(SOURCE)]
    return any(each <= _present(text) for each in marked) if marked and text is not None else None


def still_says(root: str, origin: str, anchors: Sequence[str]) -> bool | None:
    """Ask `says` of the working tree. No link is followed out of the project."""
    return says(text_in(root, origin_file(origin), MAX_BYTES), anchors) if is_marked(anchors) else None


def is_marked(anchors: Sequence[str]) -> bool:
    return any(each.startswith(SOURCE) for each in anchors)


def origin_file(origin: str) -> str:
    return re.sub(r":\d+$", "", origin)


@functools.lru_cache(64)
def _present(text: str) -> frozenset[str]:
    return frozenset(_marks(text))


@functools.lru_cache(1)
def _marks(text: str) -> list[str]:
    """Return the mark of the whole text, and then of the passage that each line is in. A blank line has none."""
    passages: list[list[str]] = []
    heading, ended, fenced = "", True, False
    for line in text.split("\n"):
        is_heading = not fenced and bool(_HEADING.match(line))
        bullet = None if fenced else _BULLET.match(line)
        is_nested = line[:2].isspace() or line[:1] == "\t"
        if not passages or (not is_nested and (ended or bullet or is_heading or line.startswith("<!--"))):
            passages.append([heading := line if is_heading else heading])
        passages[-1].append(line[bullet.end() :] if bullet else line)
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        ended = fenced or is_heading or not line.strip() or line.rstrip().endswith("-->")
    marks = [_hash(text)]
    for heading, *lines in passages:
        mark = _hash(f"{heading.lstrip('# ')}\0{''.join(lines)}")
        marks += [mark if line.strip() else "" for line in lines]
    return marks


def _hash(text: str) -> str:
    """White space and emphasis are what a formatter changes."""
    bare = unicodedata.normalize("NFC", re.sub(r"[\s*_\\]+", "", text))
    return hashlib.sha256(bare.encode(errors="replace")).hexdigest()[:8]
