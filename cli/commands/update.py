from typing import Annotated

from typer import Option

from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import FieldValues


@command(CHANGE, "mem update k3x9 --status rejected")
def update(
    call: Call,
    fields: FieldValues,
    id: options.Id,
    title: Annotated[str | None, Option(help="A new title.")] = None,
    type: Annotated[str | None, Option(help="A new type.")] = None,
    superseded_by: Annotated[str | None, Option(metavar="ID", help="The memory that supersedes this one.")] = None,
    exit_code: options.ExitCode = None,
) -> None:
    """Change a memory's fields.

    Only those that you give change. A list is replaced whole, and "" clears a field.
    """
    saved = call.project.update(id, title=title, type=type, superseded_by=superseded_by, exit_code=exit_code, **fields)
    call.show_saved(saved)
