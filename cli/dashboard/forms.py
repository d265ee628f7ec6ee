"""A memory's fields as a form, and back.

A browser sends every field, with its own line ends. So each field carries a fingerprint of the text that it started
with, and only those that differ from it are written: an edit claims no field that the user left alone.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from cli.dashboard.pages import as_text
from memreplay import STATUSES, TYPES, InvalidInputError, Memory


class Field(NamedTuple):
    """It is shown for memories of `types`, and for any other that has a value in it."""

    name: str
    control: Literal["line", "text", "lines", "commas", "choice", "switch", "number"]
    hint: str = ""
    types: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


ALL_STATUSES = tuple(dict.fromkeys(status for statuses in STATUSES.values() for status in statuses))
_SUMMARY, _COMMAND = ("task_summary",), ("verified_command",)

TEXT_FIELDS = (
    Field("title", "line", "One line that makes sense on its own"),
    Field("body", "text", "Markdown"),
    Field("why", "text", "The reasoning"),
    Field("answer", "text", types=("open_question",)),
    Field("alternatives", "lines", "One a line", ("decision",)),
    Field("purpose", "line", types=_COMMAND),
    Field("folder", "line", "Where it runs, from the root", _COMMAND),
    Field("task", "text", types=_SUMMARY),
    Field("outcome", "text", types=_SUMMARY),
    Field("resume", "line", types=_SUMMARY),
    Field("plan", "line", "The plan file", _SUMMARY),
    Field("files_changed", "lines", "One a line", _SUMMARY),
    Field("commands_run", "lines", "One a line", _SUMMARY),
    Field("files", "lines", "Paths, globs or ranges like src/db.py:10-30, one a line"),
    Field("links", "lines", "URLs or memory ids, one a line"),
)
SIDE_FIELDS = (
    Field("type", "choice", choices=TYPES),
    Field("status", "choice", types=tuple(STATUSES), choices=ALL_STATUSES),
    Field("severity", "choice", types=("constraint",), choices=("low", "normal", "high")),
    Field("kind", "choice", types=("attention",), choices=("direction", "concern", "thread")),
    Field("raised_by", "line", types=("attention",)),
    Field("topic", "line"),
    Field("tags", "commas", "With commas between"),
    Field("confidence", "number", "From 0 to 1"),
    Field("pinned", "switch", "A standing rule, in every pack"),
)
FIELDS = {field.name: field for field in (*TEXT_FIELDS, *SIDE_FIELDS)}


def texts_of(memory: Memory) -> dict[str, str]:
    """Return what each control starts with."""
    return {
        name: _as_sent(
            ", ".join(getattr(memory, name)) if field.control == "commas" else as_text(getattr(memory, name))
        )
        for name, field in FIELDS.items()
    }


def blank_texts() -> dict[str, str]:
    return dict.fromkeys(FIELDS, "") | {"type": "decision", "confidence": "1.0", "pinned": "no"}


def fingerprints(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}


def started_with(form: Mapping[str, str]) -> dict[str, str]:
    """Return the fingerprints that the form was given."""
    return {name: form.get(f"was-{name}", "") for name in FIELDS}


def sent(form: Mapping[str, str]) -> dict[str, str]:
    return {name: _as_sent(form[name]) for name in FIELDS if name in form}


def edited(form: Mapping[str, str]) -> dict[str, str]:
    """Return the texts that the user changed."""
    texts, before = sent(form), started_with(form)
    return {name: texts[name] for name, now in fingerprints(texts).items() if now != before[name]}


def values_of(texts: Mapping[str, str]) -> dict[str, Any]:
    """Return texts as the Python API takes them."""
    return {name: _value(FIELDS[name], text) for name, text in texts.items()}


def _value(field: Field, text: str) -> Any:
    match field.control:
        case "lines":
            return text.split("\n")
        case "commas":
            return re.split(r"[,\n]", text)
        case "switch":
            return text == "yes"
        case "choice" if field.name != "kind":  # the others cannot be cleared, so a blank leaves them to their default
            return text or None
        case "number":
            try:
                return float(text or 1)
            except ValueError:
                raise InvalidInputError(f"The {field.name} is not a number.", "Give one from 0 to 1.") from None
    return text


def _as_sent(text: str) -> str:
    """Undo the differences that a trip through HTML and a browser makes."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")
