"""Reversing an operation, or all that a session wrote, by new events. Nobody's later work is overwritten."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

import msgspec

from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import SCOPES, UNITED, Event
from memreplay.repository import recovery
from memreplay.store.lookup import find_memory, pick, prefix_of
from memreplay.store.store import Store
from memreplay.writing.operation import Operation, write
from projections import reads, review
from projections.fold import Write, chronological, live_writes
from projections.memory import Memory, default

_MOST_RECENT_FILES = 5000
_LISTED = "`mem log --json` has each event's op and session."


class Reversal(msgspec.Struct, frozen=True):
    """What happened to one memory: it was `deleted`, or `fields` got their earlier values."""

    id: str
    title: str
    deleted: bool
    fields: list[str]


class Kept(msgspec.Struct, frozen=True):
    """A write that was not reversed, and why."""

    id: str
    title: str
    reason: str


class Undone(msgspec.Struct, frozen=True):
    """`op` is the undo's own operation, which can be undone in turn; None if it wrote nothing."""

    op: str | None
    reversed: list[Reversal]
    kept: list[Kept]


def undo(store: Store, op: str | None = None, *, session: str | None = None) -> Undone:
    """Reverse an operation, a session or, given neither, the last operation made in this clone and not by a hook.

    `op` is a unique prefix of an operation's id, or a memory's id or key for the last operation on it.
    """
    if op is not None and session is not None:
        raise InvalidInputError("Both an operation and a session were given.", "Give one of them.")

    def plan(operation: Operation) -> Undone:
        if session is not None:
            written = review.written_by(operation.db, "session", _session(operation, session))
        else:
            written = review.written_by(operation.db, "operation", _operation(operation, op))
        undone: dict[tuple[str, str], set[str]] = defaultdict(set)
        for scope, id, event in written:
            undone[scope, id].add(event)
        outcomes: list[Reversal | Kept] = []
        for scope in SCOPES:
            ids = [id for its_scope, id in undone if its_scope == scope]
            operation.fetch_histories(scope, ids)
            memories = {memory.id: memory for memory in reads.by_id_or_content(operation.db, scope, ids)}
            for id in ids:
                if id in memories:
                    outcomes += _reverse(operation, memories[id], undone[scope, id])
                else:
                    outcomes.append(Kept(id, "", "its save is not on this branch"))
        return Undone(
            operation.id if operation.events else None,
            [each for each in outcomes if isinstance(each, Reversal)],
            [each for each in outcomes if isinstance(each, Kept)],
        )

    return write(store, plan)


def _operation(operation: Operation, name: str | None) -> str:
    db = operation.db
    if name is None:
        files = recovery.written_files(operation.store)
        ours = heapq.nlargest(_MOST_RECENT_FILES, (PurePosixPath(file).name.partition(".")[0] for file in files))
        if last := review.last_operation(db, ours):
            return last
        raise NotFoundError("This clone has written nothing here to undo.", "Name an operation from `mem log`.")
    ops = review.named(db, "operation", prefix_of(name).lower())
    if len(ops) == 1:
        return ops[0]
    try:
        return operation.history(find_memory(db, name))[-1].op
    except NotFoundError:
        return pick("operation", name, dict.fromkeys(ops, ""), _LISTED)


def _session(operation: Operation, name: str) -> str:
    sessions = review.named(operation.db, "session", prefix_of(name))
    return name if name in sessions else pick("session", name, dict.fromkeys(sessions, ""), _LISTED)


def _reverse(operation: Operation, memory: Memory, undone: Collection[str]) -> list[Reversal | Kept]:
    history = list(operation.history(memory))
    theirs = [event for event in history if event.id in undone]
    if memory.state == "purged":
        return [Kept(memory.id, memory.title, "it was purged, which is final")]
    live = live_writes(history)
    reasons = []
    if any(event.kind == "save" for event in theirs):
        if memory.deleted:
            return [Kept(memory.id, memory.title, "it is deleted already")]
        if not (others := _built_on(memory, live, theirs)):
            operation.change(memory, {"deleted": True})
            return [Reversal(memory.id, memory.title, deleted=True, fields=[])]
        reasons.append(f"not deleted, as {_authors(others)} also wrote to it; `mem delete` does that")
    if any(event.kind == "verify" for event in theirs):
        reasons.append("a command's recorded runs stay")

    values = {}
    updates = {event.id: event for event in theirs if event.kind == "update"}
    for field in sorted({field for event in updates.values() for field in _values(event)}):
        if any(write.event.id in updates for write in live[field]):
            values[field] = _earlier_value(memory, field, live[field], history, updates)
        elif field != "anchors":
            reasons.append(f"{field} was changed since, by {_authors(write.event for write in live[field])}")
    values = {
        field: value
        for field, value in values.items()
        if (value != getattr(memory, field) or field in memory.disputed) and (value or field != "status")
    }
    kept = [Kept(memory.id, memory.title, reason) for reason in reasons]
    if not operation.change(memory, values):
        return [*kept] or [Kept(memory.id, memory.title, "it is as it was before")]
    return [Reversal(memory.id, values.get("title", memory.title), bool(values.get("deleted")), list(values)), *kept]


def _built_on(memory: Memory, live: dict[str, list[Write]], theirs: Sequence[Event]) -> list[Event]:
    """Return others' events that deleting the memory would hide: a save of their own, or a change that still stands."""
    ids = {event.id for event in theirs}
    left = {field: value for event in theirs for field, value in _values(event).items()}
    return [
        event
        for field, writes in live.items()
        for event, value in writes
        if event.id not in ids
        and field != "anchors"
        and (event.kind == "save" or value != left.get(field, _default(memory, field)))
    ]


def _earlier_value(
    memory: Memory, field: str, live: Sequence[Write], history: Sequence[Event], undone: Collection[str]
) -> Any:
    """Return the field's value without the undone writes: a concurrent write's, or else that of what they replaced."""
    sources = [write.event for write in live if write.event.id not in undone]
    if not sources:
        unseen = {event.id: event for event in history if field in _values(event)}
        trail = [write.event.id for write in live]
        while trail:
            if event := unseen.pop(trail.pop(), None):
                if event.id in undone:
                    trail += event.replaces
                else:
                    sources.append(event)
    values = [_values(event)[field] for event in sorted(sources, key=chronological)]
    if field in UNITED:
        return list(dict.fromkeys(item for value in values for item in value))
    return values[-1] if values else _default(memory, field)


def _default(memory: Memory, field: str) -> Any:
    """A severity cannot be unset, so on any type it goes back to a constraint's."""
    return default(field, "constraint" if field == "severity" else memory.type)


def _values(event: Event) -> dict[str, Any]:
    return msgspec.to_builtins(event.set) if event.set and event.kind in ("save", "update") else {}


def _authors(events: Iterable[Event]) -> str:
    return ", ".join(sorted({event.source.author or "someone" for event in events}))
