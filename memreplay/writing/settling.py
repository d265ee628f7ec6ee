"""Settling what disagrees: the sides of a conflict, and two memories that repeat or contradict each other."""

from collections.abc import Sequence
from typing import Any, Unpack

import msgspec
from msgspec.structs import replace

from eventlog.errors import ChangedError, InvalidInputError, NotFoundError
from memreplay.staleness.anchors import anchors_after, with_staleness
from memreplay.staleness.source_file import SOURCE
from memreplay.staleness.tasks import NEEDS
from memreplay.store.locating import located_fields
from memreplay.store.naming import find_memory
from memreplay.values import documents
from memreplay.values.choices import choose
from memreplay.values.fields import listed
from memreplay.writing import editing
from memreplay.writing.operation import Operation
from memreplay.writing.replacing import give_way, inherited
from memreplay.writing.saving import Saved, changed
from projections import queries
from projections.cache import Snapshot
from projections.memory import Conflict, FieldValues, Memory

_UNITED = ("tags", "links", "alternatives", "forbids")


def conflicts(db: Snapshot, id: str | None = None, field: str | None = None) -> list[Conflict]:
    """Return the open conflicts: all, or those of one memory or field."""
    whole_id = None if id is None else find_memory(db, id).id
    return [each for each in queries.conflicts(db) if whole_id in (None, each.id) and field in (None, each.field)]


def settle(
    operation: Operation, id: str, side: int, field: str | None = None, *, seen: Sequence[str] | None = None
) -> Saved:
    """Settle a conflict by picking a side, counted from 1.

    `seen` has the sides' events as shown, since a pull may renumber them. If it changed them, that is a ChangedError.
    """
    if seen is not None and set(seen) != {s.event for each in conflicts(operation.db, id, field) for s in each.sides}:
        memory = find_memory(operation.db, id)
        if field and 1 <= side <= len(seen) and _has_won(operation, memory, field, seen[side - 1], len(seen) == 1):
            return Saved(memory.id, "unchanged", memory.scope, memory.state)
        raise ChangedError("This conflict changed or was settled after it was shown.", "Look at it again.")
    dispute = _only_conflict(operation.db, id, field)
    sides = sorted(dispute.sides, key=lambda each: seen.index(each.event)) if seen else dispute.sides
    if not 1 <= side <= len(dispute.sides):
        raise InvalidInputError(f"There is no side {side}.", f"Pick one from 1 to {len(dispute.sides)}.")
    value = sides[side - 1].value
    if dispute.field == "superseded_by" and len(dispute.sides) == 1:  # a cycle: this one wins, by ceasing to give way
        value = None
    return _settle(operation, dispute, value)


def _settle(operation: Operation, dispute: Conflict, value: Any) -> Saved:
    if dispute.field == "deleted" and value:
        return editing.delete(operation, dispute.id)[0]
    return editing.set_on_each(operation, [dispute.id], {dispute.field: value})[0]


def _has_won(operation: Operation, memory: Memory, field: str, side: str, cycle: bool) -> bool:
    """Whether the conflict was settled just as picking this side would settle it."""
    written = msgspec.to_builtins(next((e.set for e in operation.history(memory) if e.id == side), None)) or {}
    if field not in written or field in memory.disputed:
        return False
    return bool(getattr(memory, field) == (None if cycle else written[field]))


def settle_with(operation: Operation, id: str, texts: Sequence[str], field: str | None = None) -> Saved:
    """Settle a conflict with a new value, as a person types it. Only a list takes several texts."""
    dispute, texts = _only_conflict(operation.db, id, field), listed(texts)
    is_list = isinstance(dispute.sides[0].value, list)
    if not is_list and len(texts) != 1:
        raise InvalidInputError(f"{dispute.field} holds one value.", "Give one.")
    if dispute.field == "deleted":
        return _settle(operation, dispute, choose("value", texts[0], ("true", "false")) == "true")
    if dispute.field == "superseded_by":
        return editing.update(operation, dispute.id, {}, editing.Actions(superseded_by=texts[0]))
    return editing.update(operation, dispute.id, documents.typed({dispute.field: list(texts) if is_list else texts[0]}))


