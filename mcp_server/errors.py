"""Telling an agent in one line what is wrong with its arguments."""

from typing import Any

import pydantic
from fastmcp.exceptions import ToolError, ValidationError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext

from memreplay.render import one_line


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
