"""The record of use: which memory an agent was given, when and how, and what became of a call that was held.

It is private to the clone and holds only ids, never a prompt or a memory's text. Lines are appended to numbered files
and the oldest file is removed, so parallel writers need no lock. Holds have files of their own: they are rare, must
not be pushed out by titles, and are read by hooks, which is also why this uses nothing heavier than `json`.
"""

import json
import os
import time
from collections import Counter, namedtuple
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from memreplay.store.places import Places

ROUTES = ("start", "prompt", "file", "output", "call", "context", "search", "id")
SHOWN = ("title", "detail", "opened")
HOLDING = ("held", "repeated", "changed")

_FILE_BYTES = {"shown": 2**20, "holds": 2**16}
_FILES = 4  # of each kind
_OVERRIDING_SESSIONS = 3

# `time` is in seconds since the epoch. `version` is the memory's, on a hold.
Use = namedtuple("Use", "time session client id route form version")


def note(
    places: Places,
    session: str,
    client: str,
    uses: Iterable[tuple[str, str, str]],
    versions: Mapping[str, str] | None = None,
) -> None:
    """Record each (memory id, route, form), if the clone can be written. `versions` are those of the held memories."""
    rows: dict[str, list[list[str]]] = {}
    for id, route, form in uses:
        version = (versions or {}).get(id, "") if form == "held" else ""
        rows.setdefault("holds" if form in HOLDING else "shown", []).append([id, route, form, version])
    for kind, its_rows in rows.items():
        line = json.dumps([round(time.time(), 3), session[:200], client[:100], its_rows], separators=(",", ":"))
        with suppress(OSError):
            _append(places, kind, line)


def read(places: Places, mentioning: str = "") -> list[Use]:
    """Return the record, oldest first: all of it, or at least the uses of the memory whose id is `mentioning`."""
    return sorted([use for kind in _FILE_BYTES for use in _read(places, kind, mentioning)], key=lambda use: use.time)


def holds(places: Places) -> list[Use]:
    """Return the holds and their outcomes, oldest first."""
    return list(_read(places, "holds"))


def overridden(places: Places, versions: Mapping[str, str]) -> set[str]:
    """Return the ids whose every hold at this version was followed by the same call, in several sessions."""
    unrepeated: dict[str, Counter[str]] = {}  # by id and session
    heeded = set()
    for use in _read(places, "holds"):
        if use.form == "held" and versions.get(use.id) == use.version:
            unrepeated.setdefault(use.id, Counter())[use.session] += 1
        elif use.form != "held" and use.session in unrepeated.get(use.id, ()):
            unrepeated[use.id][use.session] -= 1
            if use.form == "changed":
                heeded.add(use.id)
    return {
        id
        for id, sessions in unrepeated.items()
        if len(sessions) >= _OVERRIDING_SESSIONS and max(sessions.values()) <= 0 and id not in heeded
    }


def clear(places: Places) -> None:
    for kind in _FILE_BYTES:
        for number in _numbers(places, kind):
            with suppress(FileNotFoundError):
                os.remove(_file(places, kind, number))


def _append(places: Places, kind: str, line: str) -> None:
    os.makedirs(_folder(places), exist_ok=True)
    numbers = _numbers(places, kind)
    last = numbers[-1] if numbers else 0
    if numbers and os.path.getsize(_file(places, kind, last)) >= _FILE_BYTES[kind]:
        last += 1
    with open(_file(places, kind, last), "ab", buffering=0) as file:
        file.write(f"\n{line}".encode())  # the line end comes first, so a torn line costs only itself
    for number in numbers:
        if number <= last - _FILES:
            os.remove(_file(places, kind, number))


def _read(places: Places, kind: str, mentioning: str = "") -> Iterator[Use]:
    wanted = mentioning.encode()
    for number in _numbers(places, kind):
        with suppress(OSError), open(_file(places, kind, number), "rb") as file:
            for line in (line for line in file if wanted in line):
                with suppress(ValueError, TypeError):
                    when, session, client, rows = json.loads(line)
                    yield from [Use(float(when), session, client, *row) for row in rows]


def _numbers(places: Places, kind: str) -> list[int]:
    try:
        names = [name.partition(".") for name in os.listdir(_folder(places))]
    except OSError:
        return []
    return sorted(int(number) for its_kind, _, number in names if its_kind == kind and number.isdecimal())


def _file(places: Places, kind: str, number: int) -> str:
    return os.path.join(_folder(places), f"{kind}.{number}")


def _folder(places: Places) -> str:
    return os.path.join(places.clone_folder, "uses")
