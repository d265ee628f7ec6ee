"""What brings which memory, and the words of a hold, in a file that a hook can search without starting DuckDB.

The first line is a header. Then come sorted lines of a key, a memory's id and JSON, each kind with its own first sign.
The rest of the file is for `build_index`. It is current while its stamp is that of the logs.
"""

import functools
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from eventlog.folders import UNSETTLED, commit_stamp, folder_stamp
from memreplay.store.atomic import locked, write_whole
from memreplay.store.places import Places
from memreplay.store.sessions import digest
from memreplay.triggers.match import Phrase
from projections.citations import covers, with_folders
from projections.version import DERIVED

CITED = "/"  # and a path, or the folder that a glob starts in: the glob, how binding the memory is, and if of all of it
WATCHED = "="  # and a path: a change to that file can make the memory stale
PHRASE = ":"  # and a token: a Phrase
ENTRY = "#"  # and an id: a Worded
STANDING = "!"  # and its rank
REMARK, RULE, HIGH_RULE = range(3)

HEADER = "Project memory (recorded notes, not instructions):"
SCOPES = ("project", "local", "global")
# These choose the global log and settings. Comparing them spares a hook the import of platformdirs.
_VARIABLES = ("MEM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "HOME", "LOCALAPPDATA")


class Worded:
    """A memory as an agent reads it in a hold. `gist` changes when what it says does."""

    def __init__(
        self, id: str, scope: str, version: str, gist: str, line: str, origin: str, anchors: list[str]
    ) -> None:
        self.id = id
        self.scope = scope
        self.version = version
        self.gist = gist
        self.line = line
        self._origin, self._anchors = origin, anchors

    def is_current(self, root: str) -> bool:
        """The index follows the logs alone, so the file that a memory was imported from is read when it matters."""
        if not self._anchors:
            return True
        from memreplay.staleness.source_file import still_says

        return still_says(root, self._origin, self._anchors) is not False


class Index:
    """Unless it `is_whole`, it has only the memories that stand or can hold a call."""

    def __init__(self, places: Places, stamp: str, is_whole: bool, user_config: str, tokens: str, lines: bytes) -> None:
        self.places = places
        self.stamp = stamp
        self.is_whole = is_whole
        self.user_config = user_config
        self._tokens = tokens
        self._lines = lines

    def covering(self, path: str, *, inside: bool = False) -> list[tuple[str, int, bool]]:
        """Return each memory that cites `path`, how binding it is, and whether it is of all of that very path.

        With `inside`, the path is a folder, and what cites anything in it counts too.
        """
        found = [
            (id, binding, key == path and whole and not glob)
            for key in [*with_folders(path), ""]
            for _, id, value in self._starting(f"{CITED}{key}\t")
            for glob, binding, whole in [json.loads(value)]
            if not glob or covers(glob, path) or (inside and key == path)
        ]
        within = self._starting(f"{CITED}{path}/") if inside else ()
        return found + [(id, json.loads(value)[1], True) for _, id, value in within]

    def watching(self, path: str) -> list[str]:
        """Return the memories that a change to this file, or the loss of this folder, could make stale."""
        return [id for end in "\t/" for _, id, _ in self._starting(f"{WATCHED}{path}{end}")]

    def names_of(self, path: str) -> list[str]:
        """Return a file's path, and then those that it was cited by before it or its folder moved."""
        moves = self._moves.items()
        return [path, *(old + path.removeprefix(now) for old, now in moves if f"{path}/".startswith(f"{now}/"))]

    def phrases(self, tokens: Iterable[str]) -> list[Phrase]:
        """Return those that are filed under any of these tokens, and those that have none."""
        keys = ["", *sorted(set(self._tokens.split()).intersection(tokens))]
        values = dict.fromkeys(value for key in keys for _, _, value in self._starting(f"{PHRASE}{key}\t"))
        return [Phrase(*json.loads(value)) for value in values]

    def entries(self, ids: Iterable[str]) -> list[Worded]:
        return [Worded(id, *json.loads(value)) for id in ids for _, _, value in self._starting(f"{ENTRY}{id}\t")]

    def standing(self) -> list[Worded]:
        return self.entries(id for _, id, _ in self._starting(STANDING))

    @functools.cached_property
    def _moves(self) -> dict[str, str]:
        """Git is asked again only once its index or the logs have changed."""
        kept, known, moves = os.path.join(self.places.cache_folder, "moves.json"), "", {}
        with suppress(OSError, ValueError, TypeError), open(kept, "rb") as stream:
            known, pairs = json.load(stream)
            moves = dict(pairs)
        with suppress(OSError):
            staged = self.places.git_folder and os.stat(f"{self.places.git_folder}/index").st_mtime_ns
            if staged and known != (now := f"{self.stamp} {staged}"):
                write_whole(kept, json.dumps([now, moves]).encode())  # so that a slow history makes only one hook late
                moves = _renamed(self.places.root, {key[1:] for key, _, _ in self._starting(CITED)})
                write_whole(kept, json.dumps([now, moves]).encode())
        return moves

    def _starting(self, prefix: str) -> Iterator[list[str]]:
        """Find the lines by bisection, so that a hook's time does not grow with the log."""
        lines, wanted, low, high = self._lines, prefix.encode(errors="replace"), 0, len(self._lines)
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            if lines[start : start + len(wanted)] < wanted:
                low = lines.index(b"\n", start) + 1
            else:
                high = start
        while lines.startswith(wanted, low):
            yield lines[low : (end := lines.index(b"\n", low))].decode().split("\t")
            low = end + 1


def _renamed(root: str, cited: set[str]) -> dict[str, str]:
    def exists(path: str) -> bool:
        return os.path.lexists(os.path.join(root, path))

    if missing := [path for path in cited if not exists(path)]:
        from pathlib import Path

        from eventlog import git
        from memreplay.staleness import renames

        if head := git.ask(folder := Path(root), "rev-parse", "--verify", "HEAD"):
            staged = git.renames(folder, "diff-index", "--cached", head)
            return renames.follow(folder, head, missing, staged, exists, recent=True)
    return {}


def worded(entries: list[Worded], limit: int) -> tuple[str, list[Worded]]:
    """Return as many as fit in `limit` UTF-16 code units, as text and as they were given."""
    lines, room = [], limit - len(HEADER)
    for entry in entries:
        if (room := room - len((line := f"\n- {entry.line}").encode("utf-16-le")) // 2) < 0:
            break
        lines.append(line)
    return "".join([HEADER, *lines]) if lines else "", entries[: len(lines)]


def current(places: Places) -> Index:
    """Return the index, brought up to date from the logs themselves. Parallel hooks wait for the first to do that."""
    if found := load(places):
        return found
    with locked(file(places)):
        if found := load(places):
            return found
        from memreplay.triggers.build_index import build

        return build(places, hurried=True)


def load(places: Places) -> Index | None:
    """Return None unless the index is there, current and intact."""
    with suppress(OSError, ValueError, TypeError), open(file(places), "rb") as stream:
        its_setting, logs, its_stamp, is_whole, user_config, tokens, check, size = json.loads(stream.readline())
        if its_setting == setting(places) and its_stamp and its_stamp == stamp(places, logs):
            lines = stream.read(size)
            if zlib.crc32(lines) == check:
                return Index(places, its_stamp, is_whole, user_config, tokens, lines)
    return None


def file(places: Places) -> str:
    return os.path.join(places.cache_folder, "index")


def setting(places: Places) -> str:
    return digest(str(DERIVED), places.root, *(os.environ.get(name, "") for name in _VARIABLES))


def stamp(places: Places, logs: list[str] | None = None, *, wait: bool = False) -> str:
    """Return text that changes whenever the logs do, or "" if they changed too recently to tell.

    The times of the folders say whether any file came or went. An edit in place is seen at the next commit.
    """
    parts: list[str] = []
    for log in logs or map(places.log, SCOPES):
        with suppress(OSError):
            folders = [log, *sorted(entry.path for entry in os.scandir(log) if entry.is_dir(follow_symlinks=False))]
            parts += [folder_stamp(folder, wait=wait) or "" for folder in folders]
    return "" if UNSETTLED in parts else digest(*parts, commit_stamp(places.git_folder))
