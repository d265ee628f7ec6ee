"""The log by operation: what one command, click or tool call wrote, which is what an undo takes back."""

from collections import defaultdict
from datetime import datetime

import msgspec

from eventlog.events import Source
from memreplay.reading import history
from memreplay.reading.history import Entry
from memreplay.reading.search import checked_limit
from memreplay.values.choices import choose
from memreplay.values.filters import SOURCES, valid_text
from projections import review
from projections.cache import Snapshot

_FIRST_EVENTS = 5


class Written(msgspec.Struct, frozen=True):
    """One operation. It has `size` events, and `entries` has some of them, oldest first."""

    op: str
    time: datetime
    source: Source
    size: int
    entries: list[Entry]


def newest(db: Snapshot, limit: int, offset: int, source: str | None, session: str | None) -> list[Written]:
    via, session = choose("source", source, SOURCES) if source else None, valid_text(session) or None
    sizes = review.operations(db, via, session, checked_limit(limit), checked_limit(offset))
    return _written(db, sizes, _FIRST_EVENTS)


def named(db: Snapshot, name: str, limit: int, offset: int) -> Written:
    op = history.operation_named(db, name)
    size = len(review.written_by(db, "operation", op))
    [whole] = _written(db, {op: size}, 1)
    events = review.events_in(db, [op], checked_limit(offset), checked_limit(limit) or size)
    return msgspec.structs.replace(whole, entries=history.entries(db, events))


def _written(db: Snapshot, sizes: dict[str, int], limit: int) -> list[Written]:
    entries = defaultdict(list)
    for entry in history.entries(db, review.events_in(db, sizes, 0, limit)):
        entries[entry.op].append(entry)
    return [Written(op, entries[op][0].time, entries[op][0].source, size, entries[op]) for op, size in sizes.items()]
