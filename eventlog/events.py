"""The events of format 1, their ids and their lines. A bad line costs that line only.

An event's id is time and randomness. A memory's is a hash, so that clones agree. The order of the attributes here is
the order of the keys in the log.
"""

import codecs
import hashlib
import os
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Final, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from eventlog.errors import InvalidInputError

FORMAT: Final = 1

Scope = Literal["project", "local", "global"]
Kind = Literal["save", "update", "verify", "purge"]
MemoryType = Literal[
    "decision",
    "constraint",
    "preference",
    "project_fact",
    "verified_command",
    "bug_note",
    "failed_attempt",
    "task_summary",
    "todo",
    "open_question",
    "attention",
    "note",
]
Status = Literal["open", "deferred", "decided", "rejected", "later", "resolved"]
Severity = Literal["low", "normal", "high"]
AttentionKind = Literal["direction", "concern", "thread"]

SCOPES: tuple[Scope, ...] = get_args(Scope)
TYPES: tuple[MemoryType, ...] = get_args(MemoryType)

# The statuses that each type can have; the first is its default.
STATUSES: dict[str, tuple[Status, ...]] = {
    "decision": ("decided", "open", "deferred", "rejected"),
    "open_question": ("open", "later", "resolved"),
    "todo": ("open", "later", "resolved"),
    "attention": ("open", "later", "resolved"),
}

# Concurrent writes to these fields are united instead of disputed.
UNITED = frozenset({"files", "tags", "links", "triggers", "forbids", "anchors"})

# Ids become file names and appear in packs, so a reader accepts nothing else in their place.
EventId = Annotated[str, Meta(pattern=r"^[0-9a-z]{26}\Z")]
MemoryId = Annotated[str, Meta(pattern=r"^[0-9a-z]{10}\Z")]
Time = Annotated[datetime, Meta(tz=True)]

_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's base32, which sorts like the numbers
_PAIRS = [high + low for high in _DIGITS for low in _DIGITS]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

MAX_LINE_BYTES = 4 * 2**20


class Fields(Struct, frozen=True, gc=False):
    """What an event sets. An absent field is untouched, which differs from one set to its default."""

    type: MemoryType | UnsetType = UNSET
    title: Annotated[str, Meta(min_length=1)] | UnsetType = UNSET
    body: str | UnsetType = UNSET
    why: str | UnsetType = UNSET
    key: str | UnsetType = UNSET
    files: list[str] | UnsetType = UNSET
    topic: str | UnsetType = UNSET
    tags: list[str] | UnsetType = UNSET
    links: list[str] | UnsetType = UNSET
    status: Status | UnsetType = UNSET
    pinned: bool | UnsetType = UNSET
    confidence: Annotated[float, Meta(ge=0, le=1)] | UnsetType = UNSET
    alternatives: list[str] | UnsetType = UNSET
    severity: Severity | UnsetType = UNSET
    folder: str | UnsetType = UNSET
    purpose: str | UnsetType = UNSET
    task: str | UnsetType = UNSET
    outcome: str | UnsetType = UNSET
    files_changed: list[str] | UnsetType = UNSET
    commands_run: list[str] | UnsetType = UNSET
    resume: str | UnsetType = UNSET
    plan: str | UnsetType = UNSET
    kind: AttentionKind | UnsetType | None = UNSET
    raised_by: str | UnsetType = UNSET
    answer: str | UnsetType = UNSET
    origin: str | UnsetType = UNSET
    triggers: list[str] | UnsetType = UNSET
    forbids: list[str] | UnsetType = UNSET
    anchors: list[str] | UnsetType = UNSET
    deleted: bool | UnsetType = UNSET
    superseded_by: MemoryId | UnsetType | None = UNSET


class Source(Struct, frozen=True, omit_defaults=True, gc=False):
    """Who wrote an event, and from where. `via` is manual, mcp, hook or import."""

    via: str
    client: str | None = None
    session: str | None = None
    author: str | None = None
    branch: str | None = None
    commit: str | None = None


