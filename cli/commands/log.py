from typing import Annotated

from typer import Argument

from cli import options
from cli.call import Call
from cli.command import INSPECT, command
from memreplay import render


@command(INSPECT, "mem log k3x9", at=True)
def log(
    call: Call,
    id: Annotated[str | None, Argument(metavar="[ID]", help="Only this memory's events.")] = None,
    limit: options.Limit = 20,
) -> None:
    """List events, newest first."""
    entries = call.project.log(id, limit=limit)
    call.show(entries, "\n".join(map(render.event, entries)), if_empty="No events.")
