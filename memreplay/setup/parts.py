"""The kinds of thing that mem adds to a file. Each takes the file's text and returns it, and `remove` undoes `add`.

An entry that the user has adapted, such as a server started through `uvx`, counts as present and is kept.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.clients.jsonc import Document, Route
from memreplay.clients.site import toml_values
from memreplay.values import documents

OWN_FILE_MARK = "<!-- Written by `mem setup`. Delete this line to keep your own edits. -->"
_BY_PATH = r"(?:(?:[A-Za-z]:)?[/\\].*[/\\])?mem(?:\.exe)? mcp(?: --root \$\{workspaceFolder\})?"
FALLBACK = "command -v mem >/dev/null || "

_HOOK_COMMAND = re.compile(r"""(^|[\s/\\'"])(mem(\.exe)?|memreplay)['"]? hook\b""")
_HOOK_BY_PATH = r"(command -v mem >/dev/null \|\| |try \{ & )?('.*|\S*)[/\\]mem(\.exe)?'? hook\b"
_COMMANDS = ("command", "commandWindows", "bash", "powershell")
_HEADER = r"""^[ \t]*\[[ \t]*mcp_servers[ \t]*\.[ \t]*(["']?)mem\1[ \t]*(\.[^\]\r\n]+)?\][^\r\n]*"""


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


class _Json(Part):
    """Removing an entry also removes the objects and arrays that were made to hold it."""

    def _found(self, document: Document) -> Sequence[Route]:
        """Where mem's entries are, in the file's order."""
        raise NotImplementedError

    def _add(self, document: Document) -> None:
        raise NotImplementedError

    def is_in(self, text: str) -> bool:
        return bool(self.entries(text))

    def entries(self, text: str) -> list[Any]:
        return list(map((document := Document(text)).get, self._found(document)))

    def add(self, text: str) -> str:
        self._add(document := Document(text))
        return document.text

    def remove(self, text: str) -> str:
        document = Document(text)
        if not (found := self._found(document)):
            return text
        for entry in reversed(found):
            for route in (entry[:length] for length in range(len(entry), -1, -1)):
                if route != entry and (document.inside(route) or "").strip():
                    break
                if not route:
                    return document.without_value()
                document.delete(route)
        return document.text


@dataclass(frozen=True)
class Server(_Json):
    """A server is `entry` with its `options`. `outdated` says what changes in one that is there already."""

    table: Route
    entry: dict[str, Any]
    personal: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    what: str = "MCP server"

    def _found(self, document: Document) -> Sequence[Route]:
        return [(*self.table, "mem")] if starts_mem(document.get((*self.table, "mem"))) else []

    def _add(self, document: Document) -> None:
        route = (*self.table, "mem")
        if (present := document.get(route)) is None:
            document.set(route, {**self.entry, **self.options})
        else:
            for key, value in outdated(present, self.entry, self.options, self.personal).items():
                document.set((*route, key), value)


@dataclass(frozen=True)
class Listed(_Json):
    """Strings in an array."""

    what: str
    route: Route
    values: Sequence[str]

    def _found(self, document: Document) -> Sequence[Route]:
        listed = document.get(self.route, list) or []
        return [(*self.route, index) for index, value in enumerate(listed) if value in self.values]

    def _add(self, document: Document) -> None:
        for value in self.values:
            if value not in (document.get(self.route, list) or []):
                document.append(self.route, value)


@dataclass(frozen=True)
class Hooks(_Json):
    """One handler an event. Most clients nest handlers in groups that have the matcher; some list them flat.

    `formerly` has the commands and matchers of earlier releases, which are replaced. A command that the user adapted
    is kept, and so is a matcher that they gave it. In personal settings the command holds a path, which can move.
    A fallback starts mem by its path where its name is not found, and lives beside the usual handler.
    """

    events: Sequence[tuple[str, str]]
    handler: Mapping[str, Any]
    nested: bool = True
    personal: bool = False
    formerly: Sequence[str] = ()
    what: str = "hooks"

    def _found(self, document: Document) -> Sequence[Route]:
        events = document.get(("hooks",), dict) or {}
        found = [route for event in events for route in self._handlers(document, event)]
        # A group that holds only mem's handler goes as a whole, matcher and all.
        return [route[:3] if len(route) > 3 and len(document.get(route[:-1])) == 1 else route for route in found]

    def _is_ours(self, handler: Any) -> bool:
        return bool(_HOOK_COMMAND.search(command_line(handler))) and _is_fallback(handler) == _is_fallback(self.handler)

    def _handlers(self, document: Document, event: str) -> list[Route]:
        entries = document.get(("hooks", event))
        routes: list[Route] = []
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            if self._is_ours(entry):
                routes.append(("hooks", event, index))
            elif isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list):
                routes += [("hooks", event, index, "hooks", at) for at, each in enumerate(group) if self._is_ours(each)]
        return routes

    def _add(self, document: Document) -> None:
        for event, matcher in self.events:
            if not (routes := self._handlers(document, event)):
                self._append(document, event, matcher, self.handler)
                continue
            route, command = routes[0], command_line(document.get(routes[0]))
            is_mems = command == command_line(self.handler)
            is_outdated = not is_mems and (
                command in self.formerly or (self.personal and re.match(_HOOK_BY_PATH, command))
            )
            for key in filter(self.handler.__contains__, _COMMANDS):
                if is_outdated or (is_mems and document.get((*route, key)) is None):
                    document.set((*route, key), self.handler[key])
            handler, theirs = document.get(route), [document.get((*each[:3], "matcher")) for each in routes]
            if not (is_mems or is_outdated or theirs[0] in self.formerly) or _covers(theirs, matcher):
                continue
            if len(route) > 3 and len(document.get(route[:-1])) > 1:  # the group's matcher is also another hook's
                document.delete(route)
                self._append(document, event, matcher, handler)
            else:
                document.set((*route[:3], "matcher"), matcher)

    def _append(self, document: Document, event: str, matcher: str, handler: Mapping[str, Any]) -> None:
        entry = {"hooks": [dict(handler)]} if self.nested else dict(handler)
        document.append(("hooks", event), ({"matcher": matcher} if matcher else {}) | entry)


