from typing import Annotated, Any

from typer import Argument, Option

from cli import many, options
from cli.call import Call
from cli.command import EVERYDAY, command
from memreplay import Filters, render


@command(EVERYDAY, 'mem search "retry failed jobs" --type bug', at=True)
def search(
    call: Call,
    filters: Filters,
    words: Annotated[list[str], Argument(metavar="TEXT", help="Any words; punctuation is never syntax.")],
    near: Annotated[
        list[str] | None, Option(metavar="PATH", help="Rank memories about this file higher; repeatable.")
    ] = None,
    limit: options.Limit = 10,
    mode: options.Mode = None,
    rerank: Annotated[
        bool | None, Option("--rerank/--no-rerank", help="Have a model reorder the best matches.", show_default=False)
    ] = None,
    all_projects: Annotated[bool, Option("--all-projects", help="Search each of your projects.")] = False,
) -> None:
    """Find memories by their words, best first."""
    text = " ".join(words)
    arguments: dict[str, Any] = {"files": near or (), "mode": mode, "rerank": rerank, **filters}
    if all_projects:
        found = many.projects(call).search(text, limit=limit, **arguments)
        call.show(found, many.listing(found), if_empty="No matches.")
    else:
        hits = call.project.search(text, limit=limit, **arguments)
        call.show(hits, render.listing(hits), if_empty="No matches.")
