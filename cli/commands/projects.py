from typing import Annotated

from typer import Argument, BadParameter, Option

from cli.call import Call
from cli.command import MOVE, command
from memreplay import all_projects, render


@command(MOVE, 'mem projects --describe "Billing API"')
def projects(
    call: Call,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="The project to show or change; by default, this one.")
    ] = None,
    describe: Annotated[str | None, Option(metavar="TEXT", help="Set its description.")] = None,
    rename: Annotated[str | None, Option(metavar="NAME", help="Set its name.")] = None,
    forget: Annotated[bool, Option("--forget", help="Take it off the list. Its memories stay.")] = False,
) -> None:
    """List your projects, or describe, rename or forget one."""
    changes = describe is not None or rename is not None
    if forget:
        if changes:
            raise BadParameter("--forget cannot go with --describe or --rename")
        gone = all_projects.forget(name or all_projects.name_of(call.folder))
        call.show(gone, f"forgot {gone.name}; its memories stay in {render.one_line(gone.root)}")
    elif changes or name:
        one = all_projects.describe(all_projects.locate(name) if name else call.folder, describe, rename)
        call.show(one, _lines([one]))
    else:
        listed = all_projects.projects()
        call.show(listed, _lines(listed), if_empty="No projects. One is listed once mem has run in it.")


def _lines(listed: list[all_projects.Registered]) -> str:
    width = max((len(each.name) for each in listed), default=0)
    return "\n".join(
        f"{each.name:{width}}  {render.one_line(each.root)}{' (moved or deleted)' if each.missing else ''}"
        + (f"\n{'':{width}}  {render.one_line(each.description)}" if each.description else "")
        for each in listed
    )
