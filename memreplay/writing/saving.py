"""Saving: a draft becomes a new memory, an update of the one with its key or content, or nothing."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from eventlog.events import UNITED, Fields, Scope, content_id, keyed_id, salted_id
from eventlog.progress import tracked
from memreplay.staleness.anchors import anchors_after
from memreplay.store.places import MARKER
from memreplay.text.sanitise import for_model
from memreplay.text.similarity import likeness, name_other_code
from memreplay.writing.operation import Operation
from projections import queries
from projections.cache import Snapshot
from projections.memory import FIELDS, Memory, State, default, stated
from projections.queries import Selection
from projections.search import Query, search

Outcome = Literal["created", "updated", "duplicate", "unchanged"]
Wording = tuple[str, str, str, str]

RESTORED = {"deleted": False, "superseded_by": None}
_CODE_OR_WORD = r"(`[^`]*+`?)|(?<!\S)[^\W\d_]++(?:['’-][^\W\d_]++)*+(?=[,.:;!?]?(?!\S))"
_BY_TITLE = "state <> 'purged' AND plain_title IN $titles"
_MOST = 3
_ALIKE = 0.5


class Similar(msgspec.Struct, frozen=True):
    """An existing memory that the new one may update or supersede."""

    id: str
    type: str
    title: str


class Saved(msgspec.Struct, frozen=True):
    """What a write did, and the `state` in which it left the memory.

    `cleared` are the fields that it emptied. `replaced` is the former title, if a key led it to reword a memory.
    `op` is the operation that `undo` would reverse, if anything was written. `routes` say how the memory now reaches an
    agent, and `route_warnings` what is wrong with that.
    """

    id: str
    status: Outcome
    scope: Scope
    state: State = "live"
    redacted: list[str] = []
    similar: list[Similar] = []
    also_saved: list[str] = []
    cleared: list[str] = []
    replaced: str | None = None
    op: str | None = None
    routes: list[str] = []
    route_warnings: list[str] = []


class Draft(msgspec.Struct, frozen=True):
    """A memory to save. `fields` come from a Cleaner, and include type and title.

    An import gives `id` when it knows which memory this is: from an export, or as a rule's earlier wording.
    """

    scope: Scope
    fields: Fields
    key: str | None = None
    created: datetime | None = None
    id: str | None = None

    @property
    def values(self) -> Mapping[str, Any]:
        """The fields that are set, for code that treats them all alike."""
        values: Mapping[str, Any] = msgspec.to_builtins(self.fields)
        return values

    def with_fields(self, **changes: Any) -> "Draft":
        return replace(self, fields=replace(self.fields, **changes))

    def first_id(self) -> str:
        if self.id:
            return self.id
        return keyed_id(self.scope, self.key) if self.key else content_id(self.scope, self.values)

    def wording(self) -> Wording | None:
        """What makes it the same as a memory that is spelled a little differently, if its text is what names it."""
        type, title, body = self.fields.type or "", self.fields.title or "", self.fields.body or ""
        return None if self.key or self.id or type == "verified_command" else _wording(self.scope, type, title, body)


Narrow = Callable[[Draft, Memory, dict[str, Any]], dict[str, Any]]


def _wording(scope: str, type: str, title: str, body: str) -> Wording:
    """A final full stop and the case of a plain word make no other memory. That of code does: `-v` is not `-V`."""
    title, body = (
        re.sub(_CODE_OR_WORD, lambda match: match[1] or match[0].lower(), re.sub(r"(?<![\s.])\.\Z", "", text))
        for text in (title, body)
    )
    return scope, type, title, body


def save_drafts(operation: Operation, drafts: Sequence[Draft], narrow: Narrow | None = None) -> list[Saved]:
    """Plan the events for `drafts`. Of several with one key or content, the first is saved.

    `narrow` is given what a draft would change in a live memory, and returns the changes to make.
    """
    targets = _targets(operation, drafts)
    differing = [m.id for draft, (_, m) in zip(drafts, targets, strict=True) if m and differences(draft, m)]
    for scope in {draft.scope for draft in drafts}:
        operation.fetch_histories(scope, differing)
    results: list[Saved] = []
    planned: set[str] = set()
    for draft, (id, memory) in zip(tracked("Saving", drafts), targets, strict=True):
        if id in planned:
            results.append(Saved(id, "duplicate", draft.scope))
        elif memory and memory.state == "live":
            results.append(_update(operation, draft, memory, narrow))
        elif memory and operation.defers and not _may_return(operation, memory, draft):
            results.append(Saved(id, "duplicate", memory.scope, memory.state))
        else:
            values = {field: value for field, value in draft.values.items() if value not in ("", [], None)}
            if operation.vouches and draft.fields.anchors is msgspec.UNSET:
                values |= anchors_after(operation.store, None, values)
            if memory:
                _start_anew(operation, memory, values)
            else:
                fields = Fields(**values, key=draft.key or msgspec.UNSET)
                operation.add(draft.scope, "save", id, set=fields, created=draft.created)
            results.append(Saved(id, "created", draft.scope, op=operation.id))
        planned.add(id)
    return results


def _may_return(operation: Operation, hidden: Memory, draft: Draft) -> bool:
    """Whether all that hides it is the undoing of its import, or a deletion that its mirror brought."""
    writes = [write.event for write in operation.live_writes(hidden).get("deleted", [])] if hidden.deleted else []
    if hidden.origin.endswith(f"/{MARKER}") and draft.fields.origin == hidden.origin and not draft.fields.deleted:
        return bool(writes) and all(event.source.via == "import" for event in writes)
    return bool(writes) and not hidden.origin and all(event.set == Fields(deleted=True, origin="") for event in writes)


def _start_anew(operation: Operation, hidden: Memory, values: dict[str, Any]) -> None:
    """A hidden memory is as good as none: the save takes its id, and nothing else of it."""
    blank = {name: default(name, values["type"]) for name in (*stated(hidden), "anchors") if name not in values}
    blank = {name: value for name, value in blank.items() if value is not None} | RESTORED
    operation.change(hidden, outgrown(hidden, values["type"]) | blank | {"kind": None} | values)


def existing(operation: Operation, draft: Draft) -> Memory | None:
    """Return the memory that saving the draft would land on."""
    return _targets(operation, [draft])[0][1]


def _targets(operation: Operation, drafts: Sequence[Draft]) -> list[tuple[str, Memory | None]]:
    """Return each draft's id, with the memory that already has it. A live twin wins over a hidden one."""
    db, ids = operation.db, [draft.first_id() for draft in drafts]
    found = [m for scope in {draft.scope for draft in drafts} for m in queries.by_id_or_content(db, scope, ids)]
    found.sort(key=lambda memory: memory.state == "live")
    by_id = {(memory.scope, memory.id): memory for memory in found}
    by_content = {content_id(m.scope, msgspec.structs.asdict(m)): m for m in found if m.state != "purged"}
    titles = [d.fields.title or "" for d, id in zip(drafts, ids, strict=True) if id not in by_content and d.wording()]
    plain = list(map(queries.plain_title, titles))
    alike = queries.where(db, _BY_TITLE, "state = 'live', id", titles=plain) if plain else []
    by_wording: dict[Wording, tuple[str, Memory | None]] = {
        _wording(m.scope, m.type, m.title, m.body): (m.id, m) for m in alike
    }

    def target(draft: Draft, id: str) -> tuple[str, Memory | None]:
        if not (draft.key or draft.id) and (twin := by_content.get(id)):
            return twin.id, twin
        memory = by_id.get((draft.scope, id))
        # The id is taken by one that was reworded or purged.
        while memory and not (operation.defers or (draft.key and memory.state != "purged")):
            id = salted_id(id)
            memory = operation.memories(draft.scope, [id]).get(id)
        wording = None if memory else draft.wording()
        return by_wording.setdefault(wording, (id, None)) if wording else (id, memory)

    return list(map(target, drafts, ids))


