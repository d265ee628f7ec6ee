"""Writing memories out, over nothing that mem did not write: as Markdown, JSON Lines, Parquet, clinotes or a block."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Unpack

import msgspec

from eventlog.errors import InvalidInputError
from memreplay.reading.querying import read_apart
from memreplay.staleness.source_file import origin_file, still_says
from memreplay.store import registry
from memreplay.store.atomic import write_whole
from memreplay.store.locating import selected
from memreplay.store.places import MARKER
from memreplay.store.store import Store
from memreplay.text.sanitise import clip, first_few, for_model, one_line, plain
from memreplay.values import documents
from memreplay.values.choices import choose
from memreplay.values.fields import MAX_TEXT, Filters
from projections import queries, user_sql
from projections.memory import Memory
from projections.queries import Selection

# Each format, with the endings of a name that imply it.
_FORMATS = {
    "markdown": (),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet",),
    "clinotes": (".clinotes",),
    "agents-md": ("agents.md", "claude.md", "gemini.md"),
}

# In each exported folder: the hash of every file that mem put there. It travels with the folder, so any clone can
# export over it.
MANIFEST = ".mem-export.json"

_EXPORTABLE = r"(?:[^./\\:\0][^/\\:\0]*/)?[^./\\:\0][^/\\:\0]*\.md"  # at most one folder, and nothing hidden
_FOREIGN_LINE = rb'(?m)^(?!\{"%b":|[^\S\n]*$)' % documents.MARK.encode()
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")

_SECTIONS = ("Decisions", "Learned", "Rejected", "Open")
# Fields that clinotes has no place for. They follow the text, as labelled lines.
_LABELLED = (
    "answer", "purpose", "folder", "task", "outcome", "files_changed", "commands_run", "resume", "plan", "kind",
    "raised_by", "topic", "tags", "superseded_by",
)  # fmt: skip

_HEAD = "## Project memory\n\nWritten by `mem export --format agents-md`. Change the memories, not these lines."


class Exported(msgspec.Struct, frozen=True):
    """How many memories an export holds, and how many files it had to write and remove."""

    format: str
    out: str
    memories: int
    written: int
    removed: int


def export(
    store: Store, out: str | os.PathLike[str], format: str | None = None, **filters: Unpack[Filters]
) -> Exported:
    """Write the memories that pass the filters: the project's, unless `scope` names another or is `all`.

    Without a format, the ending of `out` gives it, and any other name is a folder of Markdown.
    """
    path, chosen = _destination(store, out), _selection(store, filters)
    name = Path(out).name.lower()
    format = format or next((each for each, endings in _FORMATS.items() if name.endswith(endings)), None)
    if not format and name.endswith((".md", ".csv", ".txt")):
        fix = "Give the format: markdown is a folder, and agents-md is a block in a file."
        raise InvalidInputError(f"The name {out} does not say which format to write.", fix)
    format = choose("format", format or "markdown", _FORMATS)
    written = removed = 0
    if format == "parquet":
        name = registry.name_of(store.places)
        count, content = read_apart(store, lambda db: user_sql.as_parquet(db, chosen, name))
        written += _write_file(path, content, user_sql.is_parquet_export)
    elif format == "agents-md":
        count, content = _with_block(store, path, chosen)
        written += _write_file(path, content, is_ours=lambda _: True)
    else:
        memories = _oldest_first(store, chosen)
        count = len(memories)
        if format == "jsonl":
            written += _write_file(path, _lines(memories), lambda old: not re.search(_FOREIGN_LINE, old))
        else:
            layout = markdown_files if format == "markdown" else clinotes_files
            written, removed = _write_folder(path, layout(memories), store.warn)
    return Exported(format, os.fspath(out), count, written, removed)


def export_text(store: Store, **filters: Unpack[Filters]) -> str:
    """Return what a `jsonl` export would hold."""
    return _lines(_oldest_first(store, _selection(store, filters))).decode()


def _lines(memories: Sequence[Memory]) -> bytes:
    return msgspec.json.Encoder().encode_lines(map(documents.to_object, memories))


def _selection(store: Store, filters: Filters) -> Selection:
    scope = (filters.get("scope") or "project").strip().lower()
    return selected(store, filters | {"scope": None if scope == "all" else scope})


def _destination(store: Store, out: str | os.PathLike[str]) -> Path:
    if not os.fspath(out).strip():
        raise InvalidInputError("The path to export to is blank.", "Give a file or a folder.")
    given = Path(out).expanduser().absolute()
    real = Path(os.path.realpath(given))
    # A link inside the project came with the clone, so it may not lead out of it.
    for link in (each for each in (given, *given.parents) if each.is_symlink()):
        inside = link.parent.resolve().is_relative_to(store.root)
        if inside and not Path(os.path.realpath(link)).is_relative_to(store.root):
            raise InvalidInputError(f"{link} is a link that leaves the project.", "Give the real path if you mean it.")
    if real.is_relative_to(store.root / MARKER) or ".git" in real.parts:
        raise InvalidInputError(f"{out} is inside mem's or git's own folder.", "Give another path.")
    return real


def _oldest_first(store: Store, chosen: Selection) -> list[Memory]:
    memories = store.read(lambda db: queries.newest(db, chosen, 0))
    return sorted(memories, key=lambda memory: (memory.created, memory.id))


def _with_block(store: Store, path: Path, chosen: Selection) -> tuple[int, bytes]:
    """For agents that read a file and have no MCP. Return how many memories the block has, and the whole file."""
    standing = {memory.id for memory in store.read(queries.standing_rules)}
    try:
        present = path.read_bytes().decode() if path.is_file() else ""
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    # What was imported from this very file is in it already.
    own_text = documents.without_blocks(present)
    memories = [
        memory
        for memory in _oldest_first(store, chosen)
        if not (store.root / origin_file(memory.origin) == path and memory.title in own_text)
        and still_says(store.places.root, memory.origin, memory.anchors) is not False
    ]
    commands = [m for m in memories if m.type == "verified_command" and m.state == "live" and not m.exit_code]
    rules = [m for m in memories if m.id in standing and m.type != "verified_command"]
    # Nothing depends on the time or the clone, so writing it again gives no diff.
    sections = {"Standing rules": list(map(_rule, rules)), "Commands": list(map(_command, commands))}
    parts = (f"### {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines)
    content = documents.with_block(present, "rules", "\n\n".join([_HEAD, *parts]))
    return len(rules) + len(commands), content.encode()


def _write_file(path: Path, content: bytes, is_ours: Callable[[bytes], bool]) -> bool:
    """Write one file, unless one is there whose content `is_ours` does not accept. Say if it changed."""
    if path.exists():
        if not path.is_file():
            raise InvalidInputError(f"{path} is not a file, and this format is one file.", "Give a file's name.")
        present = path.read_bytes()
        if present == content:
            return False
        if present and not is_ours(present):
            raise InvalidInputError(f"{path} is not an earlier export, so it stays.", "Give another path, or move it.")
    write_whole(path, content)
    return True


def _write_folder(folder: Path, files: Mapping[str, str], warn: Callable[[str], None]) -> tuple[int, int]:
    """Make the folder's exported files these, or none if one is in the way. Count those written and removed."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file, and this format is a folder.", "Give a folder's name.")
    recorded = _recorded(folder)
    wanted = {name: _hash(text.encode()) for name, text in files.items()}
    present = {name: _present(folder, name) for name in wanted.keys() | recorded.keys()}
    if foreign := sorted(name for name in wanted if present[name] not in (None, wanted[name], recorded.get(name))):
        named = first_few([str(folder / name) for name in foreign], 1)
        raise InvalidInputError(
            f"Nothing was exported: it would overwrite {named}, which mem did not write that way.",
            "Import what you want to keep and remove those files, or give another folder.",
        )

    removed = 0
    for name in sorted(recorded.keys() - wanted.keys()):
        if present[name] == recorded[name]:
            (folder / name).unlink()
            removed += 1
            if "/" in name:
                with suppress(OSError):  # it holds other files
                    (folder / name).parent.rmdir()
        elif present[name]:
            warn(f"{folder / name} is no longer part of the export, but it was edited, so it stays.")
    changed = [name for name in wanted if present[name] != wanted[name]]
    for name in changed:
        write_whole(folder / name, files[name].encode())
    write_whole(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(wanted, order="sorted")) + b"\n")
    return len(changed), removed


