"""Making the hooks' index straight from the logs, so that no ban or standing rule waits for the cache.

After the index's own lines, its file lists each folder's stamp, and each log file's with the memories that it is about.
So only the folders that changed are listed, and only the memories of the files that came, went or changed are folded.
"""

import functools
import json
import re
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from eventlog.events import Event, good_lines
from eventlog.folders import UNSETTLED
from eventlog.logs import FolderLog, all_files
from memreplay.staleness.source_file import SOURCE
from memreplay.staleness.tasks import NEEDS
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places, user_config
from memreplay.text import lines as wording
from memreplay.text.sanitise import clip
from memreplay.triggers import index
from memreplay.triggers.extract import phrases_of
from memreplay.triggers.index import Index
from memreplay.triggers.match import keys_of
from projections.citations import is_glob, split_lines
from projections.fold import counted_lines, fold_all, with_successors
from projections.memory import RULE_TYPES, from_record, is_current, is_standing

_IN_A_HURRY = 3000  # memories. To fold more than this would make a hook late.
_DETAIL, _LONGEST_ENTRY = 500, 2000  # characters of each text, and of all
_IN_A_CYCLE = "~"  # a key: what supersedes this memory is superseded by it, which any change may end

_MEMORY = re.compile(rb'"memory"\s*:\s*"(\w{10})"')
_URGENT = re.compile(rb'"(?:pinned|high|triggers|forbids)"|"title"\s*:\s*"[*_]*(?i:never|don|do[^a-z])')
_RULE, _CITES = re.compile(b'"(?:%b)"' % "|".join(RULE_TYPES).encode()), re.compile(b'"files"')
_encode = msgspec.json.Encoder().encode

Files = dict[str, tuple[str, str]]  # each file's stamp, and the ids in it
Folders = dict[str, tuple[str | None, Files]]  # of one log, each with its stamp


def build(places: Places, *, hurried: bool = False) -> Index:
    """If it is `hurried` and there is much to do, only the memories that stand or can hold a call are indexed."""
    stamp = index.stamp(places, wait=True)
    is_whole, rows, known = _stored(places, hurried)
    cycled = {row.split(b"\t")[1].decode() for row in _starting(rows, _IN_A_CYCLE)}
    for scope in index.SCOPES:
        log = _Log(scope, FolderLog(places.log(scope), places.git_folder), known.get(scope, {}))
        known[scope], ids = log.folders, log.touched | {id for id in cycled if id in log.files_of}
        is_whole = is_whole and not (hurried and len(ids) > _IN_A_HURRY)
        new = dict(log.rows(ids if len(ids) <= _IN_A_HURRY or not hurried else log.urgent(ids)))
        if gone := {id.encode() for id in ids | new.keys()}:
            rows = [*(row for row in rows if row.split(b"\t", 2)[1] not in gone), *chain(*new.values())]
    rows.sort()
    tokens = b" ".join({row[1 : row.index(b"\t")] for row in _starting(rows, index.PHRASE)}).decode()
    content = b"\n".join([*rows, b""])
    logs = [places.log(scope) for scope in index.SCOPES]
    header = [index.setting(places), logs, stamp, is_whole, user_config(), tokens, zlib.crc32(content), len(content)]
    with suppress(OSError):
        write_whole(index.file(places), b"%b\n%b%b" % (_encode(header), content, _encode(known)))
    return Index(places, stamp, is_whole, user_config(), tokens, content)


def _starting(rows: list[bytes], sign: str) -> list[bytes]:
    return rows[bisect_left(rows, sign.encode()) : bisect_left(rows, bytes([ord(sign) + 1]))]


def _stored(places: Places, hurried: bool) -> tuple[bool, list[bytes], dict[str, Folders]]:
    """Return what to start from. An index that was made in a hurry can only be added to in a hurry."""
    with suppress(OSError, ValueError, TypeError), open(index.file(places), "rb") as stream:
        setting, _, _, is_whole, *_, check, size = json.loads(stream.readline())
        content = stream.read(size)
        if setting == index.setting(places) and zlib.crc32(content) == check and (is_whole or hurried):
            return is_whole, content.split(b"\n")[:-1], msgspec.json.decode(stream.read(), type=dict[str, Folders])
    return True, [], {}


