"""A memory as Markdown with YAML front matter, or as a JSON object, and back."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import yaml

from eventlog.errors import InvalidInputError
from eventlog.events import SCOPES, Scope
from memreplay.values.choices import choose
from projections.memory import FIELDS, Memory, default, stated

# The key that marks an export. Its value is the version of this layout.
MARK, VERSION = "memreplay", 1
# Characters of a note's own front matter that are worth parsing: YAML takes 20 s a megabyte.
MAX_OWN_HEADER = 20_000

DEFAULTS = {name: default(name) for name in FIELDS}
HEADER_FIELDS = tuple(name for name in FIELDS if name != "body")

_KEPT = ("key", "scope", "superseded_by", "deleted")
_EXPORTED = (MARK, "id", *HEADER_FIELDS, *_KEPT, "created", "updated", "author")
_FRONT_MATTER = re.compile(r"(?:[ \t]*\n)*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Document(msgspec.Struct, frozen=True):
    """An exported memory, read back. `fields` has its type, title and body, and is not yet checked."""

    fields: dict[str, Any]
    id: str | None = None
    key: str | None = None
    scope: Scope = "project"
    created: str | None = None
    superseded_by: str | None = None
    deleted: bool = False


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes keep every character: YAML takes U+0085 and U+2028 for line ends.
        style = '"' if not text.replace("\n", "").isprintable() else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def split(text: str) -> tuple[str | None, str]:
    """Return the text between the `---` lines, or None without front matter, and the text after them.

    The second is the end of `text` once its line ends are newlines, so counting them gives its first line.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    match = _FRONT_MATTER.match(text)
    return (match[1], text[match.end() :]) if match else (None, text)


def load(header: str) -> dict[str, Any]:
    """Return front matter by lower-case key. Values are texts, or lists and mappings of them; an absent one is ""."""
    return {name: value for name, value, _ in _entries(header)}


def take(text: str, names: Collection[str]) -> tuple[dict[str, Any], str]:
    """Return these keys of the front matter, and the body. Other keys stay in the body, as they were typed."""
    header, body = split(text)
    entries = _entries(header or "")
    body = re.sub(r"\A\s*\n", "", body).rstrip()
    if others := "".join(typed for name, _, typed in entries if name not in names):
        body = f"---\n{others.rstrip()}\n---\n\n{body}".rstrip()
    return {name: value for name, value, _ in entries if name in names}, body


def listed(text: str) -> list[str]:
    """Return the items of a list written with commas, as people often do. A comma inside braces belongs to a glob."""
    return [item.strip() for item in re.split(r",(?![^{}]{0,200}\})", text) if item.strip()]


def compose(header: Mapping[str, Any], body: str, reserved: Collection[str] = ()) -> str:
    """Return a document from which `take` gives back this body, when asked for the header's and `reserved` keys.

    A body's own front matter joins the header, so that the document has one block.
    """
    ours = yaml.dump(dict(header), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    theirs, rest = split(body)
    if theirs and len(theirs) <= MAX_OWN_HEADER:
        joined = f"---\n{ours}{theirs}---\n{rest}".rstrip() + "\n"
        with suppress(InvalidInputError):
            if take(joined, {*header, *reserved}) == (load(ours), body):
                return joined
    return f"---\n{ours}---\n" + (f"\n{body}\n" if body else "")


def to_object(memory: Memory) -> dict[str, Any]:
    """Return what an export says of a memory. A field at its default is left out."""
    said = stated(memory) | {name: value for name in _KEPT if (value := getattr(memory, name)) != default(name)}
    dates = msgspec.to_builtins({"created": memory.created, "updated": memory.updated})
    author = {"author": memory.source.author} if memory.source.author else {}
    return {MARK: VERSION, "id": memory.id, **said, **dates, **author}


def to_markdown(memory: Memory) -> str:
    header = to_object(memory)
    return compose(header, header.pop("body", ""), _EXPORTED)


def is_export(text: str) -> bool:
    """Whether `to_markdown` wrote this, even if an edit has since broken it."""
    return bool(re.search(rf"^{MARK}[ \t]*:", split(text)[0] or "", re.MULTILINE | re.IGNORECASE))


def from_markdown(text: str) -> Document:
    header, body = take(text, _EXPORTED)
    return from_object(header | {"body": body})


def from_object(given: Mapping[str, Any]) -> Document:
    """Read what `to_object` returned, perhaps edited since."""
    if str(given.get(MARK)) != str(VERSION):
        raise InvalidInputError("This export has a layout that this version cannot read.", "Upgrade mem.")
    return Document(
        fields=typed({name: given[name] for name in FIELDS if name in given}),
        id=_id(given, "id"),
        key=_text(given, "key"),
        scope=choose("scope", _text(given, "scope") or "project", SCOPES),
        created=_text(given, "created"),
        superseded_by=_id(given, "superseded_by"),
        deleted=_truth(given.get("deleted")) is True,
    )


def typed(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Give the fields that are not text their types. What does not convert is left for the checks on saving."""
    values = dict(fields)
    for name in values.keys() & FIELDS:
        if FIELDS[name].shape == "switch":
            values[name] = _truth(values[name])
        elif FIELDS[name].shape == "number" and isinstance(values[name], str):
            with suppress(ValueError):
                values[name] = float(values[name])
    return values


def _entries(header: str) -> list[tuple[str, Any, str]]:
    """Return each key with its value and the text that it was typed as."""
    try:
        loader = yaml.BaseLoader(header)  # every value is text: `title: 1.10` and `tags: [no]` stay as typed
        node = loader.get_single_node()
        if node is None:
            return []
        if not isinstance(node, yaml.MappingNode):
            raise InvalidInputError("The front matter is not `name: value` lines.", "Correct it or remove it.")
        starts = [0, *(key.start_mark.index for key, _ in node.value[1:]), len(header)]
        return [
            (str(key.value).strip().lower(), loader.construct_object(value, deep=True), header[start:end])
            for (key, value), start, end in zip(node.value, starts, starts[1:], strict=False)
        ]
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}: {getattr(error, 'problem', '')}" if mark else ""
        raise InvalidInputError(
            f"The front matter is not valid YAML{where}.", "Put quotes around a value with `: ` or `*` in it."
        ) from None


def _truth(value: Any) -> Any:
    return _TRUTHS.get(value.strip().lower(), value) if isinstance(value, str) else value


def _text(given: Mapping[str, Any], name: str) -> str | None:
    value = given.get(name)
    if value is not None and not isinstance(value, str):
        raise InvalidInputError(f"{name} must be text.", f"It was given as {type(value).__name__}.")
    return value or None


def _id(given: Mapping[str, Any], name: str) -> str | None:
    value = _text(given, name)
    if value and not re.fullmatch(r"[0-9a-z]{10}", value):
        raise InvalidInputError(f"The {name} {value[:40]!r} is not a memory's id.", "Correct it or remove it.")
    return value
