"""A diff, a check and the stale list as text, and a diff as Markdown for a pull request."""

import re
from collections.abc import Callable, Iterator

from memreplay.render.memories import cell, listing, staleness
from memreplay.repository.check import Check
from memreplay.repository.diff import Changed, Diff
from memreplay.repository.stale import Cause, StaleMemory
from projections.lines import entry, headline
from projections.memory import Memory
from projections.plain import clip, counted, one_line

_MOST_TEXT = 300
_LEAD_IN = 40


def diff_text(found: Diff) -> str:
    return "\n\n".join(
        "\n".join([f"{heading}:", *(row for memory in memories for row in _text_rows(memory, heading))])
        for heading, memories in _sections(found)
    )


def diff_markdown(found: Diff) -> str:
    sections = [
        "\n".join([f"### {heading}", "", *(row for memory in memories for row in _markdown_rows(memory, heading))])
        for heading, memories in _sections(found)
    ]
    return "\n\n".join(["## Project memory", *(sections or ["No changes."])])


def check_text(found: Check) -> str:
    blocks = []
    if found.applies:
        rows = (f"- {memory.type} {entry(memory, _MOST_TEXT)}" for memory in found.applies)
        blocks.append("\n".join(["These apply to the changed files:", *rows]))
    if found.stale:
        blocks.append(f"This change makes these stale; update or confirm them:\n{listing(found.stale)}")
    count = len(found.failures)
    rows = (one_line(f"{each.file}:{each.line}: {each.kind}: {each.problem} {each.fix}") for each in found.failures)
    blocks.append("\n".join([*rows, f"{counted(count, 'problem')}." if count else "No problems."]))
    return "\n\n".join(blocks)


def stale_text(memory: StaleMemory) -> str:
    rows = []
    for cause in memory.causes:
        rows.append(_cause(cause))
        if cause.confirms not in (None, cause.file):
            rows.append(f"once confirmed, it cites {cause.confirms}")
    return "\n".join([headline(memory, memory.type), *(f"    {one_line(row)}" for row in rows)])


def _cause(cause: Cause) -> str:
    what = staleness(cause)
    if commit := cause.commit:
        return f"{what} in {commit.hash[:10]} ({commit.author}, {commit.time:%Y-%m-%d}) {clip(commit.subject, 80)}"
    return f"{what}, not yet committed" if cause.uncommitted else what


def _sections(found: Diff) -> list[tuple[str, list[Memory]]]:
    return [(name.capitalize(), memories) for name in Diff.__struct_fields__ if (memories := getattr(found, name))]


def _text_rows(memory: Memory, heading: str) -> list[str]:
    return [f"  {headline(memory, memory.type)}", *(f"      {row}" for row in _details(memory, heading, str))]


def _markdown_rows(memory: Memory, heading: str) -> list[str]:
    successor = f", by `{memory.superseded_by}`" if memory.state == "superseded" else ""
    first = f"- **{_escaped(one_line(memory.title))}** (`{memory.type}` `{memory.id}`{successor})"
    return [first, *(f"  - {row}" for row in _details(memory, heading, _escaped))]


def _details(memory: Memory, heading: str, escape: Callable[[str], str]) -> Iterator[str]:
    if isinstance(memory, Changed):
        for field, change in memory.changes.items():
            if field == "disputed":
                yield f"in conflict: {escape(_flat(change.after))}" if change.after else "no longer in conflict"
            elif field != "anchors":
                before, after = _from_first_difference(_flat(change.before), _flat(change.after))
                yield f"{field}: {escape(before)} → {escape(after)}"
            elif len(memory.changes) == 1:
                yield "confirmed against its files"
    elif heading in ("Added", "Restored"):
        # A reviewer must see that a memory will be in every agent's context.
        for field in (
            "pinned",
            "severity",
            "body",
            "why",
            "answer",
            "purpose",
            "outcome",
            "resume",
            "files",
            "triggers",
        ):
            if value := getattr(memory, field):
                yield f"{field}: {escape(clip(_flat(value), _MOST_TEXT))}"


def _flat(value: object) -> str:
    return one_line(", ".join(value) if isinstance(value, list) else cell(value)) or "(empty)"


def _from_first_difference(before: str, after: str) -> tuple[str, str]:
    """Clip two long texts so that what differs is in view."""
    start = 0
    if max(len(before), len(after)) > _MOST_TEXT:
        shared = min(len(before), len(after))
        start = max(0, next((at for at in range(shared) if before[at] != after[at]), shared) - _LEAD_IN)
    lead = "…" if start else ""
    return lead + clip(before[start:], _MOST_TEXT), lead + clip(after[start:], _MOST_TEXT)


def _escaped(text: str) -> str:
    """Markdown and HTML stay text. GitHub would notify an @name even if escaped, so a word joiner follows the @."""
    return re.sub(r"[\\`*_\[\]<>&~|#$]", r"\\\g<0>", text).replace("@", "@&#8288;")
