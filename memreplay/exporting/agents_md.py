"""The standing rules and commands as a marked block of Markdown, for agents that read a file and have no MCP."""

import re
from collections.abc import Sequence

from memreplay.values.fields import MAX_TEXT
from projections.memory import Memory
from projections.plain import clip, for_model, one_line, plain

BLOCK = "rules"

_HEAD = "## Project memory\n\nWritten by `mem export --format agents-md`. Change the memories, not these lines."


def text(rules: Sequence[Memory], commands: Sequence[Memory]) -> str:
    """Nothing here depends on the time or the clone, so that exporting again gives no diff."""
    sections = {"Standing rules": list(map(_rule, rules)), "Commands": list(map(_command, commands))}
    return "\n\n".join([_HEAD, *(f"### {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines)])


def _rule(memory: Memory) -> str:
    files = f" (in {', '.join(_code(file) for file in memory.files)})" if memory.files else ""
    status = f" ({memory.status})" if memory.status not in (None, "decided") else ""
    details = [clip(plain(text), MAX_TEXT) for text in (memory.body, memory.why and f"Why: {memory.why}") if text]
    lines = "\n".join([f"{one_line(memory.title)}{status}{files}", *(f"\n{each}" for each in details)]).split("\n")
    return for_model("- " + "\n".join(f"  {line}".rstrip() for line in lines).lstrip())


def _command(memory: Memory) -> str:
    where = f" in {_code(f'{memory.folder}/')}" if memory.folder else ""
    purpose = f": {for_model(one_line(memory.purpose))}" if memory.purpose else ""
    return f"- {_code(memory.title)}{where}{purpose}"


def _code(text: str) -> str:
    """A command must stay as it runs, so all that is disarmed is what could end the block."""
    text = " ".join(plain(text).split("\n")).replace("<!--", "‹!--")
    fence = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
