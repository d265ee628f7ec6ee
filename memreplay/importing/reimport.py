"""Importing a file again: which memory each passage now is, and what the import may change in it.

A passage has no name, so its key is a hash of its text, on which teammates agree. When the text changes, the memory of
the passage that left the file is paired with the one that arrived, so that it keeps its id and the edits made here.
"""

import functools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from typing import Any

import msgspec
from msgspec.structs import replace

from eventlog.events import UNITED, Fields, Scope, content_id
from memreplay.staleness import tasks
from memreplay.staleness.cited_files import CitedFiles
from memreplay.staleness.source_file import SOURCE, UNSAID, is_marked, origin_file, still_says
from memreplay.text.similarity import likeness, terms
from memreplay.writing.operation import Operation, fault_after
from memreplay.writing.saving import Draft, later_edits
from projections import queries
from projections.memory import Memory
from projections.queries import Selection

File = tuple[Scope, str]
_Imported = Callable[[], list[Memory]]  # all that imports saved, read at most once

_UNTYPED = ("rule:", "mulch:", "claude:")  # the keys of sources that do not say how binding a rule is
_BY_PATH = ("note:", "adr:")  # the keys of documents that are known by their path
_ALIKE = 0.6
_COVERED = 0.9
_MAX_PAIRS = 250_000  # for one file; past it, a passage is recognised only on the same line


def follow(operation: Operation, drafts: list[Draft], files: Collection[File]) -> list[Memory]:
    """Point each reworded draft at its memory. Return the live memories that `files` no longer say."""
    earlier = queries.imported_from(operation.db, {name for _, name in files}) if files else []
    wanted = {draft.first_id() for draft in drafts} if earlier else set()
    left: dict[File, list[Memory]] = defaultdict(list)
    for memory in (m for m in earlier if m.type != "todo" or not _is_nameless(m.key)):  # no passage gives a todo
        if (file := (memory.scope, origin_file(memory.origin))) in files and wanted.isdisjoint(_ids(memory)):
            left[file].append(memory)
    stated: dict[File, list[Draft]] = defaultdict(list)
    for draft in drafts if left else ():
        stated[draft.scope, origin_file(draft.fields.origin or "")].append(draft)
    known: dict[str, str] = {}
    for scope in {scope for scope, _ in left}:
        known |= {id: m.id for m in queries.by_id_or_content(operation.db, scope, wanted) for id in _ids(m)}
        operation.fetch_histories(scope, [m.id for file in left if file[0] == scope for m in left[file]])

    paired: dict[str, str] = {}
    followed: set[str] = set()
    held_back: set[str] = set()
    successions = []
    for file, memories in left.items():
        nameless = [memory for memory in memories if _is_nameless(memory.key)]
        recut = {m.id: pieces for m in nameless if (pieces := _pieces(operation, m, stated[file], len(nameless)))}
        for memory in nameless:
            # A command has its runs, and a deletion or an edit made here must not be undone by the same words anew.
            if memory.id in recut and (memory.key is None or _was_overruled(operation, memory)):
                followed.add(memory.id)
                had = terms(_text(_imported_values(operation, memory))) | terms(memory.topic)
                held_back.update(d.first_id() for d in recut[memory.id] if terms(_text(d.values)) <= had)
        new = [
            d for d in stated[file] if _is_nameless(d.key) and (id := d.first_id()) not in known and id not in held_back
        ]
        for _, id, arrived in sorted(_pairs(operation, nameless, new), reverse=True):
            if id not in followed and arrived not in paired:
                paired[arrived] = id
                followed.add(id)
        # A teammate who began with the present wording has saved it under another id.
        twins = {_passage(draft.values): [draft] for draft in stated[file] if draft.key}
        for memory in nameless:
            heirs = recut.get(memory.id) or twins.get(_passage(msgspec.structs.asdict(memory)))
            if heirs and memory.id not in followed and (memory.id in recut or memory.state == "live"):
                followed.add(memory.id)
                successions.append((memory, heirs[0].first_id()))
    held_back -= known.keys()
    if files:
        imported = functools.cache(lambda: queries.newest(operation.db, Selection(source="import"), 0))
        successions += _renamed(operation, drafts, imported)
        paired |= _moved(operation, drafts, imported, paired.keys(), followed)
    drafts[:] = [replace(d, id=paired.get(d.first_id(), d.id)) for d in drafts if d.first_id() not in held_back]
    for memory, id in (each for each in successions if each[1] not in held_back):
        fields = Fields(type=memory.type, title=memory.title, superseded_by=(known | paired).get(id, id))
        drafts.append(Draft(memory.scope, fields, memory.key, id=memory.id))
    gone = [memory for memories in left.values() for memory in memories if memory.id not in followed]
    gone = [m for m in gone if m.state == "live" and not _is_adopted(operation, m)]
    read = CitedFiles(operation.store).read  # a task that an import no longer offers may still be in its file
    gone = [m for m in gone if m.key or not tasks.is_met(f"{origin_file(m.origin)}::{m.title.split()[-1]}", read)]
    for memory in gone:
        if (memory.key or "").startswith(("rule:", "full:")) and not is_marked(memory.anchors):
            operation.change(memory, {"anchors": [*memory.anchors, UNSAID]})
    return gone


