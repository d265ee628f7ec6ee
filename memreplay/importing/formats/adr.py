"""Architecture decision records, in Nygard's layout or MADR's."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from memreplay.importing import outline
from memreplay.importing.sources import Record, SourceFile, key
from memreplay.staleness.source_file import WHOLE_FILE
from memreplay.text.similarity import likeness

_NOT_A_RECORD = re.compile(r"(?i)(?:adr[\W_])?(?:0+[\W_])?(?:adr[\W_])?(?:template\b.*|index|readme|toc)\.\w+")
_NUMBER = re.compile(r"(?i)^(?:adr[\W_]*\d+[.:]?|\d+[.:]|0\d+|\d+(?= [-–—]))[\s–—-]+")
_DETAIL = re.compile(r"(?im)^(?:[-*] +)?[*_]*(status|date)[*_]*:[*_]* *(.*)$\n?")
_STATUSES = {
    "decided": "accepted|approved|adopted|decided|done|implemented|active|amended|partly|partially",
    "open": "proposed|pending|draft|open|in review|under review|wip",
    "deferred": "on hold|deferred|postponed",
    "rejected": "rejected|not (?:accepted|approved|adopted)|reverted|reversed|revoked|rolled back|retired|cancell?ed"
    "|declined|withdrawn|abandoned|deprecated|obsolete|super[sc]eded|replaced",
}
# A status often keeps its history, and then one of these comes after the word that it overturns.
_UNDONE = re.compile(
    r"(?im)(?:^|[.,;(→>–—] *|\b(?:later|then|since|now|but) )(?:reverted|reversed|revoked|rolled back|deprecated)\b"
    r"(?! in part| partly| partially| the\b| an?\b)"
)
_DATE = re.compile(
    r"(?i)\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ]\d\d:\d\d[\d:.+Z-]*)?"
    r"|(?:\d\d?(?:st|nd|rd|th)? )?\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?"
    r"(?: \d\d?\w{0,2})?,? \d{4}"
)
_CHOSEN = re.compile(r"(?i)chosen option:? *[\"“']?(.+?)(?:[\"”]|'?, because|\.?$)")
_SITE_KEYS = ("parent", "nav_order", "layout", "has_children", "sidebar_position")


def read_adr(source: SourceFile) -> Iterator[Record]:
    page = outline.page(source)
    sections = outline.sections(page)
    top = next((section for section in sections if section.level == 1), None)
    title = outline.title_line(page.text("title") or (top.heading if top else source.path.stem.replace("-", " ")))
    is_template = re.match(r"[{\[<].*[}\]>]$|NUMBER\b", title)
    if is_template or _NOT_A_RECORD.fullmatch(source.path.name) or not page.body.strip():
        return
    details: dict[str, str] = {}
    parts: dict[str, list[str]] = {"decision": [], "why": [], "rest": []}
    options: list[str] = []
    part = "rest"
    for section in sections:
        name, *after = re.split(r" *(?:[:：(\[{]| [–—-] ) *", outline.bare_heading(section.heading), maxsplit=1)
        name, aside = name.lower(), "".join(after).rstrip(")]}")
        said_there = section.with_heading if aside and aside.lower() != "optional" else section.text
        if section is top or not section.level:
            details |= {match[1].lower(): match[2].strip() for match in _DETAIL.finditer(section.text)}
            parts["rest"].append(_DETAIL.sub("", section.text).strip())
        elif name in ("status", "date"):
            details[name] = "\n\n".join(filter(None, [section.text, aside]))
        elif re.fullmatch(r"(?:the )?decision(?: outcome)?", name):
            part = "decision"
            parts[part].append(said_there)
        elif re.match(r"context|problem|background", name) and not parts["why"]:
            part = "why"
            parts[part].append(said_there)
        else:
            part = part if section.level > 2 else "rest"
            part = "why" if name in ("decision drivers", "rationale") else part
            parts[part].append(section.with_heading)
            if re.fullmatch(r"(?:considered )?(?:options|alternatives)(?: considered)?", name):
                subheadings = [each.heading for each in sections if each.parents[-1:] == [section.heading]]
                options = outline.bullets(section) or subheadings

    said = page.text("status") or details.get("status", "")
    status = _status(said)
    successors = _references(source, said, "super[sc]eded by|replaced by")
    predecessors = _references(source, said, "super[sc]edes|replaces")
    decision = "\n\n".join(parts["decision"])
    remark = "" if said.lower().strip(". ") in ("", "accepted", status) else f"Status: {said}"
    dated = page.text("date") or outline.plain(details.get("date", ""))
    date = match[0] if (match := _DATE.search(dated)) else dated
    date_remark = f"Date: {dated}" if date != dated else ""
    others = page.others({"title", "status", "date", "tags", *_SITE_KEYS}).replace("---\n", "")
    fields: dict[str, Any] = {
        "type": "decision",
        "title": _telling(_NUMBER.sub("", title) or title, decision),
        "status": "decided" if successors else status,
        "body": "\n\n".join(filter(None, [remark, date_remark, decision, *parts["rest"], others.strip()])),
        "why": "\n\n".join(parts["why"]),
        "alternatives": _not_chosen(options, decision),
        "tags": page.listed("tags"),
    }
    yield Record(
        1,
        fields,
        key("adr", source.name),
        date or None,
        related=_linked(source, page.body),
        successor=next(iter(successors), None),
        predecessors=predecessors if status == "decided" else [],
        lines=[WHOLE_FILE],
    )


def _telling(title: str, decision: str) -> str:
    """A title such as "Hosting platforms" names only the subject, so the decision's first sentence follows it."""
    is_sentence = re.match(r"[^\W\d][^.:]{20,}\.", decision)
    said = _chosen(decision) or (outline.divide(decision, room=0)[0] if is_sentence else "")
    return f"{title}: {said}" if len(title.split()) <= 3 and said and said.lower() not in title.lower() else title


