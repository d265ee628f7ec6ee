"""Folded memories to the cache's rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from eventlog.events import Event
from eventlog.ids import content_id
from projections.citations import glob_regex, is_glob, split_lines
from projections.database import Database
from projections.fold import Folded
from projections.manifest import Manifest
from projections.memory import Side
from projections.terms import analyse

_TEXTS = frozenset({"body", "why", "topic", "purpose", "task", "outcome", "resume", "answer", "raised_by", "folder"})
_LISTS = frozenset({"tags", "files", "files_changed", "alternatives", "commands_run"})
_encode = msgspec.json.Encoder().encode


def add_memories(
    db: Database, manifest: Manifest, memories: Sequence[Folded], events: Mapping[str, Sequence[Event]]
) -> None:
    """Give each memory a new doc number, and insert its rows."""
    rows, postings, paths, disputes, verifications = [], [], [], [], []
    for doc, memory in enumerate(memories, start=manifest.next_doc):
        record = memory.record
        terms = analyse(_searchable(record))
        length = terms.count(" ") + 1
        manifest.total_length += length
        rows.append(_row(doc, record, length))
        postings.append((doc, length, terms))
        for path in {split_lines(file)[0] for file in (*record.get("files", ()), *record.get("files_changed", ()))}:
            paths.append((doc, path, glob_regex(path) if is_glob(path) else None))
        for field, writes in memory.disputes.items():
            sides = [Side(value, e.id, e.time, e.source.author, e.source.branch) for e, value in writes]
            disputes.append((doc, field, _encode(sides).decode()))
        if record["type"] == "verified_command":
            verifications += [
                (doc, record["title"], record.get("folder", ""), e.id, e.time, e.exit_code, e.source.session)
                for e in events[record["id"]]
                if e.kind == "verify"
            ]
    manifest.next_doc += len(memories)
    manifest.memories += len(memories)
    db.load("refresh.add_memories", rows)
    db.load("refresh.add_postings", postings)
    db.load("refresh.add_paths", paths)
    db.load("refresh.add_disputes", disputes)
    db.load("refresh.add_verifications", verifications)


def _searchable(record: dict[str, Any]) -> str:
    if record.get("state") == "purged":
        return ""
    pieces = [record["title"], record["title"]]  # a word in the title counts twice
    for field, value in record.items():
        if field in _TEXTS:
            pieces.append(value)
        elif field in _LISTS:
            pieces += value
    return " ".join(pieces)


def _row(doc: int, record: dict[str, Any], length: int) -> tuple[Any, ...]:
    everywhere = record.get("severity") == "high" and record["type"] == "constraint" and not record.get("files")
    return (
        doc,
        record["scope"],
        record["id"],
        record["type"],
        record.get("state", "live"),
        record.get("status"),
        record.get("topic", ""),
        record["updated"],
        record.get("confidence", 1.0),
        record.get("pinned", False) or everywhere,
        content_id(record["scope"], record),
        record.get("superseded_by"),
        length,
        _encode(record).decode(),
    )
