"""From a memory's set of events to its state. The numbered merge rules are those of docs/format.md."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from eventlog.events import STATUSES, UNITED, Event, Fields, Line
from projections.memory import FIELDS, default

chronological = attrgetter("time", "id")

_DELETION = Fields(deleted=True)


class Write(NamedTuple):
    event: Event
    value: Any


class Folded(msgspec.Struct, gc=False):
    """`record` is the memory as a mapping without its defaults; `disputes` has each disputed field's sides."""

    record: dict[str, Any]
    disputes: dict[str, list[Write]]


def counted_lines(lines: Iterable[Line]) -> dict[str, Line]:
    """Return the line that counts for each event id: the bytewise smallest."""
    counted: dict[str, Line] = {}
    for line in lines:
        if line.raw < counted.setdefault(line.event.id, line).raw:
            counted[line.event.id] = line
    return counted


def live_writes(events: Iterable[Event]) -> dict[str, list[Write]]:
    """Return, for each field, the writes that nothing replaces, oldest first."""
    writes: dict[str, list[Write]] = defaultdict(list)
    for event in sorted(events, key=chronological):
        if event.kind in ("save", "update"):
            for field, value in msgspec.to_builtins(event.set).items():
                writes[field].append(Write(event, value))
    live = {field: _unreplaced(rivals) if len(rivals) > 1 else rivals for field, rivals in writes.items()}
    if "deleted" in live and (edit := _unseen_edit(live, writes["deleted"])):
        # It comes first, so the memory stays deleted, as it is for a reader without this rule.
        live["deleted"] = [Write(edit, False), *live["deleted"]]
    return live


def _unseen_edit(live: Mapping[str, list[Write]], all_deleted: list[Write]) -> Event | None:
    """Return the last edit that neither saw the deletion nor was seen by it (rule 10)."""
    deletions = {write.event.id: write.event for write in live["deleted"]}
    plain = {write.event.id for write in all_deleted}
    # One that names only writes to its own field does not say what it saw.
    if any(event.set != _DELETION or plain.issuperset(event.replaces) for event in deletions.values()):
        return None
    seen = {name for event in deletions.values() for name in event.replaces}
    edits = (
        event
        for field in live.keys() & FIELDS.keys() - {"origin"}
        for event, _ in live[field]
        if event.kind == "update" and event.id not in seen and deletions.keys().isdisjoint(event.replaces)
    )
    return max(edits, key=chronological, default=None)


def _unreplaced(writes: list[Write]) -> list[Write]:
    named = {name for write in writes for name in write.event.replaces}  # rule 1
    saved = [value for event, value in writes if event.kind == "save" and event.id in named]  # rule 2
    live = [
        write
        for write in writes
        if write.event.id not in named and not (write.event.kind == "save" and write.value in saved)
    ]
    # No writer can make events that name each other in a ring, but a hand can; the field must keep a value.
    return live or writes


def fold(scope: str, events: Sequence[Event]) -> Folded | None:
    """Return the state of the memory that `events` are about, or None while it waits for its save."""
    first = events[0]
    if len(events) == 1 and first.kind == "save":  # most memories, so it is worth the shortcut
        return Folded(_complete(msgspec.to_builtins(first.set), scope, first, events), {})

    if purges := [event for event in events if event.kind == "purge"]:  # rule 8
        purge = min(purges, key=chronological)
        return Folded(_complete({"type": "note", "title": "(purged)", "state": "purged"}, scope, purge, [purge]), {})
    saves = [event for event in events if event.kind == "save"]
    if not saves:  # rule 9
        return None

    values: dict[str, Any] = {}
    disputes: dict[str, list[Write]] = {}
    for field, writes in live_writes(events).items():  # rule 3: each field is folded alone
        if field in UNITED:  # rule 4
            values[field] = list(dict.fromkeys(item for write in writes for item in write.value))
            continue
        values[field] = writes[-1].value  # rule 5
        if field != "origin" and any(write.value != values[field] for write in writes):
            disputes[field] = _as_first_written(field, writes, events)[::-1]
    if disputes:
        values["disputed"] = sorted(disputes)
    edits = [event for event in events if event.kind != "verify"]  # rule 7
    return Folded(_complete(values, scope, min(saves, key=chronological), edits), disputes)


def _as_first_written(field: str, sides: list[Write], events: Sequence[Event]) -> list[Write]:
    """An undo brings a conflict back by writing each side again, in one operation. They stay their authors' sides."""
    written = Counter(event.op for event in events if event.set and getattr(event.set, field) is not msgspec.UNSET)
    detour = {id for event in events if written[event.op] > 1 for id in (event.id, *event.replaces)}
    first = live_writes(event for event in events if event.id not in detour).get(field, [])
    return first if [write.value for write in first] == [write.value for write in sides] else sides


def version_of(edits: Sequence[Event]) -> str:
    return f"{zlib.crc32(' '.join(sorted([event.id for event in edits])).encode()):08x}"


def _complete(record: dict[str, Any], scope: str, first: Event, edits: Sequence[Event]) -> dict[str, Any]:
    """Add to the written values what follows from them and from the events."""
    type = record["type"]
    if type not in STATUSES:
        record.pop("status", None)
    elif record.get("status") not in STATUSES[type]:
        record["status"] = default("status", type)
    if severity := default("severity", type):
        record.setdefault("severity", severity)
    if record.get("deleted"):  # rule 6
        record["state"] = "deleted"
    elif record.get("superseded_by"):
        record["state"] = "superseded"
    times = [event.created or event.time for event in edits]
    record["id"] = first.memory
    record["scope"] = scope
    record["created"] = min(times)
    record["updated"] = max(times)
    record["version"] = version_of(edits)
    record["source"] = first.source
    return record


def fold_all(scope: str, events: Mapping[str, Sequence[Event]]) -> dict[str, Folded]:
    """Fold each memory. Those that supersede each other in a cycle stay live, and dispute that field (rule 6)."""
    folded = {id: each for id, its in events.items() if its and (each := fold(scope, its))}
    successors = {id: each.record["superseded_by"] for id, each in folded.items() if each.record.get("superseded_by")}
    for id in in_cycles(successors, list(successors)):
        memory = folded[id]
        memory.disputes["superseded_by"] = live_writes(events[id])["superseded_by"][::-1]
        memory.record["disputed"] = sorted(memory.disputes)
        if memory.record["state"] == "superseded":
            del memory.record["state"]
    return folded


def successors(events: Iterable[Event]) -> set[str]:
    return {event.set.superseded_by for event in events if event.set and event.set.superseded_by}


def with_successors(
    ids: Iterable[str], read: Callable[[set[str]], Mapping[str, Sequence[Event]]]
) -> dict[str, Sequence[Event]]:
    """Return the events that `read` finds for these memories and their successors, since a cycle leaves all live."""
    found: dict[str, Sequence[Event]] = {}
    waiting = set(ids)
    while waiting:
        events = read(waiting)
        found |= {id: events.get(id, ()) for id in waiting}
        waiting = successors(event for id in waiting for event in found[id]) - found.keys()
    return found


def in_cycles(successors: dict[str, str], starts: Iterable[str]) -> set[str]:
    """Return the memories of each cycle that one of `starts` leads to. `successors` is used up."""
    found: set[str] = set()
    for start in starts:
        trail = [start]
        while (following := successors.pop(trail[-1], None)) is not None:
            trail.append(following)
        found.update(trail[trail.index(trail[-1]) : -1])
    return found
