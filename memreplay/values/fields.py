"""Checking what a caller gives: filters, and fields, which reach a log only once tidied and redacted here."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, get_args
from urllib.parse import unquote

from eventlog.errors import InvalidInputError, about
from eventlog.events import SCOPES, STATUSES, Status
from memreplay.text.secrets import redact
from memreplay.values.choices import choose, memory_type, start, suggestion
from projections.citations import split_lines
from projections.memory import FIELDS
from projections.queries import UNSETTLED, Selection

MAX_TITLE = 300
MAX_TEXT = 4000
MAX_NOTE_BYTES = 2**20
MAX_ITEMS = 500

# A line or a range, perhaps with columns: `:12:5`, `#L5-L9`, `#L5C2-L9C4`.
_PLACE = re.compile(r"(?:#L|(?<!:):L?)(\d{1,9})(?:[:C]\d{1,9})?(?:[-–]L?(\d{1,9})(?:[:C]\d{1,9})?)?:?\Z")
_QUOTED = r"""\\.|'[^']*+'|"(?:\\.|[^"\\])*+\""""
SOURCES = ("manual", "mcp", "hook", "import")
_STATES = ("live", "superseded", "deleted")


class Cleaner:
    """Cleans the values of one operation, and collects the kinds of secret that it removes."""

    def __init__(self, root: str, refuse_secrets: bool) -> None:
        self.root = root
        self.refuse_secrets = refuse_secrets
        self.redacted: set[str] = set()

    def values(self, given: Mapping[str, Any], current_type: str | None = None) -> dict[str, Any]:
        """Return the values to write. `current_type` is the memory's, when it exists already."""
        for name in given.keys() - FIELDS.keys():
            raise InvalidInputError(f"Unknown field {name!r}.", suggestion(name, FIELDS))
        # An empty choice is one that was left out. Only a kind can be none, so there it clears.
        blank = [name for name in given if given[name] == "" and FIELDS[name].choices and name != "kind"]
        given = {name: value for name, value in given.items() if value is not None and name not in blank}
        type = current_type if current_type and "type" not in given else memory_type(given.get("type", ""))
        values = {}
        for name, value in given.items():
            with about(name):
                values[name] = type if name == "type" else self._value(name, value, type)
        if "status" in values:
            if type not in STATUSES:
                raise InvalidInputError(f"A {type} has no status.", f"Only these do: {', '.join(STATUSES)}.")
            choose(f"status for a {type}:", values["status"], STATUSES[type])
        return values

    def _value(self, name: str, value: Any, type: str | None) -> Any:
        field = FIELDS[name]
        if field.shape == "choice":
            return None if name == "kind" and value == "" else choose(name, value, field.choices)
        if field.shape == "switch":
            return _checked(value, isinstance(value, bool), f"{name} must be true or false.")
        if field.shape == "number":
            rule = f"{name} must be a number from 0 to 1."
            if not 0 <= _checked(value, isinstance(value, int | float) and not isinstance(value, bool), rule) <= 1:
                raise InvalidInputError(rule, "Give a share, such as 0.9.")
            return float(value)
        if field.many:
            items = [value] if isinstance(value, str) else value
            _checked(items, isinstance(items, Sequence), f"{name} must be a list of texts.")
            _within(name, len(items), MAX_ITEMS, "entries", "Name fewer; a folder or a glob covers many files.")
            return list(dict.fromkeys(filter(None, [self.text(name, item) for item in items])))
        if name == "title" and type == "verified_command" and isinstance(value, str):
            value = as_one_command(value)
            if value is None:
                raise InvalidInputError(
                    "This command cannot be put on one line without changing it.",
                    "Put it in a script and save the command that runs that, or save it as the body of a note.",
                )
        text = self.text(name, value, long=name == "body" and type == "note")
        if name == "title" and not any(char.isprintable() and not char.isspace() for char in text):
            raise InvalidInputError("The title is blank.", "Give one line that makes sense on its own.")
        return text

    def text(self, name: str, value: Any, *, long: bool = False) -> str:
        """Return one text, tidied and redacted."""
        shape = "line" if name == "key" else FIELDS[name].shape
        _checked(value, isinstance(value, str), f"{name} must be text.")
        text: str = value.replace("\r\n", "\n").replace("\r", "\n").rstrip()
        text = re.sub(r"\A\s*\n", "", text) if name == "body" else text.lstrip()  # an indent may mean a code block
        try:
            size = len(text.encode())
        except UnicodeEncodeError:
            raise InvalidInputError(f"The {name} is not valid Unicode.", "Convert it to UTF-8.") from None
        if long:
            _within(name, size, MAX_NOTE_BYTES, "bytes", "Split it into several notes.")
        elif shape == "line":
            _within(name, len(text), MAX_TITLE, "characters", "Shorten it, and put the rest in the body.")
        else:
            _within(name, len(text), MAX_TEXT, "characters", "Keep what matters, or save it as the body of a note.")
        text, kinds = redact(text)
        if shape == "line" and "\n" in text:  # joining may bring a value up to its name
            text, more = redact(re.sub(r" *\n\s*", " ", text))
            kinds |= more
        if kinds and self.refuse_secrets:
            raise InvalidInputError(
                f"The {name} holds a secret ({', '.join(sorted(kinds))}), and config says to refuse those.",
                "Take it out, or name the variable that holds it.",
            )
        self.redacted |= kinds
        if name == "tags":
            return bare_tag(text)
        return relative_path(self.root, text) if shape == "path" and text else text


