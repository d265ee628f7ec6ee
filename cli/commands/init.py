from typing import Annotated

from typer import Exit, Option

from cli.call import Call
from cli.command import EVERYDAY, command


@command(EVERYDAY, "mem init")
def init(
    call: Call,
    no_setup: Annotated[bool, Option("--no-setup", help="Leave agents and git hooks alone.")] = False,
    here: Annotated[bool, Option("--here", help="Give this very folder a project, even inside another.")] = False,
) -> None:
    """Start a project here, and set up agents to use it.

    In a clone, this joins the project that is there.
    """
    from memreplay.setup import starting

    started = starting.start(call.folder, here=here, setup=not no_setup)
    call.show(started, starting.describe(started))
    for warning in started.warnings:
        call.note(f"mem: {warning}")
    if any(change.problem for change in started.changes):
        raise Exit(1)
