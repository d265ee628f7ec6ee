"""A folder of Markdown notes, whose subfolders are groups."""

import re
from collections.abc import Iterator

from memreplay.importing import outline, wording
from memreplay.importing.records import Record, key
from memreplay.importing.sources import Source

_USED = ("title", "group", "topic", "tags", "created", "date", "updated")


def read(source: Source) -> Iterator[Record]:
    """The note has no type of its own, so that the user's choice holds."""
    page = outline.page(source)
    if not page.body.strip() and not page.text("title"):
        return
    inside = source.folder and source.path.is_relative_to(source.folder)
    groups = source.path.relative_to(source.folder).parts[:-1] if source.folder and inside else ()
    fields = {
        "title": page.text("title") or _title(source, page),
        "body": page.others(_USED) + re.sub(r"\A\s*\n", "", page.body),
        "topic": page.text("group", "topic") or "/".join(groups) or None,  # named alone, it keeps its topic
        "tags": page.listed("tags"),
    }
    yield Record(1, fields, key("note", source.name), page.text("created", "date", "updated") or None)


def _title(source: Source, page: outline.Page) -> str:
    """A note is known by its file's name, unless that says nothing or the heading spells it better."""
    name = source.path.stem
    heading = wording.opening(match[1].rstrip("# ")) if (match := re.match(r"\s*# +(.+)", page.body)) else ""
    letters, heading_letters = (re.sub(r"[\W\d_]", "", text.lower()) for text in (name, heading))
    if letters in ("readme", "index", "note", "notes", "untitled"):
        return heading or name
    return heading if heading and letters in heading_letters else name
