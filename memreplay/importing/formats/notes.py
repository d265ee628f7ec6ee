"""A folder of Markdown notes, whose subfolders are groups. Cline's memory bank is one, and Serena's memories."""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from memreplay.importing import outline
from memreplay.importing.sources import Record, SourceFile, key
from memreplay.staleness.source_file import WHOLE_FILE

_USED = ("title", "group", "topic", "tags", "created", "date", "updated")
_FIXED_NAMES = ("readme", "index", "note", "notes", "untitled", "projectbrief", "progress")


def read_notes(source: SourceFile) -> Iterator[Record]:
    """The note has no type of its own, so that the user's choice holds."""
    page = outline.page(source)
    if not page.body.strip() and not page.text("title"):
        return
    fields = {
        "title": page.text("title") or _title(source, page),
        "body": page.others(_USED) + re.sub(r"\A\s*\n", "", page.body),
        "topic": page.text("group", "topic") or source.group or None,  # named alone, it keeps its topic
        "tags": page.listed("tags"),
    }
    yield Record(1, fields, _key(source), page.text("created", "date", "updated") or None, lines=[WHOLE_FILE])


def _key(source: SourceFile) -> str:
    return key("note", source.name)


def _title(source: SourceFile, page: outline.Markdown) -> str:
    """A note is known by its file's name, unless a program chose that or the heading spells it better."""
    name = source.path.stem
    heading = outline.title_line(match[1].rstrip("# ")) if (match := re.match(r"\s*#[ \xa0]+(.+)", page.body)) else ""
    is_identifier = re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+|_[a-z]+)+", name)
    if heading and (is_identifier or _letters(name) in _FIXED_NAMES or _letters(name) in _letters(heading)):
        return heading
    return re.sub(r"_|(?=[A-Z])", " ", name).capitalize() if is_identifier else name


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]", "", text.lower())


def read_serena(source: SourceFile) -> Iterator[Record]:
    """Serena's memories are notes, and one names another as `mem:topic/name`."""
    top = next((folder for folder in source.path.parents if folder.name.lower() == "memories"), source.folder)
    source.folder = top
    names = re.findall(r"\bmem:([\w-]{1,100}(?:/[\w-]{1,100}){0,9})", source.text)
    named = (SourceFile(source.root, top / f"{name}.md", top) for name in names if top)
    related = [_key(other) for other in named if other.path != source.path and os.path.isfile(other.path)]
    yield from (replace(note, related=related) for note in read_notes(source))
