"""Telling an agent in one line what is wrong with its call."""

from typing import Any

import pydantic
from fastmcp.exceptions import FastMCPError, NotFoundError, ToolError, ValidationError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS

import memreplay
from memreplay.render import one_line

# The specification had a code of its own for an unknown resource until this version.
_NO_RESOURCE, _RETIRED_IN = -32002, "2026-07-28"


class PlainErrors(Middleware):
    """Pydantic's own report takes several lines, links to its docs and repeats the input."""

    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        try:
            return await call_next(context)
        except ValidationError as error:
            if not isinstance(error.__cause__, pydantic.ValidationError) or context.fastmcp_context is None:
                raise
            faults = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.__cause__.errors()[:5])
            tool = await context.fastmcp_context.fastmcp.get_tool(context.message.name)
            names = ", ".join(tool.parameters["properties"]) if tool else ""
            raise ToolError(
                one_line(f"{faults.replace('valid tuple', 'list')}. The arguments are: {names}.")
            ) from error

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
