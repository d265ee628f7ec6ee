"""Turning records into checked drafts that keep every word, with their citations and references."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from eventlog.errors import InvalidInputError, MemError
from eventlog.events import Problem, Scope, keyed_id
from memreplay.importing.sources import Record, SourceFile, hashed_key
from memreplay.staleness import source_file
from memreplay.text.sanitise import shortened
from memreplay.text.secrets import redact
from memreplay.values.choices import memory_type
from memreplay.values.fields import MAX_TEXT, MAX_TITLE, as_one_command
from memreplay.writing import editing
from memreplay.writing.operation import Operation
from memreplay.writing.saving import Draft
from projections.memory import FIELDS

# What a document no longer says is to be emptied in its memory.
_EMPTY: dict[str, Any] = {"body": "", "why": "", "topic": "", "files": [], "tags": [], "links": [], "alternatives": []}
_TEXTS = [name for name, field in FIELDS.items() if field.shape == "text" and field.searched and not field.many]


def drafts_of(
    operation: Operation, sources: Mapping[SourceFile, Scope], default_type: str, keep_private: bool
) -> tuple[list[Draft], list[Problem]]:
    """Return the drafts for each source's scope, and what is wrong with the other records."""
    made: list[tuple[Record, Draft]] = []
    problems: list[Problem] = []
    by_key: dict[tuple[str, str], Draft] = {}
    for source, scope in sources.items():
        for record in source.records:
            # A file, which anyone may have written, does not get to choose all of the user's projects.
            is_private = keep_private and record.scope in ("local", "global")
            fields = (_EMPTY if source.is_document else {}) | record.fields
            fields["type"] = fields.get("type") or default_type
            try:
                for part in _fitted(replace(record, fields=fields)):
                    draft = _draft(operation, source, part, "local" if is_private else scope)
                    if draft.key and not part.id and not draft.key.startswith("rule:"):  # a rule's is its text
                        _require_same(by_key.setdefault((draft.scope, draft.key), draft), draft)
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


def _require_same(first: Draft, draft: Draft) -> None:
    if first is not draft and first.with_fields(origin="").fields != draft.with_fields(origin="").fields:
        raise InvalidInputError(f"{first.fields.origin} has the same key and other content.", "Keep one of them.")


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
    unfit = isinstance(title, str) and not _is_title(title, fields["type"])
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


def _is_title(text: str, type: str) -> bool:
    line = as_one_command(text) if "\n" in text and memory_type(type) == "verified_command" else text
    return line is not None and len(line) <= MAX_TITLE


def _start(text: str, size: int) -> str:
    """Secrets go first, since half of one would no longer be recognised."""
    text = redact(text)[0]
    end = text.rfind("\n", size // 2, size - 3) if len(text) > size == MAX_TEXT else -1
    return f"{text[:end].rstrip()}\n\n…" if end > 0 else shortened(text, size)