def _renamed(operation: Operation, drafts: Sequence[Draft], imported: _Imported) -> Iterator[tuple[Memory, str]]:
    """Yield each document whose file is gone, with the id that its text has under the file's new name."""
    documents = [draft for draft in drafts if (draft.key or "").startswith(_BY_PATH) and draft.fields.body]
    by_text = {(each.scope, each.fields.body, each.fields.why or ""): each.first_id() for each in documents}
    for memory in imported() if by_text else ():
        id, file = by_text.get((memory.scope, memory.body, memory.why)), origin_file(memory.origin)
        is_other = id != memory.id and (memory.key or "").startswith(_BY_PATH) and not file.startswith(".../")
        if id and is_other and not os.path.lexists(operation.store.root / file):
            if (earlier := operation.memories(memory.scope, [id]).get(id)) and earlier.superseded_by:
                operation.change(earlier, {"superseded_by": None})  # the file has its former name again
            yield memory, id


def _moved(
    operation: Operation, drafts: Sequence[Draft], imported: _Imported, paired: Set[str], followed: Set[str]
) -> dict[str, str]:
    """Pair each new passage with a memory of another file that was reworded to the same, and so has another id."""
    new = {each.first_id(): each for each in drafts if (each.key or "").startswith("rule:")}
    ids = new.keys() - paired - queries.by_ids(operation.db, new).keys()
    by_text = {(new[id].scope, _passage(new[id].values)): id for id in ids}
    free = (m for m in (imported() if by_text else ()) if m.id not in followed and m.id not in new)
    passages = (m for m in free if (m.key or "").startswith("rule:"))
    return {id: m.id for m in passages if (id := by_text.get((m.scope, _passage(msgspec.structs.asdict(m)))))}


def _passage(values: Mapping[str, Any]) -> tuple[str, ...]:
    return *(values.get(name) or "" for name in ("title", "body", "topic")), *(values.get("files") or ())


def narrow(
    operation: Operation, kept: list[Memory], draft: Draft, memory: Memory, values: dict[str, Any]
) -> dict[str, Any]:
    """Return what an import may change. `kept` collects the memories in which an edit made here stands in its way."""
    is_elsewhere = origin_file(draft.fields.origin or "") != origin_file(memory.origin)
    is_said = still_says(operation.store.places.root, memory.origin, memory.anchors)
    if is_elsewhere and (is_said or (is_said is None and not (draft.key or draft.id))):
        # Another source has this too. It may fill gaps, but the two must not take turns at rewriting it.
        gaps = {field: value for field, value in values.items() if field in UNITED or not getattr(memory, field)}
        values = {field: value for field, value in gaps.items() if field not in ("origin", "anchors")}
    if memory.type == "constraint" and (draft.key or "").startswith(_UNTYPED):
        values.pop("type", None)
    edited = _own_edits(operation, memory) if values else set()
    if values.pop("anchors", None) and edited.isdisjoint(("title", "body")):
        anchors = [*(each for each in memory.anchors if not each.startswith(SOURCE)), *(draft.fields.anchors or ())]
        values |= {"anchors": list(dict.fromkeys(anchors))} if set(anchors) != set(memory.anchors) else {}
    edited = edited.intersection(values) - {"anchors"}
    was = _imported_values(operation, memory) if edited else {}
    is_overruled = any(values[field] != was[field] if field in was else values[field] for field in edited)
    values = {field: value for field, value in values.items() if field not in edited}
    is_unfit = fault_after(memory, values)  # one record must not fail a whole import
    if is_overruled or is_unfit:
        kept.append(memory)
    only_moved = memory.origin and values.keys() == {"origin"} and not (is_elsewhere and draft.fields.anchors)
    return {} if is_unfit or only_moved else values


