"""The tools. Their names, docstrings and schemas are all that an agent reads, and it pays for each byte."""

import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any

from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_context
from pydantic import Field

import memreplay
from memreplay import FIELDS, TYPES, Limits, Project, render
from memreplay.hooks import mcp_caller
from memreplay.render import clip, for_model, one_line

QUERY_LIMITS = Limits(seconds=5, megabytes=512, rows=200)
_CELL = 500
# Claude Code shows a result of up to 50,000 characters or 25,000 tokens, and only a preview of a longer one.
MAX_RESULT = 40_000

Folder = Annotated[str, Field(description="In any tool: name or folder, if not where you started")]
Words = tuple[str, ...]
Method = Callable[..., str]


def _with_fields(but: Collection[str], explained: bool) -> Callable[[Method], Method]:
    """Spell out a tool's `**fields` as a memory's fields, but for those that it seldom needs."""

    def spelled_out(method: Method) -> Method:
        parameters = list(inspect.signature(method).parameters.values())[:-1]
        for name, field in FIELDS.items():
            if field.option and name not in but:
                kind: Any = Words if field.many else {"switch": bool, "number": float}.get(field.shape, str)
                hint = field.help if field.explained else ", ".join(field.choices) if len(field.types) == 1 else ""
                annotation = Annotated[kind | None, Field(description=hint if hint and explained else None)]
                parameters.append(
                    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
                )
        method.__dict__["__signature__"] = inspect.Signature(parameters)
        method.__annotations__ = {each.name: each.annotation for each in parameters[1:]}
        return method

    return spelled_out


class Tools:
    """`home` is the folder that the server was told to serve; None finds it from the working directory."""

    def __init__(self, home: str | None) -> None:
        self.home = home
        self._warned: set[str] = set()

    def answer(self, project: str | None, operation: Callable[[Project], str]) -> str:
        """Open the project anew, so that its config and branch are today's, and run `operation` on it."""
        warnings: list[str] = []
        context = get_context()
        # The call as it was sent. A tool is given only its arguments, with the defaults filled in.
        request = context.request_context and context.request_context._srctx.params
        client = context.session.client_params
        try:
            session, agent, folder = mcp_caller.origin(self.home, project, request or {})
            caller = memreplay.Caller("mcp", client.client_info.name if client else None, session, agent)
            text = operation(memreplay.open(folder, caller=caller, warn=warnings.append))
        except memreplay.MemError as error:
            lost = isinstance(error, memreplay.NoProjectError) and not project
            hint = " Or pass `project`, the folder that you are working in." if lost else ""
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

    def get_context(
        self,
        task: str = "",
        files: Words = (),
        budget: int | None = None,
        rules: Annotated[str, Field(description="A topic or *: add its conventions and rule files")] = "",
        project: Folder = "",
    ) -> str:
        """Call before real work or a change of approach: what matters for this task and these files. budget is in
        tokens."""
        return self.answer(
            project,
            lambda p: p.context(task, files=files, budget=budget, rules=rules).text or "Nothing relevant is recorded.",
        )

    def search_memory(
        self,
        query: str = "",
        types: Words = (),
        status: str = "",
        topic: str = "",
        tags: Words = (),
        file: str = "",
        scope: str = "",
        author: str = "",
        branch: str = "",
        source: str = "",
        since: Annotated[str, Field(description="Date, yesterday, 7d")] = "",
        state: Annotated[str, Field(description="live (default), superseded, deleted, all")] = "",
        limit: int = 10,
        project: str = "",
    ) -> str:
        """Find memories by any words, best first. Without a query, list the newest that pass the filters."""
        filters: Any = {
            "types": types, "status": status, "topic": topic, "tags": tags, "file": file, "scope": scope,
            "author": author, "branch": branch, "source": source, "since": since, "state": state,
        }  # fmt: skip

        def search(p: Project) -> str:
            found = p.search(query, limit=limit, **filters) if query.strip() else p.memories(limit=limit, **filters)
            return render.listing(found) or "No matches."

        return self.answer(project, search)

    def get_memory(self, ids: Words, project: str = "") -> str:
        """Read memories whole, with their history. An id prefix will do."""
        return self.answer(project, lambda p: "\n\n".join(render.detail(p.show(id)) for id in ids) or "No ids given.")

    @_with_fields(but=("answer",), explained=True)
    def save_memory(
        self,
        type: Annotated[str, Field(description=", ".join(TYPES))],
        title: Annotated[str, Field(description="One line that stands alone; for a command, its text")],
        key: Annotated[str | None, Field(description="Stable name; saving it again updates")] = None,
        scope: Annotated[str, Field(description="project (committed), local (private), global")] = "project",
        supersedes: Words = (),
        exit_code: int | None = None,
        todos: Words = (),
        project: str = "",
        **fields: Any,
    ) -> str:
        """Save what a later session should know and the code does not say, with the files, forbids or triggers that
        should bring it. By type: decision takes alternatives, status (open, deferred, decided,
        rejected); constraint severity; verified_command folder, purpose, exit_code; task_summary outcome, resume."""
        fields |= {"key": key, "scope": scope, "supersedes": supersedes, "todos": todos, "exit_code": exit_code}
        return self.answer(project, lambda p: _with_remarks(p.save(type, title, **fields)))

    @_with_fields(but=("folder", "task", "files_changed", "commands_run", "kind", "raised_by"), explained=False)
    def update_memory(
        self,
        id: str,
        type: str | None = None,
        title: str | None = None,
        exit_code: int | None = None,
        superseded_by: str | None = None,
        resolve: bool = False,
        as_decision: Annotated[bool, Field(description="Also save the answer as a decision")] = False,
        restore: bool = False,
        confirm: Annotated[bool, Field(description="A stale memory still holds")] = False,
        project: str = "",
        **fields: Any,
    ) -> str:
        """Change the given fields; setting a disputed one settles it. Or resolve a question, todo or attention item
        (an answer does too), restore a deleted or superseded memory, or confirm one."""
        fields |= {"type": type, "title": title, "superseded_by": superseded_by, "exit_code": exit_code}
        fields |= {"resolve": resolve or None, "as_decision": as_decision, "restore": restore, "confirm": confirm}
        return self.answer(project, lambda p: _with_remarks(p.update(id, **fields)))

    def delete_memory(self, id: str, project: str = "") -> str:
        """Hide a memory that is wrong; ask the user first. If it is only outdated, supersede it instead."""
        return self.answer(project, lambda p: render.saved(p.delete(id)[0], "deleted"))

    def query_memory(self, sql: str, project: str = "") -> str:
        """Run one DuckDB SELECT over memories, commands, open_questions, events, conflicts, problems, uses or
        search('words'). DESCRIBE gives a view's columns. At most 200 rows and 5 s."""

        def query(p: Project) -> str:
            table = p.query(sql, limits=QUERY_LIMITS)
            rows = ((one_line(render.cell(each)[: 2 * _CELL]) for each in row) for row in [table.columns, *table.rows])
            lines = [" | ".join(for_model(clip(cell, _CELL)) for cell in row) for row in rows]
            if table.truncated:
                lines.append(f"(Only the first {QUERY_LIMITS.rows} rows.)")
            return "\n".join(lines if table.rows else [*lines, "(No rows.)"])

        return self.answer(project, query)


def _with_remarks(saved: memreplay.Saved) -> str:
    return "\n".join([render.saved(saved), *render.remarks(saved)])
