from typing import Annotated

from typer import Argument, BadParameter, Option

from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import render


@command(CHANGE, "mem delete k3x9")
def delete(
    call: Call,
    ids: Annotated[list[str] | None, Argument(metavar="ID...", help="Ids, unique prefixes or keys.")] = None,
    everything: Annotated[bool, Option("--all", help="Every live memory of one scope; asks first.")] = False,
    scope: Annotated[str, Option(help="The scope that --all empties.")] = "project",
    yes: options.Yes = False,
) -> None:
    """Delete memories; `mem restore` brings them back.

    Their text stays in the log. `mem purge` erases it.
    """
    if bool(ids) == everything:
        raise BadParameter("give either ids or --all")
    if everything:
        ids = [memory.id for memory in call.project.memories(limit=0, scope=scope)]
        call.confirm(f"Delete all {len(ids)} memories in {scope} scope?", yes or not ids)
    results = call.project.delete(*ids or ())
    call.show(results, "\n".join(render.saved(result, "deleted") for result in results), if_empty="No memories.")
