"""The kinds of thing that mem adds to a file. Each takes the file's text and returns it, and `remove` undoes `add`.

An entry that the user has adapted, such as a server started through `uvx`, counts as present and is kept.
"""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from cli.setup.jsonc import Document, Route, prefixes
from memreplay import InvalidInputError, blocks

# What was empty before mem wrote in it, and so outlives mem's entries: a route as JSON, and the space that it held.
Empties = Mapping[str, str]

OWN_FILE_MARK = "<!-- Written by `mem setup`. Delete this line to keep your own edits. -->"

_HOOK_COMMAND = re.compile(r"""(^|[\s/\\'"])(mem(\.exe)?|memreplay)['"]? hook\b""")


class Part(Protocol):
    @property
    def what(self) -> str:
        """Its name in a report."""

    def is_in(self, text: str) -> bool:
        """Whether it is there, even in part or in an older form."""

    def add(self, text: str) -> str: ...

    def remove(self, text: str, empties: Empties) -> str: ...

    def empties(self, text: str) -> Empties: ...


class _Json:
    """Removing an entry also removes the objects and arrays that were made to hold it."""

    def _routes(self) -> Sequence[Route]:
        """The objects and arrays that it writes in."""
        raise NotImplementedError

    def _found(self, document: Document) -> Sequence[Route]:
        """Where mem's entries are, in the file's order."""
        raise NotImplementedError

    def _add(self, document: Document) -> None:
        raise NotImplementedError

    def is_in(self, text: str) -> bool:
        return bool(self._found(Document(text)))

    def add(self, text: str) -> str:
        self._add(document := Document(text))
        return document.text

    def remove(self, text: str, empties: Empties) -> str:
        document = Document(text)
        if not (found := self._found(document)):
            return text
        for entry in reversed(found):
            for route in prefixes(entry):
                if route != entry and (document.inside(route) or "").strip():
                    break
                if route != entry and (space := empties.get(json.dumps(route))) is not None:
                    document.fill(route, space)
                    break
                if not route:
                    return document.without_value()
                document.delete(route)
        return document.text

    def empties(self, text: str) -> Empties:
        if not (document := Document(text)).had_value:
            return {}
        insides = {json.dumps(each): document.inside(each) for route in self._routes() for each in prefixes(route)}
        return {route: inside for route, inside in insides.items() if inside is not None and not inside.strip()}


@dataclass(frozen=True)
class Server(_Json):
    """With `replace`, the command is brought up to date: in personal settings it is a path, which can move."""

    table: Route
    entry: dict[str, Any]
    replace: bool = False
    what: str = "MCP server"

    def _routes(self) -> Sequence[Route]:
        return [self.table]

    def _found(self, document: Document) -> Sequence[Route]:
        return [(*self.table, "mem")] if _starts_mem(document.get((*self.table, "mem"))) else []

    def _add(self, document: Document) -> None:
        route = (*self.table, "mem")
        if document.get(route) is None:
            document.set(route, self.entry)
        elif not self._found(document):
            raise InvalidInputError("Another server in it is named mem.")
        elif self.replace:
            for key in self.entry.keys() & {"command", "args"}:
                document.set((*route, key), self.entry[key])


@dataclass(frozen=True)
class Listed(_Json):
    """Strings in an array."""

    what: str
    route: Route
    values: Sequence[str]

    def _routes(self) -> Sequence[Route]:
        return [self.route]

    def _found(self, document: Document) -> Sequence[Route]:
        listed = document.get(self.route, list) or []
        return [(*self.route, index) for index, value in enumerate(listed) if value in self.values]

    def _add(self, document: Document) -> None:
        for value in self.values:
            if value not in (document.get(self.route, list) or []):
                document.append(self.route, value)


@dataclass(frozen=True)
class Hooks(_Json):
    """One handler an event. Claude Code nests handlers in groups that have the matcher; Cursor lists them flat.

    `replace` is as for a server.
    """

    events: Mapping[str, str | None]
    command: str
    nested: bool
    replace: bool = False
    what: str = "hooks"

    def _routes(self) -> Sequence[Route]:
        return [("hooks", event) for event in self.events]

    def _found(self, document: Document) -> Sequence[Route]:
        events = document.get(("hooks",), dict) or {}
        found = [route for event in events for route in self._handlers(document, event)]
        # A group that holds only mem's handler goes as a whole, matcher and all.
        return [route[:3] if len(route) > 3 and len(document.get(route[:-1])) == 1 else route for route in found]

    def _handlers(self, document: Document, event: str) -> list[Route]:
        entries = document.get(("hooks", event))
        routes: list[Route] = []
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            if _is_mem_hook(entry):
                routes.append(("hooks", event, index))
            elif isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list):
                routes += [("hooks", event, index, "hooks", at) for at, each in enumerate(group) if _is_mem_hook(each)]
        return routes

    def _add(self, document: Document) -> None:
        for event, matcher in self.events.items():
            if handlers := self._handlers(document, event):
                if self.replace:
                    document.set((*handlers[0], "command"), self.command)
                continue
            handler = {"command": self.command, "timeout": 10}
            entry = {"hooks": [{"type": "command", **handler}]} if self.nested else handler
            document.append(("hooks", event), ({"matcher": matcher} if matcher else {}) | entry)


@dataclass(frozen=True)
class Version(_Json):
    """The `version` that Cursor requires of a hooks file. It goes once it is alone, unless it was there first."""

    what: str = "hooks"

    def _routes(self) -> Sequence[Route]:
        return []

    def _found(self, document: Document) -> Sequence[Route]:
        return [("version",)] if document.get(()) == {"version": 1} else []

    def _add(self, document: Document) -> None:
        if document.get(("version",)) is None:
            document.set(("version",), 1)

    def is_in(self, text: str) -> bool:
        return False  # it is no sign of mem

    def remove(self, text: str, empties: Empties) -> str:
        return text if "version" in empties else super().remove(text, empties)

    def empties(self, text: str) -> Empties:
        return {"version": ""} if Document(text).get(("version",)) else {}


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
        return _starts_mem(_toml_server(text))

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


def _words(entry: Any) -> str:
    """Return the command line of a server or a hook, however its client spells it."""
    values = [entry.get("command"), entry.get("args")] if isinstance(entry, dict) else []
    return " ".join(str(word) for value in values if value for word in (value if isinstance(value, list) else [value]))


def _starts_mem(entry: Any) -> bool:
    return re.search(r"(^|[\s/\\])(mem(\.exe)?|memreplay\S*)\s(.*\s)?mcp(\s|$)", _words(entry)) is not None


def _is_mem_hook(entry: Any) -> bool:
    return _HOOK_COMMAND.search(_words(entry)) is not None
