from typing import Annotated

from typer import Argument, BadParameter, Option

from cli.call import Call
from cli.command import GIT, command
from memreplay import render


@command(GIT, "mem conflicts k3x9 --pick 2")
def conflicts(
    call: Call,
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="Only this memory's conflicts; needed to settle one.")
    ] = None,
    pick: Annotated[int | None, Option(metavar="SIDE", help="Settle it by keeping this side.")] = None,
    value: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Settle it with a new value; repeat for a list.")
    ] = None,
    field: Annotated[str | None, Option(help="The field, if the memory has several conflicts.")] = None,
) -> None:
    """Show the edits that disagree, or settle one."""
    if pick is None and value is None:
        found = call.project.conflicts(id, field)
        call.show(found, "\n\n".join(map(render.conflict, found)), if_empty="No conflicts.")
        if found and not call.json:
            call.note(f"Settle one with `mem conflicts {found[0].id} --pick SIDE` or `--value TEXT`.")
        return
    if id is None or (pick is not None and value is not None):
        raise BadParameter("to settle a conflict, give its memory's id and either --pick or --value")
    result = call.project.settle_with(id, value or [], field) if pick is None else call.project.settle(id, pick, field)
    call.show(result, render.saved(result, "settled"))
