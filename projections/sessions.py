"""What hooks ask of the cache: what is cited where, and what a session has done."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from eventlog.ids import event_id
from projections.database import Database
from projections.memory import Memory
from projections.reads import decoded

_TIME_DIGITS = 11


def citations(db: Database) -> list[tuple[str, str]]:
    """Return each path or glob that live memories cite, with their ids."""
    return db.rows("sessions.citations")


def live_hashes(db: Database) -> list[str]:
    """Return a hash of each live memory, which changes with any of its fields."""
    return [hash for (hash,) in db.rows("sessions.live_hashes")]


def by_hashes(db: Database, hashes: Collection[str]) -> dict[str, Memory]:
    rows = db.rows("sessions.by_hashes", hashes=" ".join(hashes)) if hashes else []
    return {hash: msgspec.json.decode(record, type=Memory) for hash, record in rows}


def by_ids(db: Database, ids: Collection[str]) -> dict[str, Memory]:
    """Return those of these memories that exist, in any state."""
    return {memory.id: memory for memory in decoded(db, db.rows("sessions.by_ids", ids=list(ids)))} if ids else {}


def edited_since_import(db: Database) -> set[str]:
    """Return the ids of the memories that anything but an import has updated."""
    return {id for (id,) in db.rows("sessions.edited_since_import")}


def saved_types(db: Database, session: str, started: datetime) -> set[str]:
    """Return the types of the memories that the agent itself saved or updated in a session."""
    since = event_id(started)[:_TIME_DIGITS]
    return {type for (type,) in db.rows("sessions.saved_types", session=session, since=since)}


def passed_elsewhere(db: Database, command: str, folder: str, session: str) -> bool:
    """Whether a command has passed in a session other than this one."""
    return bool(db.rows("sessions.passed_elsewhere", command=command, folder=folder, session=session)[0][0])
