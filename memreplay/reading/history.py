"""What happened to memories: one memory whole, and the log by event, by operation or by an agent's session."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

import msgspec

from eventlog.events import Event, Kind, Scope, Source, content_id
from memreplay.reading import usage
from memreplay.reading.search import checked_limit
from memreplay.reading.usage import Tally, Usage, Use
from memreplay.repository import recovery
from memreplay.repository.branches import with_git_state
from memreplay.staleness.anchors import with_staleness
from memreplay.store import uses
from memreplay.store.naming import find_memory, operation_named, pick, prefix_of, shared_as
from memreplay.store.store import Store
from memreplay.triggers.routes import route_warnings, routes
from memreplay.values.choices import choose, start
from memreplay.values.fields import SOURCES, valid_text
from projections import queries
from projections.cache import Snapshot
from projections.database import sql
from projections.fold import fold, live_writes, version_of
from projections.memory import Conflict, Memory, from_record
from projections.queries import by_ids

_FIRST_EVENTS = 5


class Entry(msgspec.Struct, frozen=True):
    """One event. `action` is what a person would call it, and `title` is the memory's present one.

    A run that was recorded on a hidden private twin has the project's command as its `memory`.
    """

    id: str
    op: str
    time: datetime
    kind: Kind
    action: str
    memory: str
    scope: Scope
    title: str
    fields: dict[str, Any]
    exit_code: int | None
    source: Source


class Backlink(msgspec.Struct, frozen=True):
    """Another memory that links to this one, or that this one supersedes."""

    id: str
    type: str
    title: str
    relation: str


class Detail(Memory, frozen=True, kw_only=True):
    """A memory with its history, oldest first, its backlinks, its conflicts and its use in this clone.

    `shared_as` is the id under which the project has it, if it is deleted only for that reason. `routes` say how it
    reaches an agent.
    """

    history: list[Entry]
    backlinks: list[Backlink]
    conflicts: list[Conflict]
    usage: Usage = Usage()
    shared_as: str | None = None
    routes: Sequence[str] = ()
    route_warnings: Sequence[str] = ()


def show(store: Store, id: str) -> Detail:
    """Return one memory with its staleness, git state, history, backlinks, conflicts and use."""

    def read(db: Snapshot) -> Detail:
        memory = find_memory(db, id)
        backlinks = [
            Backlink(each.id, each.type, each.title, "supersedes" if each.superseded_by == memory.id else "linked from")
            for each in queries.backlinks(db, memory.id)
        ]
        conflicts = [each for each in queries.conflicts(db) if each.id == memory.id] if memory.disputed else []
        twin = shared_as(db, [memory]).get(memory.id)
        return Detail(
            **msgspec.structs.asdict(memory),
            history=_history(db, memory),
            backlinks=backlinks,
            conflicts=conflicts,
            shared_as=twin.id if twin else None,
        )

    [detail] = with_staleness(store, with_git_state(store, lambda db: [read(db)]))
    how = {"routes": routes(detail), "route_warnings": route_warnings(store, detail)}
    whole = msgspec.structs.replace(detail, usage=usage.of_memory(store, detail), **how)
    return usage.given(store, [whole], "id", "opened")[0]


def log(db: Snapshot, id: str | None = None, *, limit: int = 20) -> list[Entry]:
    """Return the newest events first, of one memory or of all."""
    if id is not None:
        return _history(db, find_memory(db, id))[::-1][: checked_limit(limit) or None]
    newest = "SELECT scope, raw FROM counted ORDER BY time DESC, event DESC LIMIT $limit"
    return entries(db, queries.events(db, newest, limit=checked_limit(limit) or None))


def at_version(db: Snapshot, memory: Memory, version: str) -> Memory | None:
    """Return the memory as it was, unless events from another branch have come in between or it was purged."""
    if memory.version == version:
        return memory
    events = [each for each in queries.events_of(db, memory.scope, [memory.id])[memory.id] if each.kind != "verify"]
    earlier = (events[:end] for end in reversed(range(1, len(events))) if memory.state != "purged")
    folded = next((fold(memory.scope, each) for each in earlier if version_of(each) == version), None)
    return from_record(folded.record) if folded else None


def entries(db: Snapshot, events: Sequence[tuple[Scope, Event]]) -> list[Entry]:
    memories = {
        (memory.scope, memory.id): memory
        for scope in {scope for scope, _ in events}
        for memory in queries.by_id_or_content(db, scope, {event.memory for _, event in events})
    }
    shared = shared_as(db, memories.values())
    return [_entry(scope, event, memories.get((scope, event.memory)), shared) for scope, event in events]


def _history(db: Snapshot, memory: Memory) -> list[Entry]:
    events = queries.events_of(db, memory.scope, [memory.id])[memory.id]
    shared = shared_as(db, [memory])
    found = [_entry(memory.scope, event, memory, shared) for event in events]
    if (memory.scope, memory.type) == ("project", "verified_command"):  # hooks record its runs on a private twin
        twin = content_id("local", msgspec.structs.asdict(memory))
        runs = [each for each in queries.events_of(db, "local", [twin]).get(twin, []) if each.kind == "verify"]
        found = sorted(found + [_entry("local", run, memory, {twin: memory}) for run in runs], key=lambda e: e.time)
    return found


def _entry(scope: Scope, event: Event, memory: Memory | None, shared: Mapping[str, Memory]) -> Entry:
    hidden = memory is not None and memory.state == "purged"
    fields = {} if hidden else msgspec.to_builtins(event.set) or {}
    title = memory.title if memory else "(waits for its save)"
    action = _action(event, fields)
    if action == "delete" and memory and memory.id in shared and memory.updated == event.time:
        action = "share"
    id = shared[event.memory].id if event.kind == "verify" and event.memory in shared else event.memory
    return Entry(
        event.id, event.op, event.time, event.kind, action, id, scope, title, fields, event.exit_code, event.source
    )


def _action(event: Event, fields: dict[str, Any]) -> str:
    if event.kind == "verify":
        return "fail" if event.exit_code else "verify"
    if event.kind != "update":
        return event.kind
    if fields.get("deleted"):
        return "delete"
    if fields.get("superseded_by"):
        return "supersede"
    if "deleted" in fields or "superseded_by" in fields:
        return "restore"
    if fields.get("status") == "resolved":
        return "resolve"
    return "confirm" if fields.keys() == {"anchors"} else "update"


class Written(msgspec.Struct, frozen=True):
    """One operation. It has `size` events, and `entries` has some of them, oldest first.

    It is `undone` if nothing of it is left to undo: what it saved is deleted, and what it set was written again.
    """

    op: str
    time: datetime
    source: Source
    size: int
    entries: list[Entry]
    undone: bool = False


def operations(
    db: Snapshot,
    *,
    limit: int = 20,
    offset: int = 0,
    source: str | None = None,
    session: str | None = None,
    before: str | None = None,
) -> list[Written]:
    """Return the newest operations first, each with its first few events. `before` is a time, as for `since`."""
    asked = {"via": choose("source", source, SOURCES) if source else None, "session": valid_text(session) or None}
    page = {"limit": checked_limit(limit) or None, "offset": checked_limit(offset)}
    sizes = dict(db.rows(sql("reads.operations"), **asked, **page, before=start("before", before) if before else None))
    return _written(db, sizes, _FIRST_EVENTS)


def operation(db: Snapshot, op: str, *, limit: int = 20, offset: int = 0) -> Written:
    """Return one operation, with a page of its events."""
    op = operation_named(db, op)
    size = len(queries.written_by(db, "operation", op))
    [whole] = _written(db, {op: size}, 1)
    events = queries.events_in(db, [op], checked_limit(offset), checked_limit(limit) or size)
    return msgspec.structs.replace(whole, entries=entries(db, events))


def _written(db: Snapshot, sizes: dict[str, int], limit: int) -> list[Written]:
    by_op, first = defaultdict(list), queries.events_in(db, sizes, 0, limit)
    for entry in entries(db, first):
        by_op[entry.op].append(entry)
    undone = sizes.keys() - _standing(db, first)
    if large := [op for op in undone if sizes[op] > limit]:  # only these need all of their events read
        undone.difference_update(_standing(db, queries.events_in(db, large, 0, max(sizes.values()))))
    return [
        Written(op, by_op[op][0].time, by_op[op][0].source, size, by_op[op], op in undone) for op, size in sizes.items()
    ]


def _standing(db: Snapshot, events: Sequence[tuple[Scope, Event]]) -> Iterator[str]:
    """Yield the operations that have a live write to one of these events' memories, or a save that is not deleted."""
    for scope in {scope for scope, _ in events}:
        ids = {event.memory for its, event in events if its == scope}
        memories = queries.by_id_or_content(db, scope, ids)
        deleted = {m.id for m in memories if m.deleted} - shared_as(db, memories).keys()  # what was shared lives on
        for id, history in queries.events_of(db, scope, ids).items():
            live = {write.event.id for writes in live_writes(history).values() for write in writes}
            yield from (e.op for e in history if (e.id in live if e.kind == "update" else id not in deleted))


