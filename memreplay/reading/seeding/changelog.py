"""The reverts that a changelog tells of, for a clone whose history has none."""

import re
from collections.abc import Iterator, Sequence

from memreplay.reading.seeding.files import texts
from memreplay.reading.seeding.quoting import named, quoted
from memreplay.store.store import Store

_NAME = re.compile(r"(?i)(?:docs?/(?:en/|source/)?)?(?:change(?:s|log)|news|history)(?:\.(?:md|rst|txt))?")
# An item of a list, with the indented lines that continue it.
_ENTRY = re.compile(r"(?m)^[ \t]*+[-*+] (.*+(?:\n[ \t]++(?![-*+] )\S.*+)*+)")
_REVERT = re.compile(r"(?i)\brevert")


def reverts(store: Store, files: Sequence[str]) -> Iterator[str]:
    """An entry that was copied into several releases is given once."""
    seen = set()
    for file, text in texts(store, list(filter(_NAME.fullmatch, files))):
        for entry in _ENTRY.finditer(text):
            if _REVERT.search(entry[1]) and entry[1] not in seen:
                seen.add(entry[1])
                line = text.count("\n", 0, entry.start()) + 1
                yield f"{named([file])}:{line} — {quoted(entry[1], 380, _REVERT.search)}"
