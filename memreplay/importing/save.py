"""Importing files as one operation: their records become checked drafts that keep every word, and are saved."""

import functools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from eventlog import git
from eventlog.errors import InvalidInputError, MemError, NotFoundError
from eventlog.events import SCOPES, Problem, Scope, keyed_id
from memreplay.clients.instruction_files import instruction_file
from memreplay.folder.layout import FOLDER
from memreplay.importing import formats, proposals, reimport
from memreplay.importing.sources import Record, SourceFile, date_records, hashed_key, locate, walk
from memreplay.staleness import source_file
from memreplay.staleness.source_file import origin_file
from memreplay.store.store import Store
from memreplay.text.sanitise import counted, shortened
from memreplay.text.secrets import redact
from memreplay.values.choices import choose, memory_type
from memreplay.values.fields import MAX_TEXT, MAX_TITLE, as_one_command, listed
from memreplay.writing import editing
from memreplay.writing.operation import Operation, rehearse, write
from memreplay.writing.saving import Draft, Outcome, save_drafts
from projections.memory import FIELDS, Memory, stated
from projections.queries import imported_from

# What a document no longer says is to be emptied in its memory.
_EMPTY: dict[str, Any] = {"body": "", "why": "", "topic": "", "files": [], "tags": [], "links": [], "alternatives": []}
_KEEP_ONE = "Keep one of them."
_TEXTS = [name for name, field in FIELDS.items() if field.shape == "text" and field.searched and not field.many]


class ImportEntry(msgspec.Struct, frozen=True, gc=False):
    """A memory, and what an import does to it."""

    id: str
    status: Outcome
    scope: str
    type: str
    title: str
    origin: str


class Imported(msgspec.Struct, frozen=True):
    """How many memories an import created, updated and already had.

    `kept` were changed both in their source and here, and keep the edit made here. `gone` are no longer in their
    source. `hidden` are duplicates that were deleted or superseded here, and stay so. `preview` is filled by a dry run.
    """

    created: int
    updated: int
    duplicate: int
    scopes: list[str]
    kept: list[ImportEntry]
    gone: list[ImportEntry]
    hidden: list[ImportEntry]
    redacted: list[str]
    problems: list[Problem]
    preview: list[ImportEntry]


