"""Making one memory of two that repeat or contradict each other."""

from collections.abc import Mapping, Sequence
from typing import Any

from eventlog.errors import ChangedError, InvalidInputError
from memreplay.store.lookup import find_memory
from memreplay.writing import editing
from memreplay.writing.operation import Operation
from memreplay.writing.replacing import inherited
from memreplay.writing.saving import Saved
from projections.memory import Memory

_UNITED = ("tags", "links", "alternatives")


def keep(
    operation: Operation, id: str, other: str, merged: Mapping[str, Any] | None, versions: Sequence[str] | None
) -> Saved:
    """No memory supersedes one in another scope, so there the other is deleted."""
    kept, dropped = find_memory(operation.db, id), find_memory(operation.db, other)
    if versions is not None and list(versions) != [kept.version, dropped.version]:
        raise ChangedError("One of the two has changed since you read them.", "Read them again.")
    if kept.id == dropped.id or {kept.state, dropped.state} != {"live"}:
        raise InvalidInputError("These are not two live memories.", "Name two that are neither deleted nor superseded.")
    if kept.scope == dropped.scope:
        editing.update(operation, dropped.id, {}, editing.Actions(superseded_by=kept.id), None)
    else:
        editing.delete(operation, [dropped.id])
    redacted = []
    if merged is not None:
        values = _united(kept, dropped) | {name: value for name, value in merged.items() if value is not None}
        redacted = editing.update(operation, kept.id, values, editing.Actions(), None).redacted
    return Saved(kept.id, "updated", kept.scope, redacted=redacted, op=operation.id)


def _united(kept: Memory, dropped: Memory) -> dict[str, Any]:
    """The result has the labels of both, and inherits from both what brings it to an agent."""
    lists = {name: list(dict.fromkeys([*getattr(kept, name), *getattr(dropped, name)])) for name in _UNITED}
    return {**lists, "files": [], "topic": kept.topic or dropped.topic} | inherited(
        {"type": kept.type}, [kept, dropped]
    )
