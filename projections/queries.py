"""The reads of the cache that operations share, of memories and then of events, and filters. A limit of 0 is all."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from eventlog.events import Event, Scope, decode
from projections.citations import covers, with_folders
from projections.database import Database, sql
from projections.fold import chronological
from projections.memory import Conflict, M, Memory, Side

# The statuses in which a memory of each type still waits for someone, most pressing first.
UNSETTLED = {
    "attention": ("open", "later"),
    "todo": ("open",),
    "decision": ("open", "deferred"),
    "open_question": ("open", "later"),
}

Writer = Literal["operation", "session"]  # columns of `log_line`

NEWEST = "updated DESC, id"
ORDERS = {
    "updated": NEWEST,
    "created": f"try_cast(record ->> 'created' AS TIMESTAMP) DESC, {NEWEST}",
    "failing": f"({sql('filters.failing')}) DESC, {NEWEST}",
}

_decode_memory = msgspec.json.Decoder(Memory).decode
_MOST_CITING = 200
_MOST_NAMED = 6  # enough to say that a prefix is ambiguous, and between what


class Selection(Struct, frozen=True, kw_only=True):
    """Validated filters, each with the condition that it puts on the `memory` table."""

    types: Annotated[Sequence[str], "type IN $types"] = ()
    states: Annotated[Sequence[str], "state IN $states"] = ("live",)
    status: Annotated[str | None, "status = $status"] = None
    topic: Annotated[str | None, "lower(topic) = lower($topic)"] = None
    tags: Annotated[Sequence[str], sql("filters.tags")] = ()
    file: Annotated[str | None, sql("filters.file")] = None
    scope: Annotated[str | None, "scope = $scope"] = None
    author: Annotated[str | None, "contains(lower(record ->> '$.source.author'), lower($author))"] = None
    branch: Annotated[str | None, "(record ->> '$.source.branch') = $branch"] = None
    source: Annotated[str | None, "(record ->> '$.source.via') = $source"] = None
    since: Annotated[datetime | None, "updated >= $since"] = None
    op: Annotated[str | None, "(scope, id) IN (SELECT (scope, memory) FROM counted WHERE operation = $op)"] = None
    added: Annotated[str | None, sql("filters.added")] = None
    imported: Annotated[str | None, sql("filters.imported")] = None
    failing: Annotated[bool, sql("filters.failing")] = False
    unsettled: Annotated[Sequence[str], "(type || ' ' || status) IN $unsettled"] = ()
    without: Annotated[Sequence[str], "id NOT IN $without"] = ()

    def rows(self, db: Database, statement: str, **own: Any) -> list[Any]:
        """Run a statement whose `{where}` is a condition on the `memory` table."""
        given = {name: value for name in self.__struct_fields__ if (value := getattr(self, name))}
        where = " AND ".join(f"({Selection.__annotations__[name].__metadata__[0]})" for name in given)
        if self.file:
            given["covering_file"] = covering(db, [self.file])
        return db.rows(statement.replace("{where}", where), **given, **own)


def covering(db: Database, files: Collection[str]) -> list[str]:
    """Return the citations that would cover any of these files: each, its folders, and the cited globs that match."""
    globs = db.column("SELECT DISTINCT path FROM cited_path WHERE is_glob") if files else []
    matching = {glob for glob in globs if any(covers(glob, file) for file in files)}
    return sorted(matching.union(*map(with_folders, files)))


class LogProblem(msgspec.Struct, frozen=True):
    """A line of a log that is skipped. `file` is relative to the log; line 0 is the whole file."""

    scope: Scope
    file: str
    line: int
    cause: str


class Replay(msgspec.Struct, frozen=True):
    """The project scope's counts, and a hash of its state that is equal wherever the events are."""

    events: int
    memories: int
    conflicts: int
    problems: int
    digest: str


class Topic(msgspec.Struct, frozen=True):
    """A group of memories."""

    name: str
    count: int


