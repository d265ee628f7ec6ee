"""Collecting the events of one operation, so that they are written together or not at all."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from eventlog.errors import InvalidInputError
from eventlog.events import FORMAT, SCOPES, Event, Fields, Kind, Scope, Source, event_id
from memreplay.folder import updating
from memreplay.store.store import Store
from memreplay.text.sanitise import one_line
from memreplay.triggers.extract import banned
from memreplay.values.fields import MAX_TEXT, Cleaner
from projections import queries
from projections.cache import Snapshot
from projections.fold import Write, fold, live_writes
from projections.memory import Memory, from_record

T = TypeVar("T")


class Operation:
    """Plan inside `Store.read`, on a new Operation each time, and `commit` after it: writers hold no lock."""

    def __init__(self, store: Store, db: Snapshot, source: Source) -> None:
        self.store = store
        self.db = db
        self.cleaner = Cleaner(store.places.root, refuse_secrets=store.config.secrets == "refuse")
        self.source = source
        # Nobody asked for such a write, so it must not undo an edit, a deletion or a purge.
        self.defers = source.via in ("hook", "import")
        self.vouches = source.via != "import"  # an import cannot know what the files held when its text was written
        self.events: dict[Scope, list[Event]] = defaultdict(list)
        self._time = datetime.now(UTC)
        self.id = event_id(self._time)
        self._bans: dict[str, str] = {}  # that a change has ended, each with its memory
        self._history: dict[tuple[Scope, str], list[Event]] = {}

    def add(self, scope: Scope, kind: Kind, memory: str, **details: Any) -> None:
        """Add an event. Each is a microsecond after the last, so that they keep their order."""
        if scope == "global" and self.store.caller.via == "mcp" and not self.store.config.mcp_global_writes:
            raise InvalidInputError(
                "Global memories reach all of the user's projects, so agents may not write them.",
                "Use project or local scope. The user can write it with `mem`, or set `mcp_global_writes`.",
            )
        id = event_id(self._time) if any(self.events.values()) else self.id
        event = Event(
            v=FORMAT, id=id, op=self.id, time=self._time, kind=kind, memory=memory, source=self.source, **details
        )
        self._time += timedelta(microseconds=1)
        self.events[scope].append(event)
        if (scope, memory) in self._history:
            self._history[scope, memory].append(event)

    def change(self, memory: Memory, values: Mapping[str, Any], *, always: Collection[str] = ()) -> bool:
        """Set the fields that differ or are disputed, naming the writes that they replace. Say if there were any."""
        if memory.state == "purged":
            raise InvalidInputError(f"{memory.id} was purged, so it cannot be changed.", "Save a new memory.")
        changed = {
            field: value
            for field, value in values.items()
            if field in always or field in memory.disputed or value != getattr(memory, field)
        }
        if changed:
            if fault := fault_after(memory, changed):
                raise fault
            # A deletion names all that it hides, and an edit the deletion that it saw: see rule 10 of the fold.
            seen = [*changed, *(["deleted"] if memory.deleted and "deleted" not in memory.disputed else [])]
            replaces = self.replaced(memory, self.live_writes(memory) if changed == {"deleted": True} else seen)
            self.add(memory.scope, "update", memory.id, set=Fields(**changed), replaces=replaces)
            if memory.state == "live" and (bans := banned(memory.title, memory.forbids)):
                if not (changed.get("deleted") or changed.get("superseded_by")):
                    bans -= banned(changed.get("title", memory.title), changed.get("forbids", memory.forbids))
                self._bans |= dict.fromkeys(sorted(bans), memory.id)
        return bool(changed)

    def replaced(self, memory: Memory, fields: Collection[str]) -> tuple[str, ...]:
        """Return the events of the live writes to these fields."""
        live = self.live_writes(memory)
        return tuple(sorted({write.event.id for field in fields for write in live.get(field, ())}))

    def live_writes(self, memory: Memory) -> dict[str, list[Write]]:
        return live_writes(self.history(memory))

    def history(self, memory: Memory) -> list[Event]:
        """Return the memory's events, oldest first, with those of this operation."""
        self.fetch_histories(memory.scope, [memory.id])
        return self._history[memory.scope, memory.id]

    def fetch_histories(self, scope: Scope, ids: Collection[str]) -> None:
        """Read many histories in one query."""
        if missing := {id for id in ids if (scope, id) not in self._history}:
            found = queries.events_of(self.db, scope, missing)
            self._history |= {(scope, id): found.get(id, []) for id in missing}

    def memories(self, scope: Scope, ids: Collection[str]) -> dict[str, Memory]:
        """Return those of these memories that exist, with their histories at hand."""
        self.fetch_histories(scope, ids)
        return {memory.id: memory for memory in queries.by_id_or_content(self.db, scope, ids) if memory.id in ids}

    def outcome(self, scope: Scope, id: str) -> Memory | None:
        """Return the memory as this operation leaves it, which spares the cache a refresh."""
        stored = queries.events_of(self.db, scope, [id]).get(id, [])
        events = stored + [event for event in self.events.get(scope, ()) if event.memory == id]
        folded = fold(scope, events) if events else None
        return from_record(folded.record) if folded else None

    def commit(self) -> None:
        """The project's log goes first: a share that stops halfway leaves two copies, never none."""
        for scope in SCOPES:
            if scope in self.events:
                self.store.append(scope, self.events[scope])
        sets = [each.set for events in self.events.values() for each in events if each.set and self._bans]
        moved = {ban for each in sets for ban in banned(each.title or "", each.forbids or ())}
        for ban, id in self._bans.items():
            if ban not in moved:
                self.store.warn(f"{id} no longer forbids `{one_line(ban)}`.")


def fault_after(memory: Memory, values: Mapping[str, Any]) -> InvalidInputError | None:
    """Return what would be wrong with the memory as a whole. Each value may be right alone, and not fit the others."""
    type, body = values.get("type", memory.type), values.get("body", memory.body)
    if values.keys() & {"type", "body"} and type != "note" and len(body) > MAX_TEXT:
        return InvalidInputError(f"Only a note's body can pass {MAX_TEXT:,} characters.", "Shorten the body too.")
    return None


def write(store: Store, plan: Callable[[Operation], T], via: str | None = None) -> T:
    """Run `plan` on the current state, then write the events that it added."""
    store.require_writable()

    def planned(operation: Operation) -> tuple[Operation, T, Mapping[str, Sequence[Event]]]:
        result = plan(operation)
        events = operation.events.get("project", ()) if store.config.folder else ()
        return operation, result, updating.histories(operation.db, events)

    operation, result, past = rehearse(store, planned, via)
    operation.commit()
    if events := [event for event in operation.events.get("project", ()) if event.set]:
        updating.follow(store, past, events)
    return result


def rehearse(store: Store, plan: Callable[[Operation], T], via: str | None = None) -> T:
    """Run `plan` on the current state, and write nothing."""
    source = store.source(via)
    return store.read(lambda db: plan(Operation(store, db, source)))
