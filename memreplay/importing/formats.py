"""The formats, and telling them apart by name and shape. A format's reader is loaded only when it is needed."""

import importlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from eventlog.errors import InvalidInputError
from memreplay.importing.records import Record, Unreadable
from memreplay.importing.sources import Source

# Each has a module of the same name here, with `read(source)`.
FORMATS = (
    "instructions",
    "path_rules",
    "adr",
    "mcp_memory",
    "notes",
    "auto_memory",
    "clinotes",
    "mental",
    "markdown",
    "jsonl",
)
JSON_FORMATS = ("mcp_memory", "jsonl")

Item = Record | Unreadable | Source  # a Source is a further file of the same format, which this one includes

AGENT_FILE = re.compile(r"(?:agents|claude|gemini)(?:\.local|\.override)?\.md", re.IGNORECASE)
_RULE_FILE = re.compile(r".*(?:\.rules|规则|規則)\.md|\.cursorrules|copilot-instructions\.md", re.IGNORECASE)
_GRAPH = re.compile(r'"(?:entityType|relationType)"\s*:|\A\s*\{\s*"(?:entities|relations)"\s*:\s*\[')
_ADR_FOLDERS = {"adr", "adrs", "decisions", "decision-records", "architecture-decisions"}


def read(format: str, source: Source) -> Iterator[Item]:
    items: Iterator[Item] = importlib.import_module(f"{__package__}.{format}").read(source)
    return items


def by_name(source: Source) -> str | None:
    """Return the format that a file's name or place settles."""
    name, folders = source.path.name.lower(), source.folders
    if is_instructions(name):
        return "instructions"
    if not name.endswith((".md", ".mdc")):
        return None
    if name.endswith(".mdc") or re.search(r"/\.(?:claude|cursor)/rules/", "/".join(["", *folders, ""])):
        return "path_rules"
    return "clinotes" if ".clinotes" in folders else "mental" if ".mental" in folders else None


def recognise(source: Source) -> str:
    """Return a file's format. Any other text is a note."""
    text = source.text
    if is_json(source.path) or re.match(r'\s*\{\s*"', text):
        return "mcp_memory" if _GRAPH.search(text, 0, 20_000) else "jsonl"
    from memreplay.values import documents  # YAML takes a while to import, and JSON needs none

    if documents.is_export(text):
        return "markdown"
    if format := by_name(source):
        return format
    header = documents.split(text)[0] or ""
    if re.match(r"\s*# Project Memory Index", text) or _has(header, r"^id: *[dl]\d+$", r"^type: *(decision|learned)$"):
        return "clinotes"
    if _has(header, r"^type: *(decision|attention|note)\s*$", r"^timestamp:"):
        return "mental"
    if _has(header, r"^name:", r"^ *type: *['\"]?(user|feedback|project|reference)\b") or _in_auto_memory(source):
        return "auto_memory"
    if source.path.suffix.lower() not in (".md", ".markdown", ".mdx", ".txt", ""):
        raise InvalidInputError("It is not Markdown or JSON Lines.", "Convert it, or name its format with --from.")
    return "adr" if _is_decision_record(source) else "notes"


def is_json(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".jsonl", ".ndjson")


def is_instructions(name: str) -> bool:
    return bool(AGENT_FILE.fullmatch(name) or _RULE_FILE.fullmatch(name))


def in_decisions_folder(source: Source) -> bool:
    return not _ADR_FOLDERS.isdisjoint(source.folders[-2:])


def _in_auto_memory(source: Source) -> bool:
    return source.path.parent.name == "memory" and os.path.isfile(source.path.with_name("MEMORY.md"))


def _is_decision_record(source: Source) -> bool:
    if in_decisions_folder(source) and re.match(
        r"(?i)(?:adr\W?)?\d{3,4}\W(?!\d\d-\d\d)|.*(?:template|index|readme|toc)\.", source.path.name
    ):
        return True
    decision = r"^#{2,3} +decision(?: outcome)?\W*$"
    return _has(source.text, decision, r"^#{2,3} +(?:status|context|considered options)\b|^[-* ]*status\**:")


def _has(text: str, *patterns: str) -> bool:
    return all(re.search(pattern, text, re.IGNORECASE | re.MULTILINE) for pattern in patterns)
