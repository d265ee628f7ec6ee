"""A memory as one line of text: the form that packs, the index, search results and summaries share."""

import zlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from memreplay.text.sanitise import clip, for_model, one_line
from projections.memory import Memory, Staleness
from projections.terms import passage

_MOST_FILES = 3
_OLD = timedelta(days=180)
_LONGEST_TITLE = 140  # where it travels alone


def staleness(stale: Staleness) -> str:
    where = stale.file + (f" (now {stale.now})" if stale.now else "")
    return f"{where}: {stale.change}" + (f" ({', '.join(stale.names)})" if stale.names else "")


def marks(memory: Memory) -> list[str]:
    """Return what a reader must know before relying on the memory."""
    found: list[str] = []
    if memory.state != "live":
        found.append(f"superseded by {memory.superseded_by}" if memory.state == "superseded" else memory.state)
    if memory.status and memory.status != ("decided" if memory.type == "decision" else "open"):
        found.append(memory.status)
    if memory.severity == "high":
        found.append("high")
    if memory.disputed:
        found.append("disputed")
    if memory.type == "verified_command" and memory.exit_code != 0:
        found.append("not yet verified" if memory.exit_code is None else f"last run failed with {memory.exit_code}")
    changes = dict.fromkeys(stale.change for stale in memory.stale)
    found += [{"missing": "stale: file gone", "file changed": "file changed"}.get(c, f"stale: {c}") for c in changes]
    if memory.confidence < 0.5:
        found.append("low confidence")
    if memory.updated < datetime.now(UTC) - _OLD:
        found.append(f"from {memory.updated.year}-{memory.updated.month:02}")
    if memory.scope != "project":
        found.append(memory.scope)
    return found


def headline(memory: Memory, *labels: str) -> str:
    """Return `[id, marks] title`. Our own words come first, so recorded text cannot pass for them."""
    return f"[{', '.join([memory.id, *labels, *marks(memory)])}] {_title(memory)}"


def title_line(memory: Memory, *labels: str) -> str:
    """Return the least that says what the memory is about. A command says little without its purpose."""
    return f"[{', '.join([memory.id, *labels, *marks(memory)])}] {_short_title(memory)}"


def bare_title(memory: Memory) -> str:
    """Return the title without its id, which costs as much as five words. Only marks may stand in brackets."""
    title, marked = _short_title(memory), ", ".join(marks(memory))
    return f"[{marked}] {title}" if marked else f"\\{title}" if title.startswith("[") else title


def entry(
    memory: Memory, detail: int, first_files: Sequence[str] = (), terms: Sequence[str] = (), labels: Sequence[str] = ()
) -> str:
    """Return the headline with up to `detail` characters of each text, taken where `terms` are, and the files."""
    details = [label + passage(one_line(text), terms, detail) for label, text in texts(memory)] if detail else []
    line = " — ".join([headline(memory, *labels), *map(for_model, details)])
    if files := sorted(memory.files or memory.files_changed, key=lambda file: file not in first_files):
        more = f" +{len(files) - _MOST_FILES}" if len(files) > _MOST_FILES else ""
        line += for_model(f" ({', '.join(clip(one_line(file), 100) for file in files[:_MOST_FILES])}{more})")
    return line


def texts(memory: Memory) -> list[tuple[str, str]]:
    """Return what the memory says beyond its title, each with its label."""
    # A body often opens with its title as a sentence, which need not be read twice.
    rest = memory.body.removeprefix(f"{memory.title.rstrip('.')}.")
    labelled = [
        ("Answer: ", memory.answer),
        ("", memory.purpose),
        ("", memory.outcome),
        ("", rest.lstrip() if rest != memory.body and rest[:1] in ("", " ", "\n") else memory.body),
        ("Why: ", memory.why),
        ("Instead of: ", "; ".join(memory.alternatives)),
        ("Forbids: ", "; ".join(memory.forbids)),
        ("Next: ", memory.resume),
    ]
    return [(label, text) for label, text in labelled if text]


def gist(memory: Memory) -> str:
    """Return a digest of what it says. A long note's body is left out, because a match holds only a passage of it."""
    said = [memory.version] if memory.type == "note" else texts(memory)
    parts = [memory.type, memory.title, memory.files, memory.status, memory.severity, said]
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def _title(memory: Memory) -> str:
    title = one_line(memory.title)
    if memory.type == "verified_command":
        title = f"`{title}`" + (f" in {one_line(memory.folder)}/" if memory.folder else "")
    return for_model(title)


def _short_title(memory: Memory) -> str:
    if memory.type != "verified_command":
        return clip(_title(memory), _LONGEST_TITLE)
    return " — ".join(filter(None, [_title(memory), for_model(clip(one_line(memory.purpose), _LONGEST_TITLE // 2))]))
