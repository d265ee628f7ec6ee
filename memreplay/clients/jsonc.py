"""Editing JSON, with or without comments and trailing commas, by splicing its text.

Every byte outside an edit stays, new values follow the file's own layout, and `delete` undoes `append`.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.values.documents import line_end, with_paragraph, without_paragraph

Route = tuple[str | int, ...]

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SPACE = " \t\r\n"
_MAX_DEPTH = 100
_decode = json.JSONDecoder().raw_decode


@dataclass
class _Node:
    """`lead` is where its key starts, or `start` without one. `comma` is the offset of the comma after it."""

    value: Any
    start: int
    end: int
    lead: int
    comma: int | None = None
    children: dict[str | int, "_Node"] = field(default_factory=dict)


class Document:
    """A text without a value counts as an empty object.

    Plain JSON, which can be megabytes of a client's history, is taken apart only along the routes that are asked for.
    """

    def __init__(self, text: str) -> None:
        self._load(with_paragraph(text, "{}") if _GAP.fullmatch(text) else text)

    def get(self, route: Route, kind: type = object) -> Any:
        """Return the value at `route`, or None. One that is not of this kind is an error."""
        node = self._find(route)
        if node and not isinstance(node.value, kind):
            raise _wrong_kind(route, kind)
        return node.value if node else None

    def inside(self, route: Route) -> str | None:
        """Return what is between the brackets of the object or array at `route`."""
        node = self._find(route)
        return self.text[node.start + 1 : node.end - 1] if node and isinstance(node.value, dict | list) else None

    def set(self, route: Route, value: Any) -> None:
        """Give `route` this value, making the objects on the way."""
        if node := self._find(route):
            if node.value != value:
                self._splice((node.start, node.end, self._written(value, self._own_line(node))))
        elif self.get(route[:-1], dict) is None:
            self.set(route[:-1], {route[-1]: value})
        else:
            self._insert(self._at(route[:-1]), f"{json.dumps(route[-1], ensure_ascii=False)}: ", value)

    def append(self, route: Route, value: Any) -> None:
        """Add to the array at `route`, making it if need be."""
        if self.get(route, list) is None:
            self.set(route, [value])
        else:
            self._insert(self._at(route), "", value)

    def delete(self, route: Route) -> None:
        node, parent = self._at(route), self._at(route[:-1])
        earlier = [each.comma for each in parent.children.values() if each.comma and each.comma < node.lead]
        start = len(self.text[: node.lead].rstrip(_SPACE))
        gap = self.text[max([parent.start, *earlier]) + 1 : start]
        if _GAP.fullmatch(f"{gap}.") and self.text[node.end :].partition("\n")[0].strip(f"{_SPACE},"):
            start = node.lead  # the line before ends in a comment, which the rest of this line must not join
        comma = earlier[-1] if node.comma is None and earlier else node.comma
        self._splice((start, node.end, ""), *([] if comma is None else [(comma, comma + 1, "")]))

    def without_value(self) -> str:
        """Return what is around the top value: comments, or nothing."""
        return without_paragraph(self.text, self._root.start, self._root.end)

    def _insert(self, parent: _Node, key: str, value: Any) -> None:
        last = next(reversed(parent.children.values()), None)
        after_comments = len(self.text[: parent.end - 1].rstrip(_SPACE))
        if last is None:
            outer = self._indent(parent.start)
            item = self._line_end + outer + self._step + key + self._written(value, outer + self._step)
            if after_comments == parent.start + 1:
                self._splice((after_comments, parent.end - 1, item + self._line_end + outer))
            else:
                self._splice((after_comments, after_comments, item))
        elif (indent := self._own_line(last)) is None:
            item = key + self._written(value, None)
            at = last.end if last.comma is None else last.comma + 1
            self._splice((at, at, f", {item}" if last.comma is None else f" {item},"))
        else:
            item = self._line_end + indent + key + self._written(value, indent)
            if last.comma is None:
                self._splice((last.end, last.end, ","), (after_comments, after_comments, item))
            else:
                self._splice((after_comments, after_comments, f"{item},"))

    def _written(self, value: Any, indent: str | None) -> str:
        """Return `value` for a line with that indent, or all on one line."""
        flat = json.dumps(value, ensure_ascii=False)
        if indent is None or (isinstance(value, list) and len(flat) < 40):
            return flat
        if isinstance(value, dict) and value:
            items = [
                f"{json.dumps(key, ensure_ascii=False)}: {self._written(item, indent + self._step)}"
                for key, item in value.items()
            ]
        elif isinstance(value, list):
            items = [self._written(item, indent + self._step) for item in value]
        else:
            return flat
        newline = self._line_end + indent
        return flat[0] + ",".join(newline + self._step + item for item in items) + newline + flat[-1]

    def _indent(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _own_line(self, node: _Node) -> str | None:
        """Return the indent of a node that starts a line."""
        indent = self._indent(node.lead)
        return indent if self.text.endswith(f"\n{indent}", 0, node.lead) else None

    def _find(self, route: Route) -> _Node | None:
        node = self._root
        for depth, step in enumerate(route):
            if not isinstance(node.value, kind := dict if isinstance(step, str) else list):
                raise _wrong_kind(route[:depth], kind)
            if step not in node.children:
                return None
            node = node.children[step]
            if self._is_plain and not node.children:
                node.children = self._read(node.start).children
        return node

    def _at(self, route: Route) -> _Node:
        node = self._find(route)
        assert node is not None
        return node

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, key=lambda edit: edit[0])[::-1]:
            text = text[:start] + new + text[end:]
        self._load(text)

    def _load(self, text: str) -> None:
        self.text, self._is_plain = text, _is_plain(text)
        self._root = self._read(self._skip(0))
        if (end := self._skip(self._root.end)) != len(text):
            raise _invalid(json.JSONDecodeError("Extra data", text, end))
        self._line_end = line_end(text)
        first = next(iter(self._root.children.values()), None)
        self._step = (first and self._own_line(first)) or "  "

    def _read(self, start: int) -> _Node:
        try:
            return self._parse(start, 0)
        except json.JSONDecodeError as error:
            raise _invalid(error) from error
        except ValueError as error:
            raise InvalidInputError("A number in it is too long.") from error

    def _skip(self, offset: int) -> int:
        gap = _GAP.match(self.text, offset)
        assert gap is not None
        return gap.end()

    def _parse(self, start: int, depth: int) -> _Node:
        text = self.text
        if (depth and self._is_plain) or not text.startswith(("{", "["), start):
            value, end = _decode(text, start)
            return _Node(value, start, end, start)
        if depth > _MAX_DEPTH:
            raise json.JSONDecodeError("Nested too deeply", text, start)
        is_object = text[start] == "{"
        close = "}" if is_object else "]"
        children: dict[str | int, _Node] = {}
        at = self._skip(start + 1)
        while not text.startswith(close, at):
            lead = at
            key: str | int = len(children)
            if is_object:
                key, at = self._key(at)
                if key in children:
                    raise json.JSONDecodeError(f"The key {json.dumps(key)[:60]} appears twice", text, lead)
            child = children[key] = self._parse(at, depth + 1)
            child.lead = lead
            at = self._skip(child.end)
            if text.startswith(",", at):
                child.comma, at = at, self._skip(at + 1)
            elif not text.startswith(close, at):
                raise json.JSONDecodeError(f"Expecting ',' or '{close}'", text, at)
        values = {key: child.value for key, child in children.items()}
        return _Node(values if is_object else list(values.values()), start, at + 1, start, children=children)

    def _key(self, start: int) -> tuple[str, int]:
        """Return a key and where its value starts."""
        if not self.text.startswith('"', start):
            raise json.JSONDecodeError("Expecting a key in double quotes", self.text, start)
        key, end = _decode(self.text, start)
        if not self.text.startswith(":", colon := self._skip(end)):
            raise json.JSONDecodeError("Expecting ':'", self.text, colon)
        return key, self._skip(colon + 1)


def _is_plain(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _invalid(error: json.JSONDecodeError) -> InvalidInputError:
    return InvalidInputError(f"Line {error.lineno} is not valid JSON: {error.msg}.")


def _wrong_kind(route: Route, kind: type) -> InvalidInputError:
    name = f"`{'.'.join(map(str, route))}`" if route else "The top level"
    return InvalidInputError(f"{name} is not {'an object' if kind is dict else 'an array'}.")
