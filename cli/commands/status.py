from typing import Annotated

from typer import Exit, Option

from cli.call import Call
from cli.command import SETUP, command


@command(SETUP, "mem status --fix")
def status(call: Call, fix: Annotated[bool, Option("--fix", help="Make the repairs that are safe.")] = False) -> None:
    """Check the project's log, git and agents.

    It also says which project is in use. A fault exits 1.
    """
    from memreplay.setup import status

    found = status.examine(call.project, named=bool(call.folder), fix=fix)
    call.show(found, status.describe(found, fix))
    if not found.healthy:
        raise Exit(1)
