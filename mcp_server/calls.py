"""What every MCP call shares: finding its project and its caller, and turning results and errors into text."""

import os
from collections.abc import Callable

from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_context

import memreplay
from memreplay.render import clip, for_model, one_line
from memreplay.store import calls, registry, sessions

# Claude Code shows a result of up to 50,000 characters or 25,000 tokens, and only a preview of a longer one.
MAX_RESULT = 40_000


class Calls:
    """`home` is the folder that the server was told to serve; None finds it from the working directory."""

    def __init__(self, home: str | None) -> None:
        self.home = home
        self._warned: set[str] = set()

    def answer(self, project: str | None, operation: Callable[[memreplay.Project], str]) -> str:
        """Open the project anew, so that its config and branch are today's, and run `operation` on it."""
        warnings: list[str] = []
        try:
            session, here = self._origin()
            folder = registry.reachable(here, project) if project else here
            text = operation(memreplay.open(folder, caller=_caller(session), warn=warnings.append))
        except memreplay.MemError as error:
            lost = isinstance(error, memreplay.NotFoundError) and error.problem.startswith("No mem project")
            hint = " Or pass `project`, the folder that you are working in." * lost
            raise ToolError(for_model(one_line(f"{error}{hint}"))) from error
        except OSError as error:
            raise ToolError(one_line(f"The disk failed: {error}. Tell the user.")) from error
        if len(text) > MAX_RESULT:
            text = (
                f"{clip(text, MAX_RESULT)}\n(Cut at {MAX_RESULT:,} characters; ask for less, or search for a passage.)"
            )
        new = [warning for warning in warnings if warning not in self._warned]
        self._warned.update(new)
        return "\n".join([text, *(f"Warning: {for_model(one_line(warning))}" for warning in new)])

    def _origin(self) -> tuple[str | None, str | None]:
        """Return the call's session and folder. Ours are those of the start, so a hook's note of this call wins."""
        request = get_context().request_context
        call = (request.meta or {}).get("claudecode/toolUseId") if request else None
        own = sessions.project_at(self.home) if isinstance(call, str) else None
        if not own or not (note := calls.take(own, str(call))):
            return os.environ.get("CLAUDE_CODE_SESSION_ID"), self.home
        session, root = note
        theirs = sessions.project_at(root)
        # A server that was told its project follows the agent only to that project's other worktrees.
        told = self.home or os.environ.get("MEM_ROOT")
        return session, root if theirs and (not told or theirs.clone_folder == own.clone_folder) else self.home


def _caller(session: str | None) -> memreplay.Caller:
    parameters = get_context().session.client_params
    client = parameters.client_info.name if parameters else None
    return memreplay.Caller("mcp", client, session)
