"""The server: its tools, resources and prompts, and reading what clients and models really send.

The schemas stay strict, since agents pay for each byte.
"""

import ast
import inspect
import json
import os
import re
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import pydantic
from fastmcp import FastMCP
from fastmcp.exceptions import FastMCPError, NotFoundError, ToolError, ValidationError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import FunctionTool, Tool
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, ToolAnnotations

import memreplay
from mcp_server.tools import Folder, Tools
from memreplay import FIELDS, render
from memreplay.render import one_line, reports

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
# Gemini CLI adds this to every schema for its own scheduling, and then passes it on.
_OF_THE_CLIENT = ("wait_for_previous",)
_CALL_TAGS = ("parameter", "invoke", "function", "function_calls", "tool_call", "arg_value")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LIST = r"""\s*\[\s*(?:["'\]]|null\b|\d+\s*(?:,|\]\s*\Z))"""  # unlike [id]/page.tsx
_TAIL = 20_000  # characters: room for the other arguments of a call
# The specification had a code of its own for an unknown resource until this version.
_NO_RESOURCE, _RETIRED_IN = -32002, "2026-07-28"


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
    return "\n".join(f"- {render.entry(memory, 200)}" for memory in memories if memory.status != "resolved") or "None."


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


class Forgiving(Middleware):
    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        tool = context.fastmcp_context and await context.fastmcp_context.fastmcp.get_tool(context.message.name)
        if not tool:
            return await call_next(context)
        schemas, required = tool.parameters["properties"], tool.parameters.get("required", ())
        arguments: dict[str, Any] = {}
        sent = context.message.arguments or {}
        for name, value in sent.items():
            if name not in schemas and f"{name}s" in schemas and f"{name}s" not in sent:  # `id` for `ids`
                name += "s"
            if name not in schemas:
                arguments |= {} if name in _OF_THE_CLIENT else {name: value}
            elif name in required or not _is_blank(name, value, schemas[name]):
                arguments[name] = _typed(value, schemas[name]["type"])
        if not (tool.annotations and tool.annotations.read_only_hint):
            _refuse_markup(arguments, schemas)
        try:
            return await call_next(context.copy(message=context.message.model_copy(update={"arguments": arguments})))
        except ValidationError as error:
            if not isinstance(error.__cause__, pydantic.ValidationError):
                raise
            # Pydantic's own report takes several lines, links to its docs and repeats the input.
            faults = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.__cause__.errors()[:5])
            said = f"{faults.replace('valid tuple', 'list')}. The arguments are: {', '.join(schemas)}."
            raise ToolError(one_line(said)) from error

    async def on_read_resource(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        try:
            return await call_next(context)
        except (NotFoundError, FastMCPError) as error:
            cause: BaseException = error
            while cause.__cause__ and not isinstance(cause, memreplay.MemError):
                cause = cause.__cause__
            if not isinstance(cause, NotFoundError | memreplay.NotFoundError):
                raise
            request = context.fastmcp_context and context.fastmcp_context.request_context
            code = _NO_RESOURCE if request and request.protocol_version < _RETIRED_IN else INVALID_PARAMS
            raise MCPError(code, one_line(str(error)), {"uri": str(context.message.uri)}) from error


def _is_blank(name: str, value: Any, schema: Mapping[str, Any]) -> bool:
    """Whether it stands for an argument that was left out. An empty text or list is not: it clears its field."""
    if value == "":
        return "default" in schema if schema["type"] == "string" else schema["type"] != "array"
    is_prose = name == "query" or (schema["type"] == "string" and name in FIELDS and FIELDS[name].shape == "text")
    return value is None or (value == "null" and not is_prose)


def _typed(value: Any, kind: str) -> Any:
    if kind == "string" and type(value) is int:
        return str(value)
    if kind != "array":
        return value
    if isinstance(value, str) and re.match(_LIST, value):
        value = _parsed(value.strip())
    elif type(value) in (str, int):
        value = [value]
    return [_typed(item, "string") for item in value if item not in (None, "")] if isinstance(value, list) else value


def _parsed(text: str) -> Any:
    """Read a list as JSON or Python spells it. Any other text is left to be refused."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return text


def _refuse_markup(arguments: Mapping[str, Any], names: Collection[str]) -> None:
    """A model that closes an argument wrongly sends the rest of its call inside it, such as a private scope."""
    for name, value in arguments.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and "<" in text and _has_leaked(name, text, names):
                raise ToolError(
                    f"`{name}` ends in tool-call markup, so other arguments may be inside it. Nothing was saved. "
                    "Call again with each argument apart. If the markup is meant, put it in backticks."
                )


def _has_leaked(name: str, text: str, names: Collection[str]) -> bool:
    prose = _CODE.sub("code", text)
    tail = prose[-_TAIL:]
    any_name = "|".join(names)
    if re.search(rf"""<(?:\w+:)?parameter(?: name)?=["']?(?:{any_name})["']?>[^<]*\Z""", tail):
        return True
    # A tag that was never opened, and then only more markup. After a space, `</body>` is a word in a sentence.
    closing = rf"(?:</((?:\w+:)?(?:{'|'.join(_CALL_TAGS)}))|(?<! )</({re.escape(name)}))>(?=\s*(?:<|\Z))"
    tags = {call_tag or own_tag for call_tag, own_tag in re.findall(closing, tail)}
    return any(prose.count(f"</{tag}>") > len(re.findall(rf"<{re.escape(tag)}[\s=>]", prose)) for tag in tags)
