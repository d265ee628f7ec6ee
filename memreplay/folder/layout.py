"""A memory's file: its name, its text, and what a text says once someone has been at it.

Name and text depend on that memory's meaning alone, so branches that change different memories never meet.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from eventlog.errors import InvalidInputError
from eventlog.events import UNITED, Event
from memreplay.store.places import MARKER
from memreplay.text.sanitise import plain
from memreplay.values import documents
from memreplay.values.choices import memory_type
from projections.fold import fold_all, with_successors
from projections.memory import FIELDS, default, is_standing

FOLDER = f"{MARKER}/memories"
ALWAYS = f"{FOLDER}/always"
SHOWN = ("title", *(name for name in FIELDS if name not in ("title", "origin")))

Events = Mapping[str, Sequence[Event]]  # by memory
Texts = Mapping[str, str | None]  # by path from the root
Values = dict[str, Any]  # the fields that a file shows; one that is absent has its default

# Prose reads badly in the table that a forge makes of front matter, so these follow the body, each under a heading.
_SECTIONS = {name: f"\n## {name.capitalize()}\n" for name in ("purpose", "answer", "why")}
PROSE = ("body", *_SECTIONS)
_NAMED = re.compile(r"-([0-9a-z]{10})\.md\Z")
_HEADING = re.compile(r"\s*(?:#{1,6}[ \t\xa0]+(.+?)(?:[ \t]+#+)?|(.+)\n=+)[ \t]*(?:\n\s*\n|\n|\Z)")
_MARKER = re.compile(r"([<>|])\1{6,}(?: |$)|={7,}$")


def records(events: Events, ids: Iterable[str] | None = None) -> dict[str, Values]:
    """Return the state of each memory, or at least of these. `events` must have their successors."""
    wanted = events if ids is None else with_successors(ids, lambda _: events)
    return {id: each.record for id, each in fold_all("project", wanted).items()}


def has_file(record: Values) -> bool:
    """A handoff is about one branch at one moment, so it stays out."""
    return "state" not in record and record["type"] != "task_summary"


def shown(record: Values) -> Values:
    """Hidden characters are left out, as they are from all that an agent is told."""
    type = record.get("type")
    return {name: _plain(record[name]) for name in SHOWN if name in record and record[name] != default(name, type)}


def page(record: Values) -> tuple[str, str]:
    """Return the file's path and text. The title is there twice: as a line for grep, and as a heading for a reader."""
    header = shown(record)
    own, rest = _own_header(header.pop("body", ""))
    prose = "\n".join(["", rest, *(header.get(name, "") for name in _SECTIONS), ""])
    body = f"{own}# {header['title']}\n\n{rest}".rstrip()
    for name, heading in _SECTIONS.items():
        if heading in prose:  # the text's own heading: a key in the front matter says that it starts no section
            header.setdefault(name, "")
        elif section := header.pop(name, ""):
            body += f"\n{heading}\n{section}"
    path = f"{ALWAYS if is_standing(record) else FOLDER}/{documents.file_name(record)}"
    return path, documents.compose(header | {"id": record["id"]}, body, documents.EXPORTED)


def id_in(path: str) -> str | None:
    """A name only looks like this until the log has that id."""
    return match[1] if (match := _NAMED.search(path)) else None


def is_always(path: str) -> bool:
    return path.startswith(f"{ALWAYS}/")


def read(text: str, events: Events) -> Values:
    """Return what a file says, not yet checked."""
    header, body = documents.take(text, documents.EXPORTED)
    if header.get("scope", "project") != "project":
        raise InvalidInputError("All of this folder is shared.", "Remove `scope`, or the file if it is private.")
    values = {name: value for name, value in documents.typed(header).items() if name in SHOWN and value != ""}
    if "type" in values:
        values["type"] = memory_type(values["type"])
    for name, mark in reversed(_SECTIONS.items()):
        if name not in header and mark in body:
            body, _, section = body.rpartition(mark)
            values[name] = section.lstrip("\n").rstrip()
    own, rest = _own_header(body)
    if (heading := _HEADING.match(rest)) and (title := _title(values.get("title"), heading, header, events)):
        values["title"], body = title, own + rest[heading.end() :]
    if "title" not in values:
        raise InvalidInputError("It has no title.", "Start it with a heading that states the lesson.")
    return values | {"body": body.rstrip()}


def _title(line: Any, heading: re.Match[str], header: Values, events: Events) -> Any:
    """Return whichever of the `title:` line and the heading was edited; None if the heading is the body's own."""
    text = heading[1] or heading[2]
    if line is None or line == text or documents.read_alike(f"# {line}", heading[0]):
        return line or text
    given = {_plain(event.set.title): event.id for event in events.get(str(header.get("id")), ()) if event.set}
    if heading[0].lstrip().startswith("##") or given.keys().isdisjoint((str(line), text)):
        return None
    return min(line, text, key=lambda title: given.get(str(title), ""))


def _own_header(body: str) -> tuple[str, str]:
    """Return a note's own front matter, which stays above the heading, and the rest."""
    header, rest = documents.split(body)
    return ("", body) if header is None else (body.removesuffix(rest).rstrip() + "\n\n", rest.lstrip("\n"))


def value(values: Values, name: str) -> Any:
    return values.get(name, default(name, values.get("type")))


def same(name: str, one: Any, other: Any) -> bool:
    """Whether two values of a field mean the same, however a formatter or a merge has laid them out."""
    if one == other or not (one and other):
        return one == other or (not one and not other and name != "confidence")
    if name in UNITED and isinstance(one, list) and isinstance(other, list):
        return set(map(str, one)) == set(map(str, other))
    return name in PROSE and isinstance(one, str) and documents.read_alike(one, other)


def sides(text: str) -> list[str]:
    """Return both versions of a file in which git left conflict markers; none if it did not."""
    kept: dict[str, list[str]] = {"<": [], "=": []}
    within = ""
    for line in text.split("\n"):
        if _MARKER.match(line) and (within or line[0] == "<"):
            within = line[0].strip(">")
        else:
            for side in kept.keys() & set(within or "<="):
                kept[side].append(line)
    return [] if within or kept["<"] == text.split("\n") else ["\n".join(lines) for lines in kept.values()]


def tangled(text: str) -> set[str]:
    """Return the other lines of a file whose markers were committed and conflicted again, so that it has no sides."""
    lines = text.split("\n")
    signs = "".join(line[0] for line in lines if _MARKER.match(line))
    return {line for line in lines if not _MARKER.match(line)} if re.search("<[|=]*<|>[|=]*>", signs) else set()


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return plain(value).rstrip() if isinstance(value, str) else value
