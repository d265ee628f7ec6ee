"""Taking purged text out of logs and out of all that a clone keeps. This is the only code that deletes log files."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from eventlog.errors import MemError, trying_to
from eventlog.events import Line, read_lines
from eventlog.logs import FolderLog, all_files, append, file_name, parse
from memreplay.store import places, registry, sessions, uses
from memreplay.store.atomic import patiently
from memreplay.store.naming import private_twins
from projections import queries
from projections.cache import Cache, Snapshot
from projections.memory import Memory
from projections.queries import Selection

HEEDED = "heeded-purges"  # those that this clone has met


def heed(here: places.Places, cache: Cache, purged: Collection[str]) -> None:
    """A purge that was pulled has left the text in what its author's clone keeps for itself."""
    if files_with(Path(here.written_log), purged):
        originals, summaries = cache.read(lambda db: leftovers(here, db, purged))
        erase(here, cache, purged, originals + summaries)
    here.put_ids(HEEDED, purged)


def leftovers(here: places.Places, db: Snapshot, ids: Collection[str]) -> tuple[list[Memory], list[Memory]]:
    """Return the private memories that go too: the originals of shared ones, and the summaries that hooks wrote.

    A summary quotes a session in other words, so nothing can tell which of them has the leak.
    """
    events = [event for its in queries.events_of(db, "project", ids).values() for event in its]
    events += [line.event for line in parse(files_with(Path(here.written_log), ids).items()) if isinstance(line, Line)]
    summaries = queries.newest(db, Selection(types=["task_summary"], states=["live", "deleted"], scope="local"), 0)
    written = queries.events_of(db, "local", [each.id for each in summaries])
    # One that someone has edited is theirs, unless they only deleted it.
    captured = [
        each
        for each in summaries
        if each.source.via == "hook" and (each.deleted or all(event.source.via == "hook" for event in written[each.id]))
    ]
    return private_twins(db, [event for event in events if event.memory in ids]), captured


def erase(
    here: places.Places, cache: Cache, ids: Collection[str], private: Collection[Memory], *, everywhere: bool = False
) -> None:
    """Clear all but the log that the memories are in. The private copy goes last, since it leads to the rest."""
    for scope in {memory.scope for memory in private}:
        scrub(Path(here.log(scope)), {memory.id for memory in private})
    sessions.forget_text(here)
    uses.forget(here, {*ids, *(memory.id for memory in private)})
    cache.discard()
    _delete_caches(here, everywhere=everywhere or any(memory.scope == "global" for memory in private))
    scrub(Path(here.written_log), ids)


def _mention(ids: Collection[str]) -> re.Pattern[bytes]:
    """Matches these memories' lines, even those too damaged to read. Quotes in text are escaped, so no text can."""
    return re.compile(rb'"memory"\s*:\s*"(?:%b)"' % "|".join(ids).encode())


def files_with(log: Path, ids: Collection[str]) -> dict[str, bytes]:
    """Return the files that hold anything of theirs besides a purge event."""
    folder = FolderLog(str(log))
    return {
        file: content
        for file, content in folder.read(all_files(folder))
        if isinstance(content, bytes) and holds(file, content, ids)
    }


def holds(file: str, content: bytes, ids: Collection[str]) -> bool:
    return bool(_mention(ids).search(content)) and _split(file, content, ids)[1]


def _split(file: str, content: bytes, ids: Collection[str]) -> tuple[dict[str, bytes], bool]:
    """Return the files for the lines that stay, and whether any line goes.

    Two branches that purge different memories from one file must merge. So a line's new name depends only on the
    line and the old name, and is never the old name, which git would see as edited on one side and deleted on the
    other. Each line also gains a leading space: readers ignore it, and it stops git taking the file for a rename.
    """
    rows, mention = content.split(b"\n"), _mention(ids)
    kept: dict[str, bytes] = {}
    goes = False
    lines = list(read_lines(file, content))
    # A formatter spreads an event over many lines, of which only one names its memory.
    spread = any(not isinstance(line, Line) and mention.match(rows[line.line - 1].strip()) for line in lines)
    for line in lines:
        if isinstance(line, Line):
            raw, name = line.raw, file_name(line.event)
            doomed = line.event.memory in ids and line.event.kind != "purge"
        else:
            raw, name = rows[line.line - 1].strip(), f"{file.removesuffix('.jsonl')}.{line.line}.jsonl"
            doomed = spread or bool(mention.search(raw))
        if PurePosixPath(name).name == PurePosixPath(file).name:
            name = f"{name.removesuffix('.jsonl')}.kept.jsonl"
        if doomed:
            goes = True
        else:
            kept[name] = kept.get(name, b"") + b" %b\n" % raw
    return kept, goes


def scrub(log: Path, ids: Collection[str]) -> tuple[list[str], list[str]]:
    """Take these memories' events out of a log. Return the files removed and those written."""
    doomed = files_with(log, ids)
    kept: dict[str, bytes] = {}
    for file, content in doomed.items():
        for name, line in _split(file, content, ids)[0].items():
            # A name may be taken: by this line, after another purge, or by a larger file that starts with it.
            is_taken = (log / name).is_file() and (log / name).read_bytes().strip() != line.strip()
            kept[f"{name.removesuffix('.jsonl')}.kept.jsonl" if is_taken else name] = line
    append(log, kept)
    for file in doomed:
        patiently(os.remove, log / file)
    for leftover in () if log.is_symlink() else log.glob(".*.tmp"):
        if leftover.is_file() and _mention(ids).search(leftover.read_bytes()):
            patiently(os.remove, leftover)
    return sorted(doomed), sorted(kept)


def _delete_caches(here: places.Places, *, everywhere: bool) -> None:
    """Every project's cache holds the global scope too."""
    projects = [here]
    for listed in registry.projects() if everywhere else ():
        with suppress(MemError):
            projects.append(places.find(listed.root))
    folders = {Path(project.cache_folder) for project in projects}
    for project in projects:  # every worktree's, also of one whose folder was deleted without telling git
        if project.git_folder and (common := project.common_folder):
            inside = Path(project.cache_folder).relative_to(project.git_folder)
            folders.update(folder / inside for folder in (Path(common), *Path(common).glob("worktrees/*")))
    for folder in folders:
        fix = "Close programs that use it, and purge again."
        with trying_to(f"delete {folder}, which may hold the text", fix), suppress(FileNotFoundError):
            patiently(shutil.rmtree, folder)
