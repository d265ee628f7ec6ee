"""The tools. Their names, docstrings and schemas are all that an agent reads, and it pays for each byte."""

from typing import Annotated, Any

from pydantic import Field

from mcp_server.calls import Calls
from memreplay import TYPES, FieldValues, Limits, Project, render
from memreplay.reading.rules import rules_and_context
from memreplay.writing import notes

QUERY_LIMITS = Limits(seconds=5, megabytes=512, rows=200)
_CELL = 500

Folder = Annotated[str, Field(description="In any tool: name or folder, if not where you started")]
Words = tuple[str, ...]


class Tools:
    def __init__(self, calls: Calls) -> None:
        self.calls = calls

    def get_context(
        self,
        task: str = "",
        files: Words = (),
        budget: int | None = None,
        rules: Annotated[str, Field(description="A topic or *: give its conventions and the rule files too")] = "",
        project: Folder = "",
    ) -> str:
        """Call before real work or a change of approach: the standing rules, then the decisions, pitfalls and
        commands that matter for this task and these files. budget is in tokens (1500)."""

        def context(p: Project) -> str:
            if not rules:
                return p.context(task, files=files, budget=budget).text
            return rules_and_context(p.store, "" if rules.strip() == "*" else rules, task, files, budget)

        return self.calls.answer(project, lambda p: context(p) or "Nothing relevant is recorded.")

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
        since: Annotated[str, Field(description="Date, or age like 7d")] = "",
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

        return self.calls.answer(project, search)

    def get_memory(self, ids: Words, project: str = "") -> str:
        """Read memories whole, with source, history, conflicts and backlinks. An id prefix will do."""
        return self.calls.answer(
            project, lambda p: "\n\n".join(render.detail(p.show(id)) for id in ids) or "No ids given."
        )

    def save_memory(
        self,
        type: Annotated[str, Field(description=", ".join(TYPES))],
        title: Annotated[str, Field(description="One line that stands alone; for a command, its text")],
        body: str | None = None,
        why: str | None = None,
        files: Annotated[Words | None, Field(description="Paths, globs or path:10-30 that it applies to")] = None,
        topic: str | None = None,
        tags: Words | None = None,
        links: Words | None = None,
        key: Annotated[str | None, Field(description="Stable name; saving it again updates")] = None,
        scope: Annotated[str, Field(description="project (committed), local (private), global")] = "project",
        supersedes: Words = (),
        status: str | None = None,
        pinned: bool | None = None,
        confidence: float | None = None,
        severity: Annotated[str | None, Field(description="low, normal, high")] = None,
        alternatives: Words | None = None,
        folder: str | None = None,
        purpose: str | None = None,
        exit_code: int | None = None,
        task: str | None = None,
        outcome: str | None = None,
        files_changed: Words | None = None,
        commands_run: Words | None = None,
        resume: Annotated[str | None, Field(description="The exact next step")] = None,
        plan: str | None = None,
        todos: Words = (),
        kind: Annotated[str | None, Field(description="direction, concern, thread")] = None,
        raised_by: str | None = None,
        project: str = "",
    ) -> str:
        """Save what a later session should know and the code does not say. By type: decision takes alternatives and
        status (open, deferred, decided, rejected); constraint severity; verified_command folder, purpose, exit_code;
        task_summary task, outcome, files_changed, commands_run, resume, plan, todos; attention kind, raised_by."""
        fields = _fields(locals())

        def save(p: Project) -> str:
            given = notes.unwrapped(p.store, {"type": type, "title": title, "key": key, **fields})
            saved = p.save(scope=scope, supersedes=supersedes, todos=todos, exit_code=exit_code, **given)
            return render.saved(saved)

        return self.calls.answer(project, save)

    def update_memory(
        self,
        id: str,
        type: str | None = None,
        title: str | None = None,
        body: str | None = None,
        why: str | None = None,
        files: Words | None = None,
        topic: str | None = None,
        tags: Words | None = None,
        links: Words | None = None,
        status: str | None = None,
        pinned: bool | None = None,
        confidence: float | None = None,
        severity: str | None = None,
        alternatives: Words | None = None,
        purpose: str | None = None,
        outcome: str | None = None,
        resume: str | None = None,
        plan: str | None = None,
        exit_code: int | None = None,
        superseded_by: str | None = None,
        resolve: bool = False,
        answer: str | None = None,
        as_decision: Annotated[bool, Field(description="Also save the answer as a decision")] = False,
        restore: bool = False,
        confirm: Annotated[bool, Field(description="A stale memory still holds")] = False,
        project: str = "",
    ) -> str:
        """Change the given fields; setting a disputed one settles it. Or resolve a question, todo or attention item
        (an answer does too), restore a deleted or superseded memory, or confirm one."""
        fields = _fields(locals())

        def update(p: Project) -> str:
            saved = p.update(
                id, type=type, title=title, superseded_by=superseded_by, exit_code=exit_code, restore=restore,
                resolve=resolve or answer is not None, as_decision=as_decision, confirm=confirm, **fields,
            )  # fmt: skip
            return render.saved(saved)

        return self.calls.answer(project, update)

    def delete_memory(self, id: str, project: str = "") -> str:
        """Hide a memory that is wrong; ask the user first. If it is only outdated, supersede it instead."""
        return self.calls.answer(project, lambda p: render.saved(p.delete(id)[0], "deleted"))

    def query_memory(self, sql: str, project: str = "") -> str:
        """Run one DuckDB SELECT over memories, commands, open_questions, events, conflicts, problems or
        search('words'). DESCRIBE gives a view's columns. At most 200 rows and 5 s."""

        def query(p: Project) -> str:
            table = p.query(sql, limits=QUERY_LIMITS)
            lines = [" | ".join(map(_cell, row)) for row in [table.columns, *table.rows]]
            ending = (
                f"(Only the first {QUERY_LIMITS.rows} rows.)" if table.truncated else "(No rows.)" * (not table.rows)
            )
            return "\n".join([*lines, ending]).rstrip("\n")

        return self.calls.answer(project, query)


def _fields(arguments: dict[str, Any]) -> Any:
    return {name: value for name, value in arguments.items() if name in FieldValues.__annotations__}


def _cell(value: object) -> str:
    return render.for_model(render.clip(render.one_line(render.cell(value)[: 2 * _CELL]), _CELL))
