"""Removing a memory's text from every file that mem keeps."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from eventlog import git
from eventlog.errors import NotFoundError
from eventlog.events import Scope
from eventlog.logs import PROJECT_LOG, file_name
from memreplay.folder import disk, layout
from memreplay.repository import branches, recovery, staging
from memreplay.store import erasing
from memreplay.store.naming import find_memory
from memreplay.store.store import Store
from memreplay.text.sanitise import counted, first_few
from memreplay.writing.operation import Operation, write
from projections import queries
from projections.cache import Snapshot

_SHORTEST_QUOTE = 12  # characters; fewer turn up by chance
_MOST_NAMED = 10


class PurgeTarget(msgspec.Struct, frozen=True):
    id: str
    scope: Scope
    title: str


class Purged(msgspec.Struct, frozen=True):
    """`removed` and `written` are paths within the memory's log. `copies` are the private originals of a shared
    memory, which went too. `history` has each path, from the top of the repository, at which git still has the
    text, with the commit that added it; `worktrees` are the others that have it checked out."""

    id: str
    scope: Scope
    removed: list[str]
    written: list[str]
    copies: list[str]
    history: dict[str, str]
    worktrees: list[str]


def target(store: Store, id: str) -> PurgeTarget:
    """Return the memory that `purge` would remove. It may be one that only the clone's private copy still has."""
    try:
        memory = store.read(lambda db: find_memory(db, id))
    except NotFoundError:
        with suppress(NotFoundError):
            gone = recovery.pick(recovery.missing(store), id)
            return PurgeTarget(gone.id, "project", gone.title)
        raise
    return PurgeTarget(memory.id, memory.scope, memory.title)


def purge(store: Store, id: str) -> Purged:
    """Erase a memory's text from every file that mem keeps, without asking. Git history still has it.

    The event goes first, so a purge that stops halfway hides the text, and can be run again.
    """
    store.require_writable()
    main = target(store, id)
    copies, summaries = store.read(lambda db: erasing.leftovers(store.places, db, [main.id]))
    repeats = sorted(store.read(lambda db: _quoting(db, main)) - {main.id, *(m.id for m in copies + summaries)})
    recorded = write(store, lambda operation: _record(operation, main))
    removed, written = erasing.scrub(Path(store.places.log(main.scope)), [main.id])
    erasing.erase(store.places, store.cache, [main.id], copies + summaries, everywhere=main.scope == "global")
    if count := sum(each.id != main.id for each in summaries):
        store.warn(f"Also erased what hooks had summarised of {counted(count, 'session')}, which may quote it.")
    history, worktrees = {}, []
    if main.scope == "project":  # its files go, edited or not, and even with the folder turned off
        disk.write(store, dict.fromkeys(path for path in disk.listing(store) if layout.id_in(path) == main.id))
    if main.scope == "project" and store.places.top:
        _stage(store, main.id, removed, written + recorded)
        history = _in_history(store, main.id)
        others = branches.worktrees(store.places)[1:]
        worktrees = [each.root for each in others if erasing.files_with(Path(each.project_log), [main.id])]
    if repeats:
        named = first_few(repeats, _MOST_NAMED)
        store.warn(f"The words of {main.id} are also in {named}. If the leak is too, purge that as well.")
    return Purged(main.id, main.scope, removed, written + recorded, [each.id for each in copies], history, worktrees)


def _quoting(db: Snapshot, memory: PurgeTarget) -> set[str]:
    """Return the memories that quote this one: a shared copy, a question's decision, a summary of its command."""
    events = queries.events_of(db, memory.scope, [memory.id]).get(memory.id, [])
    texts = [text for e in events if e.set for text in (e.set.title, e.set.body, e.set.why, e.set.answer) if text]
    quotes = {msgspec.json.encode(text).decode()[1:-1] for text in texts if len(text) >= _SHORTEST_QUOTE}
    return {id for each in quotes for id in db.column("SELECT memory FROM log_line WHERE contains(raw, $q)", q=each)}


def _record(operation: Operation, memory: PurgeTarget) -> list[str]:
    """Add the purge event, unless there is one. Return its file."""
    events = queries.events_of(operation.db, memory.scope, [memory.id]).get(memory.id, [])
    if any(event.kind == "purge" for event in events):
        return []
    operation.add(memory.scope, "purge", memory.id)
    return [file_name(operation.events[memory.scope][0])]


def _stage(store: Store, id: str, removed: list[str], written: list[str]) -> None:
    """A file that is only deleted stays in git's index, from where the next commit would take it."""
    tracked = set(git.paths(store.root, "ls-files", "--", PROJECT_LOG, layout.FOLDER))
    gone = [path for file in removed if (path := f"{PROJECT_LOG}/{file}") in tracked]
    if gone := gone + [path for path in tracked if layout.id_in(path) == id]:
        staging.update_index(store.root, [*gone, *(f"{PROJECT_LOG}/{file}" for file in written)], "--add", "--remove")


def _in_history(store: Store, id: str) -> dict[str, str]:
    """Return each file, in the past of any ref or stash, with the memory's text and its first commit.

    It goes by plumbing and by the files' bytes: settings and attributes can hide a change from `git log`.
    """
    env = {"GIT_NO_REPLACE_OBJECTS": "1"}
    both = ("--", PROJECT_LOG, layout.FOLDER)
    walk = ("--all", *branches.stashes(store.root), "--full-history", "--topo-order", "--reverse")
    commits = git.run(store.root, "rev-list", *walk, *both, env=env)
    options = ("--stdin", "-z", "-r", "--root", "-c", "--raw", "--no-abbrev", "--no-renames")
    fields = iter(git.run(store.root, "diff-tree", *options, *both, stdin=commits, env=env).split(b"\0"))
    versions: dict[tuple[str, str], str] = {}
    commit = ""
    for field in map(os.fsdecode, fields):
        if not field.startswith(":"):
            commit = field
            continue
        path, blob = os.fsdecode(next(fields)), field.split()[-2]
        if blob.strip("0") and (layout.id_in(path) == id or not path.endswith(".md")):
            versions.setdefault((path, blob), commit)
    found: dict[str, str] = {}
    contents = git.blobs(store.root, [blob for _, blob in versions], env)
    for ((path, _), commit), content in zip(versions.items(), contents, strict=True):
        if content and (path.endswith(".md") or erasing.holds(path, content, [id])):
            found.setdefault(path, commit)
    if git.ask(store.root, "rev-parse", "--is-shallow-repository") == "true":
        store.warn("This clone is shallow, so its older history was not searched. `git fetch --unshallow` gets it.")
    return found
