"""The parts that are entries in a JSON file."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.clients.jsonc import Document, Route, prefixes
from memreplay.clients.parts import Empties, command_line, starts_mem

FALLBACK = "command -v mem >/dev/null || "

_HOOK_COMMAND = re.compile(r"""(^|[\s/\\'"])(mem(\.exe)?|memreplay)['"]? hook\b""")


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
        return [(*self.table, "mem")] if starts_mem(document.get((*self.table, "mem"))) else []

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

    A fallback starts mem by its path, where its name is not found. It lives beside the usual handler.
    """

    events: Sequence[tuple[str, str]]
    command: str
    nested: bool = True

    @property
    def what(self) -> str:
        return "hooks by full path" if self.command.startswith(FALLBACK) else "hooks"

    def _routes(self) -> Sequence[Route]:
        return [("hooks", event) for event, _ in self.events]

    def _found(self, document: Document) -> Sequence[Route]:
        events = document.get(("hooks",), dict) or {}
        found = [route for event in events for route in self._handlers(document, event)]
        # A group that holds only mem's handler goes as a whole, matcher and all.
        return [route[:3] if len(route) > 3 and len(document.get(route[:-1])) == 1 else route for route in found]

    def _is_ours(self, handler: Any) -> bool:
        command = command_line(handler)
        return bool(_HOOK_COMMAND.search(command)) and command.startswith(FALLBACK) == self.command.startswith(FALLBACK)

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
            if handlers := self._handlers(document, event):
                if self.command.startswith(FALLBACK):  # the path can have moved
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
