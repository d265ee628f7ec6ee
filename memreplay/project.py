"""The Python API. The CLI, the MCP server and the dashboard all go through it.

Most methods are an operation's own function, which has the signature and the docstring. The others prepare its input.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

from msgspec.structs import replace

import memreplay
from eventlog import git
from eventlog.errors import InvalidInputError, NotFoundError, trying_to
from memreplay import exporting, semantic
from memreplay.folder import updating
from memreplay.importing import proposals
from memreplay.importing import save as importing
from memreplay.reading import history, querying, recall, resume, search, tidy, usage
from memreplay.repository import check, committing, recovery
from memreplay.repository.diff import diff
from memreplay.staleness.report import stale
from memreplay.store import places, registry
from memreplay.store.locating import located_fields, selected, warn_of_missing
from memreplay.store.naming import find_memories, find_memory
from memreplay.store.sessions import DETAIL
from memreplay.store.store import Caller, Store
from memreplay.triggers import index as hook_index
from memreplay.triggers.routes import route_warnings, routes
from memreplay.values.fields import Filters, listed
from memreplay.writing import by_hand, editing, purge, replacing, settling, undo
from memreplay.writing.operation import Operation, write
from memreplay.writing.saving import Saved
from projections import queries
from projections.cache import Snapshot
from projections.memory import FieldValues, Memory

Folder = str | os.PathLike[str]
P = ParamSpec("P")
R = TypeVar("R")


class NoProjectError(NotFoundError):
    """The folder is in no project."""


def _method(function: Callable[Concatenate[Store, P], R]) -> Callable[Concatenate[Project, P], R]:
    return wraps(function)(lambda it, /, *given, **named: function(it.store, *given, **named))


def _reading(function: Callable[Concatenate[Snapshot, P], R]) -> Callable[Concatenate[Project, P], R]:
    return wraps(function)(lambda it, /, *given, **named: it.store.read(lambda db: function(db, *given, **named)))


def _writing(function: Callable[Concatenate[Operation, P], R]) -> Callable[Concatenate[Project, P], R]:
    return wraps(function)(lambda it, /, *given, **named: write(it.store, lambda op: function(op, *given, **named)))


class Project:
    """One project's memory. It is safe to share between threads, and every read sees the logs as they are now.

    Wherever a method takes an id, any unique prefix will do, and so will the memory's key.
    """

    def __init__(self, store: Store) -> None:
        self.store = store

    @property
    def root(self) -> Path:
        return self.store.root

    @property
    def config(self) -> memreplay.Config:
        return self.store.config

    @property
    def branch(self) -> str | None:
        return self.store.branch()

    def at(self, revision: str) -> Project:
        """Return the read-only project that a clone at that commit would have."""
        return Project(self.store.at(git.commit_of(self.root, revision)))

    # Writing

    update_many = _writing(editing.update_many)
    edit = _method(by_hand.edit)
    delete = _writing(editing.delete)
    restore = _writing(editing.restore)
    confirm = _method(editing.confirm)
    share = _writing(editing.share)
    publications = _method(editing.publications)
    settle = _writing(settling.settle)
    settle_with = _writing(settling.settle_with)
    rename_topic = _writing(editing.rename_topic)
    undo = _writing(undo.undo)
    purge_target = _method(purge.target)
    purge = _method(purge.purge)

    def save(
        self,
        type: str,
        title: str,
        *,
        key: str | None = None,
        scope: str = "project",
        supersedes: Sequence[str] = (),
        todos: Sequence[str] = (),
        exit_code: int | None = None,
        created: str | datetime | None = None,
        only_new: bool = False,
        onto: str | None = None,
        **fields: Unpack[FieldValues],
    ) -> Saved:
        """Save a memory, or update the one with this key or content. `exit_code` records a command's run.

        A note's own front matter becomes its fields. With `only_new`, raise ExistsError rather than update,
        unless `onto` is the version of the memory that is there.
        """
        given: dict[str, Any] = {"type": type, "title": title, "key": key, "created": created, **fields}
        given = located_fields(self.store.places, by_hand.unwrapped(self.store, given))
        key, created = given.pop("key", None), given.pop("created", None)

        def plan(operation: Operation) -> Saved:
            draft = editing.draft(operation, given, scope, key, created)
            if only_new:
                editing.refuse_existing(operation, draft, onto)
            return editing.save(operation, draft, listed(supersedes), listed(todos), exit_code)

        return self._write_one(plan, given)

    def note(
        self,
        text: str,
        *,
        name: str = "",
        title: str | None = None,
        key: str | None = None,
        scope: str = "project",
        **fields: Unpack[FieldValues],
    ) -> Saved:
        """Save Markdown as a note. Its title is by default that of its front matter, its first heading, or `name`."""
        if not text.strip():
            raise InvalidInputError("The note is empty, so nothing was saved.", "Give some text.")
        fields["body"] = text
        return self.save("note", title or by_hand.title_of(self.store, text, name), key=key, scope=scope, **fields)

    def update(
        self,
        id: str,
        *,
        type: str | None = None,
        title: str | None = None,
        superseded_by: str | None = None,
        exit_code: int | None = None,
        resolve: bool | None = False,
        as_decision: bool = False,
        restore: bool = False,
        confirm: bool = False,
        version: str | None = None,
        **fields: Unpack[FieldValues],
    ) -> Saved:
        """Change the given fields, settling any conflict on them. The flags do as the methods of those names do.

        With `resolve=None`, an answer resolves. With `version`, raise ChangedError unless that is still the memory's.
        """
        actions = editing.Actions(superseded_by, exit_code, resolve, as_decision, restore, confirm)
        given = located_fields(self.store.places, {"type": type, "title": title, **fields})
        return self._write_one(lambda operation: editing.update(operation, id, given, actions, version), given)

    def resolve(
        self, id: str, answer: str | None = None, *, as_decision: bool = False, status: str | None = None
    ) -> Saved:
        """Close a question, todo, attention item or open decision. An answer to a decision needs its `status`."""
        return self.update(id, answer=answer, status=status, resolve=True, as_decision=as_decision)

    # Reading

    get = _reading(find_memory)
    inheritance = _reading(replacing.inheritance)
    show = _method(history.show)
    memories = _method(search.memories)
    context = _method(search.context)
    index = _method(search.index)
    rules = _method(search.rules)
    search = _method(search.search)
    recall = _method(recall.recall)
    embed = _method(semantic.embed)
    stop_embedding = _method(semantic.stop_embedding)
    overview = _method(resume.overview)
    resume = _method(resume.resume)
    log = _reading(history.log)
    operations = _reading(history.operations)
    operation = _reading(history.operation)
    conflicts = _reading(settling.conflicts)
    schema = _method(querying.schema)

    def get_as_it_was(self, id: str, version: str) -> Memory | None:
        """Return a memory at an earlier version, if its history here has that."""
        return self.store.read(lambda db: history.at_version(db, find_memory(db, id), version))

    def versions(self, *ids: str) -> dict[str, str]:
        """Return the present version of each memory."""
        return {memory.id: memory.version for memory in self.store.read(lambda db: find_memories(db, ids))}

    def count(self, **filters: Unpack[Filters]) -> int:
        """Return how many memories pass the filters."""
        chosen = selected(self.store, filters)
        return self.store.read(lambda db: queries.count(db, chosen))

    def matching(self, text: str = "", **filters: Unpack[Filters]) -> list[str]:
        """Return the ids that pass the filters and that a search for any `text` finds, to change them all.

        Global ones count only if `scope` says so.
        """
        chosen = selected(self.store, filters)
        ids = dict.fromkeys(self.store.read(lambda db: queries.ids(db, chosen)))
        return [hit.id for hit in self.search(text, limit=0, **filters) if hit.id in ids] if text else list(ids)

    def topics(self, **filters: Unpack[Filters]) -> list[memreplay.Topic]:
        """Return the topics, each with how many of its memories pass the filters."""
        chosen = selected(self.store, filters)
        return self.store.read(lambda db: queries.topics(db, chosen))

    def problems(self) -> list[memreplay.LogProblem]:
        """Return the lines of the logs that are skipped."""
        return self.store.cache.read(queries.problems)

    def query(self, sql: str, *, allow_files: bool = False, limits: memreplay.Limits | None = None) -> memreplay.Table:
        """Run one read-only statement over the public views."""
        return querying.query(lambda read: read(None, self.store), sql, allow_files, limits)

    def replay(self) -> memreplay.Replay:
        """Rebuild the cache from every byte of the logs, and the files of `.mem/memories` that are behind them."""
        with suppress(OSError):
            os.remove(hook_index.file(self.store.places))
        self.store.cache.discard()
        totals = self.store.cache.read(queries.totals)
        updating.repair(self.store)  # second, in memory that the rebuild has let go of
        return totals

    # Upkeep

    dismiss_findings = _method(tidy.dismiss_findings)
    tidy = _method(tidy.tidy)
    keep = _writing(settling.keep)
    merge = _writing(settling.merge)
    sessions = _method(history.sessions)
    session = _method(history.session)
    use_by_day = _method(usage.by_day)

    # With git

    diff = _method(diff)
    check = _method(check.check)
    stale = _method(stale)
    missing = _method(recovery.missing)
    recover = _method(recovery.recover)
    dismiss = _method(recovery.dismiss)

    def commit(self, message: str | None = None) -> memreplay.Committed:
        """Commit the log and `.mem/memories` alone, leaving staged work as it was. Edits there are taken up first."""
        return committing.commit(self.store, message, proposals.take_up_committed)

    def take_up(self, *files: str) -> memreplay.Taken:
        """Write the proposals with these files, or else all, to the log as one operation."""
        self.store.require_writable()
        return proposals.take_up(self.store, proposals.named(self.store, files or [places.MARKER]))

    def proposals(self) -> list[memreplay.Proposal]:
        """Return the files of `.mem/memories` that were added, changed or deleted by hand, and are not in the log."""
        return updating.review(self.store).proposals

    # In and out

    import_files = _method(importing.import_files)
    export = _method(exporting.export)
    export_text = _method(exporting.export_text)

    def seed(self, *, budget: int | None = None, transcripts: bool = False) -> memreplay.Brief:
        """Return a brief from which an agent can write the first memories. Nothing is saved.

        `transcripts` adds the corrections that this user typed here in Claude Code and Codex.
        """
        from memreplay.reading.seed import brief

        return brief(self.store, budget, transcripts)

    def importable(self) -> list[memreplay.Importable]:
        """Return the files and folders that have something to import."""
        from memreplay.importing.discovery import discover

        return discover(self.store)[0]

    def _write_one(self, plan: Callable[[Operation], Saved], given: dict[str, Any]) -> Saved:
        """Its author can still mend a route that is wrong, and need not be told the memory by a hook."""

        def planned(operation: Operation) -> tuple[Saved, Memory | None]:
            saved = plan(operation)
            return saved, operation.outcome(saved.scope, saved.id)

        saved, memory = write(self.store, planned)
        if saved.scope != "global":  # its paths are those of any project
            warn_of_missing(self.store, [*listed(given.get("files")), *listed(given.get("folder"))])
        if not memory:
            return saved
        usage.tell(self.store, [memory], DETAIL)
        return replace(saved, routes=routes(memory), route_warnings=route_warnings(self.store, memory))


def open(
    path: Folder | None = None, *, caller: Caller | None = None, warn: Callable[[str], None] | None = None
) -> Project:
    """Open the project that holds `path`, else `MEM_ROOT`, else the working directory.

    `caller` is recorded on events. `warn` is given each warning once, such as a bad line in the log.
    """
    try:
        found = places.find(path)
    except NotFoundError as error:
        raise NoProjectError(error.problem, error.fix) from None
    registry.register(found)
    return Project(Store(found, caller or Caller(), warn or (lambda message: None)))


def init(path: Folder) -> Project:
    """Make `path` a project, or complete one that is there. This touches neither agents nor git hooks."""
    marker = Path(path, places.MARKER)
    if not Path(path).is_dir() or marker.is_symlink():
        raise InvalidInputError(f"{path} is not a folder, or its .mem is a link.", "Name the project's own folder.")
    files = {
        "config.toml": '# Settings that the team shares, such as: secrets = "refuse"\n',
        ".gitignore": "# Left behind only by a writer that was killed.\n*.tmp\n",
    }
    with trying_to(f"create {marker}", "Check the folder and its permissions."):
        marker.mkdir(exist_ok=True)
        for name, content in files.items():
            if not os.path.lexists(marker / name):
                (marker / name).write_text(content, encoding="utf-8", newline="\n")
    project = open(path)
    updating.create(project.store)
    return project
