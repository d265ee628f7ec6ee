"""Finding a memory's conflicts, and settling one with a value that neither side has."""

from collections.abc import Sequence
from typing import Any

import msgspec

from eventlog.errors import InvalidInputError, NotFoundError
from memreplay import writing
from memreplay.operation import Operation
from memreplay.saving import Saved
from memreplay.store import Store, find_memory
from projections import reads
from projections.cache import Snapshot
from projections.memory import Conflict


def conflicts(store: Store, id: str | None = None, field: str | None = None) -> list[Conflict]:
    """Return the open conflicts: all, or those of one memory or field."""
    return store.read(lambda db: _conflicts(db, id, field))


def settle_with(store: Store, id: str, texts: Sequence[str], field: str | None = None) -> Saved:
    """Give the disputed field a new value, as typed. Only a field that is a list takes several texts."""

    def plan(operation: Operation) -> Saved:
        found = _conflicts(operation.db, id, field)
        if not found:
            raise NotFoundError(f"{id} has no conflict{f' on {field}' if field else ''}.", "List the conflicts.")
        if len(found) > 1:
            names = ", ".join(each.field for each in found)
            raise InvalidInputError(f"{id} has several conflicts.", f"Name the field: {names}.")
        [dispute] = found
        value = _typed(dispute, texts)
        if dispute.field == "deleted":
            return writing.set_on_each(operation, [dispute.id], {"deleted": value})[0]
        if dispute.field == "superseded_by":
            return writing.update(operation, dispute.id, {}, writing.Actions(superseded_by=value), None)
        return writing.update(operation, dispute.id, {dispute.field: value}, writing.Actions(), None)

    return writing.write(store, plan)


def _conflicts(db: Snapshot, id: str | None, field: str | None) -> list[Conflict]:
    whole_id = None if id is None else find_memory(db, id).id
    return [each for each in reads.conflicts(db) if whole_id in (None, each.id) and field in (None, each.field)]


def _typed(dispute: Conflict, texts: Sequence[str]) -> Any:
    example = dispute.sides[0].value
    if isinstance(example, list):
        return list(texts)
    if len(texts) != 1:
        raise InvalidInputError(f"{dispute.field} holds one value.", "Give one.")
    if not isinstance(example, bool | float):
        return texts[0]
    try:
        return msgspec.convert(texts[0].strip(), type(example), strict=False)
    except msgspec.ValidationError:
        fix = "Give true or false." if isinstance(example, bool) else "Give a number, such as 0.8."
        raise InvalidInputError(f"That is not a value for {dispute.field}.", fix) from None
