from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from cli import many, tables
from cli.call import Call
from cli.command import INSPECT, command
from memreplay import View, render


@command(INSPECT, 'mem query "SELECT type, count(*) FROM memories GROUP BY type"', at=True)
def query(
    call: Call,
    sql: Annotated[str | None, Argument(metavar="[SQL]", help="One SELECT, in DuckDB's dialect.")] = None,
    format: Annotated[
        Literal["table", "json", "csv"], Option(case_sensitive=False, help="table, json or csv.")
    ] = "table",
    schema: Annotated[bool, Option("--schema", help="Describe the views instead.")] = False,
    allow_files: Annotated[bool, Option("--allow-files", help="Let the SQL read files, and COPY to them.")] = False,
    all_projects: Annotated[
        bool, Option("--all-projects", help="Query all your projects at once; each view gains a project column.")
    ] = False,
) -> None:
    """Run read-only SQL over the views."""
    if schema:
        views = call.project.schema()
        call.show(views, "\n\n".join([*map(_described, views), "search('words'): memories, with score and snippet."]))
        return
    if sql is None:
        raise BadParameter("give some SQL, or --schema")
    table = (many.projects(call) if all_projects else call.project).query(sql, allow_files=allow_files)
    if call.json or format == "json":
        print(render.to_json(table.dicts()))
    elif format == "csv":
        print(tables.as_csv(table), end="")
    else:
        print(tables.aligned(table))


def _described(view: View) -> str:
    columns = ", ".join(f"{name} {kind}" for name, kind in view.columns.items())
    return f"{view.name}: {view.description}\n    {columns.replace('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ')}"
