"""Reading a call's arguments as models really send them. The schemas stay strict, since agents pay for each byte."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext

# Gemini CLI adds this to every schema for its own scheduling, and then passes it on.
_OF_THE_CLIENT = ("wait_for_previous",)
_CALL_TAGS = ("parameter", "invoke", "function", "function_calls", "tool_call", "arg_value")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_TAIL = 20_000  # characters: room for the other arguments of a call


class TolerantArguments(Middleware):
    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        tool = context.fastmcp_context and await context.fastmcp_context.fastmcp.get_tool(context.message.name)
        if not tool:
            return await call_next(context)
        schemas, required = tool.parameters["properties"], tool.parameters.get("required", ())
        arguments = {
            name: _listed(value) if schemas.get(name, {}).get("type") == "array" else value
            for name, value in (context.message.arguments or {}).items()
            if name not in _OF_THE_CLIENT
            and not (name in schemas and name not in required and _is_blank(value, schemas[name]))
        }
        if not (tool.annotations and tool.annotations.read_only_hint):
            _refuse_markup(arguments, schemas)
        return await call_next(context.copy(message=context.message.model_copy(update={"arguments": arguments})))


def _is_blank(value: Any, schema: Mapping[str, Any]) -> bool:
    """Whether it stands for an argument that was left out. An empty text or list is not: it clears its field."""
    if schema["type"] == "string":
        return value is None or (value == "" and "default" in schema)
    return value in (None, "null") or (value == "" and schema["type"] != "array")


def _listed(value: Any) -> Any:
    if isinstance(value, str) and re.match(
        r"""\s*\[\s*(?:["'\]]|null\b|\d+\s*(?:,|\]\s*\Z))""", value
    ):  # unlike [id]/page.tsx
        with suppress(ValueError, RecursionError):  # else it is refused as no list
            value = json.loads(value)
    elif type(value) in (str, int):
        value = [value]
    if not isinstance(value, list):
        return value
    return [str(item) if type(item) is int else item for item in value if item not in (None, "")]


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
