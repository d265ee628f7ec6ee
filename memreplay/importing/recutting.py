"""Following a passage that is now read as several memories, or as a command, though its words are still in its file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from memreplay.importing.wording import words
from memreplay.writing.saving import Draft

_WITHIN = 0.9
_COVERED = 0.8


def pieces(was: Mapping[str, Any], drafts: Sequence[tuple[Draft, set[str]]]) -> list[Draft]:
    """Return the drafts that a memory, as it was imported, has been cut into. Each comes with what `said` gives."""
    whole = said(was)
    found = [(draft, its) for draft, its in drafts if its and len(its & whole) >= _WITHIN * len(its)]
    covered = whole & set().union(*(its for _, its in found))
    is_recut = len(found) > 1 or any(bool(draft.key) != bool(was.get("key")) for draft, _ in found)
    return [draft for draft, _ in found] if is_recut and len(covered) >= _COVERED * len(whole) else []


def said(values: Mapping[str, Any]) -> set[str]:
    """Return the words of a memory without those of its headings, which every piece may repeat or leave out."""
    topic = values.get("topic", "")
    texts: Iterable[str] = (values.get(name, "") for name in ("title", "purpose"))
    own = " ".join(f"{text}: ".split(f"{topic}: ", 1)[-1] if topic else text for text in texts)
    body = re.sub(r"(?:```|~~~).*", "", values.get("body", ""))  # a fence's language and options
    return set(words(f"{own} {body}")) - {*words(topic), "or", "and"}