class _Log:
    """One log as it is now. `touched` are the memories of the files that differ from those that were `known`."""

    def __init__(self, scope: str, log: FolderLog, known: Folders) -> None:
        self.scope, self.log = scope, log
        self._contents: dict[str, bytes] = {}
        self.touched: set[str] = set()
        self.folders: Folders = {}
        loose, months = log.listing("")
        for folder in {"", *months, *known}:
            stamp = log.folder_stamp(folder) if folder in months else None
            old_stamp, files = known.get(folder, (None, {}))
            if stamp in (None, UNSETTLED) or stamp != old_stamp:
                files = self._compare(files, all_files(log, folder) if stamp else {} if folder else loose)
            if files:
                self.folders[folder] = stamp, files

    def _compare(self, known: Files, stamps: dict[str, str]) -> Files:
        files = {file: (stamp, ids) for file, (stamp, ids) in known.items() if stamps.get(file) == stamp}
        self.touched.update(id for file in known.keys() - files.keys() for id in known[file][1].split())
        self._read(new := {file: stamp for file, stamp in stamps.items() if file not in files})
        for file, stamp in new.items():
            files[file] = stamp, (ids := b" ".join(set(_MEMORY.findall(self._contents.get(file, b"")))).decode())
            self.touched.update(ids.split())
        return files

    @functools.cached_property
    def files_of(self) -> dict[str, dict[str, str]]:
        """The files of each memory, with their stamps."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for _, files in self.folders.values():
            for file, (stamp, ids) in files.items():
                for id in ids.split():
                    found[id][file] = stamp
        return found

    def urgent(self, ids: set[str]) -> set[str]:
        """Return those that may ever have stood or had a phrase and, if there is time for all, the rules of files."""
        self._read_about(ids)
        first, rules = ids & self._showing(_URGENT), ids & self._showing(_RULE) & self._showing(_CITES)
        return first | rules if len(first | rules) <= _IN_A_HURRY else first

    def _showing(self, sign: re.Pattern[bytes]) -> set[str]:
        """Looking at the bytes is far quicker than folding."""
        contents = filter(sign.search, self._contents.values())
        lines = filter(sign.search, (line for content in contents for line in content.split(b"\n")))
        return {id.decode() for line in lines for id in _MEMORY.findall(line)}

    def rows(self, ids: set[str]) -> Iterator[tuple[str, list[bytes]]]:
        """Yield each memory's lines. Folding in steps, and in the files' order, takes far less memory."""
        ordered = [id for id in self.files_of if id in ids] if ids else []
        for start in range(0, len(ordered), _IN_A_HURRY):
            events = with_successors(ordered[start : start + _IN_A_HURRY], self._events)
            for id, folded in fold_all(self.scope, events).items():
                pairs = () if "state" in folded.record else _rows(folded.record)
                yield id, [b"%b\t%b\t%b" % (k.encode(), id.encode(), _encode(v)) for k, v in pairs if k.isprintable()]

    def _events(self, ids: set[str]) -> dict[str, list[Event]]:
        raws = (raw for file in self._read_about(ids) for raw in self._contents.get(file, b"").split(b"\n"))
        wanted = (raw for raw in raws if not ids.isdisjoint(map(bytes.decode, _MEMORY.findall(raw))))
        lines = (line for raw in wanted for line in good_lines(raw))
        events: dict[str, list[Event]] = {id: [] for id in ids}
        for line in counted_lines(lines).values():
            events.get(line.event.memory, []).append(line.event)
        return events

    def _read_about(self, ids: set[str]) -> dict[str, str]:
        self._read(files := {file: stamp for id in ids for file, stamp in self.files_of.get(id, {}).items()})
        return files

    def _read(self, files: dict[str, str]) -> None:
        unread = {file: stamp for file, stamp in files.items() if file not in self._contents}
        self._contents |= {file: content for file, content in self.log.read(unread) if isinstance(content, bytes)}


def _rows(record: dict[str, Any]) -> Iterator[tuple[str, object]]:
    memory, stands = from_record(record), is_standing(record)
    if memory.superseded_by:
        yield _IN_A_CYCLE, None
    if not is_current(memory):
        return
    phrases = phrases_of(memory)
    yield from ((index.PHRASE + key, list(vars(phrase).values())) for phrase in phrases for key in keys_of(phrase))
    is_rule = memory.type in RULE_TYPES
    binding = index.REMARK if not is_rule else index.HIGH_RULE if memory.severity == "high" else index.RULE
    for path in {split_lines(file)[0] for file in memory.files}:
        folder = re.split(r"[*?{]", path)[0].rpartition("/")[0]
        key, glob = (folder, path) if is_glob(path) else (path, "")
        yield index.CITED + key, [glob, binding, path in memory.files]
    needed = [anchor.removeprefix(NEEDS) for anchor in memory.anchors if anchor.startswith(NEEDS)]
    for path in {split_lines(file)[0] for file in [*memory.files, *needed] if file and memory.anchors}:
        yield index.WATCHED + path, None
    if stands:
        yield f"{index.STANDING}{int(memory.type != 'constraint')}{int(memory.scope != 'project')}", None
    if stands or any(not phrase.quoted for phrase in phrases) or (is_rule and memory.files):
        line = clip(wording.entry(memory, _DETAIL), _LONGEST_ENTRY)
        source = [anchor for anchor in memory.anchors if anchor.startswith(SOURCE)]
        yield index.ENTRY + memory.id, [memory.scope, memory.version, wording.gist(memory), line, memory.origin, source]
