"""The memories that differ between two versions of the log, as they were and as they are."""

from typing import Any, NamedTuple

import msgspec

from eventlog.events import Fields
from memreplay.repository.versions import Version
from projections import reads
from projections.filters import Selection
from projections.memory import Conflict, Memory

_EVERY_STATE = Selection(states=("live", "superseded", "deleted", "purged"))
# What these two mean is told by a memory's state.
_COMPARED = [field for field in Fields.__struct_fields__ if field not in ("deleted", "superseded_by")]


class FieldChange(msgspec.Struct, frozen=True):
    before: Any
    after: Any


class Changed(Memory, frozen=True, kw_only=True):
    """A memory as it is afterwards, with each field that differs."""

    changes: dict[str, FieldChange]


class Comparison(NamedTuple):
    """Oldest first, which is the order that a reviewer reads in. `conflicts` are those that are open afterwards."""

    before: dict[str, Memory]
    after: dict[str, Memory]
    conflicts: list[Conflict]

    def changed(self, id: str) -> Changed:
        """What a purge took away is not brought back. A memory whose events are gone is given as it was."""
        old, new = self.before.get(id), self.after.get(id) or self.before[id]
        changes = {
            field: FieldChange(getattr(old, field), getattr(new, field))
            for field in (*_COMPARED, "disputed")
            if old and "purged" not in (old.state, new.state) and getattr(old, field) != getattr(new, field)
        }
        return Changed(**msgspec.structs.asdict(new), changes=changes)


def compare(then: Version, now: Version, ids: set[str]) -> Comparison:
    if not ids:
        return Comparison({}, {}, [])

    def by_id(memories: list[Memory]) -> dict[str, Memory]:
        return {memory.id: memory for memory in reversed(memories) if memory.id in ids}

    before = then.read(ids, lambda db: reads.newest(db, _EVERY_STATE, 0))
    after, conflicts = now.read(ids, lambda db: (reads.newest(db, _EVERY_STATE, 0), reads.conflicts(db)))
    return Comparison(by_id(before), by_id(after), [each for each in conflicts if each.id in ids])
