"""A memory as readers get it."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from eventlog.events import AttentionKind, MemoryType, Scope, Severity, Source, Status

State = Literal["live", "superseded", "deleted", "purged"]
GitState = Literal["uncommitted", "branch", "default"]


class Staleness(msgspec.Struct, frozen=True):
    """A cited file that no longer holds what it did. `now` is its present path, if it was renamed."""

    file: str
    change: Literal["file changed", "lines changed", "missing"]
    now: str | None = None


class Memory(msgspec.Struct, frozen=True, kw_only=True):
    """The current state of one memory. docs/format.md describes each field."""

    id: str
    scope: Scope
    type: MemoryType
    title: str
    body: str = ""
    why: str = ""
    key: str | None = None
    files: list[str] = []
    topic: str = ""
    tags: list[str] = []
    links: list[str] = []
    status: Status | None = None
    pinned: bool = False
    confidence: float = 1.0
    alternatives: list[str] = []
    severity: Severity | None = None
    folder: str = ""
    purpose: str = ""
    task: str = ""
    outcome: str = ""
    files_changed: list[str] = []
    commands_run: list[str] = []
    resume: str = ""
    plan: str = ""
    kind: AttentionKind | None = None
    raised_by: str = ""
    answer: str = ""
    origin: str = ""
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