def import_files(
    store: Store,
    *paths: str | os.PathLike[str],
    format: str | None = None,
    type: str = "note",
    scope: str | None = None,
    dry_run: bool = False,
    topic: str = "",
    tags: Sequence[str] = (),
) -> Imported:
    """Import files and folders. What cannot be read is in the result's `problems`.

    `type` is for notes and for records that have none. Without `scope`, what was private in its source stays so.
    Another mem project is mirrored: all of it, or its memories that have `topic` and `tags`.
    """
    default_type = memory_type(type)
    chosen = choose("scope", scope, SCOPES) if scope else None
    located = {path: locate(store.root, path) for path in paths}
    if own := [each for each in located.values() if store.root / FOLDER in (each, *each.parents, each / "memories")]:
        if len(own) < len(located) or chosen not in (None, "project"):
            raise InvalidInputError(f"{FOLDER} is imported alone, into the project.", "Leave out the rest.")
        return _taken_up(store, [each.relative_to(store.root).as_posix() for each in own], dry_run)
    others = {
        path: root for path, each in located.items() if (root := proposals.project_named(each)) and root != store.root
    }
    if (topic or tags) and len(others) < len(located):
        raise InvalidInputError("A topic or a tag selects only from another mem project.", "Import the rest apart.")
    forced = choose("format", format, formats.IMPORT_FORMATS) if format else ""
    sources = _read([each for path in paths if path not in others for each in _named(store, path, forced)])
    for root in dict.fromkeys(others.values()):
        sources.append(proposals.mirror(store, root, topic, listed(tags)))
    documents = [source for source in sources if source.is_document]
    earlier = store.read(lambda db: imported_from(db, [source.name for source in documents])) if documents else []
    if not forced:
        _read_as_before(documents, [memory for memory in earlier if memory.state == "live"])
    date_records(store.root, documents)
    private = _private(store.root, documents, earlier)
    scopes: dict[SourceFile, Scope] = {each: chosen or ("local" if each in private else "project") for each in sources}
    pinned: list[str] = []

    def plan(operation: Operation) -> Imported:
        drafts, problems = _drafts_of(operation, scopes, default_type, keep_private=not chosen)
        problems += [problem for source in sources for problem in source.problems]
        gone = reimport.follow(operation, drafts, {(scopes[source], source.name) for source in documents})
        kept: list[Memory] = []
        saved = save_drafts(operation, drafts, functools.partial(reimport.narrow, operation, kept))
        events = [event for each in operation.events.values() for event in each] if documents else []
        changed = {event.memory for event in events}
        # Only a deletion or a successor that the source does not state itself.
        hidden = [
            _entry(draft, each.id)
            for draft, each in zip(drafts, saved, strict=True)
            if each.state in ("deleted", "superseded") and not (draft.fields.deleted or draft.fields.superseded_by)
            if each.id not in changed
        ]
        pinned[:] = [event.memory for event in events if event.set and event.set.pinned is True]
        counts = Counter(each.status for each in saved)
        return Imported(
            created=counts["created"],
            updated=counts["updated"],
            duplicate=counts["duplicate"],
            scopes=sorted({each.scope for each in saved}),
            kept=[_entry(memory, memory.id) for memory in kept],
            gone=[_entry(memory, memory.id) for memory in gone],
            hidden=hidden,
            redacted=sorted(operation.cleaner.redacted),
            problems=sorted(problems, key=lambda problem: (problem.file, problem.line)),
            preview=[_entry(d, each.id, each.status) for d, each in zip(drafts, saved, strict=True) if dry_run],
        )

    if dry_run:
        return rehearse(store, plan, via="import")
    imported = write(store, plan, via="import")
    if pinned:
        store.warn(
            f"Pinned {counted(len(pinned), 'rule')} that the source always applies. `mem update ID --unpin` undoes it."
        )
    return imported


def _taken_up(store: Store, files: Sequence[str], dry_run: bool) -> Imported:
    found = proposals.named(store, files)
    taken = proposals.take_up(store, found, dry_run)
    counts = Counter(each.status for each in taken.saved.values())
    done = [(each, taken.saved[each.file]) for each in found if dry_run and each.file in taken.saved]
    preview = [ImportEntry(saved.id, saved.status, "project", each.change, each.file, "") for each, saved in done]
    same = counts["duplicate"] + counts["unchanged"]
    return Imported(
        counts["created"], counts["updated"], same, ["project"], [], [], [], taken.redacted, taken.problems, preview
    )


def _named(store: Store, given: str | os.PathLike[str], forced: str) -> list[SourceFile]:
    """Return the files that a path stands for."""
    path = locate(store.root, given)
    if not os.path.exists(path):
        raise NotFoundError(f"There is no file or folder {os.fspath(given)}.", "Check the path.")
    if not path.is_dir():
        return [SourceFile(store.root, path, format=forced)]
    if path.resolve() != path:
        raise InvalidInputError(f"{os.fspath(given)} leads out of the project.", "Name the folder that it leads to.")
    if not forced and (path == store.root or (path / ".git").exists()):
        from memreplay.importing.discovery import sources_in  # which loads every client's settings

        found = sources_in(store, path)
    else:
        files = (SourceFile(store.root, locate(store.root, file), path, forced) for file in walk(path))
        found = [file for file in files if _belongs(file)]
    if not found:
        raise NotFoundError(f"Nothing to import in {os.fspath(given)}.", "Name a file, or a folder of Markdown notes.")
    return found


