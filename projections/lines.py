"""A memory as one line of text: the form that packs, the index, search results and summaries share."""

from collections.abc import Sequence

from projections.memory import Memory
from projections.plain import clip, for_model, one_line

_MOST_FILES = 3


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
    found += [{"missing": "stale: file gone", "lines changed": "stale: lines changed"}.get(c, c) for c in changes]
    if memory.confidence < 0.5:
        found.append("low confidence")
    if memory.scope != "project":
        found.append(memory.scope)
    return found


def headline(memory: Memory, *labels: str) -> str:
    """Return `[id, marks] title`. Our own words come first, so recorded text cannot pass for them."""
    title = one_line(memory.title)
    if memory.type == "verified_command":
        title = f"`{title}`" + (f" in {one_line(memory.folder)}/" if memory.folder else "")
    return f"[{', '.join([memory.id, *labels, *marks(memory)])}] {for_model(title)}"


def entry(memory: Memory, detail: int, first_files: Sequence[str] = ()) -> str:
    """Return the headline with up to `detail` characters of each text, and the files."""
    texts = [
        ("Answer: ", memory.answer),
        ("", memory.purpose),
        ("", memory.outcome),
        ("", memory.body),
        ("Why: ", memory.why),
        ("Instead of: ", "; ".join(memory.alternatives)),
        ("Next: ", memory.resume),
    ]
    details = [label + clip(one_line(text), detail) for label, text in texts if text] if detail else []
    line = " — ".join([headline(memory), *map(for_model, details)])
    if files := sorted(memory.files or memory.files_changed, key=lambda file: file not in first_files):
        more = f" +{len(files) - _MOST_FILES}" if len(files) > _MOST_FILES else ""
        line += for_model(f" ({', '.join(clip(one_line(file), 100) for file in files[:_MOST_FILES])}{more})")
    return line