def _recorded(folder: Path) -> dict[str, str]:
    """The manifest may come from a clone, so it can name only what an export could hold."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    with suppress(ValueError):
        if not path.is_symlink():
            recorded = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, str])
            if all(re.fullmatch(_EXPORTABLE, name) for name in recorded):
                return recorded
    raise InvalidInputError(f"{path} is not the list of files that mem wrote.", "Remove it, and export again.")


def _present(folder: Path, name: str) -> str | None:
    """Return the hash of what is there, None for nothing, or a word for what no export may be written through."""
    path = folder / name
    if path.is_symlink() or path.parent.is_symlink() or path.is_dir() or path.parent.is_file():
        return "obstacle"
    return _hash(path.read_bytes()) if path.exists() else None


def _hash(content: bytes) -> str:
    """Git may change a file's line ends, and an editor add a byte order mark; neither is an edit."""
    return hashlib.sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()[:20]


def markdown_files(memories: Sequence[Memory]) -> dict[str, str]:
    """Return each file's text by its path, with a folder for each topic, in any letter case.

    Other topics that would share a folder get a hash each. The id in its name keeps each file apart.
    """
    slugs = {topic: documents.slug(topic) for topic in {memory.topic.lower() for memory in memories} if topic}
    uses, folders = Counter(slugs.values()), {"": ""}
    for topic, slug in slugs.items():
        is_fit = slug and not _WINDOWS_DEVICE.fullmatch(slug) and (uses[slug] == 1 or slug == topic)
        folders[topic] = (
            f"{slug}/" if is_fit else f"{slug or 'topic'}_{hashlib.sha256(topic.encode()).hexdigest()[:8]}/"
        )
    return {
        folders[memory.topic.lower()] + documents.file_name(documents.to_object(memory)): documents.to_markdown(memory)
        for memory in memories
    }


