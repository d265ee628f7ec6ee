"""The stores of other tools: folders of notes, Serena, Claude Code's auto memory, clinotes, mental and mulch."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from eventlog.events import STATUSES
from memreplay.importing import outline
from memreplay.importing.formats import rules
from memreplay.importing.formats.objects import objects
from memreplay.importing.sources import Record, SourceFile, hashed_key, key, references
from memreplay.staleness.source_file import WHOLE_FILE

_NOTE_KEYS = ("title", "group", "topic", "tags", "created", "date", "updated")
_FACT_TYPES = {"user": "preference", "feedback": "preference", "project": "project_fact", "reference": "project_fact"}
_WHY = re.compile(r"^\*\*Why:?\*\*:? *(.+(?:\n(?!\*\*).+)*)\n*", re.MULTILINE)
_POINTER = re.compile(r"^[-*] +\[[^\]\n]*\]\([^():\n]+\.md\).*$", re.MULTILINE)

_SECTIONS: dict[str, dict[str, Any]] = {
    "decisions": {"type": "decision"},
    "learned": {"type": "project_fact"},
    "rejected": {"type": "decision", "status": "rejected"},
    "open": {"type": "open_question"},
}
_INDEX_ENTRY = re.compile(r"(?:([a-z]\d+): +)?(.*)", re.DOTALL)

_CONCEPT_TYPES = {"decision": "decision", "decisions": "decision", "attention": "attention"}
_JOURNAL_ENTRY = re.compile(r"(\d{1,2}):(\d\d)\s*[—–-]*\s*(.*)")
_JOURNAL_LINE = re.compile(r"^(Against|Resume):[ \t]*(.*)$\n?", re.MULTILINE | re.IGNORECASE)
# The statuses that mem has another word for.
_STATUSES = {"proposed": "open", "accepted": "decided", "done": "resolved", "closed": "resolved"}
_STATUSES |= dict.fromkeys(("superseded", "obsolete", "deprecated"), "rejected")


def read_notes(source: SourceFile) -> Iterator[Record]:
    """A folder of notes, whose subfolders are groups. A note has no type, so that the user's choice holds."""
    page = outline.page(source)
    if not page.body.strip() and not page.text("title"):
        return
    heading = re.match(r"\s*#[ \xa0]+(.+)", page.body)
    fields = {
        "title": page.text("title") or (heading and outline.title_line(heading[1].rstrip("# "))) or source.path.stem,
        "body": page.others(_NOTE_KEYS) + re.sub(r"\A\s*\n", "", page.body),
        "topic": page.text("group", "topic") or source.group or None,  # named alone, it keeps its topic
        "tags": page.listed("tags"),
    }
    yield Record(
        1, fields, key("note", source.name), page.text("created", "date", "updated") or None, lines=[WHOLE_FILE]
    )


def read_serena(source: SourceFile) -> Iterator[Record]:
    """Serena's memories are notes, and one names another as `mem:topic/name`."""
    top = next((folder for folder in source.path.parents if folder.name.lower() == "memories"), source.folder)
    source.folder = top
    names = re.findall(r"\bmem:([\w-]{1,100}(?:/[\w-]{1,100}){0,9})", source.text)
    named = (SourceFile(source.root, top / f"{name}.md", top) for name in names if top)
    related = [key("note", other.name) for other in named if other.path != source.path and os.path.isfile(other.path)]
    yield from (replace(note, related=related) for note in read_notes(source))


def read_auto_memory(source: SourceFile) -> Iterator[Record]:
    """Claude Code keeps a file for each fact. MEMORY.md is their index, and may hold facts of its own."""
    page = outline.page(source)
    if source.path.name.lower() == "memory.md":
        yield from rules.cut(outline.sections(page._replace(body=_POINTER.sub("", page.body))), files=[])
        return
    if not page.body.strip() and not page.text("description"):
        return
    if isinstance(metadata := page.header.get("metadata"), dict):
        page = page._replace(header=page.header | {str(name).lower(): value for name, value in metadata.items()})
    why = _WHY.search(page.body)
    body = _WHY.sub("", page.body, count=1)
    kind = page.text("type").lower()
    fields = {
        "type": _FACT_TYPES.get(kind, "project_fact"),
        "title": page.text("description", "name") or outline.title_line(body.lstrip("# \n")) or source.path.stem,
        "body": body,
        "why": why[1] if why else "",
        "tags": [kind] if kind else [],
    }
    linked = [source.beside(f"{name}.md") for name in re.findall(r"\[\[([\w -]+)\]\]", page.body)]
    related = [key("claude", other.path.stem) for other in linked if os.path.isfile(other.path)]
    yield Record(1, fields, key("claude", source.path.stem), page.text("modified") or None, related)


