"""Finding what a repository holds that could be imported."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from eventlog.errors import MemError
from memreplay.importing import formats
from memreplay.importing.records import Record
from memreplay.importing.sources import Source, locate, repository_files, walk
from memreplay.store.store import Store

_NOTE_FOLDERS = (".serena/memories", "memory-bank", ".notes", ".dsh/notes", ".dsh-notes")
# Looked for even where git ignores them, as it often does.
_STORES = (".clinotes", ".mental", ".cursor/rules", ".claude/rules", ".mcp", *_NOTE_FOLDERS)
_PRIVATE_FILES = ("CLAUDE.local.md", "AGENTS.local.md")


class Found(msgspec.Struct, frozen=True):
    """A file, or a folder with so many files of one format. `path` is from the root, if it is inside."""

    path: str
    format: str
    files: int


def discover(store: Store) -> list[Found]:
    """Return the sources in the repository, and Claude Code's auto memory for it. Each has something to import."""
    counts: Counter[tuple[str, str]] = Counter()
    for source, format in [*sources_in(store.root, store.root), *_auto_memory(store)]:
        with suppress(MemError):
            if any(isinstance(item, Record) for item in formats.read(format, source)):
                is_store = source.folder != store.root and format != "mcp_memory"
                together = source.path.parent if format in ("adr", "path_rules") else source.path
                path = source.folder if is_store and source.folder else together
                counts[Source(store.root, path).shown, format] += 1
    return [Found(path, format, count) for (path, format), count in sorted(counts.items())]


def sources_in(root: Path, top: Path) -> Iterator[tuple[Source, str]]:
    """Yield the files of a repository that are memory of some kind, with their formats. Its other documents are not."""
    folders = dict.fromkeys([*repository_files(top), *filter(os.path.isfile, map(top.joinpath, _PRIVATE_FILES))], top)
    for folder in map(top.joinpath, _STORES):
        if not folder.is_symlink():
            folders |= dict.fromkeys(walk(folder), folder)
    for path, folder in folders.items():
        source = Source(root, path, folder)
        is_graph = re.search(r"(?i)(?:memory|knowledge|graph).*\.jsonl?$", path.name)
        likely = folder != top or is_graph or formats.by_name(source) or formats.in_decisions_folder(source)
        if not likely or (path.is_symlink() and locate(root, path) in folders and source.path != locate(root, path)):
            continue
        try:
            format = formats.recognise(source)
        except MemError:  # reading it will name the cause
            unknown = "jsonl" if formats.is_json(path) else "notes" if folder != top else "adr"
            format = formats.by_name(source) or unknown
        if format not in ("jsonl", "markdown") and (format != "notes" or folder != top):
            yield source, format


def _auto_memory(store: Store) -> Iterator[tuple[Source, str]]:
    """Claude Code names the folder after the main checkout, so that worktrees share it."""
    common = store.places.common_folder
    checkout = os.path.dirname(common) if common else store.places.root
    config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    folder = Path(config, "projects", re.sub("[^A-Za-z0-9]", "-", checkout), "memory")
    return ((Source(store.root, path, folder), "auto_memory") for path in walk(folder))
