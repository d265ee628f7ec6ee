"""A memory as readers get it, and the one declaration of its fields.

Checks, the search index, exports, options, tool arguments and forms all follow from `FIELDS`. A new field is a line in
`Memory` and `FieldValues` here, in the log's `Fields`, and in sql/views.sql.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict, TypeVar, get_args

import msgspec

from eventlog.events import STATUSES, TYPES, AttentionKind, MemoryType, Scope, Severity, Source, Status

State = Literal["live", "superseded", "deleted", "purged"]
GitState = Literal["uncommitted", "branch", "default"]

RULE_TYPES = ("constraint", "preference")
PITFALL_TYPES = ("bug_note", "failed_attempt")


class Staleness(msgspec.Struct, frozen=True):
    """A file that no longer holds what it did. `now` is its present path, if it was renamed.

    `names` has the names or the task that it lost. "file changed" is any other edit, and is given only on request.
    """

    file: str
    change: Literal["file changed", "lines changed", "missing", "name gone", "task gone", "source changed"]
    now: str | None = None
    names: list[str] = []


class Field(msgspec.Struct, frozen=True):
    """A field that callers can set. For a list, `shape` is that of each item."""

    shape: Literal["line", "text", "path", "choice", "switch", "number"]
    help: str
    option: str = ""  # on the command line, with the name of its value; "" for a field that has none
    types: tuple[str, ...] = ()  # those that it suits; none is all
    choices: tuple[str, ...] = ()
    searched: bool = False  # as running text; the title and the paths have weights of their own
    gist: int = 0  # its place in the text that models read; 0 is none
    explained: bool = False  # its name says too little, so its help is worth an agent's tokens
    many: bool = False  # follows from the default


_DECISION, _CONSTRAINT, _COMMAND = ("decision",), ("constraint",), ("verified_command",)
_SUMMARY, _QUESTION, _ATTENTION = ("task_summary",), ("open_question",), ("attention",)
_STATUS_HELP = "A decision is decided, open, deferred or rejected; the others are open, later or resolved"


class Memory(msgspec.Struct, frozen=True, kw_only=True):
    """The current state of one memory. docs/format.md describes each field."""

    id: str
    scope: Scope
    type: Annotated[MemoryType, Field("choice", "What sort of memory it is", choices=TYPES)]
    title: Annotated[str, Field("line", "One line that makes sense on its own", gist=1)]
    body: Annotated[str, Field("text", "The detail, in Markdown", "--body TEXT", searched=True, gist=5)] = ""
    why: Annotated[str, Field("text", "The reasoning", "--why TEXT", searched=True, gist=6)] = ""
    key: str | None = None
    files: Annotated[
        list[str],
        Field("path", "Paths, globs, path::Name or path:10-30 that it applies to", "--file PATH", explained=True),
    ] = []
    topic: Annotated[str, Field("line", "The one topic that it belongs to", "--topic NAME", searched=True)] = ""
    tags: Annotated[list[str], Field("line", "Labels to filter by", "--tag NAME", searched=True)] = []
    links: Annotated[list[str], Field("text", "URLs or ids of memories", "--link LINK")] = []
    status: Annotated[Status | None, Field("choice", _STATUS_HELP, "--status", tuple(STATUSES), get_args(Status))] = (
        None
    )
    pinned: Annotated[bool, Field("switch", "A standing rule, in every pack", "--pin/--unpin")] = False
    confidence: Annotated[float, Field("number", "How sure it is, from 0 to 1", "--confidence N")] = 1.0
    alternatives: Annotated[
        list[str], Field("text", "Options that were not taken", "--alternative TEXT", _DECISION, searched=True)
    ] = []
    severity: Annotated[
        Severity | None,
        Field("choice", "High without files is a standing rule", "--severity", _CONSTRAINT, get_args(Severity)),
    ] = None
    folder: Annotated[str, Field("path", "Where it runs, from the root", "--folder FOLDER", _COMMAND)] = ""
    purpose: Annotated[str, Field("text", "What it is for", "--purpose TEXT", _COMMAND, searched=True, gist=2)] = ""
    task: Annotated[str, Field("text", "What was asked", "--task TEXT", _SUMMARY, searched=True)] = ""
    outcome: Annotated[str, Field("text", "How it ended", "--outcome TEXT", _SUMMARY, searched=True, gist=4)] = ""
    files_changed: Annotated[list[str], Field("path", "Files that were changed", "--changed PATH", _SUMMARY)] = []
    commands_run: Annotated[
        list[str], Field("text", "Commands that were run", "--ran COMMAND", _SUMMARY, searched=True)
    ] = []
    resume: Annotated[
        str, Field("text", "The exact next step", "--resume TEXT", _SUMMARY, searched=True, explained=True)
    ] = ""
    plan: Annotated[str, Field("text", "The plan file", "--plan PATH", _SUMMARY)] = ""
    kind: Annotated[
        AttentionKind | None, Field("choice", "What sort it is", "--kind", _ATTENTION, get_args(AttentionKind))
    ] = None
    raised_by: Annotated[str, Field("line", "Who raised it", "--raised-by NAME", _ATTENTION, searched=True)] = ""
    answer: Annotated[str, Field("text", "Its answer", "--answer TEXT", _QUESTION, searched=True, gist=3)] = ""
    origin: Annotated[str, Field("text", "The file and line that it was imported from")] = ""
    triggers: Annotated[
        list[str],
        Field(
            "line",
            "Exact words that bring it before a call; may start with command:, code: or output:",
            "--trigger WORDS",
            searched=True,
            explained=True,
        ),
    ] = []
    forbids: Annotated[
        list[str],
        Field(
            "line",
            "Exact commands or code that are wrong: each such call is held (stopped once)",
            "--forbid WORDS",
            searched=True,
            explained=True,
        ),
    ] = []
    anchors: list[str] = []
    deleted: bool = False
    superseded_by: str | None = None

    # Folded from the events.
    state: State = "live"
    disputed: list[str] = []
    created: datetime
    updated: datetime
    version: str
    source: Source

    # Filled in at the time of a read, for the memories returned.
    verified: datetime | None = None
    exit_code: int | None = None
    stale: list[Staleness] = []
    git_state: GitState | None = None


M = TypeVar("M", bound=Memory)


class FieldValues(TypedDict, total=False):
    """The fields that a caller can set, besides type and title. None leaves a field untouched; "" or [] clears it."""

    body: str | None
    why: str | None
    files: Sequence[str] | None
    topic: str | None
    tags: Sequence[str] | None
    links: Sequence[str] | None
    status: str | None
    pinned: bool | None
    confidence: float | None
    alternatives: Sequence[str] | None
    severity: str | None
    folder: str | None
    purpose: str | None
    task: str | None
    outcome: str | None
    files_changed: Sequence[str] | None
    commands_run: Sequence[str] | None
    resume: str | None
    plan: str | None
    kind: str | None
    raised_by: str | None
    answer: str | None
    origin: str | None
    triggers: Sequence[str] | None
    forbids: Sequence[str] | None


_DEFAULTS = {
    field.name: field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    for field in msgspec.structs.fields(Memory)
}
FIELDS: dict[str, Field] = {
    name: msgspec.structs.replace(hint.__metadata__[0], many=_DEFAULTS[name] == [])
    for name, hint in Memory.__annotations__.items()
    if hasattr(hint, "__metadata__")
}


def default(name: str, type: str | None = None) -> Any:
    """Return what a field holds until it is written. Without a type, a status and a severity are None."""
    if name == "status" and type in STATUSES:
        return STATUSES[type][0]
    if name == "severity" and type == "constraint":
        return "normal"
    return [] if _DEFAULTS[name] == [] else _DEFAULTS[name]


def from_record(record: Mapping[str, Any]) -> Memory:
    """Return the memory that a fold gave, for a reader that has not been through the cache."""
    return msgspec.json.decode(msgspec.json.encode(record), type=Memory)


def stated(memory: Memory) -> dict[str, Any]:
    """Return the fields that callers can set and that hold something."""
    return {name: value for name in FIELDS if (value := getattr(memory, name)) != _DEFAULTS[name]}


def is_standing(record: Mapping[str, Any]) -> bool:
    everywhere = record.get("severity") == "high" and record["type"] == "constraint" and not record.get("files")
    return bool(record.get("pinned") or everywhere)


def is_current(memory: Memory) -> bool:
    """An answer still informs, but finished work only records what was. The view `current` says the same in SQL."""
    return memory.state == "live" and (memory.status != "resolved" or memory.type == "open_question")


class Hit(Memory, frozen=True, kw_only=True):
    """A memory found by a search. For a long note, `body` is the passage that matches."""

    score: float = 0.0
    snippet: str = ""


class Side(msgspec.Struct, frozen=True):
    """One of the live values of a disputed field."""

    value: Any
    event: str
    time: datetime
    author: str | None
    branch: str | None


class Conflict(msgspec.Struct, frozen=True):
    """A field with several live values. The first side is the one shown."""

    id: str
    scope: Scope
    title: str
    field: str
    sides: list[Side]
