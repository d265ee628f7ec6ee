"""The kinds of thing that mem adds to a file. Each takes the file's text and returns it, and `remove` undoes `add`.

An entry that the user has adapted, such as a server started through `uvx`, counts as present and is kept.
"""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from eventlog.errors import InvalidInputError
from memreplay.values import blocks

# What was empty before mem wrote in it, and so outlives mem's entries: a route as JSON, and the space that it held.
Empties = Mapping[str, str]

OWN_FILE_MARK = "<!-- Written by `mem setup`. Delete this line to keep your own edits. -->"


class Part(Protocol):
    @property
    def what(self) -> str:
        """Its name in a report."""

    def is_in(self, text: str) -> bool:
        """Whether it is there, even in part or in an older form."""

    def add(self, text: str) -> str: ...

    def remove(self, text: str, empties: Empties) -> str: ...

    def empties(self, text: str) -> Empties: ...


class _Text:
    def empties(self, text: str) -> Empties:
        return {}


@dataclass(frozen=True)
class Instructions(_Text):
    body: str
    what: str = "instructions"

    def is_in(self, text: str) -> bool:
        return bool(blocks.find(text, "instructions"))

    def add(self, text: str) -> str:
        return blocks.put(text, "instructions", self.body)

    def remove(self, text: str, empties: Empties) -> str:
        return blocks.strip(text, "instructions")


@dataclass(frozen=True)
class OwnFile(_Text):
    """A whole file, which is mem's for as long as it has the mark."""

    what: str
    content: str

    def is_in(self, text: str) -> bool:
        return bool(text)

    def add(self, text: str) -> str:
        if text and OWN_FILE_MARK not in text:
            return text
        return self.content.replace("\n", blocks.line_end(text))

    def remove(self, text: str, empties: Empties) -> str:
        return "" if OWN_FILE_MARK in text else text


@dataclass(frozen=True)
class Paragraph(_Text):
    """Some exact lines."""

    what: str
    lines: str

    def is_in(self, text: str) -> bool:
        return self.lines in text.replace("\r\n", "\n")

    def add(self, text: str) -> str:
        return text if self.is_in(text) else blocks.append(text, self.lines)

    def remove(self, text: str, empties: Empties) -> str:
        found = re.search(r"\r?\n".join(map(re.escape, self.lines.split("\n"))), text)
        return blocks.cut(text, *found.span()) if found else text


@dataclass(frozen=True)
class TomlServer(_Text):
    command: Sequence[str]
    replace: bool = False
    what: str = "MCP server"

    def is_in(self, text: str) -> bool:
        return starts_mem(_toml_server(text))

    def add(self, text: str) -> str:
        if self.is_in(text):
            if not self.replace or _toml_server(text).get("command") == self.command[0]:
                return text
            text = self.remove(text, {})
        elif _toml_server(text) is not None:
            raise InvalidInputError("Another server in it is named mem.")
        longer = blocks.append(text, self._table())
        try:
            tomllib.loads(longer)
        except tomllib.TOMLDecodeError as error:
            raise InvalidInputError("Its `mcp_servers` is an inline table, which no later line can extend.") from error
        return longer

    def remove(self, text: str, empties: Empties) -> str:
        if not self.is_in(text):
            return text
        # The table and its subtables, each up to its last line that is neither blank nor a comment.
        table = r"^\[mcp_servers\.mem(\.[^\]\r\n]+)?\][^\r\n]*((\r?\n[ \t]*(#[^\r\n]*)?)*?\r?\n[ \t]*[^\s#\[][^\r\n]*)*"
        for found in reversed(list(re.finditer(table, text, re.MULTILINE))):
            text = blocks.cut(text, *found.span())
        if _toml_server(text) is not None:
            raise InvalidInputError("The server is not written as a table `[mcp_servers.mem]`.")
        return text

    def _table(self) -> str:
        program, arguments = (json.dumps(value, ensure_ascii=False) for value in (self.command[0], self.command[1:]))
        return f"[mcp_servers.mem]\ncommand = {program}\nargs = {arguments}"


def _toml_server(text: str) -> Any:
    try:
        servers = tomllib.loads(text).get("mcp_servers", {})
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"It is not valid TOML: {error}.") from error
    if not isinstance(servers, dict):
        raise InvalidInputError("`mcp_servers` is not a table.")
    return servers.get("mem")


def command_line(entry: Any) -> str:
    """Return the command line of a server or a hook, however its client spells it."""
    values = [entry.get("command"), entry.get("args")] if isinstance(entry, dict) else []
    return " ".join(str(word) for value in values if value for word in (value if isinstance(value, list) else [value]))


def starts_mem(entry: Any) -> bool:
    return re.search(r"(^|[\s/\\])(mem(\.exe)?|memreplay\S*)\s(.*\s)?mcp(\s|$)", command_line(entry)) is not None
