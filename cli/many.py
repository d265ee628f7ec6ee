"""What `--all-projects` means to the commands that take it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from typer import BadParameter

from cli.call import Call
from memreplay import render

if TYPE_CHECKING:
    from memreplay.all_projects import AllProjects, ProjectHit


def projects(call: Call) -> "AllProjects":
    from memreplay.all_projects import AllProjects

    if call.at is not None:
        raise BadParameter("a revision belongs to one project, so --at cannot go with --all-projects")
    return AllProjects(call.folder, lambda message: call.note(f"mem: {message}"))


def listing(hits: Sequence["ProjectHit"]) -> str:
    names = [hit.project or "(global)" for hit in hits]
    width = max(map(len, names), default=0)
    return "\n".join(
        f"{'' if number else name:{width}}  {line}"
        for name, hit in zip(names, hits, strict=True)
        for number, line in enumerate(render.listing([hit]).split("\n"))
    )
