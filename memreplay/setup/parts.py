"""The kinds of thing that mem adds to a file. Each takes the file's text and returns it, and `remove` undoes `add`.

An entry that the user has adapted, such as a server started through `uvx`, counts as present and is kept.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.values import documents

OWN_FILE_MARK = "<!-- Written by `mem setup`. Delete this line to keep your own edits. -->"
_BY_PATH = r"(?:(?:[A-Za-z]:)?[/\\].*[/\\])?mem(?:\.exe)? mcp(?: --root \$\{workspaceFolder\})?"


class Part:
    what: str  # its name in a report

    def is_in(self, text: str) -> bool:
        """Whether it is there, even in part or in an older form."""
        return self.remove(text) != text

    def entries(self, text: str) -> list[Any]:
        """Return its values in a file of settings, as the user may have adapted them."""
        return []

    def add(self, text: str) -> str:
        raise NotImplementedError

    def remove(self, text: str) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Instructions(Part):
    body: str
    what: str = "instructions"

    def add(self, text: str) -> str:
        return documents.with_block(text, "instructions", self.body)

    def remove(self, text: str) -> str:
        return documents.without_blocks(text, "instructions")


@dataclass(frozen=True)
class OwnFile(Part):
    """A whole file, which is mem's for as long as it has the mark."""

    what: str
    content: str

    def is_in(self, text: str) -> bool:
        return bool(text)

    def add(self, text: str) -> str:
        if text and (OWN_FILE_MARK not in text or documents.read_alike(text, self.content)):
            return text
        return self.content.replace("\n", documents.line_end(text))

    def remove(self, text: str) -> str:
        return "" if OWN_FILE_MARK in text else text


@dataclass(frozen=True)
class Paragraph(Part):
    """Some exact lines."""

    what: str
    lines: str

    def add(self, text: str) -> str:
        return text if self.is_in(text) else documents.with_paragraph(text, self.lines)

    def remove(self, text: str) -> str:
        found = re.search(r"\r?\n".join(map(re.escape, self.lines.split("\n"))), text)
        return documents.without_paragraph(text, *found.span()) if found else text


@dataclass(frozen=True)
class Retired(Part):
    """A part of an earlier release, which set-up takes out."""

    part: Part
    what: str = "hooks"

    def remove(self, text: str) -> str:
        return self.part.remove(text)

    add = remove


def outdated(present: Any, entry: dict[str, Any], options: Mapping[str, Any], personal: bool) -> dict[str, Any]:
    """Return the keys to set in a server that is there already.

    In personal settings the command is a path, which can move. The options are given only to mem's own command, and
    only together: some grant what others limit, so one that is there shows that the user has chosen.
    """
    if not starts_mem(present):
        raise InvalidInputError("Another server in it is named mem.")
    command = {key: entry[key] for key in ("command", "args") if key in entry}
    if command_line(present) == command_line(entry):
        command = {}
    elif not personal or not re.fullmatch(_BY_PATH, command_line(present)):
        return {}
    return command | ({} if options.keys() & present.keys() else dict(options))


def command_line(entry: Any) -> str:
    """Return the command line of a server or a hook, however its client spells it."""
    values = [entry.get("command") or entry.get("bash"), entry.get("args")] if isinstance(entry, dict) else []
    return " ".join(str(word) for value in values if value for word in (value if isinstance(value, list) else [value]))


def starts_mem(entry: Any) -> bool:
    return re.search(r"(^|[\s/\\])(mem(\.exe)?|memreplay\S*)\s(.*\s)?mcp(\s|$)", command_line(entry)) is not None