def _chosen(decision: str) -> str:
    return match[1] if (match := _CHOSEN.search(outline.title_line(decision))) else ""


def _status(said: str) -> str:
    """The first word that is known counts. Any other is kept in the body, and the decision is taken as open."""
    text = "\n".join(outline.plain(line.lstrip("-* ")) for line in said[:2000].lower().split("\n")).strip()
    if _UNDONE.search(text):
        return "rejected"
    found = [(m.start(), status) for status, words in _STATUSES.items() if (m := re.search(rf"\b(?:{words})\b", text))]
    return min(found)[1] if found else "open" if text and not text.startswith("supersedes") else "decided"


def _not_chosen(options: Sequence[str], decision: str) -> list[str]:
    """MADR lists the chosen option among the others, and not always in the same words."""
    names = [outline.title_line(option) for option in options]
    chosen = _chosen(decision)
    alike = [max(likeness(chosen, name), name.lower().startswith(chosen.lower())) for name in names] if chosen else []
    if max(alike, default=0) >= 0.5:
        del names[alike.index(max(alike))]
    return names


def _references(source: SourceFile, status: str, verb: str) -> list[str]:
    """Return the keys of the records that a status names after `verb`, by link or by number."""
    keys = []
    for phrase in re.findall(rf"(?i)(?<!partly )(?<!partially )(?:{verb}):?(.*)", status):
        number = re.search(r"\d{1,9}", phrase)
        names = sorted({*os.listdir(source.path.parent)} - {source.path.name}) if number else []
        numbered = [n for n in names if number and re.match(rf"(?i)(?:adr[\W_]?)?0*{int(number[0])}[\W_].*md$", n)]
        keys += _linked(source, phrase) or [key("adr", source.beside(name).name) for name in numbered[:1]]
    return keys


def _linked(source: SourceFile, text: str) -> list[str]:
    others = [source.beside(name) for name in re.findall(r"\]\((?:\./)?([^()/\\\s#:]+\.md)[#)]", text)]
    records = [other for other in others if other.path != source.path and not _NOT_A_RECORD.fullmatch(other.path.name)]
    return [key("adr", other.name) for other in records if os.path.isfile(other.path)]