def _is_fallback(handler: Any) -> bool:
    return command_line(handler).startswith(FALLBACK)


def _covers(matchers: Sequence[object], needed: str) -> bool:
    """Whether these name every tool that is needed. Where mem sets no matcher, any is the user's choice."""
    names = {name for matcher in matchers for name in re.findall(r"[\w.*-]+", str(matcher or "*"))}
    return not needed or bool(names & {"*", ".*"}) or names >= set(needed.split("|"))


@dataclass(frozen=True)
class Header(_Json):
    """A top-level value that the client expects. It may be the user's, so it goes only if it is alone."""

    what: str
    key: str
    value: object

    def _found(self, document: Document) -> Sequence[Route]:
        return [(self.key,)] if document.get((self.key,)) == self.value else []

    def _add(self, document: Document) -> None:
        if document.get((self.key,)) is None:
            document.set((self.key,), self.value)

    def is_in(self, text: str) -> bool:
        return False  # it is no sign of mem

    def remove(self, text: str) -> str:
        return super().remove(text) if Document(text).get(()) == {self.key: self.value} else text


VERSION = Header("hooks", "version", 1)


@dataclass(frozen=True)
class Permission(_Json):
    """Has opencode ask before it runs a tool, unless the user has a rule for that tool or for all."""

    tool: str
    what: str = "tool permissions"

    def _found(self, document: Document) -> Sequence[Route]:
        rules = document.get(("permission",))
        return [("permission", self.tool)] if isinstance(rules, dict) and rules.get(self.tool) == "ask" else []

    def _add(self, document: Document) -> None:
        rules = document.get(("permission",)) or {}
        if isinstance(rules, dict) and not rules.keys() & {self.tool, "mem_*"} and rules.get("*", "allow") == "allow":
            document.set(("permission", self.tool), "ask")


@dataclass(frozen=True)
class TomlServer(Part):
    """The table `[mcp_servers.mem]`. The fields are those of `Server`."""

    entry: dict[str, Any]
    personal: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    what: str = "MCP server"

    def is_in(self, text: str) -> bool:
        return starts_mem(_server(text))

    def entries(self, text: str) -> list[Any]:
        return [_server(text)]

    def add(self, text: str) -> str:
        if (present := _server(text)) is None:
            return self._appended(text)
        if not (changes := outdated(present, self.entry, self.options, self.personal)):
            return text
        document = _editable(text)
        document["mcp_servers"]["mem"].update(changes)
        return _written(document, text)

    def remove(self, text: str) -> str:
        """tomlkit would take the comments below a table with it, so it only empties the table."""
        if not self.is_in(text):
            return text
        document = _editable(text)
        if re.search(_HEADER, text, re.MULTILINE):
            _empty(document["mcp_servers"]["mem"])
        else:
            del document["mcp_servers"]["mem"]
        text = _written(document, text)
        for header in reversed(list(re.finditer(_HEADER, text, re.MULTILINE))):
            text = documents.without_paragraph(text, *header.span())
        if _server(text) is not None:
            raise InvalidInputError("The server is not written as one table `[mcp_servers.mem]`.")
        return text

    def _appended(self, text: str) -> str:
        import tomlkit

        longer = documents.with_paragraph(
            text, tomlkit.dumps({"mcp_servers": {"mem": {**self.entry, **self.options}}}).strip()
        )
        try:
            tomllib.loads(longer)
        except tomllib.TOMLDecodeError as error:
            raise InvalidInputError("Its `mcp_servers` is an inline table, which no later line can extend.") from error
        return longer


@dataclass(frozen=True)
class TomlSetting(Part):
    """A top-level key, which has to come before every table. The user's own value for it is kept."""

    what: str
    line: str

    def add(self, text: str) -> str:
        if tomllib.loads(self.line).keys() <= toml_values(text).keys():
            return text
        directive = "".join(re.findall(r"\A#:.*\n", text))  # such as #:schema, which must stay first
        return directive + self.line + documents.line_end(text) + text.removeprefix(directive)

    def remove(self, text: str) -> str:
        return re.sub(rf"{re.escape(self.line)}(\r?\n)?", "", text, count=1)


def _server(text: str) -> Any:
    if not isinstance(servers := toml_values(text).get("mcp_servers", {}), dict):
        raise InvalidInputError("`mcp_servers` is not a table.")
    return servers.get("mem")


def _editable(text: str) -> Any:
    import tomlkit

    return tomlkit.parse(text if text.endswith("\n") else text + documents.line_end(text))


def _written(document: Any, original: str) -> str:
    """tomlkit ends its new lines with LF, whatever the file's others end with."""
    text: str = document.as_string()
    if original.count("\n") == original.count("\r\n") > 0:
        text = re.sub(r"(?<!\r)\n", "\r\n", text)
    return text if original.endswith("\n") else text.removesuffix("\n").removesuffix("\r")


def _empty(table: Any) -> None:
    from tomlkit.items import Table

    for key, value in list(table.items()):
        if isinstance(value, Table) and not value.is_super_table():
            _empty(value)
        else:
            del table[key]