class Event(Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """One line of the log."""

    v: Literal[1]
    id: EventId
    op: EventId
    time: Time
    kind: Kind
    memory: MemoryId
    set: Fields | None = None
    replaces: tuple[EventId, ...] = ()
    created: Time | None = None
    exit_code: Annotated[int, Meta(ge=-(2**31), lt=2**32)] | None = None
    source: Source

    def __post_init__(self) -> None:
        if self.time.utcoffset() or (self.created and self.created.utcoffset()):
            raise ValueError("times must be in UTC")
        if self.kind == "save" and not (self.set and self.set.type and self.set.title):
            raise ValueError("a save must set `type` and `title`")
        if self.kind == "update" and (self.set is None or self.set.key is not UNSET):
            raise ValueError("an update must have `set`, and cannot change `key`")
        if self.kind == "verify" and self.exit_code is None:
            raise ValueError("a verification must have `exit_code`")


def event_id(time: datetime) -> str:
    """Return 26 characters: 55 bits of microseconds, then 75 random bits."""
    microseconds = (time - _EPOCH) // timedelta(microseconds=1)
    return _base32(microseconds << 75 | int.from_bytes(os.urandom(10)) >> 5, 130)


def keyed_id(scope: str, key: str) -> str:
    """Return the id of the memory saved under `key`."""
    return _hash(scope, "key", key)


def content_id(scope: str, values: Mapping[str, Any]) -> str:
    """Return the id that a memory without a key gets from its content."""
    detail = "folder" if values["type"] == "verified_command" else "body"
    return _hash(scope, values["type"], values["title"], values.get(detail, ""))


def salted_id(taken: str) -> str:
    """Return the id to try when `taken` belongs to a memory that was since reworded or purged."""
    return _hash("salt", taken)


def _hash(*parts: str) -> str:
    digest = hashlib.sha256(unicodedata.normalize("NFC", "\0".join(parts)).encode()).digest()
    return _base32(int.from_bytes(digest[:7]) >> 6, 50)


def _base32(number: int, bits: int) -> str:
    return "".join([_PAIRS[number >> shift & 1023] for shift in range(bits - 10, -1, -10)])


class Line(msgspec.Struct, frozen=True, gc=False):
    """A valid line. `raw` is its bytes without the line end, which decide between lines with one id."""

    file: str
    number: int
    raw: bytes
    event: Event


class Problem(msgspec.Struct, frozen=True):
    """A line that is skipped, and why. Line 0 stands for the whole file."""

    file: str
    line: int
    cause: str


class _Envelope(msgspec.Struct):
    v: int
    kind: Any = None


_encoder = msgspec.json.Encoder()
decode = msgspec.json.Decoder(Event).decode


def encode(event: Event) -> bytes:
    """Return the event's line, with its newline."""
    line = _encoder.encode(event)
    if len(line) > MAX_LINE_BYTES:
        raise InvalidInputError(
            f"The memory takes {len(line):,} bytes in the log; the limit is {MAX_LINE_BYTES:,}.",
            "Split it into several.",
        )
    return line + b"\n"


def read_lines(file: str, content: bytes) -> Iterator[Line | Problem]:
    """Yield each line of a log file, or what is wrong with it."""
    for number, padded in enumerate(content.removeprefix(codecs.BOM_UTF8).split(b"\n"), start=1):
        if not (raw := padded.strip()):
            continue
        if len(raw) > MAX_LINE_BYTES:
            yield Problem(file, number, f"the line has {len(raw):,} bytes; the limit is {MAX_LINE_BYTES:,}")
            continue
        try:
            raw.decode()  # msgspec does not check the bytes of fields that it skips
            yield Line(file, number, raw, decode(raw))
        except (ValueError, RecursionError) as error:
            yield Problem(file, number, _cause(raw, error))


def good_lines(content: bytes | None) -> list[Line]:
    return [line for line in read_lines("", content or b"") if isinstance(line, Line)]


def _cause(raw: bytes, error: Exception) -> str:
    # Causes are cached and printed, so they never quote the line: it could hold a secret.
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8 text"
    if raw.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
        return "a git conflict marker: delete this line and keep both sides"
    try:
        envelope = msgspec.json.decode(raw, type=_Envelope)
    except (ValueError, RecursionError):
        return "not a JSON event"
    if envelope.v > FORMAT:
        return f"written in format {envelope.v}: upgrade mem"
    if isinstance(envelope.kind, str) and envelope.kind not in get_args(Kind):
        return "an unknown kind of event: upgrade mem"
    message, _, where = str(error).rpartition(" - at ")
    return f"invalid event: bad value at {where}" if message else f"invalid event: {where}"