def as_recorded(memory: Memory, values: Mapping[str, Any]) -> dict[str, Any]:
    """An agent is shown a client's tags disarmed. Text that it read and sends back gets its own signs again."""

    def restored(new: Any, old: Any) -> Any:
        if isinstance(new, list | tuple):
            return [restored(each, "\n".join(old)) for each in new]
        was_disarmed = isinstance(new, str) and "‹" in new and "‹" not in old and for_model(old) != old
        return new.replace("‹", "<") if was_disarmed and for_model(new.replace("‹", "<")) == new else new

    return {name: restored(new, getattr(memory, name)) if name in FIELDS else new for name, new in values.items()}


def differences(draft: Draft, memory: Memory) -> dict[str, Any]:
    values = as_recorded(memory, draft.values)
    if not (draft.key or draft.id):  # the same content again can only add to what is there
        values = {field: value for field, value in values.items() if value not in ("", [])}
        naming = ("title", "body") if draft.wording() else ("title",)  # a command is named by its text alone
        values = {field: value for field, value in values.items() if field not in naming}
        values |= {f: list(dict.fromkeys([*getattr(memory, f), *values[f]])) for f in UNITED.intersection(values)}
    return {field: value for field, value in values.items() if value != getattr(memory, field)}


def outgrown(memory: Memory, type: str) -> dict[str, Any]:
    """Return the choices to reset when a memory takes this type. Texts stay, since someone wrote them."""
    if type == memory.type:
        return {}
    neutral = {"severity": "normal", "kind": None}  # the log cannot unset a severity
    return {name: value for name, value in neutral.items() if getattr(memory, name) and type not in FIELDS[name].types}