def _only_conflict(db: Snapshot, id: str, field: str | None) -> Conflict:
    found = conflicts(db, id, field)
    if not found:
        raise NotFoundError(f"{id} has no conflict{f' on {field}' if field else ''}.", "List the conflicts.")
    if len(found) > 1:
        names = ", ".join(each.field for each in found)
        raise InvalidInputError(f"{id} has several conflicts.", f"Name the field: {names}.")
    return found[0]


def keep(operation: Operation, id: str, other: str, *, versions: Sequence[str] | None = None) -> Saved:
    """Keep one of two memories in the place of both. `versions` are theirs, as for `update`."""
    kept, dropped = _pair(operation, id, other, versions, merging=False)
    # Across scopes, what the dropped one superseded stays hidden, behind the one that is kept.
    operation.change(dropped, give_way(operation, dropped, kept) if kept.scope == dropped.scope else {"deleted": True})
    return Saved(kept.id, "updated", kept.scope, op=operation.id)


def merge(
    operation: Operation,
    id: str,
    other: str,
    *,
    title: str | None = None,
    versions: Sequence[str] | None = None,
    **fields: Unpack[FieldValues],
) -> Saved:
    """Like `keep`, but the first also gets the given fields, and the labels, bans and routes of both."""
    kept, dropped = _pair(operation, id, other, versions, merging=True)
    operation.change(dropped, {"superseded_by": kept.id})
    given = located_fields(operation.store.places, {"title": title, **fields})
    type = "constraint" if dropped.type == "constraint" and dropped.severity == "high" else kept.type
    values: dict[str, Any] = {"type": type, "files": [], "topic": kept.topic or dropped.topic}
    values |= {name: list(dict.fromkeys([*getattr(kept, name), *getattr(dropped, name)])) for name in _UNITED}
    values |= inherited({"type": type}, [kept, dropped])
    values = editing.cleaned(operation, values | {k: v for k, v in given.items() if v is not None}, type)
    # A merge vouches for nothing, so each citation keeps its anchors: where they differ, those that no longer hold.
    pair = with_staleness(operation.store, [kept, dropped])
    anchors = [each for each in kept.anchors if each.startswith((NEEDS, SOURCE))]
    for file in values["files"]:
        stale = [memory for memory in pair if any(each.file == file for each in memory.stale)]
        owner = next((memory for memory in (*stale, *pair) if file in memory.files), kept)
        anchors += [each for each in owner.anchors if each.endswith(f" {file}")]
    result = replace(kept, **values, anchors=anchors)
    values |= {"anchors": anchors} | anchors_after(operation.store, result, {"files": result.files})
    return replace(changed(operation, kept, values), status="updated", op=operation.id)


def _pair(operation: Operation, id: str, other: str, versions: Sequence[str] | None, merging: bool) -> list[Memory]:
    """Across scopes, the one step that neither publishes anything nor takes it from others is to delete a local one."""
    kept, dropped = find_memory(operation.db, id), find_memory(operation.db, other)
    if versions is not None and list(versions) != [kept.version, dropped.version]:
        raise ChangedError("One of the two has changed since you read them.", "Read them again.")
    if kept.id == dropped.id or {kept.state, dropped.state} != {"live"}:
        raise InvalidInputError("These are not two live memories.", "Name two that are neither deleted nor superseded.")
    if kept.scope != dropped.scope and (merging or dropped.scope != "local"):
        raise InvalidInputError(
            f"{kept.id} is in {kept.scope} scope and {dropped.id} in {dropped.scope} scope, so others would "
            "lose a memory or be shown a private one.",
            "Share the private one first, or delete the one that is wrong.",
        )
    return [kept, dropped]