class Session(Tally, frozen=True, kw_only=True):
    """`started` and `ended` are its first and last use. `saved` counts the memories that the agent itself wrote to."""

    id: str
    client: str
    started: datetime
    ended: datetime
    saved: int


class SessionDetail(Session, frozen=True, kw_only=True):
    """A session with each of its uses and each event that it or its hooks wrote, oldest first.

    A use has the title that its memory had then.
    """

    uses: list[Use]
    written: list[Entry]


def sessions(store: Store, *, limit: int = 20, offset: int = 0) -> list[Session]:
    """Return the agents' sessions in this clone, the latest first. One that was told nothing is known by its saves."""
    recorded, saves = _grouped(usage.record(store)), defaultdict(list)
    ours = {PurePosixPath(file).name.partition(".")[0] for file in recovery.written_files(store)}
    for scope, event in store.read(lambda db: queries.written_by(db, "session", None)):
        if event.source.via != "hook" and (event.source.session in recorded or scope == "local" or event.op in ours):
            saves[event.source.session or ""].append(event)
    found = [Session(**_summary(id, recorded.get(id, []), saves[id])) for id in sorted({*recorded, *saves})]
    found.sort(key=lambda each: each.ended, reverse=True)
    return found[checked_limit(offset) :][: checked_limit(limit) or None]


