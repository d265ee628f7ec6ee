"""Results as compact plain text, the same for a terminal and for an agent."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec

from eventlog.events import Source
from eventlog.progress import watcher as watcher
from memreplay.reading.history import Detail, Entry
from memreplay.reading.resume import age as age
from memreplay.reading.usage import Tally, Usage
from memreplay.text.lines import entry as entry
from memreplay.text.lines import headline, staleness
from memreplay.text.sanitise import clip as clip
from memreplay.text.sanitise import counted as counted
from memreplay.text.sanitise import for_model as for_model
from memreplay.text.sanitise import one_line as one_line
from memreplay.text.sanitise import plain as plain
from memreplay.writing.saving import Saved
from projections.memory import FIELDS, Conflict, Hit, Memory, stated

_GIT_STATES = {"uncommitted": "uncommitted", "branch": "this branch only", "default": "on the default branch"}
_MOST_HISTORY = 20


def to_json(value: Any) -> str:
    """Return any result as JSON. What SQL can give and JSON cannot hold becomes text."""
    return msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode(value).decode()


def cell(value: Any) -> str:
    """Return one value of a field or a query as text."""
    if value is None or isinstance(value, str):
        return value or ""
    text = to_json(value)
    return text[1:-1] if text.startswith('"') else text


def local(time: datetime, format: str = "%Y-%m-%d %H:%M") -> str:
    """Return a time as the user's own clock showed it."""
    try:
        return time.astimezone().strftime(format)
    except (OverflowError, OSError, ValueError):  # a log can hold a year that the platform's clock cannot
        return time.isoformat()


def place(file: str, line: int) -> str:
    """Line 0 stands for all of the file."""
    return f"{file}:{line}" if line else file


def saved(result: Saved, verb: str | None = None) -> str:
    """Say what a write did, and what the writer may want to do next."""
    status = verb if verb and result.status == "updated" else result.status
    first = f"{status} {result.id}" + ("" if result.scope == "project" else f" in {result.scope} scope")
    lines = [first]
    if result.also_saved:
        lines.append(f"also saved {', '.join(result.also_saved)}")
    if result.redacted:
        lines.append(f"redacted: {', '.join(result.redacted)}")
    if result.similar:
        lines.append("Close to these; update or supersede one if this replaces it:")
        lines += [f"- [{each.id}, {each.type}] {for_model(one_line(each.title))}" for each in result.similar]
    return "\n".join(lines)


def remarks(result: Saved) -> list[str]:
    """Say what its writer may not have meant: what a write took away, and how the memory reaches an agent."""
    replaced = [f"replaced what had this key: {for_model(one_line(result.replaced))}"] if result.replaced else []
    return replaced + ([f"cleared: {', '.join(result.cleared)}"] if result.cleared else []) + _routes(result)


def _routes(memory: Saved | Detail) -> list[str]:
    lines = [*(f"route: {each}" for each in memory.routes), *(f"warning: {each}" for each in memory.route_warnings)]
    return [for_model(one_line(line)) for line in lines]


def listing(memories: Sequence[Memory]) -> str:
    """One line a memory, and under a search result its snippet."""
    lines = []
    for memory in memories:
        unshared = [_GIT_STATES[memory.git_state]] if memory.git_state in ("uncommitted", "branch") else []
        # Found in a search of all projects. A bracket in its name would end the label.
        projects = [f"in {name.replace(']', ')')}"] if (name := getattr(memory, "project", None)) else []
        lines.append(headline(memory, memory.type, *projects, *(["pinned"] if memory.pinned else []), *unshared))
        if isinstance(memory, Hit) and memory.snippet:
            lines.append(f"    {for_model(one_line(memory.snippet))}")
    return "\n".join(lines)


