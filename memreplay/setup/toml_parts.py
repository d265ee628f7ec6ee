"""The parts that go into a TOML file of settings, whose comments and layout stay."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.clients.site import toml_values
from memreplay.setup.parts import Part, outdated, starts_mem
from memreplay.values import documents

_HEADER = r"""^[ \t]*\[[ \t]*mcp_servers[ \t]*\.[ \t]*(["']?)mem\1[ \t]*(\.[^\]\r\n]+)?\][^\r\n]*"""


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