def where(db: Database, condition: str, order: str = "id", limit: int = 0, **parameters: Any) -> list[Memory]:
    """Return the memories whose rows in the `memory` table meet a condition."""
    statement = sql("reads.memories").format(where=condition, order=order)
    return _decoded(db, db.rows(statement, limit=limit or None, offset=0, **parameters))


def _decoded(db: Database, rows: Sequence[tuple[str]]) -> list[Memory]:
    return with_verifications(db, [_decode_memory(record) for (record,) in rows])


def with_verifications(db: Database, memories: list[M]) -> list[M]:
    """Give each command the time that it last passed and its latest exit code, from every scope."""
    commands = [memory.title for memory in memories if memory.type == "verified_command"]
    if not commands:
        return memories
    rows = db.rows("SELECT command, folder, verified, exit_code FROM runs WHERE command IN $titles", titles=commands)
    runs = {
        (command, folder): {"verified": passed and passed.replace(tzinfo=UTC), "exit_code": exit_code}
        for command, folder, passed, exit_code in rows
    }
    return [
        msgspec.structs.replace(memory, **runs.get((memory.title, memory.folder), {}))
        if memory.type == "verified_command"
        else memory
        for memory in memories
    ]


def newest(db: Database, selection: Selection, limit: int, offset: int = 0, order: str = "updated") -> list[Memory]:
    statement = sql("reads.memories").replace("{order}", ORDERS[order])
    return _decoded(db, selection.rows(db, statement, limit=limit or None, offset=offset))


def count(db: Database, selection: Selection) -> int:
    return int(selection.rows(db, "SELECT count(*) FROM memory WHERE {where}")[0][0])


def ids(db: Database, selection: Selection) -> list[str]:
    """Global memories belong to every project, so they are among these only if the selection names their scope."""
    rows = selection.rows(db, "SELECT id, scope FROM memory WHERE {where} ORDER BY updated DESC, id")
    return [id for id, scope in rows if selection.scope or scope != "global"]


def topics(db: Database, selection: Selection) -> list[Topic]:
    return [Topic(*row) for row in selection.rows(db, sql("reads.topics"))]


def handoffs(db: Database, selection: Selection, limit: int) -> list[tuple[Memory, datetime]]:
    """Return task summaries with the time that each was last saved, latest first. An edit is not a save."""
    rows = selection.rows(db, sql("reads.handoffs"), limit=limit)
    return [(_decode_memory(record), saved.replace(tzinfo=UTC)) for record, saved in rows]


def by_ids(db: Database, ids: Collection[str]) -> dict[str, Memory]:
    """Return those of these memories that exist, in any state."""
    return {memory.id: memory for memory in where(db, "id IN $ids", ids=list(ids))} if ids else {}


def by_prefix(db: Database, prefix: str, ids: Sequence[str] = ()) -> list[Memory]:
    """Return the first few memories, in any state, whose id starts with `prefix` or is one of `ids`."""
    return where(db, "starts_with(id, $prefix) OR id IN $ids", "id, scope", _MOST_NAMED, prefix=prefix, ids=list(ids))


def by_id_or_content(db: Database, scope: str, ids: Collection[str]) -> list[Memory]:
    """Return the memories that have one of these ids, or whose present content would be given one."""
    return where(db, "scope = $scope AND (id IN $ids OR content_id IN $ids)", scope=scope, ids=list(ids))


def plain_title(title: str) -> str:
    return title.lower().rstrip(".")


def backlinks(db: Database, id: str) -> list[Memory]:
    """Return the memories that link to this one or that it supersedes."""
    return where(db, sql("reads.links_to"), NEWEST, id=id)


def imported_from(db: Database, files: Collection[str]) -> list[Memory]:
    """Return the memories, in any scope and state, that were imported from these files."""
    return where(db, sql("reads.is_imported_from"), files=list(files))


