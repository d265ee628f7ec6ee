"""Looking closer"""

from typing import Annotated, Literal

from typer import BadParameter

from cli.command import Budget, Call, Limit, argument, command, option
from memreplay import Filters, View, render
from memreplay.render import reports


@command("mem index --budget 800", at=True)
def index(call: Call, filters: Filters, budget: Budget = None) -> None:
    """List memories, one line each, within a token budget."""
    call.show(call.project.index(budget=budget, **filters), if_empty="No memories.")


@command("mem log k3x9\nmem log --session 7f3a", at=True)
def log(
    call: Call,
    id: Annotated[str | None, argument("ID", "Only this memory's events.")] = None,
    limit: Limit = 20,
    session: Annotated[
        str | None, option("--session", "Tell in order what one agent was told, and what it wrote.")
    ] = None,
    sessions: Annotated[bool, option("--sessions", "List the agents' sessions in this clone.")] = False,
) -> None:
    """List events, newest first."""
    if (id is not None) + (session is not None) + sessions > 1:
        raise BadParameter("give only one of an id, --session and --sessions")
    if session is None and not sessions:
        entries = call.project.log(id, limit=limit)
        call.show(entries, "\n".join(map(render.event, entries)), if_empty="No events.")
        return
    if session is None:
        latest = call.project.sessions(limit=limit)
        call.show(latest, "\n".join(map(reports.session_line, latest)), if_empty="No sessions.")
    else:
        found = call.project.session(session)
        call.show(found, reports.session(found))


@command('mem query "SELECT type, count(*) FROM memories GROUP BY type"', at=True)
def query(
    call: Call,
    sql: Annotated[str | None, argument("SQL", "One SELECT, in DuckDB's dialect.")] = None,
    format: Annotated[Literal["table", "json", "csv"], option("--format", "table, json or csv.")] = "table",
    schema: Annotated[bool, option("--schema", "Describe the views instead.")] = False,
    allow_files: Annotated[bool, option("--allow-files", "Let the SQL read files, and COPY to them.")] = False,
    all_projects: Annotated[
        bool, option("--all-projects", "Query all your projects at once; each view gains a project column.")
    ] = False,
) -> None:
    """Run read-only SQL over the views."""
    from cli import tables

    if schema:
        views = call.project.schema()
        call.show(views, "\n\n".join([*map(_described, views), "search('words'): memories, with score and snippet."]))
        return
    if sql is None:
        raise BadParameter("give some SQL, or --schema")
    table = (call.all_projects if all_projects else call.project).query(sql, allow_files=allow_files)
    if call.json or format == "json":
        print(render.to_json(table.dicts()))
    elif format == "csv":
        print(tables.as_csv(table), end="")
    else:
        print(tables.aligned(table))


def _described(view: View) -> str:
    columns = ", ".join(f"{name} {kind}" for name, kind in view.columns.items())
    return f"{view.name}: {view.description}\n    {columns.replace('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ')}"


@command('mem recall "why do we use BullMQ?"')
def recall(call: Call, question: Annotated[list[str], argument("QUESTION", "In plain words.")]) -> None:
    """Answer a question from memory, with its sources."""
    call.show(call.project.recall(" ".join(question)))


@command("mem rules database", at=True)
def rules(
    call: Call,
    topic: Annotated[str, argument("TOPIC", "Only those of this topic.")] = "",
    budget: Annotated[int | None, option("--budget TOKENS", "At most this many tokens.")] = None,
) -> None:
    """List the conventions to follow before writing code.

    They are the constraints, preferences and rule files.
    """
    call.show(
        call.project.rules(topic, budget=budget),
        if_empty="No rules. Save a constraint or a preference, or write an AGENTS.md.",
    )


@command("mem topics --rename db database", at=True)
def topics(
    call: Call,
    rename: Annotated[
        tuple[str, str] | None, option("--rename OLD NEW", "Rename a topic, or merge it into another.")
    ] = None,
    scope: Annotated[str | None, option("--scope", "Only project, local or global memories.")] = None,
) -> None:
    """List the topics with their counts, or rename one."""
    if rename:
        moved = call.project.rename_topic(*rename, scope=scope)
        count = sum(saved.status == "updated" for saved in moved)
        where = render.one_line(rename[1]) or "no topic"
        call.show(moved, f"moved {render.counted(count, 'memory', 'memories')} to {where}")
        return
    found = call.project.topics(scope=scope)
    lines = [f"{topic.count:5}  {render.one_line(topic.name)}" for topic in found]
    call.show(found, "\n".join(lines), if_empty="No topics. Give a memory one with --topic.")
