"""Finding what a repository holds that could be imported."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from eventlog.errors import MemError
from memreplay.clients import known
from memreplay.clients.instruction_files import KINDS, instruction_file
from memreplay.clients.site import Site
from memreplay.importing import formats
from memreplay.importing.sources import SourceFile, locate, walk
from memreplay.staleness.source_file import origin_file
from memreplay.store.places import Places
from memreplay.store.store import Store
from memreplay.text.sanitise import one_line
from projections.queries import imported_from

_NOTE_FOLDERS = (".serena/memories", "memory-bank", ".notes", ".dsh/notes", ".dsh-notes")
# Looked for even where git ignores them, as it often does.
_STORES = (".clinotes", ".mental", ".mulch/expertise", ".mcp", *_NOTE_FOLDERS, *(k.name for k in KINDS if k.scoped))
_PRIVATE_FILES = [kind.name for kind in KINDS if kind.private]
_OTHER_PROJECTS = re.compile(r"(?:^|/)(?:\.(?:mem|venv|tox|trash)|node_modules|site-packages|vendor|third_party)/")
_SAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|templates?|_*fixtures?_*|_*tests?_*|testdata)/")
_MOST_TASK_FILES = 30


class Importable(msgspec.Struct, frozen=True):
    """A file, or a folder with so many files of one format. `path` is from the root, if it is inside."""

    path: str
    format: str
    files: int


def discover(store: Store) -> tuple[list[Importable], list[Importable]]:
    """Return each source that has something to import, and those worth offering: new ones that no client loads."""
    sources = [*sources_in(store, store.root), *_auto_memory(store)]
    for source in sources:
        formats.load(source)
        if not source.format:
            store.warn(one_line(f"{source.shown}: {source.problems[0].cause}"))
    sources = [source for source in sources if source.records]
    earlier = store.read(lambda db: imported_from(db, [source.name for source in sources])) if sources else []
    done, titles = {origin_file(memory.origin) for memory in earlier}, {memory.title for memory in earlier}
    loaded = {".github/instructions", *(kind for client in known.CLIENTS.values() for kind in client.loads)}

    def is_new(source: SourceFile) -> bool:
        found = instruction_file(source.name)
        is_loaded = source.format == "auto_memory" or (found and found.kind.name in loaded)
        return not (is_loaded or source.name in done or all(each.fields["title"] in titles for each in source.records))

    return _grouped(sources), _grouped(filter(is_new, sources))


def sources_in(store: Store, top: Path) -> list[SourceFile]:
    """Return the files of a repository that are memory of some kind. Its other documents are not."""
    listed = set(Store(Places(str(top)), store.caller, store.warn).files(ignored=False))
    names = sorted(name for name in listed if formats.is_likely(name) and not _OTHER_PROJECTS.search(name))
    # The tasks of samples say nothing of the project, and hundreds of packages that each have `npm test` say little.
    depths = {name: name.count("/") for name in names if formats.runner(name) and not _SAMPLES.search(name)}
    too_deep = min([4, *sorted(depths.values())[_MOST_TASK_FILES:]])
    left_out = {name for name in names if formats.runner(name) and depths.get(name, too_deep) >= too_deep}
    paths = [top / name for name in [*names, *_PRIVATE_FILES] if name not in left_out]
    folders = dict.fromkeys(filter(os.path.isfile, paths), top)
    for folder in map(top.joinpath, _STORES):
        if not folder.is_symlink():
            folders |= dict.fromkeys(walk(folder), folder)
    found = []
    for path, folder in folders.items():
        source, real = SourceFile(store.root, path, folder), locate(store.root, path)
        with suppress(MemError):  # reading it will name the cause
            source.format = formats.recognise(source)
        is_other = source.format in ("jsonl", "markdown") or (source.format == "notes" and folder == top)
        if not is_other and (real == path or real not in folders):
            found.append(source)
    # Tasks come last, so that a command has the purpose that its owner wrote for agents, if there is one.
    return sorted(found, key=lambda source: source.format == "tasks")


def _grouped(sources: Iterable[SourceFile]) -> list[Importable]:
    counts: Counter[tuple[str, str]] = Counter()
    for source in sources:
        is_store = source.folder != source.root and source.format != "mcp_memory"
        is_one_of_many = source.format in ("adr", "path_rules") and source.path.parent != source.root
        path = source.folder if is_store and source.folder else source.path.parent if is_one_of_many else source.path
        counts[SourceFile(source.root, path).shown, source.format] += 1
    return [Importable(path, format, count) for (path, format), count in sorted(counts.items())]


def _auto_memory(store: Store) -> Iterator[SourceFile]:
    """Claude Code names the folder after the main checkout, so that worktrees share it."""
    common = store.places.common_folder
    checkout = os.path.dirname(common) if common else store.places.root
    config = Site.home("CLAUDE_CONFIG_DIR", ".claude")
    name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or re.sub("[^A-Za-z0-9]", "-", checkout)
    # A clone's own settings are not asked, since they could name any folder of the user's.
    moved = Site(store.places).value(config / "settings.json", "autoMemoryDirectory")
    folder = (
        Path(os.path.expanduser(moved)) if moved and isinstance(moved, str) else config / "projects" / name / "memory"
    )
    return (SourceFile(store.root, path, folder, "auto_memory") for path in walk(folder))
