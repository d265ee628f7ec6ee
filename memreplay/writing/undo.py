"""Reversing an operation, or all that a session wrote, by new events. Nobody's later work is overwritten."""

import heapq
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

import msgspec

from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import SCOPES, UNITED, Event, Fields
from memreplay.repository import recovery
from memreplay.store.naming import find_memory, pick, prefix_of, shared_as
from memreplay.writing.operation import Operation
from memreplay.writing.replacing import release
from projections import queries
from projections.database import sql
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

    @property
    def verdict(self) -> str:
        """What a person must be told before anything else."""
        return "Nothing was undone." if not self.op else "Only part was undone." if self.kept else "Undone."


def undo(operation: Operation, op: str | None = None, *, session: str | None = None) -> Undone:
    """Reverse an operation, a session or, given neither, the last operation made in this clone and not by a hook.

    `op` is a unique prefix of an operation's id, or a memory's id or key for the last operation on it.
    """
    db, warn = operation.db, operation.store.warn
    if op is not None and session is not None:
        raise InvalidInputError("Both an operation and a session were given.", "Give one of them.")
    if session is None:
        written = queries.written_by(db, "operation", _operation(operation, op))
    else:
        sessions = dict.fromkeys(queries.named(db, "session", prefix_of(session)), "")
        written = queries.written_by(db, "session", pick("session", session, sessions, _LISTED))
    undone = {event.id for _, event in written}
    reversals, kept, deleted = [], [], []
    for scope in SCOPES:
        ids = dict.fromkeys(event.memory for its_scope, event in written if its_scope == scope)
        memories = operation.memories(scope, ids)
        kept += [Kept(id, "", "its save is not on this branch") for id in ids if id not in memories]
        for memory in (memories[id] for id in ids if id in memories):
            reversal, reasons = _reverse(operation, memory, undone)
            kept += [Kept(memory.id, memory.title, reason) for reason in reasons]
            reversals += [reversal] if reversal else []
            deleted += [memory] if reversal and reversal.deleted else []
        for twin in shared_as(db, memories.values()).values():
            warn(f"What was shared as {twin.id} stays in the project's log. Only `mem purge` erases it.")
    release(operation, deleted)
    return Undone(operation.id if operation.events else None, reversals, kept)


def _operation(operation: Operation, name: str | None) -> str:
    db = operation.db
    if name is None:
        files = recovery.written_files(operation.store)
        ours = heapq.nlargest(_MOST_RECENT_FILES, (PurePosixPath(file).name.partition(".")[0] for file in files))
        if last := db.column(sql("reads.last_operation"), ours=ours):
            return str(last[0])
        raise NotFoundError("This clone has written nothing here to undo.", "Name an operation from `mem log`.")
    ops = queries.named(db, "operation", prefix_of(name).lower())
    if len(ops) == 1:
        return ops[0]
    try:
        return operation.history(find_memory(db, name))[-1].op
    except NotFoundError:
        return pick("operation", name, dict.fromkeys(ops, ""), _LISTED)


def _reverse(operation: Operation, memory: Memory, undone: Collection[str]) -> tuple[Reversal | None, list[str]]:
    """Return what was put back, and why anything else was not."""
    history = list(operation.history(memory))
    theirs = [event for event in history if event.id in undone]
    if memory.state == "purged":
        return None, ["it was purged, which is final"]
    live = live_writes(history)
    reasons = []
    if any(event.kind == "save" for event in theirs):
        if memory.deleted:
            return None, ["it is deleted already"]
        if not (others := _built_on(memory, live, theirs)):
            # An import that is taken back loses its origin, which tells the next one that no one turned it down.
            is_import = theirs[0].source.via == "import"
            operation.change(memory, {"deleted": True} | ({"origin": ""} if is_import else {}), always=["origin"])
            return Reversal(memory.id, memory.title, deleted=True, fields=[]), []
        reasons.append(f"not deleted, as {_authors(others)} also wrote to it; `mem delete` does that")
    if any(event.kind == "verify" for event in theirs):
        reasons.append("a command's recorded runs stay")

    values, reopened = {}, {}
    updates = {event.id: event for event in theirs if event.kind == "update"}
    for field in sorted({field for event in updates.values() for field in _values(event)}):
        if not any(write.event.id in updates for write in live[field]):
            authors = _authors(write.event for write in live[field])
            reasons += [f"{field} was changed since, by {authors}"] * (field != "anchors")
            continue
        sides = _earlier_values(field, live[field], history, updates) or [_default(memory, field)]
        if field in UNITED:
            sides = [list(dict.fromkeys(item for side in sides for item in side))]
        if field != "origin" and any(side != sides[-1] for side in sides):
            reopened[field] = sides
        elif (sides[-1] != getattr(memory, field) or field in memory.disputed) and (sides[-1] or field != "status"):
            values[field] = sides[-1]
    operation.change(memory, values)
    for field, sides in reopened.items():  # writes that do not name each other are a conflict again
        replaces = operation.replaced(memory, [field])
        for side in sides:
            operation.add(memory.scope, "update", memory.id, set=Fields(**{field: side}), replaces=replaces)
        values[field] = sides[-1]
    if not values:
        return None, reasons or ["it is as it was before"]
    return Reversal(memory.id, values.get("title", memory.title), bool(values.get("deleted")), list(values)), reasons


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


def _earlier_values(field: str, live: Sequence[Write], history: Sequence[Event], undone: Collection[str]) -> list[Any]:
    """Return the values that are live, oldest first, without the undone writes that no one else has built on."""
    others = {event.id: event for event in history if field in _values(event)}
    trail, peeled = [write.event.id for write in live], []
    while trail:
        if (id := trail.pop()) in undone and (event := others.pop(id, None)):
            peeled.append(event)
            trail += event.replaces
    start = min(map(chronological, peeled), default=chronological(history[-1]))
    before = [event for event in history if event.id in others or chronological(event) < start]
    return [write.value for write in live_writes(before).get(field, [])]


def _default(memory: Memory, field: str) -> Any:
    """A severity cannot be unset, so on any type it goes back to a constraint's."""
    return default(field, "constraint" if field == "severity" else memory.type)


def _values(event: Event) -> dict[str, Any]:
    return msgspec.to_builtins(event.set) if event.set and event.kind in ("save", "update") else {}


def _authors(events: Iterable[Event]) -> str:
    return ", ".join(sorted({event.source.author or "someone" for event in events}))
