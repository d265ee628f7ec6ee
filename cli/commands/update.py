from typing import Annotated

from typer import Argument, BadParameter, Option

from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import FieldValues, Filters


@command(CHANGE, "mem update k3x9 --status rejected\nmem update --where-topic queue --topic jobs")
def update(
    call: Call,
    fields: FieldValues,
    where: Filters,
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="An id, a unique prefix or a key; or give filters instead.")
    ] = None,
    title: Annotated[str | None, Option(help="A new title.")] = None,
    type: Annotated[str | None, Option(help="A new type.")] = None,
    superseded_by: Annotated[str | None, Option(metavar="ID", help="The memory that supersedes this one.")] = None,
    exit_code: options.ExitCode = None,
    yes: options.Yes = False,
) -> None:
    """Change the fields of one memory, or of many.

    Only those that you give change. A list is replaced whole, and "" clears a field. Given filters, this says how many
    memories it will change, and asks.
    """
    if id is not None and not any(where.values()):
        call.show_saved(
            call.project.update(id, title=title, type=type, superseded_by=superseded_by, exit_code=exit_code, **fields)
        )
    elif (title, superseded_by, exit_code) != (None, None, None):
        raise BadParameter("--title, --superseded-by and --exit-code take one id, and no filters")
    elif not any(where.values()):
        raise BadParameter("give an id, or a filter such as --where-topic; --topic is the topic to set")
    elif not fields and type is None:
        raise BadParameter("give a field to change, such as --topic")
    else:
        targets = call.targets("Update", [id] if id else [], where, yes)
        call.show_each(call.project.update_many(*targets, type=type, **fields), "updated")