def _belongs(source: SourceFile) -> bool:
    """A folder may hold files of another format than was asked for, and some program's settings among its notes."""
    if source.format:
        return source.is_json == (source.format in formats.JSON_FORMATS)
    with suppress(MemError):  # reading it will name the cause
        source.format = formats.recognise(source)
    is_settings = source.format == "jsonl" or (source.format == "tasks" and not source.inside)
    return not (is_settings and source.path.suffix.lower() == ".json")


def _read(sources: list[SourceFile]) -> list[SourceFile]:
    """Read each file once, and those that it includes."""
    read: dict[Path, SourceFile] = {}
    for source in sources:  # which grows
        if read.setdefault(source.path, source) is source:
            formats.load(source)
            sources += source.includes
    return list(read.values())


def _read_as_before(sources: Sequence[SourceFile], earlier: Sequence[Memory]) -> None:
    """A file that was imported as a note, or as passages, would be there twice if it were read the other way."""
    notes = {origin_file(m.origin) for m in earlier if (m.key or "").startswith("note:")}
    cut = {origin_file(m.origin) for m in earlier if (m.key or "").startswith("rule:")} - notes
    for source in sources:
        if source.name in {"tasks": notes, "path_rules": notes, "notes": cut}.get(source.format, ()):
            source.format = "notes" if source.name in notes else "instructions"
            formats.load(source)


def _private(root: Path, sources: Sequence[SourceFile], earlier: Sequence[Memory]) -> set[SourceFile]:
    """Return the files whose words nobody has chosen to give to the team."""
    ignored = git.ignored(root, [locate(root, source.path) for source in sources if source.inside])
    kept_local = {origin_file(m.origin) for m in earlier if (m.scope, m.state) == ("local", "live")}
    published = {origin_file(m.origin) for m in earlier if m.scope == "project"}
    published -= {origin_file(m.origin) for m in earlier if m.scope == "local"}  # sharing one shares no more

    def is_private(source: SourceFile) -> bool:
        found = instruction_file(source.path.name)
        is_own_setting = not source.inside and str(source.path).startswith(f"{Path.home().resolve()}{os.sep}.")
        is_unshared = (locate(root, source.path) in ignored or is_own_setting) and source.name not in published
        is_personal = source.format == "auto_memory" or (found is not None and found.kind.private)
        return is_unshared or is_personal or source.name in kept_local

    return set(filter(is_private, sources))


def _entry(of: Draft | Memory, id: str, status: Outcome = "unchanged") -> ImportEntry:
    values = of.values if isinstance(of, Draft) else stated(of)
    return ImportEntry(id, status, of.scope, values["type"], values["title"], values.get("origin", ""))


def _drafts_of(
    operation: Operation, sources: Mapping[SourceFile, Scope], default_type: str, keep_private: bool
) -> tuple[list[Draft], list[Problem]]:
    """Return the drafts for each source's scope, and what is wrong with the other records."""
    made: list[tuple[Record, Draft]] = []
    problems: list[Problem] = []
    by_key: dict[tuple[str, str | None], Draft] = {}
    for source, scope in sources.items():
        for record in source.records:
            # A file, which anyone may have written, does not get to choose all of the user's projects.
            is_private = keep_private and record.scope in ("local", "global")
            fields = (_EMPTY if source.is_document else {}) | record.fields
            fields["type"] = fields.get("type") or default_type
            try:
                for part in _fitted(replace(record, fields=fields)):
                    draft = _draft(operation, source, part, "local" if is_private else scope)
                    is_named = draft.key and not part.id and not draft.key.startswith("rule:")  # a rule's is its text
                    first = by_key.setdefault((draft.scope, draft.key), draft) if is_named else draft
                    if first is not draft and first.with_fields(origin=draft.fields.origin).fields != draft.fields:
                        raise InvalidInputError(f"{first.fields.origin} has the same key and other content.", _KEEP_ONE)
                    made.append((part, draft))
            except MemError as error:
                problems.append(Problem(source.shown, record.line, str(error)))
    return _linked(made), problems


