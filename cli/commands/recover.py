from typing import Annotated

from typer import Argument, BadParameter, Option

from cli.call import Call
from cli.command import GIT, command
from memreplay import Missing
from memreplay.render import counted, local, one_line

_MOST_BRANCHES = 3


@command(GIT, "mem recover k3x9")
def recover(
    call: Call,
    ids: Annotated[list[str] | None, Argument(metavar="[ID...]", help="Recover these, and commit them alone.")] = None,
    dismiss: Annotated[bool, Option("--dismiss", help="Leave them out, and stop `mem resume` naming them.")] = False,
) -> None:
    """Find memories that this branch lost, and bring them back.

    Without ids, this lists what this clone wrote and this branch lacks.
    """
    if dismiss and not ids:
        raise BadParameter("--dismiss needs ids")
    if not ids:
        found = call.project.missing()
        call.show(found, "\n".join(map(_listed, found)), if_empty="Nothing is missing from this branch.")
    elif dismiss:
        dismissed = call.project.dismiss(*ids)
        call.show(dismissed, "\n".join(f"dismissed {each.id}" for each in dismissed))
    else:
        done = call.project.recover(*ids)
        committed = [f"committed as {done.commit[:10]}"] if done.commit else []
        call.show(done, "\n".join([*(f"recovered {id}" for id in done.ids), *committed]))


def _listed(each: Missing) -> str:
    what = "saved" if each.whole else f"{counted(len(each.events), 'later event')}, the last"
    holders = ", ".join(each.found_on[:_MOST_BRANCHES]) + (" and others" if each.found_on[_MOST_BRANCHES:] else "")
    where = "on no branch" if each.lost else f"on {holders or 'several branches'}"
    fate = "its file was rewritten" if each.damaged else f"now {where}"
    detail = f"{what} {local(each.time)}{f' on {each.branch}' if each.branch else ''}; {fate}"
    return f"[{each.id}, {each.type}] {one_line(each.title)}\n    {one_line(detail)}"
