"""The names that `memreplay` exports. Programs written against them keep working in later releases."""

from eventlog.errors import ChangedError, InvalidInputError, MemError, NotFoundError, StorageError
from eventlog.events import SCOPES, STATUSES, TYPES, Source
from memreplay.project import Project, init, open
from memreplay.reading.history import Backlink, Detail, Entry
from memreplay.reading.recall import Recalled
from memreplay.reading.resume import Resume
from memreplay.reading.semantic import Embedded
from memreplay.store.config import Config
from memreplay.store.store import Caller
from memreplay.values.filters import Filters
from memreplay.writing.saving import Saved, Similar
from projections.memory import FIELDS, Conflict, Field, FieldValues, Hit, Memory, Side, Staleness
from projections.pack import Item, Pack
from projections.reads import LogProblem, Replay
from projections.user_sql import Limits, Table, View

__all__ = [
    "FIELDS",
    "SCOPES",
    "STATUSES",
    "TYPES",
    "Backlink",
    "Caller",
    "ChangedError",
    "Config",
    "Conflict",
    "Detail",
    "Embedded",
    "Entry",
    "Field",
    "FieldValues",
    "Filters",
    "Hit",
    "InvalidInputError",
    "Item",
    "Limits",
    "LogProblem",
    "MemError",
    "Memory",
    "NotFoundError",
    "Pack",
    "Project",
    "Recalled",
    "Replay",
    "Resume",
    "Saved",
    "Side",
    "Similar",
    "Source",
    "Staleness",
    "StorageError",
    "Table",
    "View",
    "init",
    "open",
]
