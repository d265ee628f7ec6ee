"""The cited files and folders that had moved when a session last started, so that later hooks need not ask git."""

import json
import os
from contextlib import suppress

from memreplay.hooks import index
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places


def look_for(places: Places) -> None:
    """Ask git about each cited path that is not there, and keep its new name."""

    def exists(path: str) -> bool:
        return os.path.lexists(os.path.join(places.root, path))

    if not (found := index.load(places)):
        return
    moves = {}
    if places.top and (missing := [path for path in found.cited() if not exists(path)]):
        from pathlib import Path

        from eventlog import git
        from memreplay.repository import renames

        if head := git.ask(root := Path(places.root), "rev-parse", "--verify", "HEAD"):
            staged = git.renames(root, "diff-index", "--cached", head)
            moves = renames.follow(root, head, missing, staged, exists, recent=True)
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