def detail(memory: Detail) -> str:
    """One memory whole. Recorded text is indented, so it cannot pass for one of the labels."""
    lines = [headline(memory, memory.type)]
    for name, value in ({"key": memory.key} | stated(memory)).items():
        if value is not None and name not in ("type", "title"):
            lines += _labelled(name, value)
    lines += _routes(memory)
    if memory.verified:
        lines.append(f"last passed: {local(memory.verified, '%Y-%m-%d %H:%M %Z')}")
    for stale in memory.stale:
        lines += _labelled("stale", staleness(stale))
    lines += _labelled("source", f"{local(memory.created, '%Y-%m-%d')}, {_source(memory.source, whole=True)}")
    if memory.git_state:
        lines.append(f"git: {_GIT_STATES[memory.git_state]}")
    if memory.usage.recent:
        lines.append(f"use: {_usage(memory.usage)}")
    lines += [conflict(each, titled=False) for each in memory.conflicts]
    lines += [f"{link.relation}: [{link.id}] {for_model(one_line(link.title))}" for link in memory.backlinks]
    if len(memory.history) > 1:
        earlier = len(memory.history) - _MOST_HISTORY
        lines.append("history:" + (f" ({earlier} earlier events not shown)" if earlier > 0 else ""))
        lines += [f"    {event(entry, titled=False)}" for entry in memory.history[-_MOST_HISTORY:]]
    return "\n".join(lines)


def event(entry: Entry, *, titled: bool = True) -> str:
    changed = [name for name in entry.fields if name != "anchors"] if entry.action == "update" else []
    what = " ".join([entry.action, ", ".join(changed), f"(exit {entry.exit_code})" if entry.exit_code else ""])
    operation = f", op {entry.op[:12]}" if titled else ""
    subject = f" [{entry.memory}] {clip(one_line(entry.title), 80)}" if titled else ""
    return for_model(f"{local(entry.time)} {one_line(what)}{subject} ({_source(entry.source)}{operation})")


def conflict(dispute: Conflict, *, titled: bool = True) -> str:
    subject = f"[{dispute.id}] {one_line(dispute.title)}: " if titled else ""
    cycle = " (these memories supersede each other)" if len(dispute.sides) == 1 else ""
    lines = [f"{subject}conflict on {dispute.field}{cycle}"]
    for number, side in enumerate(dispute.sides, start=1):
        who = one_line(f"{side.author or 'someone'} on {side.branch or 'no branch'}")
        lines.append(f"  {number}. {who}, {local(side.time)}{' (shown)' if number == 1 else ''}")
        lines += [f"       {line}" for line in plain(cell(side.value) or "(empty)").splitlines()]
    return for_model("\n".join(lines))


def tally(counts: Tally) -> str:
    parts = [
        counts.shown and f"shown {counted(counts.shown, 'time')} ({counts.details} in detail)",
        counts.opened and f"opened {counted(counts.opened, 'time')}",
        counts.held and f"held {counted(counts.held, 'call')} ({counts.changed} changed, {counts.repeated} repeated)",
    ]
    return ", ".join(part for part in parts if part) or "shown nothing"


def _usage(usage: Usage) -> str:
    routes = ", ".join(f"{route} {count}" for route, count in usage.routes.items())
    parts = [
        f"{tally(usage)}, in {counted(usage.sessions, 'session')}",
        routes and f"by {routes}",
        f"last {local(usage.recent[0].time)}",
        usage.overridden and "often overridden",
    ]
    return one_line("; ".join(part for part in parts if part))


def _labelled(name: str, value: Any) -> list[str]:
    label = name.replace("_", " ")
    separator = "\n" if name in FIELDS and FIELDS[name].shape == "text" and name != "links" else ", "
    lines = for_model(plain(separator.join(value) if isinstance(value, list) else cell(value))).splitlines()
    return [f"{label}: {lines[0]}"] if len(lines) == 1 else [f"{label}:", *(f"    {line}".rstrip() for line in lines)]


def _source(source: Source, *, whole: bool = False) -> str:
    parts = [source.author, source.branch and f"on {source.branch}", f"via {source.via}"]
    if whole:
        parts += [
            source.client,
            source.commit and f"at {source.commit[:10]}",
            source.session and f"session {source.session}",
        ]
    return one_line(", ".join(filter(None, parts)))
