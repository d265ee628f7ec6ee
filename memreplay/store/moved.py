"""The cited files and folders that had moved when a session last started, so that a hook need not ask git."""

import json
import os
from contextlib import suppress

from memreplay.store.atomic import write_whole
from memreplay.store.places import Places


def keep(places: Places, moves: dict[str, str]) -> None:
    """`moves` has each new name by its old one."""
    if moves != _read(places):
        with suppress(OSError):
            write_whole(_file(places), json.dumps(moves).encode())


def names_of(places: Places, path: str) -> list[str]:
    """Return a file's path, and then those that it had before."""
    moves = _read(places).items()
    return [path, *(old + path.removeprefix(now) for old, now in moves if f"{path}/".startswith(f"{now}/"))]


def _read(places: Places) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError), open(_file(places), "rb") as file:
        return dict(json.load(file))
    return {}


def _file(places: Places) -> str:
    return os.path.join(places.cache_folder, "moved.json")