def clinotes_files(memories: Sequence[Memory]) -> dict[str, str]:
    """Return the index and each detail file by its path. Memories are numbered in the order given."""
    numbers: Counter[str] = Counter()
    index: dict[str, list[str]] = {section: [] for section in _SECTIONS}
    texts = {}
    for memory in memories:
        type = "decision" if memory.type == "decision" else "learned"
        numbers[type] += 1
        id, title = f"{type[0]}{numbers[type]}", one_line(memory.title) or memory.id
        is_rejected = memory.status == "rejected" or memory.type == "failed_attempt" or memory.state != "live"
        settled = "Decisions" if memory.type == "decision" else "Learned"
        section = "Rejected" if is_rejected else "Open" if memory.status in ("open", "deferred", "later") else settled
        index[section].append(f"- {id}: {title}")
        refs = [*memory.files, *(link for link in memory.links if ":" in link)]  # an id of ours means nothing there
        header = {"id": id, "type": type, "title": title, "created": memory.created.isoformat(), "refs": refs}
        texts[f"detail/{id}.md"] = documents.compose(header, _body(memory))
    sections = [f"## {section}\n\n" + "\n".join(lines) for section, lines in index.items()]
    return texts | {"INDEX.md": "\n\n".join(["# Project Memory Index", *map(str.rstrip, sections)]) + "\n"}


def _body(memory: Memory) -> str:
    if memory.type == "decision":
        parts = ["## Why", memory.why, memory.body]
    else:
        parts = ["## Notes", memory.body, memory.why and f"Why: {memory.why}"]
    for name in _LABELLED:
        if value := getattr(memory, name):
            text = value if isinstance(value, str) else ", ".join(value)
            parts.append(f"{name.replace('_', ' ').capitalize()}: {text}")
    if memory.alternatives:
        parts += ["## Alternatives", "\n".join(f"- {one_line(each)}" for each in memory.alternatives)]
    return "\n\n".join(filter(None, parts))


def _rule(memory: Memory) -> str:
    files = f" (in {', '.join(_code(file) for file in memory.files)})" if memory.files else ""
    status = f" ({memory.status})" if memory.status not in (None, "decided") else ""
    details = [clip(plain(text), MAX_TEXT) for text in (memory.body, memory.why and f"Why: {memory.why}") if text]
    lines = "\n".join([f"{one_line(memory.title)}{status}{files}", *(f"\n{each}" for each in details)]).split("\n")
    return _visible("- " + "\n".join(f"  {line}".rstrip() for line in lines).lstrip())


def _command(memory: Memory) -> str:
    where = f" in {_code(f'{memory.folder}/')}" if memory.folder else ""
    purpose = f": {_visible(one_line(memory.purpose))}" if memory.purpose else ""
    return f"- {_code(memory.title)}{where}{purpose}"


def _visible(text: str) -> str:
    """Outside code, a comment would hide its words from people and not from agents."""
    return re.sub(r"(`+).*?\1|<!--", lambda found: found[0] if found[1] else "\\<!--", for_model(text))


def _code(text: str) -> str:
    """A command stays as it runs."""
    text = " ".join(plain(text).split("\n"))
    fence = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