def read_clinotes(source: SourceFile) -> Iterator[Record]:
    """A clinotes store has INDEX.md, and a file in detail/ for each decision or lesson."""
    page = outline.page(source)
    if page.text("id", "title"):
        yield _clinotes_detail(source, page)
        return
    for section in outline.sections(page):
        fields = _SECTIONS.get(section.heading.lower(), {"type": "note"})
        for item in (item for block in section.blocks for item in block.items or [block]):
            id, title = _INDEX_ENTRY.findall(item.text)[0]
            detail = source.beside(f"detail/{id}.md")
            if id and os.path.isfile(detail.path):
                source.includes.append(detail)
            elif title:
                yield Record(item.line, fields | {"title": title}, _clinotes_key(source, id, title))


def _clinotes_detail(source: SourceFile, page: outline.Markdown) -> Record:
    # The text under Why or Notes may have headings of its own, so only the last Alternatives heading divides it.
    text = re.sub(r"(?i)\A\s*## (?:why|notes)[ \t]*(?:\n|\Z)", "", page.body)
    is_decision = page.text("type").lower() == "decision"
    alternatives = []
    last = outline.sections(page._replace(body=text))[-1]
    if is_decision and last.heading.lower() == "alternatives" and all(block.items for block in last.blocks):
        alternatives = outline.bullets(last)
        text = "\n".join(text.split("\n")[: last.line - page.line])
    title = page.text("title") or source.path.stem
    fields: dict[str, Any] = {"type": "decision" if is_decision else "project_fact", "title": title}
    fields |= {"why" if is_decision else "body": text, "alternatives": alternatives}
    fields |= references(source, page.listed("refs"))
    return Record(1, fields, _clinotes_key(source, source.path.stem, title), page.text("created") or None)


def _clinotes_key(source: SourceFile, id: str, title: str) -> str:
    """Every store counts from d1, so the id alone names an entry only in the project's own."""
    store = re.sub(r"(?:detail/)?[^/]*$", "", source.name, count=1)
    return key("clinotes", f"{store}{id}") if id and source.inside else hashed_key("clinotes", id, title)


def read_mental(source: SourceFile) -> Iterator[Record]:
    """A `.mental` folder has decisions, attention, notes and a journal."""
    folder = source.path.parent.name.lower()
    if source.path.name.lower() == "index.md" or folder == "status":  # derived from the rest
        return
    page = outline.page(source)
    if folder == "journal" or page.text("type").lower() == "journal":
        yield from _journal(source, page)
    elif page.header or page.body.strip():
        yield _concept(source, page, _CONCEPT_TYPES.get(page.text("type").lower() or folder, "project_fact"))


def _concept(source: SourceFile, page: outline.Markdown, type: str) -> Record:
    title = page.text("title") or source.path.stem
    fields: dict[str, Any] = {"type": type, "title": title, "tags": page.listed("tags")}
    fields |= references(source, [page.text("resource")] if page.text("resource") else [])
    body = [page.text("description")] if page.text("description") not in (title, *page.body.split("\n")) else []
    for section in outline.sections(page):
        name = section.heading.lower() if type == "decision" else ""
        if name == "context" and "why" not in fields:
            fields["why"] = section.text
        elif name == "options" and section.blocks and all(block.items for block in section.blocks):
            fields["alternatives"] = [*fields.get("alternatives", ()), *outline.bullets(section)]
        else:
            body.append(section.text if name == "outcome" or section.heading == title else section.with_heading)
    said = page.text("status").lower()
    if (status := _STATUSES.get(said, said)) in STATUSES.get(type, ()):
        fields["status"] = status
    if said not in ("", "active", fields.get("status")):
        body.append(f"Status: {said}")
    if type == "attention":
        kind = page.text("kind").lower()
        known = kind in ("direction", "concern", "thread")
        fields |= {"kind": kind if known else "", "raised_by": page.text("from")}
        body.append(f"Kind: {kind}" if kind and not known else "")
    body.append(f"Against: {page.text('against')}" if page.text("against") else "")
    fields["body"] = "\n\n".join(filter(None, body))
    return Record(1, fields, key("mental", source.name), page.text("timestamp") or None)


