from typing import Annotated

from typer import BadParameter, Option

from cli.call import Call
from cli.command import CHANGE, command
from memreplay import FINDING_KINDS
from memreplay.render import upkeep

_KINDS = ", ".join(FINDING_KINDS)


@command(CHANGE, "mem tidy\nmem tidy --dismiss 9ed6c55ce0")
def tidy(
    call: Call,
    kinds: Annotated[
        list[str] | None, Option("--kind", metavar="KIND", help=f"Only this kind; repeatable: {_KINDS}.")
    ] = None,
    limit: Annotated[
        int, Option("--limit", "-n", min=0, metavar="N", help="Print this many of each kind; 0 is all.")
    ] = 10,
    dismiss: Annotated[
        list[str] | None, Option(metavar="FINDING", help="Hide a finding until its memories change; repeatable.")
    ] = None,
    dismissed: Annotated[bool, Option("--dismissed", help="List the dismissed findings instead.")] = False,
    reopen: Annotated[list[str] | None, Option(metavar="FINDING", help="Take back a dismissal; repeatable.")] = None,
) -> None:
    """List what needs settling, most harmful first.

    Each finding comes with the command that settles it. This changes no memory.
    """
    if dismiss and reopen:
        raise BadParameter("give either --dismiss or --reopen")
    if ids := dismiss or reopen:
        done = call.project.dismiss_findings(*ids, undo=bool(reopen))
        call.show(done, "\n".join(f"{'reopened' if reopen else 'dismissed'} {each.id}" for each in done))
    else:
        found = call.project.tidy(*kinds or (), dismissed=dismissed)
        call.show(found, upkeep.findings(found, limit), if_empty="None." if dismissed else "Nothing needs tidying.")