def session(store: Store, id: str) -> SessionDetail:
    """Return what one session was told and what it wrote. Of another clone's session, only the second is known."""
    recorded = _grouped(usage.record(store))

    def read(db: Snapshot) -> SessionDetail:
        known = dict.fromkeys([*recorded, *queries.named(db, "session", prefix_of(id))], "")
        whole = pick("session", id, known, "`mem log --sessions` lists them.")
        its, written = recorded.get(whole, []), entries(db, queries.written_by(db, "session", whole))
        now = by_ids(db, {use.id for use in its})
        titles = {
            (id, version): (at_version(db, now[id], version) or now[id]).title
            for id, version in {(use.id, use.version) for use in its if use.id in now}
        }
        told = [usage.titled(use, titles.get((use.id, use.version), "(not on this branch)")) for use in its]
        return SessionDetail(**_summary(whole, its, written), uses=told, written=written)

    return store.read(read)


def _grouped(record: Sequence[uses.Noted]) -> dict[str, list[uses.Noted]]:
    grouped = defaultdict(list)
    for use in record:
        grouped[use.session].append(use)
    return grouped


def _summary(id: str, its: Sequence[uses.Noted], written: Sequence[Entry | Event]) -> dict[str, Any]:
    times = [datetime.fromtimestamp(use.time, UTC) for use in its] or [entry.time for entry in written]
    client = its[0].client if its else written[0].source.client or ""
    saved = len({each.memory for each in written if each.source.via != "hook"})
    return {"id": id, "client": client, "started": min(times), "ended": max(times), "saved": saved, **usage.tally(its)}