def _imported_values(operation: Operation, memory: Memory) -> dict[str, Any]:
    """Return what imports last wrote to each field."""
    writes = [event.set for event in operation.history(memory) if event.source.via == "import" and event.set]
    return {field: value for write in writes for field, value in msgspec.to_builtins(write).items()}


def _pieces(operation: Operation, memory: Memory, drafts: Sequence[Draft], among: int) -> list[Draft]:
    """Return the drafts that have a memory's words, though they cut them otherwise, the closest first.

    This is for a memory that was stored without marks of its source. With them, new words are a change.
    """
    was = _imported_values(operation, memory)
    if was.get("anchors") or len(drafts) * among > _MAX_PAIRS:
        return []
    text = _text(was) if memory.key else was.get("title", "")
    near = [draft for draft in drafts if terms(text) & terms(_text(draft.values))]
    near = [draft for draft in near if abs(_line(draft.fields.origin or "") - _line(memory.origin)) <= len(text)]
    near.sort(key=lambda draft: -likeness(_text(was), _text(draft.values)))
    covered = terms(text) & frozenset().union(*(terms(f"{d.fields.topic} {_text(d.values)}") for d in near))
    return near if len(covered) >= _COVERED * len(terms(text)) else []


def _pairs(operation: Operation, left: Sequence[Memory], new: Sequence[Draft]) -> Iterator[tuple[float, str, str]]:
    """Yield how alike a memory, as it was last imported, is to each draft that may be its new wording."""
    arrived = [(draft, draft.first_id(), _text(draft.values)) for draft in new]
    on_line = {each[0].fields.origin: [each] for each in arrived}
    # Where a section shrank, a line that has new text says nothing: its rules may have been left to mem on purpose.
    shrunk = Counter(m.topic for m in left if m.state == "live") - Counter(draft.fields.topic or "" for draft in new)
    for memory in left:
        was = _imported_values(operation, memory)
        text, is_overruled = _text(was), _was_overruled(operation, memory)
        for draft, id, new_text in arrived if len(left) * len(new) <= _MAX_PAIRS else on_line.get(memory.origin, []):
            has_runs = memory.exit_code is not None and draft.fields.title != memory.title
            if has_runs or (memory.key is None) != (draft.key is None):
                continue
            alike = likeness(text, new_text)
            in_place = (draft.fields.origin, draft.fields.topic) == (memory.origin, was.get("topic", ""))
            # A weak match must not hide a new rule behind a deletion or an edit that was meant for the old one.
            in_place = in_place and memory.topic not in shrunk and (alike >= _ALIKE / 2 or not is_overruled)
            if alike >= _ALIKE or in_place:
                yield alike + in_place / 100, memory.id, id


def _was_overruled(operation: Operation, memory: Memory) -> bool:
    return memory.state != "live" or _is_adopted(operation, memory)


def _is_adopted(operation: Operation, memory: Memory) -> bool:
    """Whether someone reworded it here, or confirmed it after its file had dropped it."""
    edited = _own_edits(operation, memory)
    return ("anchors" in edited and not is_marked(memory.anchors)) or not edited.isdisjoint(("title", "body"))


def _own_edits(operation: Operation, memory: Memory) -> set[str]:
    """Rewording a memory ends its tie to the file. Words that an undo brought back with that tie are the file's."""
    history = operation.history(memory) if is_marked(memory.anchors) else ()
    imports = [event.set for event in history if event.source.via == "import"]
    undone = {name for name in ("title", "body") for each in imports if getattr(each, name) == getattr(memory, name)}
    return later_edits(operation, memory) - undone


def _text(values: Mapping[str, Any]) -> str:
    """Every passage of a section has its heading, so that is left out, as is a fence's language."""
    title, purpose = (values.get(name, "").split(f"{values.get('topic')}: ", 1)[-1] for name in ("title", "purpose"))
    return f"{title} {purpose} {re.sub('```.*', '', values.get('body', ''))}"


def _line(origin: str) -> int:
    return int(number) if (number := origin.rpartition(":")[2]).isdecimal() else 0


def _is_nameless(key: str | None) -> bool:
    return key is None or key.startswith("rule:")


def _ids(memory: Memory) -> tuple[str, ...]:
    return (memory.id,) if memory.key else (memory.id, content_id(memory.scope, msgspec.structs.asdict(memory)))
