"""Another mem project as a source, so that repositories can share rules. A mirrored memory keeps its id."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from eventlog.events import Problem
from memreplay.folder import layout
from memreplay.importing.sources import Record, SourceFile
from memreplay.repository.diff import Version
from memreplay.store.places import MARKER, Places
from memreplay.store.store import Store
from projections import queries


def project_at(path: Path) -> Path | None:
    """Return the root of the project that a path names: by its root, its `.mem`, or a folder in that."""
    root = path.parent if path.name == MARKER else path.parent.parent if path.parent.name == MARKER else path
    return root if path.is_dir() and (root / MARKER / "log").is_dir() else None


def load(store: Store, root: Path, topic: str, tags: Collection[str]) -> SourceFile:
    """Read the memories that have the topic and the tags, and whatever has become of those mirrored before."""
    source = SourceFile(store.root, root / MARKER)
    version = Version(Store(Places(str(root)), store.caller, store.warn))
    source.problems = [Problem(f"{source.shown}/log/{bad.file}", bad.line, bad.cause) for bad in version.problems]
    records = layout.records(version.events)
    if not version.problems:  # what a revert took from there goes from here, but a bad line may be its save
        for memory in store.read(lambda db: queries.imported_from(db, [source.name])):
            records.setdefault(memory.id, {"state": "deleted"})
    here = {memory.id: memory for memory in store.read(lambda db: queries.by_id_or_content(db, "project", records))}
    for id, record in records.items():
        mine = here.get(id)
        has_tags = set(map(str.lower, tags)) <= set(map(str.lower, record.get("tags", ())))
        is_chosen = layout.has_file(record) and has_tags and topic.lower() in ("", record.get("topic", "").lower())
        if mine and not mine.origin.endswith(f"/{MARKER}"):
            if is_chosen and mine.title != record["title"]:
                source.report(0, f"{id} is another memory here, which stays.")
        elif mine and not layout.has_file(record):
            fields: dict[str, Any] = {"type": mine.type, "title": mine.title}
            source.records.append(Record(0, fields, scope="project", id=id, state={"deleted": True}))
            if record.get("state") == "purged" and mine.state != "purged":
                store.warn(f"{id} was purged in {source.shown}. `mem purge {id}` erases it here too.")
        elif mine or is_chosen:
            fields = {name: layout.value(record, name) for name in layout.SHOWN} | {"origin": source.name}
            source.records.append(Record(0, fields, record.get("key"), record["created"], scope="project", id=id))
    return source
