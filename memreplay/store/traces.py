"""What one process leaves in the clone for others: an MCP call's origin, marks, hooks' faults and sets of ids.

Each is a small file that is made in one step or appended to, so parallel hooks need no lock.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress

from eventlog.errors import trying_to
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places, text_in
from memreplay.store.sessions import digest

_FAULTS, _MOST_FAULTS, _FAULT_SECONDS = "hook-faults", 20, 7 * 86400


def note_call(places: Places, call: str, session: str, agent: str) -> None:
    """Tell the MCP server, whose own session and folder go stale, where a call is about to come from."""
    write_whole(_path(places, "call", call), json.dumps([session, agent, places.root]).encode())


def take_call(places: Places, call: str) -> tuple[str, str, str] | None:
    """Return the session, the agent and the project's root that a hook noted for this call."""
    with suppress(OSError, ValueError, TypeError):
        with open(path := _path(places, "call", call), "rb") as file:
            session, agent, root = json.load(file)
        with suppress(OSError):
            os.remove(path)
        return session, agent, root
    return None


def mark(places: Places, *key: str, lasts: float = float("inf")) -> bool:
    """Leave a mark, and return whether this process is the first to. With nowhere to write, each one is.

    So is each that comes once the mark is over `lasts` seconds old.
    """
    with suppress(OSError):
        os.makedirs(places.marks_folder, exist_ok=True)
        try:
            open(path := _path(places, *key), "x").close()
        except FileExistsError:
            return time.time() - os.path.getmtime(path) >= lasts
    return True


def note_event(places: Places, client: str) -> None:
    with suppress(OSError):
        os.makedirs(os.path.join(places.clone_folder, "fired"), exist_ok=True)
        open(os.path.join(places.clone_folder, "fired", client), "w").close()


def last_event(places: Places, client: str) -> float | None:
    """Return when one of this client's hooks last ran in this clone."""
    try:
        return os.path.getmtime(os.path.join(places.clone_folder, "fired", client))
    except OSError:
        return None


def note_fault(places: Places, event: str, message: str) -> None:
    """A hook may not disturb the agent, so it leaves this for `mem status`. Of two at one moment, one may be lost."""
    from memreplay.text.secrets import redact

    line = f"{_minute(time.time())} UTC, {event}: {' '.join(redact(message[:4000])[0].split())[:300]}"
    lines = ["".join(filter(str.isprintable, line)), *recent_faults(places)]
    write_whole(os.path.join(places.clone_folder, _FAULTS), "\n".join(lines[:_MOST_FAULTS]).encode())


def recent_faults(places: Places) -> list[str]:
    """Return a line for each fault of the last week, newest first: its time, its event and what happened."""
    return [line for line in _text(places, _FAULTS).splitlines() if line > _minute(time.time() - _FAULT_SECONDS)]


def clear_faults(places: Places) -> None:
    with suppress(OSError):
        os.remove(os.path.join(places.clone_folder, _FAULTS))


def ids_in(places: Places, name: str) -> set[str]:
    """Return a set that the clone keeps for itself, such as what was dismissed."""
    return {id for id, is_in in ever_in(places, name).items() if is_in}


def ever_in(places: Places, name: str) -> dict[str, bool]:
    """Return whether each id was last put in that set or taken out."""
    return {line.lstrip("+-"): line[0] != "-" for line in _text(places, name).split()}


def put_ids(places: Places, name: str, ids: Iterable[str], *, present: bool = True) -> None:
    path = os.path.join(places.clone_folder, name)
    with trying_to(f"write {path}", "Make it writable."):
        os.makedirs(places.clone_folder, exist_ok=True)
        with open(path, "a", encoding="utf-8") as file:
            file.write("".join(f"\n{'' if present else '-'}{id}" for id in ids))


def _text(places: Places, name: str) -> str:
    return text_in("", os.path.join(places.clone_folder, name), -1) or ""


def _minute(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))


def _path(places: Places, *key: str) -> str:
    return os.path.join(places.marks_folder, digest(*key))
