"""The parts that go into a JSON file of settings: servers, hooks and permissions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memreplay.clients.jsonc import Document, Route
from memreplay.setup.parts import Part, command_line, outdated, starts_mem

FALLBACK = "command -v mem >/dev/null || "
_HOOK_COMMAND = re.compile(r"""(^|[\s/\\'"])(mem(\.exe)?|memreplay)['"]? hook\b""")
_HOOK_BY_PATH = r"(command -v mem >/dev/null \|\| |try \{ & )?('.*|\S*)[/\\]mem(\.exe)?'? hook\b"
_COMMANDS = ("command", "commandWindows", "bash", "powershell")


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
