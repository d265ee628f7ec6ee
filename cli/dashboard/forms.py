"""A memory's fields as a form, and back.

A browser sends every field, with its own line ends. So each field carries a fingerprint of the text that it started
with, and only those that differ from it are written: an edit claims no field that the user left alone.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import memreplay
from cli.dashboard.pages import as_text
from memreplay import InvalidInputError, Memory


class Control(NamedTuple):
    """It is shown for memories of `types`, and for any other that has a value in it."""

    name: str
    control: str
    hint: str
    types: tuple[str, ...]
    choices: tuple[str, ...]


def _control(name: str, field: memreplay.Field) -> Control:
    control: str = "line" if field.shape == "path" else field.shape
    hint = field.help
    if field.many:
        control, hint = (
            ("commas", f"{hint}, with commas between") if name == "tags" else ("lines", f"{hint}; one a line")
        )
    if name == "files":
        hint = "Paths, globs, lines (path:10-30) or a function or class (path::Name); one a line"
    return Control(name, control, hint, field.types, field.choices)


ALL_STATUSES = memreplay.FIELDS["status"].choices
FIELDS = {name: _control(name, field) for name, field in memreplay.FIELDS.items() if name != "origin"}
# What a type adds comes before the lists that every memory has.
TEXT_FIELDS = sorted(
    (each for each in FIELDS.values() if each.control in ("text", "lines") or each.name == "title"),
    key=lambda each: each.control == "lines" and not each.types,
)
SIDE_FIELDS = [each for each in FIELDS.values() if each not in TEXT_FIELDS]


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


def alike(name: str, one: str, other: str) -> bool:
    """Whether two texts differ only in spacing that a save would tidy."""
    separator = r"[,\n]" if FIELDS[name].control == "commas" else r"\n" if FIELDS[name].control == "lines" else r"\Z"
    first, second = ([item.strip() for item in re.split(separator, text) if item.strip()] for text in (one, other))
    return first == second


def values_of(texts: Mapping[str, str]) -> dict[str, Any]:
    """Return texts as the Python API takes them."""
    return {name: _value(FIELDS[name], text) for name, text in texts.items()}


def _value(field: Control, text: str) -> Any:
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