def standing_rules(db: Database) -> list[Memory]:
    """Return the pinned memories and the high constraints that name no files."""
    return where(db, "standing AND state = 'live'", f"type <> 'constraint', scope <> 'project', {NEWEST}")


def anchored(db: Database) -> list[Memory]:
    """Return the live memories that can go stale."""
    return where(db, """state = 'live' AND (type = 'verified_command' OR contains(record, '"anchors":["'))""", NEWEST)


def citing(db: Database, files: Sequence[str]) -> list[Memory]:
    """Return the memories whose `files` may cover any of these, those with the narrowest citations first."""
    return _decoded(db, db.rows(sql("reads.citing"), covering=covering(db, files), limit=_MOST_CITING)) if files else []


def cited_as(db: Database, names: Sequence[str]) -> list[str]:
    """Return the cited paths that end with one of these file names, or shorter paths."""
    return db.column(sql("reads.cited_as"), names=list(names)) if names else []


def frequencies(db: Database, terms: Collection[str]) -> dict[str, int]:
    """Return how many memories have each term, for those that any has."""
    return dict(db.rows(sql("search.frequencies"), terms=" ".join(terms))) if terms else {}


def conflicts(db: Database) -> list[Conflict]:
    return [
        Conflict(id, scope, title, field, msgspec.json.decode(sides, type=list[Side]))
        for id, scope, title, field, sides in db.rows("FROM open_dispute ORDER BY id, field")
    ]


def problems(db: Database) -> list[LogProblem]:
    return [LogProblem(*row) for row in db.rows("FROM problem ORDER BY scope, file, line")]


def totals(db: Database) -> Replay:
    return Replay(*db.rows(sql("reads.totals"))[0])


def events_of(db: Database, scope: str, ids: Collection[str] | None) -> dict[str, list[Event]]:
    """Return the events that count for each of these memories, or for all, oldest first."""
    every = "SELECT raw FROM counted WHERE scope = $scope"
    if ids is None:
        lines = db.column(every, scope=scope)
    else:
        lines = db.column(f"{every} AND memory IN $ids", scope=scope, ids=list(ids))
    found = defaultdict(list)
    for event in sorted(map(decode, lines), key=chronological):
        found[event.memory].append(event)
    return dict(found)


def events_in(db: Database, ops: Collection[str], offset: int, limit: int) -> list[tuple[Scope, Event]]:
    """Return the same page of each operation's events, oldest first."""
    return events(db, sql("reads.events_in"), ops=list(ops), offset=offset, limit=limit)


def written_by(db: Database, writer: Writer, name: str | None) -> list[tuple[Scope, Event]]:
    """Return all that one operation or session wrote, or with None any, oldest first."""
    return events(db, f"SELECT scope, raw FROM counted WHERE {writer} = ifnull($id, {writer}) ORDER BY event", id=name)


def events(db: Database, statement: str, **parameters: Any) -> list[tuple[Scope, Event]]:
    return [(scope, decode(raw)) for scope, raw in db.rows(statement, **parameters)]


def named(db: Database, writer: Writer, prefix: str) -> list[str]:
    """Return the first few ids of operations or sessions that start with `prefix`."""
    names = f"SELECT DISTINCT {writer} FROM counted WHERE starts_with({writer}, $prefix) ORDER BY 1 LIMIT $limit"
    return db.column(names, prefix=prefix, limit=_MOST_NAMED)


def files_of(db: Database, ids: Collection[str] | None) -> list[tuple[str, str, str]]:
    """Return (memory, event, file) for each line in the project's log about these memories, or about any."""
    lines = "SELECT DISTINCT memory, event, file FROM log_line WHERE scope = 'project'"
    return db.rows(lines) if ids is None else db.rows(f"{lines} AND memory IN $ids", ids=list(ids))


def log_files(db: Database) -> set[str]:
    return set(db.column("SELECT file FROM log_file WHERE scope = 'project'"))
