"""Keeping the folder up to date: a few files after a write, or all of them. A proposal is never overwritten."""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from eventlog.errors import StorageError
from eventlog.events import TYPES, Event
from eventlog.logs import all_files
from memreplay.folder import disk, layout
from memreplay.folder.layout import Events
from memreplay.folder.survey import TAKE_UP, Proposal, Survey, compare, summary, survey
from memreplay.store.store import Store
from memreplay.text.sanitise import counted, one_line
from memreplay.values import documents
from projections import queries
from projections.cache import Snapshot
from projections.fold import successors, with_successors
from projections.queries import Selection

_COARSEST_CLOCK = 2  # seconds, on FAT


def histories(db: Snapshot, events: Sequence[Event], ids: Collection[str] = ()) -> Events:
    """Return what the log has of these memories, of those that the events change, and of their successors.

    Even a new memory may have edits that wait for its save.
    """
    changed = {event.memory for event in events if event.set}.union(ids, successors(events))
    return with_successors(changed, lambda some: queries.events_of(db, "project", some))


def follow(store: Store, past: Events, events: Sequence[Event], taken: Collection[str] = ()) -> list[str]:
    """Change the files of the memories that `events` did, and return their paths. `taken` are proposals no longer."""
    if not disk.is_kept(store):
        return []
    after = {id: list(its) for id, its in past.items()}
    for event in events:
        after.setdefault(event.memory, []).append(event)
    # Their titles say where the files can be, so a save never lists the folder.
    names = {
        documents.file_name({"id": id, "title": event.set.title, "type": event.set.type or ""})
        for id, its in after.items()
        for event in its
        if event.set and event.set.title
    }
    old = dict(layout.page(record) for record in layout.records(past).values() if layout.has_file(record))
    paths = {f"{folder}/{name}" for name in names for folder in (layout.FOLDER, layout.ALWAYS)}
    texts = disk.read(store, paths.union(old, taken))
    replaced = [path for path, text in texts.items() if path in taken or (text and text == old.get(path))]
    found = compare(store, after, {path: texts[path] for path in texts.keys() - replaced}, owed=after.keys())
    for proposal in found.proposals:
        store.warn(f"{one_line(proposal.file)} was edited by hand, so it stays as it is. {TAKE_UP} takes it up.")
    changes = dict.fromkeys(replaced) | found.outdated
    changes = {path: text for path, text in changes.items() if text is None or text != texts.get(path)}
    removed = {layout.id_in(path) for path, text in changes.items() if text is None}
    disk.note(store, [text for path, text in old.items() if layout.id_in(path) in removed], written=False)
    try:
        disk.write(store, changes)
    except StorageError as error:
        store.warn(f"The log has the change. {error}")
        return []
    return sorted(changes)


def create(store: Store) -> None:
    """Make the folder, unless it is there or turned off. Nothing that it lacks so far was deleted by hand."""
    if disk.is_lacking(store):
        events = _logged(store) if all_files(store.log) else {}  # a new project needs no cache yet
        found = compare(store, events, disk.read(store, disk.listing(store)), owed=events.keys())
        scaffold = {path: text for path, text in disk.SCAFFOLD.items() if not os.path.lexists(store.root / path)}
        disk.write(store, found.outdated | scaffold)


def review(store: Store) -> Survey:
    """Compare all of the folder with the events that the cache has, which spares opening the log's files again."""
    return survey(store, _logged(store) if disk.is_kept(store) else {})


def repair(store: Store) -> int:
    """Rewrite the files that are behind the log, and return how many they were."""
    proposals, outdated = review(store)
    if outdated:
        disk.write(store, outdated)
        store.warn(f"Put {counted(len(outdated), 'file')} of {layout.FOLDER} right. Commit that.")
    if proposals:
        store.warn(summary(proposals))
    return len(outdated)


def glance(store: Store) -> list[Proposal]:
    """Return the proposals, quickly if there are none: files untouched since the folder last agreed are not read."""
    if not disk.is_kept(store):
        return []
    started, paths = time.time() - _COARSEST_CLOCK, disk.listing(store)
    mark = Path(store.places.cache_folder, "folder-agreed")
    since = mark.stat().st_mtime if mark.exists() else 0
    texts = disk.read(store, [path for path in paths if disk.is_touched(store, path, since)])
    ids = set(filter(None, map(layout.id_in, texts)))
    filed = Selection(scope="project", types=[type for type in TYPES if layout.has_file({"type": type})])
    count, events = store.read(lambda db: (queries.count(db, filed), histories(db, [], ids)))
    if count != len(paths) or any(compare(store, events, texts, only=ids)):
        return review(store).proposals
    with suppress(OSError):
        mark.touch()
        os.utime(mark, (started, started))
    return []


def _logged(store: Store) -> Events:
    return store.read(lambda db: queries.events_of(db, "project", None))
