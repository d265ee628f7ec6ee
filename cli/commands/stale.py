from typing import Annotated

from typer import Option

from cli.call import Call
from cli.command import GIT, command


@command(GIT, "mem stale")
def stale(
    call: Call,
    every_edit: Annotated[bool, Option("--all", help="Also list those whose files were edited in any way.")] = False,
) -> None:
    """List the memories that the code has outgrown.

    Their lines have changed, or a file, name, script or task is gone. Each comes with the commit responsible.
    """
    from memreplay.render import review

    found = call.project.stale(every_edit=every_edit)
    call.show(found, "\n".join(map(review.stale_text, found)), if_empty="Nothing is stale.")
    if found and not call.json:
        call.note("Run `mem confirm ID` if one still holds; otherwise update or delete it.")
