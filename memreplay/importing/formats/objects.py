"""Formats that are data and not prose: mem's own exports, JSON Lines, and the MCP reference server's graph."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from eventlog.errors import MemError
from memreplay.importing.sources import Record, SourceFile, key
from memreplay.staleness.source_file import MAX_BYTES
from memreplay.text.sanitise import one_line, shortened
from memreplay.text.secrets import redact
from memreplay.values import documents
from memreplay.values.fields import MAX_ITEMS
from projections.memory import FIELDS, default

# An export leaves out an empty field, so a field that was taken out of one is to be emptied.
_EMPTY = {name: default(name) for name in FIELDS if default(name) in ("", [])}


class _Node(msgspec.Struct, rename="camel"):
    """An entity, which has a `name`, or a relation, which has a `start` and a `to`."""

    name: str = ""
    entity_type: str = ""
    observations: list[str] = []
    created_at: str | None = None
    start: str = msgspec.field(name="from", default="")
    to: str = ""
    relation_type: str = "relates to"


def read_markdown(source: SourceFile) -> Iterator[Record]:
    """An export has a file for each memory, with all its fields in the front matter."""
    yield _exported(1, documents.from_markdown(source.text))


def read_jsonl(source: SourceFile) -> Iterator[Record]:
    """Each object has a memory's fields, and a `scope` can keep it private. Other keys are ignored."""
    for line, typed in objects(source):
        given = {name.strip().lower(): value for name, value in typed.items()}
        if documents.MARK in given:
            try:
                yield _exported(line, documents.from_object(given))
            except MemError as error:
                source.report(line, str(error))
        else:
            key, created = given.get("key"), given.get("created")
            fields = {name: value for name, value in given.items() if name in FIELDS}
            record = Record(line, fields, None if key is None else str(key), str(created) if created else None)
            scope = str(given.get("scope")).strip().lower()
            yield replace(record, scope=scope) if scope in ("local", "global") else record


def read_mcp_memory(source: SourceFile) -> Iterator[Record]:
    """Each entity is a fact, linked by its relations. One that is listed twice has the observations of both."""
    about: dict[str, list[_Node]] = {}
    lines: dict[str, int] = {}
    for line, node in _nodes(source):
        about.setdefault(node.start or node.name, []).append(node)
        lines.setdefault(node.start or node.name, line)
    graph = source.name if source.inside else source.path.name
    for name, nodes in about.items():
        linked = list(dict.fromkeys(node.to for node in nodes if node.to in about and node.to != name))
        related = [key("entity", f"{graph}#{other}") for other in linked[: MAX_ITEMS - 1]]
        created = next((node.created_at for node in nodes if node.created_at), None)
        yield Record(lines[name], _entity(name, nodes), key("entity", f"{graph}#{name}"), created, related)


def objects(source: SourceFile, whole: bool = False) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line. A file may be one `whole` object or array, whose objects have the line 1."""
    lines = source.text.split("\n")
    first = next((line.strip() for line in lines if line.strip()), "")
    whole = whole or first in ("[", "{") or (first.startswith("[") and source.path.suffix.lower() == ".json")
    fix = "Correct it." if whole else "Put one whole object on each line."
    for number, line in enumerate([source.text] if whole else lines, start=1):
        if not line.strip():
            continue
        try:
            value = msgspec.json.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            cause, _, byte = str(error).removeprefix("JSON is malformed: ").partition(" (byte ")
            lines_before = line.encode().count(b"\n", 0, int(byte.rstrip(")") or 0))
            source.report(number + lines_before, f"Not JSON ({cause}). {fix}")
            continue
        for given in value if whole and isinstance(value, list) else [value]:
            if len(line) > MAX_BYTES and len(msgspec.json.encode(given)) > MAX_BYTES:
                source.report(number, f"The record is larger than {MAX_BYTES >> 20} MiB. Split it.")
            elif isinstance(given, dict):
                yield number, given
            else:
                source.report(number, "Not a JSON object. Put one object on each line.")


def _exported(line: int, said: dict[str, Any]) -> Record:
    fields = _EMPTY | {name: said[name] for name in FIELDS if name in said}
    state = {name: said[name] for name in ("deleted", "superseded_by") if said[name]}
    return Record(line, fields, said["key"], said["created"], scope=said["scope"], id=said["id"], state=state)


def _nodes(source: SourceFile) -> Iterator[tuple[int, _Node]]:
    for line, given in objects(source):
        lists = [value for name in ("entities", "relations") if isinstance(value := given.get(name), list)]
        for each in [item for items in lists for item in items] if lists else [given]:
            try:
                node = msgspec.convert(each, _Node)
                if not (node.name or (node.start and node.to)):
                    raise ValueError("it needs `name`, or `from` and `to`")
                yield line, node
            except ValueError as error:
                source.report(line, f"Not an entity or a relation ({error}). Correct it.")


def _entity(name: str, nodes: list[_Node]) -> dict[str, Any]:
    kind = next((node.entity_type for node in nodes if node.entity_type), "")
    said = [text for node in nodes for text in node.observations]
    said += [f"{name} {node.relation_type.replace('_', ' ').lower()} {node.to}" for node in nodes if node.to]
    said = list(dict.fromkeys(text.strip() for text in said if text.strip()))
    lead = one_line(redact(said[0])[0]).rstrip(".") if said else kind
    title = lead if lead.startswith(name) else f"{name}: {lead}" if lead else name
    return {
        "type": "project_fact",
        "title": shortened(title, 140) if len(name) < 100 else name,
        "body": "\n".join("- " + text.replace("\n", "\n  ") for text in said),
        "tags": [kind.lower()] if kind else [],
    }
