"""Which memories a hook sends for a path, in a file that it can search without starting DuckDB.

The first line names the logs and gives their stamp; the index is valid only while they still have it. Each other
line is a path, a glob or nothing, and the ids of the memories that cite it. A glob is filed under the folder that it
starts with, so that a lookup tries only those that could match.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable

from eventlog.folders import UNSETTLED, folder_stamp
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places
from memreplay.store.sessions import digest
from projections.citations import glob_regex, is_glob, with_folders

TYPES = ("constraint", "decision", "bug_note")  # in the order that they are sent

_SCOPES = ("project", "local", "global")
# These choose the global log. Comparing them spares a hook the import of platformdirs.
_VARIABLES = ("MEM_HOME", "XDG_DATA_HOME", "HOME", "LOCALAPPDATA")


class PathIndex:
    def __init__(self, stamp: str, lines: bytes) -> None:
        self.stamp = stamp
        self._lines = lines

    def covering(self, path: str) -> list[str]:
        """Return the ids of the memories for `path`: the file's own first, then its folders' from the nearest."""
        ids = []
        for key in [*with_folders(path), ""]:
            start = 0
            needle = f"\n{key}\t".encode(errors="replace")
            while (start := self._lines.find(needle, start) + 1) > 0:
                _, glob, found = self._lines[start : self._lines.index(b"\n", start)].decode().split("\t")
                if not glob or re.fullmatch(glob_regex(glob), path):
                    ids += found.split()
        return list(dict.fromkeys(ids))


def load(places: Places) -> PathIndex | None:
    """Return None unless the index is there and current."""
    try:
        with open(_file(places), "rb") as file:
            setting, logs, stamp = json.loads(file.readline())
            current = setting == _setting(places) and stamp == _stamp(logs)
            return PathIndex(stamp, b"\n" + file.read()) if current else None
    except (OSError, ValueError, TypeError):
        return None


def stamp(places: Places) -> str:
    """Return text that changes whenever the logs do, or "" if they changed too recently to tell."""
    return _stamp([places.log(scope) for scope in _SCOPES])


def build(places: Places, stamp: str, citations: Iterable[tuple[str, str]]) -> PathIndex:
    """Keep an index of these paths or globs and their ids. `stamp` must be from before they were read."""
    grouped = defaultdict(list)
    for path, ids in citations:
        if path.isprintable():
            folder = re.split(r"[*?{]", path)[0].rpartition("/")[0]
            grouped[f"{folder}\t{path}" if is_glob(path) else f"{path}\t"].append(ids)
    lines = "".join(f"{key}\t{' '.join(ids)}\n" for key, ids in grouped.items()).encode()
    if stamp:
        header = json.dumps([_setting(places), [places.log(scope) for scope in _SCOPES], stamp])
        write_whole(_file(places), header.encode() + b"\n" + lines)
    return PathIndex(stamp, b"\n" + lines)


def _file(places: Places) -> str:
    return os.path.join(places.cache_folder, "paths-1.tsv")


def _setting(places: Places) -> str:
    return digest(places.root, *(os.environ.get(name, "") for name in _VARIABLES))


def _stamp(logs: list[str]) -> str:
    """Log files never change, so the times of their folders say whether any came or went."""
    parts: list[str] = []
    for log in logs:
        try:
            folders = [log, *sorted(entry.path for entry in os.scandir(log) if entry.is_dir(follow_symlinks=False))]
        except OSError:
            continue
        parts += filter(None, map(folder_stamp, folders))
    return "" if UNSETTLED in parts else digest(*parts)
