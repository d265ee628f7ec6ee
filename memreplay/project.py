"""The Python API. The CLI, the MCP server and the dashboard all go through it.

A method imports its module itself if that is slow to load. Results are named through the package, as users do.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

import memreplay
from eventlog import git
from eventlog.errors import ChangedError, InvalidInputError, NotFoundError, trying_to
from memreplay import semantic
from memreplay.folder import updating
from memreplay.reading import history, querying, recall, search, usage
from memreplay.reading.resume import overview, resume
from memreplay.repository import committing, recovery
from memreplay.repository.branches import with_git_state
from memreplay.repository.diff import diff
from memreplay.staleness.anchors import with_staleness
from memreplay.staleness.report import stale
from memreplay.store import places, registry
from memreplay.store.locating import located, located_fields, warn_of_missing
from memreplay.store.naming import find_memories, find_memory, without_shared
from memreplay.store.sessions import DETAIL
from memreplay.store.store import Caller, Store
from memreplay.triggers import index as hook_index
from memreplay.triggers.routes import route_warnings, routes
from memreplay.values.choices import choose
from memreplay.values.filters import Filters, listed, selection
from memreplay.writing import by_hand, editing, purge, replacing, settling, sharing, undo
from memreplay.writing.operation import Operation, rehearse, write
from memreplay.writing.saving import Saved
from projections import queries
from projections.memory import FieldValues, Memory
from projections.queries import Selection

Folder = str | os.PathLike[str]


class NoProjectError(NotFoundError):
    """The folder is in no project."""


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

    def update_many(
        self,
        *ids: str,
        type: str | None = None,
        add_tags: Sequence[str] = (),
        remove_tags: Sequence[str] = (),
        **fields: Unpack[FieldValues],
    ) -> list[Saved]:
        """Give the same fields to each memory, in one operation. If one cannot take them, none is changed."""
        given = located_fields(self.store.places, {"type": type, **fields})
        return write(self.store, lambda operation: editing.update_each(operation, ids, given, add_tags, remove_tags))

    def edit(self, id: str, editor: Callable[[str, Callable[[str], Saved]], Saved]) -> Saved:
        """Give `editor` the memory as Markdown with front matter, and a function that saves the edited text."""
        self.store.require_writable()
        memory = self.get(id)
        return editor(by_hand.editable(memory), lambda text: by_hand.save_edit(self.store, memory, text))

    def delete(self, *ids: str) -> list[Saved]:
        """Hide memories, until `restore` brings them back. Those that they superseded are live again."""
        return write(self.store, lambda operation: editing.delete(operation, ids))

    def restore(self, *ids: str) -> list[Saved]:
        """Bring back deleted or superseded memories."""
        return write(self.store, lambda operation: editing.restore(operation, ids))

    def resolve(
        self, id: str, answer: str | None = None, *, as_decision: bool = False, status: str | None = None
    ) -> Saved:
        """Close a question, todo, attention item or open decision. An answer to a decision needs its `status`."""
        return self.update(id, answer=answer, status=status, resolve=True, as_decision=as_decision)

    def share(self, id: str, *, version: str | None = None) -> Saved:
        """Move a local or global memory into the project. `version` is as for `update`."""
        return write(self.store, lambda operation: sharing.share(operation, id, version))

    def publications(self, *ids: str) -> list[memreplay.Publication]:
        """Return what `share` would publish of each."""
        return rehearse(self.store, lambda operation: sharing.publications(operation, ids))

    def confirm(self, *ids: str, seen: Sequence[str] | None = None) -> list[Saved]:
        """Record that memories still hold for their files as they are now.

        `seen` has the `seen` of each StaleMemory that was shown. If one has changed since, ChangedError is raised.
        """
        if seen is not None and not {each.seen for each in self.stale(*ids)} <= set(seen):
            raise ChangedError("The memory or its lines changed after they were shown.", "Look at them again.")
        return write(self.store, lambda operation: editing.confirm(operation, ids))

    def settle(self, id: str, side: int, field: str | None = None, *, seen: Sequence[str] | None = None) -> Saved:
        """Settle a conflict by picking a side, counted from 1.

        `seen` has the sides' events as they were shown. If the sides have changed, ChangedError is raised.
        """
        return write(self.store, lambda operation: settling.pick_side(operation, id, side, field, seen))

    def settle_with(self, id: str, texts: Sequence[str], field: str | None = None) -> Saved:
        """Settle a conflict with a new value, as a person types it. Only a list takes several texts."""
        return write(self.store, lambda operation: settling.settle_with(operation, id, listed(texts), field))

    def rename_topic(self, old: str, new: str, *, scope: str | None = None, merge: bool = True) -> list[Saved]:
        """Move a topic's memories to another, or with "" to none. Global ones move only if `scope` says so.

        Without `merge`, raise ExistsError if the other topic has memories.
        """
        return write(self.store, lambda operation: editing.rename_topic(operation, old, new, scope, merge))

    def undo(self, op: str | None = None, *, session: str | None = None) -> memreplay.Undone:
        """Reverse an operation, all that a session wrote, or else this clone's last operation."""
        return write(self.store, lambda operation: undo.undo(operation, op, session))

    def purge(self, id: str) -> memreplay.Purged:
        """Erase a memory's text from every file that mem keeps, without asking. Git history still has it."""
        return purge.purge(self.store, id)

    def purge_target(self, id: str) -> memreplay.PurgeTarget:
        """Return what `purge` would erase, which may be a memory that this branch has lost."""
        return purge.target(self.store, id)

    # Reading

    def get(self, id: str) -> Memory:
        """Return one memory, in any state."""
        return self.store.read(lambda db: find_memory(db, id))

    def get_as_it_was(self, id: str, version: str) -> Memory | None:
        """Return a memory at an earlier version, if its history here has that."""
        return self.store.read(lambda db: history.at_version(db, find_memory(db, id), version))

    def versions(self, *ids: str) -> dict[str, str]:
        """Return the present version of each memory."""
        return {memory.id: memory.version for memory in self.store.read(lambda db: find_memories(db, ids))}

    def inheritance(self, id: str) -> dict[str, object]:
        """Return the fields to start a memory's replacement from."""
        return replacing.inheritance(self.get(id))

    def show(self, id: str) -> memreplay.Detail:
        """Return one memory with its staleness, git state, history, backlinks, conflicts and use."""
        return history.show(self.store, id)

    def memories(
        self, *, limit: int = 20, offset: int = 0, order: str = "updated", **filters: Unpack[Filters]
    ) -> list[Memory]:
        """Return the last `updated` or `created` first, or the `failing` commands. A limit of 0 is all."""
        chosen = self._selection(filters)
        page = search.checked_limit(limit), search.checked_limit(offset), choose("order", order, queries.ORDERS)
        found = with_git_state(self.store, lambda db: queries.newest(db, chosen, *page))
        return usage.found(self.store, with_staleness(self.store, found))

    def count(self, **filters: Unpack[Filters]) -> int:
        """Return how many memories pass the filters."""
        chosen = self._selection(filters)
        return self.store.read(lambda db: queries.count(db, chosen))

    def matching(self, text: str = "", **filters: Unpack[Filters]) -> list[str]:
        """Return the ids that pass the filters and that a search for any `text` finds, to change them all.

        Global ones count only if `scope` says so.
        """
        chosen = self._selection(filters)
        ids = dict.fromkeys(self.store.read(lambda db: queries.ids(db, chosen)))
        return [hit.id for hit in self.search(text, limit=0, **filters) if hit.id in ids] if text else list(ids)

    def search(
        self,
        text: str,
        *,
        files: Sequence[str] = (),
        limit: int = 10,
        mode: str | None = None,
        rerank: bool | None = None,
        **filters: Unpack[Filters],
    ) -> list[memreplay.Hit]:
        """Return the best matches first. `files` raise memories that cite them; the filter `file` admits only those.

        `mode` is keyword or hybrid. It and `rerank` default to the config.
        """
        files = located(self.store.places, files)
        hits = search.search(self.store, text, files, self._selection(filters), limit, mode, rerank)
        return usage.found(self.store, hits)

    def context(
        self,
        task: str = "",
        *,
        files: Sequence[str] = (),
        budget: int | None = None,
        mode: str | None = None,
        rules: str = "",
    ) -> memreplay.Pack:
        """Return the standing rules and what matters for the task, within `budget` tokens.

        `rules` is a topic or `*`: the text then opens with those conventions and the rule files.
        """
        files = located(self.store.places, files)
        if not rules:
            return search.context(self.store, task, files, budget, mode)
        from memreplay.reading.rules import rules_and_context

        return rules_and_context(self.store, "" if rules.strip() == "*" else rules, task, files, budget, mode)

    def recall(self, question: str) -> memreplay.Recalled:
        """Answer from memory: in a configured model's words, or else with the memories themselves."""
        return recall.recall(self.store, question)

    def embed(self, model: str | None = None, *, rerank: bool = False) -> memreplay.Embedded:
        """Fetch the model, embed every memory, and turn hybrid search on for this clone.

        `rerank` also fetches the model that reorders matches.
        """
        self.store.require_writable()
        return semantic.embed(self.store, model, rerank)

    def stop_embedding(self) -> None:
        """Go back to keyword search in this clone."""
        self.store.require_writable()
        semantic.turn_off(self.store)

    def index(self, *, budget: int | None = None, **filters: Unpack[Filters]) -> memreplay.Pack:
        """Return one line a memory, within `budget` tokens."""
        return search.index(self.store, budget, self._selection(filters))

    def rules(self, topic: str = "", *, budget: int | None = None) -> memreplay.Rules:
        """Return the conventions to follow: constraints, preferences and the repository's rule files."""
        from memreplay.reading.rules import rules

        return rules(self.store, topic, budget)

    def topics(self, **filters: Unpack[Filters]) -> list[memreplay.Topic]:
        """Return the topics, each with how many of its memories pass the filters."""
        chosen = self._selection(filters)
        return self.store.read(lambda db: queries.topics(db, chosen))

    def resume(self) -> memreplay.Resume:
        """Return where work stands."""
        return resume(self.store)

    def overview(self) -> memreplay.Overview:
        """Return how many memories there are of each type, when they were written, and how many are stale."""
        return overview(self.store)

    def log(self, id: str | None = None, *, limit: int = 20) -> list[memreplay.Entry]:
        """Return the events of one memory or of all, newest first."""
        return self.store.read(lambda db: history.log(db, id, search.checked_limit(limit)))

    def operations(
        self,
        *,
        limit: int = 20,
        offset: int = 0,
        source: str | None = None,
        session: str | None = None,
        before: str | None = None,
    ) -> list[memreplay.Written]:
        """Return the newest operations first, each with its first few events. `before` is a time, as for `since`."""
        return self.store.read(lambda db: history.operations(db, limit, offset, source, session, before))

    def operation(self, op: str, *, limit: int = 20, offset: int = 0) -> memreplay.Written:
        """Return one operation, with a page of its events."""
        return self.store.read(lambda db: history.operation(db, op, limit, offset))

    def conflicts(self, id: str | None = None, field: str | None = None) -> list[memreplay.Conflict]:
        """Return each disputed field with its sides: all, or those of one memory or field."""
        return self.store.read(lambda db: settling.conflicts(db, id, field))

    def problems(self) -> list[memreplay.LogProblem]:
        """Return the lines of the logs that are skipped."""
        return self.store.cache.read(queries.problems)

    def query(self, sql: str, *, allow_files: bool = False, limits: memreplay.Limits | None = None) -> memreplay.Table:
        """Run one read-only statement over the public views."""
        return querying.query(lambda read: read(None, self.store), sql, allow_files, limits)

    def schema(self) -> list[memreplay.View]:
        """Describe the public views."""
        return querying.schema(self.store)

    def replay(self) -> memreplay.Replay:
        """Rebuild the cache from every byte of the logs, and the files of `.mem/memories` that are behind them."""
        hook_index.discard(self.store.places)
        self.store.cache.discard()
        totals = self.store.cache.read(queries.totals)
        updating.repair(self.store)  # second, in memory that the rebuild has let go of
        return totals

    # Upkeep

    def tidy(self, *kinds: str, dismissed: bool = False) -> list[memreplay.Finding]:
        """Return what needs settling, most harmful first: of these kinds or all, and open or else `dismissed`."""
        from memreplay.reading.tidy import tidy

        return tidy(self.store, kinds, dismissed)

    def dismiss_findings(self, *ids: str, undo: bool = False) -> list[memreplay.Finding]:
        """Leave findings out of `tidy` in this clone until their memories change, or with `undo` list them again."""
        from memreplay.reading.tidy import set_dismissed

        return set_dismissed(self.store, ids, not undo)

    def keep(self, id: str, other: str, *, versions: Sequence[str] | None = None) -> Saved:
        """Keep one of two memories in the place of both. `versions` are theirs, as for `update`."""
        return write(self.store, lambda operation: settling.keep(operation, id, other, None, versions))

    def merge(
        self,
        id: str,
        other: str,
        *,
        title: str | None = None,
        versions: Sequence[str] | None = None,
        **fields: Unpack[FieldValues],
    ) -> Saved:
        """Like `keep`, but the first also gets the other's lists, and the given fields. Both have one scope."""
        given = located_fields(self.store.places, {"title": title, **fields})
        return write(self.store, lambda operation: settling.keep(operation, id, other, given, versions))

    def sessions(self, *, limit: int = 20, offset: int = 0) -> list[memreplay.Session]:
        """Return the agents' sessions in this clone's record of use, the latest first. A limit of 0 is all."""
        return history.sessions(self.store, limit, offset)

    def session(self, id: str) -> memreplay.SessionDetail:
        """Return what one session was told, which of its calls were held, and what it wrote."""
        return history.session(self.store, id)

    def use_by_day(self, days: int = 90) -> list[memreplay.DayOfUse]:
        """Return the use of each of the last days, oldest first."""
        return usage.by_day(self.store, days)

    # With git

    def commit(self, message: str | None = None) -> memreplay.Committed:
        """Commit the log and `.mem/memories` alone, leaving staged work as it was. Edits there are taken up first."""
        from memreplay.importing.proposals import take_up_committed

        return committing.commit(self.store, message, take_up_committed)

    def proposals(self) -> list[memreplay.Proposal]:
        """Return the files of `.mem/memories` that were added, changed or deleted by hand, and are not in the log."""
        return updating.review(self.store).proposals

    def take_up(self, *files: str) -> memreplay.Taken:
        """Write the proposals with these files, or else all, to the log as one operation."""
        from memreplay.importing import proposals

        self.store.require_writable()
        return proposals.take_up(self.store, proposals.named(self.store, files or [places.MARKER]))

    def diff(self, revisions: str = "HEAD") -> memreplay.Diff:
        """Compare `A..B`, `A...B`, or `A` with the working tree."""
        return diff(self.store, revisions)

    def check(self, base: str | None = None, *, strict: bool = False) -> memreplay.Check:
        """Find what is wrong with the log or, given `base`, only what was introduced since leaving it.

        With `strict`, a change that deserves review, such as to a standing rule, is a failure too.
        """
        from memreplay.repository.check import check

        return check(self.store, base, strict)

    def stale(self, *ids: str, every_edit: bool = False) -> list[memreplay.StaleMemory]:
        """Return the memories whose subject has changed or gone, with the commits responsible.

        With `every_edit`, those whose files were edited in any other way follow. `ids` are the only ones to check.
        """
        return stale(self.store, every_edit, ids)

    def missing(self) -> list[memreplay.Missing]:
        """Return what this clone wrote and this branch lacks."""
        return recovery.missing(self.store)

    def recover(self, *ids: str) -> memreplay.Recovered:
        """Restore missing memories' original files, and commit them alone."""
        return recovery.recover(self.store, ids)

    def dismiss(self, *ids: str) -> list[memreplay.Missing]:
        """Stop `resume` naming these missing memories."""
        return recovery.dismiss(self.store, ids)

    # In and out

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

    def import_files(
        self,
        *paths: Folder,
        format: str | None = None,
        type: str = "note",
        scope: str | None = None,
        dry_run: bool = False,
        topic: str = "",
        tags: Sequence[str] = (),
    ) -> memreplay.Imported:
        """Import files and folders. What cannot be read is in the result's `problems`.

        Another mem project is mirrored: all of it, or its memories that have `topic` and `tags`.
        """
        from memreplay.importing.save import import_files

        return import_files(
            self.store, paths, format=format, type=type, scope=scope, dry_run=dry_run, topic=topic, tags=listed(tags)
        )

    def export(self, out: Folder, format: str | None = None, **filters: Unpack[Filters]) -> memreplay.Exported:
        """Write memories to a file or folder: the project's, unless `scope` names another or is `all`."""
        from memreplay.exporting import export

        return export(self.store, out, format, **self._located(filters))

    def export_text(self, **filters: Unpack[Filters]) -> str:
        """Return what an export as JSON Lines would hold."""
        from memreplay.exporting import as_jsonl

        return as_jsonl(self.store, **self._located(filters))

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

    def _selection(self, filters: Filters) -> Selection:
        chosen = selection(self.store.places.root, self._located(filters))
        return chosen if "live" in chosen.states else self.store.read(lambda db: without_shared(db, chosen))

    def _located(self, filters: Filters) -> Filters:
        """Spell out what a user may give in short: paths from where they stand, and the start of an operation's id."""
        found: Filters = {**filters, "file": located(self.store.places, filters.get("file"))}
        if imported := filters.get("imported"):
            found["imported"] = located(self.store.places, imported)
        if op := filters.get("op"):
            found["op"] = self.store.read(lambda db: history.operation_named(db, op))
        if added := filters.get("added"):
            found["added"] = self.store.read(lambda db: history.operation_named(db, added))
        return found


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