def as_one_command(script: str) -> str | None:
    """Return a line that a shell runs as it would these lines, if there is one. Spaces alone would not do."""
    script = re.sub(r"\r\n?", "\n", script).strip()
    if "\n" not in script or len(script) > MAX_TEXT:
        return script
    *lines, last = filter(None, map(str.strip, re.sub(r"(?<=[ \t])\\\n[ \t]*|\\\n", "", script).split("\n")))
    joined = ""
    for line in lines:
        bare = re.sub(_QUOTED, "x", line)
        if re.search(r"""["']|(?<!<)<<(?!<)|(?<!\S)#|[`^]\Z""", bare):
            return None
        goes_on = re.search(r"(?:[|&;({]|(?:^|; ?)(?:do|then|else)|^case .* in)\Z", bare)
        joined += line + (" " if goes_on else "; ")
    return joined + last


def bare_tag(tag: str) -> str:
    return tag.lstrip("# \t\n")


def plain_citation(citation: str) -> str:
    """Return a link, or a place as compilers and code hosts write it, as `path` or `path:first-last`."""
    if link := re.match(r"(?i)file://(?:localhost)?(?:/(?=[a-z]:))?", citation):
        citation = unquote(citation[link.end() :])
    if (place := _PLACE.search(citation)) and 0 < int(place[1]) <= int(place[2] or place[1]):
        return f"{citation[: place.start()]}:{place[1]}" + (f"-{place[2]}" if place[2] else "")
    return citation


def relative_path(root: str, citation: str) -> str:
    """Return a path, glob or range of lines as it is stored: from the root, with forward slashes."""
    citation = plain_citation(citation)
    path, lines = split_lines(citation)
    if lines and not 0 < lines[0] <= lines[1]:
        raise InvalidInputError(f"{citation!r} is not a range of lines.", "Write it like src/db.py:10-30.")
    suffix = citation[len(path) :]
    if os.path.isabs(path) and "\0" not in path:
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        path = path.removeprefix(os.path.join(root, "")) if path.rstrip("/") != root else "."
    path = posixpath.normpath(path.replace("\\", "/"))
    if re.match(r"/|\.\.(?:/|$)|[A-Za-z]:/|~/", path) or not path.isprintable():
        raise InvalidInputError(f"{citation[:200]!r} is not a path in the project.", "Give it relative to the root.")
    return "" if path == "." else path + suffix


def _checked(value: Any, acceptable: bool, rule: str) -> Any:
    if not acceptable:
        raise InvalidInputError(rule, f"It was given as {type(value).__name__}.")
    return value


def _within(name: str, size: int, limit: int, unit: str, fix: str) -> None:
    if size > limit:
        raise InvalidInputError(f"The {name} has {size:,} {unit}; the limit is {limit:,}.", fix)


class Filters(TypedDict, total=False):
    """Each narrows the result. `state` is live (the default), superseded, deleted or all.

    `status` may be unsettled, for what `resume` lists, or failing, for the commands whose last run failed.
    `op` admits what one operation wrote to, `added` what it saved anew, and `imported` what came from a file or folder.
    """

    types: Sequence[str] | None
    status: str | None
    topic: str | None
    tags: Sequence[str] | None
    file: str | None
    scope: str | None
    author: str | None
    branch: str | None
    source: str | None
    since: str | date | None
    state: str | None
    op: str | None
    added: str | None
    imported: str | None


def selection(root: str, filters: Filters) -> Selection:
    """Check the filters."""
    for name in filters.keys() - Filters.__annotations__:
        raise InvalidInputError(f"Unknown filter {name!r}.", suggestion(name, Filters.__annotations__))
    status, scope, source, file, state = map(filters.get, ("status", "scope", "source", "file", "state"))
    if isinstance(status, str) and status.lower() in (*_STATES, "all"):  # a natural way to ask, so it works too
        state, status = status, None
    state = choose("state", str(state or "live"), (*_STATES, "all"))
    status = choose("status", str(status), [*get_args(Status), "unsettled", "failing"]) if status else None
    waiting = tuple(f"{type} {each}" for type, statuses in UNSETTLED.items() for each in statuses)
    return Selection(
        types=tuple(memory_type(word) for words in listed(filters.get("types")) for word in words.split(",")),
        states=_STATES if state == "all" else (state,),
        status=None if status in ("unsettled", "failing") else status,
        failing=status == "failing",
        unsettled=waiting if status == "unsettled" else (),
        topic=valid_text(filters.get("topic")) or None,
        tags=tuple(bare_tag(valid_text(tag)).lower() for tag in listed(filters.get("tags"))),
        file=relative_path(root, str(file)) if file else None,
        scope=choose("scope", str(scope), SCOPES) if scope else None,
        author=valid_text(filters.get("author")) or None,
        branch=valid_text(filters.get("branch")) or None,
        source=choose("source", str(source), SOURCES) if source else None,
        since=start("since", since) if (since := filters.get("since")) else None,
        op=valid_text(filters.get("op")) or None,
        added=valid_text(filters.get("added")) or None,
        imported=valid_text(filters.get("imported")).replace("\\", "/").removeprefix("./").rstrip("/") or None,
    )


def listed(values: Sequence[str] | None) -> Sequence[str]:
    """A lone string is one value, not its letters."""
    return [values] if isinstance(values, str) else values or []


def valid_text(text: str | None) -> str:
    """Bytes that were not UTF-8 in an argument can match nothing, and DuckDB would refuse them."""
    return (text or "").encode(errors="replace").decode()
