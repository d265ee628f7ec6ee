"""Saving: a draft becomes a new memory, an update of the one with its key or content, or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec

from eventlog.events import UNITED, Fields, Scope
from eventlog.ids import content_id, keyed_id, salted_id
from memreplay.anchors import anchors_after
from memreplay.operation import Operation
from projections import reads
from projections.memory import Memory, State

Outcome = Literal["created", "updated", "duplicate", "unchanged"]


class Similar(msgspec.Struct, frozen=True):
    """An existing memory that the new one may update or supersede."""

    id: str
    type: str
    title: str


class Saved(msgspec.Struct, frozen=True):
    """What a write did. A `duplicate` whose `state` is not live was left hidden."""

    id: str
    status: Outcome
    scope: Scope
    state: State = "live"
    redacted: list[str] = []
    similar: list[Similar] = []
    also_saved: list[str] = []


class Draft(msgspec.Struct, frozen=True):
    """A memory to save. `values` come from a Cleaner, and include type and title."""

    scope: Scope
    values: dict[str, Any]
    key: str | None = None
    created: datetime | None = None

    def first_id(self) -> str:
        return keyed_id(self.scope, self.key) if self.key else content_id(self.scope, self.values)


def save_drafts(operation: Operation, drafts: Sequence[Draft]) -> list[Saved]:
    """Plan the events for `drafts`. Of several with one key or content, the first is saved."""
    targets = _targets(operation, drafts)
    if len(drafts) > 1:
        for scope in {draft.scope for draft in drafts}:
            differing = [m.id for d, (_, m) in zip(drafts, targets, strict=True) if m and _differences(d, m)]
            operation.fetch_histories(scope, differing)
    results: list[Saved] = []
    planned: set[str] = set()
    for draft, (id, memory) in zip(drafts, targets, strict=True):
        if id in planned:
            results.append(Saved(id, "duplicate", draft.scope))
        elif memory:
            results.append(_update(operation, draft, memory))
        else:
            given: dict[str, Any] = {**draft.values, "key": draft.key}
            values = {field: value for field, value in given.items() if value not in ("", [], None)}
            if operation.source.via != "import":  # an import cannot know what the files held when it was written
                values |= anchors_after(operation.store, None, values)
            operation.add(draft.scope, "save", id, set=Fields(**values), created=draft.created)
            results.append(Saved(id, "created", draft.scope))
        planned.add(id)
    return results


def _targets(operation: Operation, drafts: Sequence[Draft]) -> list[tuple[str, Memory | None]]:
    """Return each draft's id, with the memory that already has it."""
    first_ids = [draft.first_id() for draft in drafts]
    targets: list[tuple[str, Memory | None]] = [(id, None) for id in first_ids]
    waiting = list(range(len(drafts)))
    while waiting:
        wanted = defaultdict(set)
        for at in waiting:
            wanted[drafts[at].scope].add(targets[at][0])
        found = [memory for scope, ids in wanted.items() for memory in reads.by_id_or_content(operation.db, scope, ids)]
        by_id = {memory.id: memory for memory in found}
        found.sort(key=lambda memory: memory.state == "live")  # so that a live twin wins over a hidden one
        by_content = {content_id(m.scope, msgspec.structs.asdict(m)): m for m in found if m.state != "purged"}
        taken = []
        for at in waiting:
            draft, id = drafts[at], targets[at][0]
            memory = by_id.get(id)
            if not draft.key and (twin := by_content.get(first_ids[at])):
                targets[at] = (twin.id, twin)
            elif memory and (operation.source.via in ("hook", "import") or (draft.key and memory.state != "purged")):
                targets[at] = (id, memory)  # a hook or an import that says it again must not undo a rewording or purge
            elif memory:
                targets[at] = (salted_id(id), None)
                taken.append(at)
        waiting = taken
    return targets


def _differences(draft: Draft, memory: Memory) -> dict[str, Any]:
    values = draft.values
    if not draft.key:  # the same content again can only add to what is there
        values = {field: value for field, value in values.items() if value not in ("", [])}
        values |= {f: list(dict.fromkeys([*getattr(memory, f), *values[f]])) for f in UNITED.intersection(values)}
    return {field: value for field, value in values.items() if value != getattr(memory, field)}


def _update(operation: Operation, draft: Draft, memory: Memory) -> Saved:
    values = _differences(draft, memory)
    via = operation.source.via
    if memory.state != "live":
        revives = via in ("manual", "mcp") and draft.key and values.keys() & {"title", "body"}
        if not revives:
            return Saved(memory.id, "duplicate", memory.scope, memory.state)
        values |= {"deleted": False, "superseded_by": None}
    if via in ("hook", "import") and values:
        values = _without_later_edits(operation, memory, values)
    if via != "import":
        values |= anchors_after(operation.store, memory, values)
    return Saved(memory.id, "updated" if operation.change(memory, values) else "duplicate", memory.scope)


def _without_later_edits(operation: Operation, memory: Memory, values: dict[str, Any]) -> dict[str, Any]:
    """Leave alone each field that someone has edited since an import or a hook first wrote this memory."""
    via = operation.source.via
    first = min((event.time for event in operation.history(memory) if event.source.via == via), default=None)
    edited = {
        field
        for field, writes in operation.live_writes(memory).items()
        for event, _ in writes
        if event.source.via != via and event.kind == "update" and (first is None or event.time > first)
    }
    return {field: value for field, value in values.items() if field not in edited}
