"""Putting the server together."""

import inspect
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fastmcp import FastMCP
from fastmcp.tools import FunctionTool, Tool
from mcp_types import ToolAnnotations

import memreplay
from mcp_server.middleware import Forgiving
from mcp_server.tools import Folder, Tools
from memreplay import render
from memreplay.render import reports

INSTRUCTIONS = (
    "This project's memory, shared with the team through git. Call get_context before real work. Use save_memory for "
    "decisions, the user's corrections, root causes and failed attempts, and for a task_summary when you hand work "
    "over. Save no secrets, and nothing that the code says. Current code and the user outrank memory."
)

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_DELETES = ToolAnnotations(destructive_hint=True, idempotent_hint=True, open_world_hint=False)
_RESOURCES: dict[str, tuple[str, Callable[[memreplay.Project], str]]] = {
    "index": ("One line a memory.", lambda project: project.index().text or "No memories."),
    "resume": ("Where work stands.", lambda project: project.resume().text),
    "commands": ("Commands, and whether they passed.", lambda project: _entries(project, "verified_command")),
    "questions": ("Questions that are not resolved.", lambda project: _entries(project, "open_question")),
}
_RESOURCE_ROWS = 200
_INVALID = b'{"id": null, "method": null}\n'  # which the SDK answers as an invalid request


def build(home: str | None) -> FastMCP:
    tools = Tools(home)
    server = FastMCP("mem", INSTRUCTIONS, version=memreplay.__version__, middleware=[Forgiving()])
    for tool in (tools.get_context, tools.search_memory, tools.get_memory, tools.query_memory):
        server.add_tool(_tool(tool, _READS))
    for write in (tools.save_memory, tools.update_memory):
        server.add_tool(_tool(write, _WRITES))
    server.add_tool(_tool(tools.delete_memory, _DELETES))

    def recall(question: str, project: Folder = "") -> str:
        """Answer a question from memory in a few sentences, with the ids of the sources."""
        return tools.answer(project, lambda p: p.recall(question).text)

    if memreplay.recall_is_configured():
        server.add_tool(_tool(recall, ToolAnnotations(read_only_hint=True)))

    for name, (about, read) in _RESOURCES.items():
        offer = server.resource(f"mem://{name}", name=name, description=about, mime_type="text/plain")
        offer(partial(tools.answer, None, read))

    @server.resource("mem://memory/{id}", mime_type="text/plain")
    def memory(id: str) -> str:
        """One memory, whole."""
        return tools.answer(None, lambda project: render.detail(project.show(id)))

    @server.prompt
    def seed() -> str:
        """Write this project's first memories, from its history, code and reviews."""
        return tools.answer(None, lambda project: project.seed().text)

    @server.prompt
    def tidy() -> str:
        """Work through what needs settling in this project's memory."""
        return tools.answer(None, lambda project: reports.brief(project.tidy()))

    return server


def serve(home: str | None) -> None:
    server, (reading, writing) = build(home), os.pipe()
    threading.Thread(target=_relay, args=[os.dup(0), writing], daemon=True).start()
    os.dup2(reading, 0)
    server.run("stdio", show_banner=False, log_level="ERROR")  # the banner also asks PyPI for a newer fastmcp


def _relay(source: int, sink: int) -> None:
    """Pass the input on, less a first request that its client gave up on while the server was starting.

    The first request fixes the version of the protocol, so the older handshake that follows it would be refused.
    """
    with suppress(OSError), open(source, "rb") as client, open(sink, "wb") as server:
        first, _, rest = client.peek().partition(b"\n")
        if b'"server/discover"' in first and b'"initialize"' in rest:
            client.readline()
        for line in filter(bytes.strip, client):
            server.write(_answerable(line))
            server.flush()


def _answerable(line: bytes) -> bytes:
    """The SDK drops a batch and a line that is not JSON in silence, which leaves their client waiting."""
    try:
        sent = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return _INVALID
    if not isinstance(sent, list):
        return line
    return b"".join(f"{json.dumps(message)}\n".encode() for message in sent) or _INVALID


def _entries(project: memreplay.Project, type: str) -> str:
    memories = project.memories(types=[type], limit=_RESOURCE_ROWS)
    return render.entries([memory for memory in memories if memory.status != "resolved"]) or "None."


class _LeanTool(FunctionTool):
    def get_meta(self) -> Any:
        """Leave out fastmcp's own tags, which say nothing and count towards the size of the list."""
        return None


def _tool(function: Callable[..., str], annotations: ToolAnnotations) -> Tool:
    # With an output schema, Claude Code would show the model escaped JSON in place of the text.
    description = " ".join((inspect.getdoc(function) or "").split())
    tool = _LeanTool.from_function(function, description=description, annotations=annotations, output_schema=None)
    tool.parameters.pop("additionalProperties", None)  # still refused, with a list of the right names
    # "Or null" and an empty default go: that an argument is not required says as much.
    for name, schema in tool.parameters["properties"].items():
        options = [option for option in schema.pop("anyOf", []) if option != {"type": "null"}]
        kept = {key: value for key, value in schema.items() if value or key != "default"}
        tool.parameters["properties"][name] = (options[0] if options else {}) | kept
    return tool
