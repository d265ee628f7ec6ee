"""Notes from hooks to the MCP server, whose own session and folder go stale, of where a call is about to come from."""

import json
import os
import time
from contextlib import suppress

from memreplay.store.atomic import write_whole
from memreplay.store.places import Places
from memreplay.store.sessions import digest

_KEPT_SECONDS = 86400


def note(places: Places, call: str, session: str) -> None:
    write_whole(os.path.join(_folder(places), digest(call)), json.dumps([session, places.root]).encode())


def take(places: Places, call: str) -> tuple[str, str] | None:
    """Return the session and the project's root that a hook noted for this call."""
    path = os.path.join(_folder(places), digest(call))
    try:
        with open(path, "rb") as file:
            session, root = json.load(file)
        with suppress(OSError):
            os.remove(path)
        return session, root
    except (OSError, ValueError, TypeError):
        return None


def prune(places: Places) -> None:
    """Remove the notes of calls that were refused, and so never came."""
    with suppress(OSError), os.scandir(_folder(places)) as entries:
        for entry in entries:
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.remove(entry.path)


def _folder(places: Places) -> str:
    """One server answers for every project in its repository."""
    return os.path.join(os.path.dirname(places.clone_folder), "calls")
