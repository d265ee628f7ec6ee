from typing import Annotated

from typer import Argument, BadParameter, Option

from cli import options
from cli.call import Call
from cli.command import INSPECT, command
from memreplay import render


@command(INSPECT, "mem log k3x9\nmem log --session 7f3a", at=True)
def log(
    call: Call,
    id: Annotated[str | None, Argument(metavar="[ID]", help="Only this memory's events.")] = None,
    limit: options.Limit = 20,
    session: Annotated[
        str | None, Option(metavar="ID", help="Tell in order what one agent was told, and what it wrote.")
    ] = None,
    sessions: Annotated[bool, Option("--sessions", help="List the agents' sessions in this clone.")] = False,
) -> None:
    """List events, newest first."""
    if (id is not None) + (session is not None) + sessions > 1:
        raise BadParameter("give only one of an id, --session and --sessions")
    if session is None and not sessions:
        entries = call.project.log(id, limit=limit)
        call.show(entries, "\n".join(map(render.event, entries)), if_empty="No events.")
        return
    from memreplay.render import upkeep

    if session is None:
        latest = call.project.sessions(limit=limit)
        call.show(latest, "\n".join(map(upkeep.session_line, latest)), if_empty="No sessions.")
    else:
        found = call.project.session(session)
        call.show(found, upkeep.session(found))
