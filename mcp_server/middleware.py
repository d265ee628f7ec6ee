"""Reading a call's arguments as models really send them, and saying in one line what is wrong with a call.

The schemas stay strict, since agents pay for each byte.
"""

import ast
import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import pydantic
from fastmcp.exceptions import FastMCPError, NotFoundError, ToolError, ValidationError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS

import memreplay
from memreplay import FIELDS
from memreplay.render import one_line

# Gemini CLI adds this to every schema for its own scheduling, and then passes it on.
_OF_THE_CLIENT = ("wait_for_previous",)
_CALL_TAGS = ("parameter", "invoke", "function", "function_calls", "tool_call", "arg_value")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LIST = r"""\s*\[\s*(?:["'\]]|null\b|\d+\s*(?:,|\]\s*\Z))"""  # unlike [id]/page.tsx
_TAIL = 20_000  # characters: room for the other arguments of a call
# The specification had a code of its own for an unknown resource until this version.
_NO_RESOURCE, _RETIRED_IN = -32002, "2026-07-28"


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
