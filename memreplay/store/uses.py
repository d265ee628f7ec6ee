"""The record of use: which memory an agent was given, when and how, and what became of a call that was held.

It is private to the clone and holds ids, paths and the phrase that matched, never a prompt or a command. Lines are
appended to numbered files and the oldest file is removed, so parallel writers need no lock. Holds have files of their
own, since they are rare and must not be pushed out by titles. Hooks write it, so this uses nothing heavier than `json`.
"""

import json
import os
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from memreplay.store.atomic import write_whole
from memreplay.store.places import Places

SHOWN = ("title", "detail", "opened")
HOLDING = ("held", "repeated", "changed")

_FILE_BYTES = {"shown": 2**20, "holds": 2**16}
_FILES = 4  # of each kind
_OVERRIDING_SESSIONS = 3

# A memory's id, the route, the form, the memory's version, and the phrase and the file that brought it, if any did.
Row = tuple[str, str, str, str, str, str]


class Noted:
    """`time` is in seconds since the epoch. A stored row may lack the last three parts of a `Row`."""

    def __init__(self, time: float, session: str, client: str, *row: str) -> None:
        self.time, self.session, self.client = float(time), session, client
        self.id, self.route, self.form, self.version, self.phrase, self.file = (*row, "", "", "")[:6]


def outcome(held: list[Row], form: str) -> list[Row]:
    """Return the rows that say what became of a held call."""
    return [(id, route, form, version, phrase, file) for id, route, _, version, phrase, file in held]


def note(places: Places, session: str, client: str, uses: Iterable[Row]) -> None:
    """Record these, if the clone can be written."""
    rows: dict[str, list[Row]] = {}
    for row in uses:
        rows.setdefault("holds" if row[2] in HOLDING else "shown", []).append(row)
    for kind, its_rows in rows.items():
        line = json.dumps([round(time.time(), 3), session[:200], client[:100], its_rows], separators=(",", ":"))
        with suppress(OSError):
            _append(places, kind, line)


def read(places: Places, mentioning: str = "", kinds: Iterable[str] = _FILE_BYTES) -> list[Noted]:
    """Return the record, oldest first: all of it, or at least the uses of the memory whose id is `mentioning`."""
    paths = (path for kind in kinds for path in _files(places, kind))
    return sorted([use for path in paths for use in _noted(path, mentioning.encode())], key=lambda use: use.time)


def overridden(places: Places, versions: Mapping[str, str]) -> set[str]:
    """Return the ids whose held calls, at this version, were mostly made again unchanged, and in several sessions."""
    sessions: dict[str, set[str]] = {}
    lead: Counter[str] = Counter()
    for use in read(places, kinds=["holds"]):
        if use.form != "held" and versions.get(use.id) == use.version:
            lead[use.id] += 1 if use.form == "repeated" else -1
            sessions.setdefault(use.id, set()).update([use.session] if use.form == "repeated" else [])
    return {id for id, its in sessions.items() if len(its) >= _OVERRIDING_SESSIONS and lead[id] > 0}


def forget(places: Places, ids: Collection[str]) -> None:
    """Drop the uses of purged memories, and the paths in all others, since a purge may be about one of those."""
    for path in (path for kind in _FILE_BYTES for path in _files(places, kind)):
        kept = [
            json.dumps([use.time, use.session, use.client, [[use.id, use.route, use.form, use.version, use.phrase]]])
            for use in _noted(path)
            if use.id not in ids
        ]
        write_whole(path, "\n".join(kept).encode())


def _append(places: Places, kind: str, line: str) -> None:
    os.makedirs(folder := os.path.join(places.clone_folder, "uses"), exist_ok=True)
    paths = _files(places, kind)
    if not paths or os.path.getsize(paths[-1]) >= _FILE_BYTES[kind]:
        paths.append(os.path.join(folder, f"{kind}.{int(paths[-1].rpartition('.')[2]) + 1 if paths else 0}"))
    with open(paths[-1], "ab", buffering=0) as file:
        file.write(f"\n{line}".encode())  # the line end comes first, so a torn line costs only itself
    for path in paths[:-_FILES]:
        os.remove(path)


def _noted(path: str, wanted: bytes = b"") -> Iterator[Noted]:
    with suppress(OSError), open(path, "rb") as file:
        for line in (line for line in file if wanted in line):
            with suppress(ValueError, TypeError):
                when, session, client, rows = json.loads(line)
                yield from [Noted(when, session, client, *row) for row in rows]


def _files(places: Places, kind: str) -> list[str]:
    """Return the oldest first."""
    with suppress(OSError), os.scandir(os.path.join(places.clone_folder, "uses")) as entries:
        numbered = ((entry.name.removeprefix(f"{kind}."), entry.path) for entry in entries)
        return [path for _, path in sorted((int(number), path) for number, path in numbered if number.isdecimal())]
    return []
