from typing import Annotated

from typer import Argument, Option

from cli import options
from cli.call import Call
from cli.command import EVERYDAY, command
from memreplay import Filters, render


@command(EVERYDAY, 'mem search "retry failed jobs" --type bug', at=True)
def search(
    call: Call,
    filters: Filters,
    words: Annotated[list[str], Argument(metavar="TEXT", help="Any words; punctuation is never syntax.")],
    near: Annotated[list[str] | None, Option(metavar="FILE", help="Rank memories about this file higher.")] = None,
    limit: options.Limit = 10,
) -> None:
    """Find memories, best first."""
    hits = call.project.search(" ".join(words), files=near or (), limit=limit, **filters)
    call.show(hits, render.listing(hits), if_empty="No matches.")