def _draft(operation: Operation, source: SourceFile, record: Record, scope: Scope) -> Draft:
    draft = editing.draft(operation, record.fields, scope, record.key, record.created)
    more = dict(record.state)
    if record.related:
        related = [keyed_id(scope, key) for key in record.related]
        more["links"] = list(dict.fromkeys([*(draft.fields.links or ()), *related]))
    if record.successor:
        more["superseded_by"] = keyed_id(scope, record.successor)
    if record.lines and not (source.inside and scope == "global"):  # in other projects, files have the same names
        more["anchors"] = [source_file.anchor(source.text, record.lines)]
    if not record.id:
        more["origin"] = draft.fields.origin or f"{source.name}:{record.line}"
    return replace(draft.with_fields(**more), id=record.id if record.scope == scope else None)


def _linked(made: Sequence[tuple[Record, Draft]]) -> list[Draft]:
    """Return the drafts, now that the ids which they refer to are known. An export has new ones in another scope."""
    successors = {keyed_id(draft.scope, key): draft.first_id() for record, draft in made for key in record.predecessors}
    moved = {record.id: draft.first_id() for record, draft in made if record.id and not draft.id}

    def linked(draft: Draft) -> Draft:
        if successor := draft.fields.superseded_by or successors.get(draft.first_id()):
            draft = draft.with_fields(superseded_by=moved.get(successor, successor))
        if draft.fields.links:
            draft = draft.with_fields(links=[moved.get(link, link) for link in draft.fields.links])
        return draft

    return [linked(draft) if successors or moved else draft for _, draft in made]


def _fitted(record: Record) -> list[Record]:
    """Return the record, cut to size, and the notes that hold what was cut. A long fact becomes a note itself."""
    fields = record.fields
    title = fields.get("title")
    long = [name for name in _TEXTS if isinstance(fields.get(name), str) and len(fields[name]) > MAX_TEXT]
    is_script = isinstance(title, str) and "\n" in title and memory_type(fields["type"]) == "verified_command"
    line = as_one_command(str(title)) if is_script else title
    unfit = isinstance(title, str) and (line is None or len(line) > MAX_TITLE)
    if not long and not unfit:
        return [record]
    fields = fields | {"type": memory_type(fields["type"])}
    if not isinstance(title, str) or not isinstance(fields.get("body") or "", str):
        return [record]  # to be refused, with the cause
    if unfit:
        body = f"{title}\n\n{fields.get('body') or ''}"
        if fields["type"] == "verified_command":  # part of a command is not one
            fields["type"] = "project_fact"
        return _fitted(replace(record, fields=fields | {"title": _start(title, 120), "body": body}))
    if long == ["body"] and fields["type"] in ("note", "project_fact"):
        return [replace(record, fields=fields | {"type": "note"})]

    whole = fields["body"] if long == ["body"] else "\n\n".join(f"## {n.title()}\n\n{fields[n]}" for n in long)
    note_fields = {name: value for name, value in fields.items() if name in ("topic", "files", "tags", "origin")}
    note_fields |= {"type": "note", "title": f"{_start(title, MAX_TITLE - 40)} (in full)", "body": whole}
    key = hashed_key("full", record.key or title + whole)
    note = Record(record.line, note_fields, key, record.created, successor=record.successor, lines=record.lines)
    fields |= {name: _start(fields[name], MAX_TEXT) for name in long}
    return [replace(record, fields=fields, related=[*record.related, key]), note]


def _start(text: str, size: int) -> str:
    """Secrets go first, since half of one would no longer be recognised."""
    text = redact(text)[0]
    end = text.rfind("\n", size // 2, size - 3) if len(text) > size == MAX_TEXT else -1
    return f"{text[:end].rstrip()}\n\n…" if end > 0 else shortened(text, size)