def _journal(source: SourceFile, page: outline.Markdown) -> Iterator[Record]:
    day = source.path.stem
    entries: list[tuple[outline.Section, list[str]]] = []
    for section in outline.sections(page):
        if entries and section.level > 2:
            entries[-1][1].append(section.with_heading)
        elif section.level == 2 or section.blocks:
            entries.append((section, [section.text]))
    seen: list[str] = []
    for section, texts in entries:
        entry = _JOURNAL_ENTRY.fullmatch(section.heading)
        time = f"{int(entry[1]):02}:{entry[2]}" if entry else ""
        seen.append(time)
        text = "\n\n".join(texts)
        body, named = text, {}
        for name, field in (("resume", "resume"), ("against", "plan")):
            if last := [match for match in _JOURNAL_LINE.finditer(body) if match[1].lower() == name][-1:]:
                named[field], body = last[0][2], body[: last[0].start()] + body[last[0].end() :]
        title = outline.title_line(entry[3] if entry else section.heading) or f"Journal, {day} {time}".strip()
        fields = {"type": "task_summary", "title": title, "body": body, "resume": "", "plan": ""} | named
        name = f"{source.name}#{time}" + (f"-{seen.count(time)}" if seen.count(time) > 1 else "")
        yield Record(section.line, fields, key("mental", name), f"{day} {time}".strip())


class _MulchEntry(msgspec.Struct):
    type: str
    id: str = ""
    recorded_at: str | None = None
    classification: str = ""
    status: str = ""
    name: str = ""
    title: str = ""
    content: str = ""
    description: str = ""
    resolution: str = ""
    rationale: str = ""
    files: list[str] = []
    dir_anchors: list[str] = []
    tags: list[str] = []
    relates_to: list[str] = []
    supersedes: list[str] = []
    evidence: dict[str, Any] = {}
    outcomes: list[dict[str, Any]] = []


def read_mulch(source: SourceFile) -> Iterator[Record]:
    """mulch has a file for each domain, with a typed record on each line.

    Git merges these files by keeping the lines of both sides, so of several with one id the last counts.
    """
    records = {}
    for line, given in objects(source):
        try:
            entry = msgspec.convert({name: value for name, value in given.items() if value is not None}, _MulchEntry)
        except msgspec.ValidationError as error:
            source.report(line, f"Not a mulch record ({error}). Correct it.")
            continue
        entry.type = unicodedata.normalize("NFKC", entry.type).strip(" .").lower()
        if entry.status != "archived":
            own = {name: value for name, value in given.items() if name not in _MulchEntry.__struct_fields__}
            fields = _mulch_fields(source, entry, own)
            name = _mulch_key(source, entry.id) if entry.id else hashed_key("mulch", source.path.stem, fields["title"])
            related, older = ([_mulch_key(source, id) for id in ids] for ids in (entry.relates_to, entry.supersedes))
            older = [each for each in older if each != name]
            records[name] = Record(line, fields, name, entry.recorded_at, related, predecessors=older)
    yield from records.values()


def _mulch_fields(source: SourceFile, entry: _MulchEntry, own: dict[str, Any]) -> dict[str, Any]:
    """`own` are the fields of a type that the project declared itself."""
    said = [f"{name}: {value}" for name, value in own.items() if isinstance(value, str) and not name.endswith("_at")]
    text = entry.content or entry.description or (said.pop(0) if said and not entry.title else "")
    # A name is usually a slug, which says little without the description.
    opening, rest = outline.divide(text)
    title = entry.title or ": ".join(filter(None, [entry.name, opening]))
    evidence = ", ".join(f"{name} {value}" for name, value in entry.evidence.items() if name != "file")
    outcomes = "; ".join(" ".join(str(each[n]) for n in ("status", "notes") if n in each) for each in entry.outcomes)
    labelled = {"Name": "" if entry.name in title else entry.name, "Fix": entry.resolution}
    labelled |= {"Outcomes": outcomes, "Evidence": evidence}
    body = [text if entry.title else rest, *(f"{label}: {value}" for label, value in labelled.items() if value), *said]
    types = {"convention": "preference", "failure": "bug_note", "decision": "decision"}
    cited = [*(entry.files or entry.dir_anchors), *filter(None, [str(entry.evidence.get("file") or "")])]
    return references(source, cited) | {
        "type": types.get(entry.type, "project_fact"),
        "title": title,
        "body": "\n\n".join(filter(None, body)),
        "why": entry.rationale,
        "topic": source.path.stem,
        "tags": [*entry.tags, entry.type, entry.classification],
    }


def _mulch_key(source: SourceFile, id: str) -> str:
    """A record of another domain is named as `domain:id`."""
    return key("mulch", id if ":" in id else f"{source.path.stem}:{id}")
