"""The formats, and telling them apart by name and shape. A format's reader is loaded only when it is needed."""

import importlib
import os
import re

from eventlog.errors import InvalidInputError, MemError
from memreplay.clients.instruction_files import instruction_file
from memreplay.importing.sources import Record, SourceFile
from memreplay.shell.programs import TASK_FILES
from memreplay.values import documents

# Each module here has the reader of each of its formats, as `read_FORMAT(source)`.
_MODULES = {
    "rules": ("instructions", "path_rules"),
    "adr": ("adr",),
    "stores": ("notes", "serena", "auto_memory", "clinotes", "mental", "mulch"),
    "objects": ("mcp_memory", "markdown", "jsonl"),
    "tasks": ("tasks",),
}
_MODULE_OF = {format: module for module, formats in _MODULES.items() for format in formats}
IMPORT_FORMATS = tuple(_MODULE_OF)
JSON_FORMATS = ("mcp_memory", "jsonl", "mulch")

_RUNNERS = {name.lower(): runner for runner, names in TASK_FILES.items() for name in names}
_STORES = {"/.clinotes/": "clinotes", "/.mental/": "mental", "/.serena/memories/": "serena"}
_GRAPH = re.compile(r'"(?:entityType|relationType)"\s*:|\A\s*\{\s*"(?:entities|relations)"\s*:\s*\[')
_ADR_FOLDER = re.compile(r"(?i)(?:^|/)(?:adrs?|decision-records|(?:architecture-)?decisions)/(?:[^/]+/)?[^/]+$")
_GRAPH_NAME = re.compile(r"(?i)(?:memory|knowledge|graph)[^/]*\.jsonl?$")
_ADR_NAME = re.compile(r"(?i)(?:adr\W?)?\d{3,4}\W(?!\d\d-\d\d)|.*(?:template|index|readme|toc)\.")


def read(format: str, source: SourceFile) -> list[Record]:
    module = importlib.import_module(f"{__package__}.{_MODULE_OF[format]}")
    return list(getattr(module, f"read_{format}")(source))


def load(source: SourceFile) -> None:
    """Read a file's records, in its format if it has one yet. One that cannot be read is left with no format."""
    try:
        source.format = source.format or recognise(source)
        source.records = read(source.format, source)
    except MemError as error:
        source.report(0, str(error))
    if source.problems and not source.records:
        source.format = ""


def is_likely(path: str) -> bool:
    """Whether a file of a repository, by its path from the top, is worth opening."""
    may_be_adr = path.lower().endswith((".md", ".markdown")) and _ADR_FOLDER.search(path)
    return bool(may_be_adr or by_name(path) or _GRAPH_NAME.search(path))


def by_name(path: str) -> str | None:
    """Return the format that a file's name or place settles."""
    lower = f"/{path.lower()}"
    if lower.endswith((".md", ".mdc", "rules")):
        if found := instruction_file(path):
            return "path_rules" if found.kind.scoped else "instructions"
        if lower.endswith(".mdc"):
            return "path_rules"
        if store := next((format for folder, format in _STORES.items() if folder in lower), None):
            return store
    if lower.endswith(".jsonl") and "/.mulch/expertise/" in lower:
        return "mulch"
    return "tasks" if runner(path) else None


def runner(path: str) -> str | None:
    """Return what runs the tasks that a file of this name defines."""
    return _RUNNERS.get(path.rpartition("/")[2].lower())


def recognise(source: SourceFile) -> str:
    """Return a file's format. Any other text is a note."""
    if source.path.suffix.lower() == ".parquet":
        raise InvalidInputError("Parquet cannot be imported.", "Export JSON Lines or Markdown for that.")
    text = source.text
    if source.is_json or re.match(r'\s*\{\s*"', text):
        if (format := by_name(source.place)) and format in ("tasks", "mulch"):
            return format
        if re.match(r'(?=.*"recorded_at")(?=.*"classification")', text[:20_000].lstrip()):
            return "mulch"
        return "mcp_memory" if _GRAPH.search(text, 0, 20_000) else "jsonl"
    if documents.is_export(text):
        return "markdown"
    if format := by_name(source.place):
        return format
    header = documents.split(text)[0] or ""
    if re.match(r"\s*# Project Memory Index", text) or _has(header, r"^id: *[dl]\d+$", r"^type: *(decision|learned)$"):
        return "clinotes"
    if _has(header, r"^type: *(decision|attention|note)\s*$", r"^timestamp:"):
        return "mental"
    is_indexed = source.path.parent.name == "memory" and os.path.isfile(source.path.with_name("MEMORY.md"))
    if is_indexed or _has(header, r"^name:", r"^ *type: *['\"]?(user|feedback|project|reference)\b"):
        return "auto_memory"
    if source.path.suffix.lower() not in (".md", ".markdown", ".mdx", ".txt", ""):
        raise InvalidInputError("It is not Markdown or JSON Lines.", "Convert it, or name its format with --from.")
    decision = r"^#{2,3} +decision(?: outcome)?\W*(?:$|[(:<].*)"
    is_laid_out = _has(text, decision, r"^#{2,3} +(?:status|context|considered options)\b|^[-* ]*status\**:")
    return "adr" if is_laid_out or (_ADR_FOLDER.search(source.place) and _ADR_NAME.match(source.path.name)) else "notes"


def _has(text: str, *patterns: str) -> bool:
    return all(re.search(pattern, text, re.IGNORECASE | re.MULTILINE) for pattern in patterns)