def _update(operation: Operation, draft: Draft, memory: Memory, narrow: Narrow | None) -> Saved:
    values = outgrown(memory, draft.fields.type or memory.type) | differences(draft, memory)
    if memory.status == "resolved" and not (operation.defers or draft.fields.status):
        if memory.type != "open_question" and not draft.key:  # the same work has come up again
            values["status"] = "open"
        elif not values:
            operation.store.warn(f"{memory.id} is resolved and stays so. Set its status to open to bring it back.")
    if narrow:
        values = narrow(draft, memory, values)
    elif operation.defers and values:
        edited = later_edits(operation, memory)
        values = {field: value for field, value in values.items() if field not in edited}
    if operation.vouches and draft.fields.anchors is msgspec.UNSET:
        values |= anchors_after(operation.store, memory, values)
    replaced = memory.title if (draft.key or draft.id) and values.keys() & {"type", "title", "body"} else None
    # Writing its type again tells a handoff that was saved anew, and so is the latest, from one that was edited.
    anew = {"type": memory.type} if values and memory.type == "task_summary" and operation.vouches else {}
    saved = changed(operation, memory, anew | values, always=anew)
    return replace(saved, status="updated" if saved.op else "duplicate", replaced=replaced)


def changed(operation: Operation, memory: Memory, values: Mapping[str, Any], *, always: Collection[str] = ()) -> Saved:
    """Change a memory, and say what that did."""
    op = operation.id if operation.change(memory, values, always=always) else None
    state, after = memory.state, replace(memory, **values)
    if values.keys() & RESTORED:
        state = "deleted" if after.deleted else "superseded" if after.superseded_by else "live"
    cleared = [name for name in (*FIELDS, "superseded_by") if getattr(memory, name) and not getattr(after, name)]
    redacted = sorted(operation.cleaner.redacted)
    return Saved(memory.id, "updated" if op else "unchanged", memory.scope, state, redacted, cleared=cleared, op=op)


def later_edits(operation: Operation, memory: Memory) -> set[str]:
    """Return the fields that someone has edited since an import or a hook first wrote this memory."""
    via = operation.source.via
    first = min((event.time for event in operation.history(memory) if event.source.via == via), default=None)
    return {
        field
        for field, writes in operation.live_writes(memory).items()
        for event, _ in writes
        if event.source.via != via and event.kind == "update" and (first is None or event.time > first)
    }


def similar_to(db: Snapshot, draft: Draft, own_id: str) -> list[Similar]:
    title, body = draft.fields.title or "", (draft.fields.body or "")[:500]
    hits = search(db, Query.of(f"{title} {body[:200]}"), Selection(scope=draft.scope), 2 * _MOST)
    return [
        Similar(hit.id, hit.type, hit.title)
        for hit in hits
        if hit.id != own_id
        and (hit.type == "task_summary") == (draft.fields.type == "task_summary")  # a handoff replaces no lesson
        and not name_other_code(title, hit.title)
        and max(likeness(title, hit.title), likeness(f"{title} {body}", f"{hit.title} {hit.body[:500]}")) >= _ALIKE
    ][:_MOST]
