"""A folder of Markdown notes, whose subfolders are groups. Cline's memory bank is one, and also has next steps."""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from memreplay.importing import outline
from memreplay.importing.sources import Record, SourceFile, hashed_key, key
from memreplay.staleness.source_file import WHOLE_FILE

_USED = ("title", "group", "topic", "tags", "created", "date", "updated")
_FIXED_NAMES = ("readme", "index", "note", "notes", "untitled", "projectbrief", "progress")
_NEXT_STEPS = re.compile(
    r"(?i)(?:\w+ )?next (?:steps?|actions?|tasks?)\b|up next|次のステップ|下一步|后续步骤|다음 단계"
)
_DONE = re.compile(r"\[[xX]\]|~~|✅|✔|.*(?:✅|\((?i:done|completed)\))$")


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
    name = _letters(source.path.stem)
    if name == "activecontext" or (name == "progress" and "memorybank" in map(_letters, source.place.split("/"))):
        yield from _next_steps(page)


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


def _next_steps(page: outline.Markdown) -> Iterator[Record]:
    """Each is a todo. Its key leaves out the tick, so that ticking it there closes it here."""
    for section in outline.sections(page):
        if not any(_NEXT_STEPS.match(outline.bare_heading(each)) for each in (*section.parents, section.heading)):
            continue
        steps = [item for block in section.blocks for item in block.items]
        for step in steps or [block for block in section.blocks if block.kind == "paragraph"]:
            text = re.sub(r"\A\[[ xX]\] *|~~|[✅✔]\ufe0f? *", "", step.text).strip()
            title, body = outline.divide(text)
            if _letters(title) not in ("", "none", "tbd"):
                fields = {"type": "todo", "title": title, "body": body}
                fields["status"] = "resolved" if _DONE.match(step.text.partition("\n")[0]) else "open"
                yield Record(step.line, fields, hashed_key("rule", "next step", text))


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
