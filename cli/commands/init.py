from typing import Annotated

from typer import Exit, Option

from cli.call import Call
from cli.command import SETUP, command


@command(SETUP, "mem init")
def init(
    call: Call,
    no_setup: Annotated[bool, Option("--no-setup", help="Leave agents and git hooks alone.")] = False,
    here: Annotated[bool, Option("--here", help="Give this very folder a project, even inside another.")] = False,
) -> None:
    """Start this repository's memory, or join it in a clone, and set up agents to use it."""
    from cli.setup import starting

    started = starting.start(call.folder, here=here, setup=not no_setup)
    call.show(started, starting.describe(started))
    for warning in started.warnings:
        call.note(f"mem: {warning}")
    if any(change.problem for change in started.changes):
        raise Exit(1)
