"""Importing files as one operation."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from eventlog.errors import InvalidInputError, MemError, NotFoundError
from memreplay import writing
from memreplay.choices import memory_type
from memreplay.importing import jsonl
from memreplay.importing.records import Record, Unreadable
from memreplay.operation import Operation
from memreplay.saving import Draft, save_drafts
from memreplay.store import Store


class Imported(msgspec.Struct, frozen=True):
    """How many memories an import created, updated and already had, and what it could not read."""

    created: int
    updated: int
    duplicate: int
    redacted: list[str]
    problems: list[Unreadable]


def import_files(
    store: Store, paths: Sequence[str | os.PathLike[str]], type: str = "note", scope: str = "project"
) -> Imported:
    """Import what can be read, and name the rest. `type` is for records that have none."""
    default_type = memory_type(type)
    items = [(os.fspath(path), item) for path in paths for item in _read(Path(path))]

    def plan(operation: Operation) -> Imported:
        drafts: list[Draft] = []
        problems: list[Unreadable] = []
        by_key: dict[str, Draft] = {}
        for file, item in items:
            if isinstance(item, Unreadable):
                problems.append(item)
                continue
            try:
                fields = item.fields | {"type": item.fields.get("type") or default_type}
                draft = writing.draft(operation, fields, scope, item.key, item.created)
                if draft.key and by_key.setdefault(draft.key, draft) != draft:
                    raise InvalidInputError("An earlier record has this key and other content.", "Keep one of them.")
                drafts.append(draft)
            except MemError as error:
                problems.append(Unreadable(file, item.line, str(error)))
        counts = Counter(saved.status for saved in save_drafts(operation, drafts))
        redacted = sorted(operation.cleaner.redacted)
        return Imported(counts["created"], counts["updated"], counts["duplicate"], redacted, problems)

    return writing.write(store, plan, via="import")


def _read(path: Path) -> Iterator[Record | Unreadable]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    except UnicodeDecodeError:
        yield Unreadable(str(path), 0, "Not UTF-8 text. Save it as UTF-8.")
    else:
        yield from jsonl.read(str(path), text)
