from typing import Annotated

from typer import Option

from cli.call import Call
from cli.command import INSPECT, command
from memreplay import render


@command(INSPECT, "mem topics --rename db database", at=True)
def topics(
    call: Call,
    rename: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename a topic, or merge it into another.")
    ] = None,
    scope: Annotated[str | None, Option(help="Only project, local or global memories.")] = None,
) -> None:
    """List the topics with their counts, or rename one."""
    if rename:
        moved = call.project.rename_topic(*rename, scope=scope)
        count = sum(saved.status == "updated" for saved in moved)
        where = render.one_line(rename[1]) or "no topic"
        call.show(moved, f"moved {render.counted(count, 'memory', 'memories')} to {where}")
        return
    found = call.project.topics(scope=scope)
    lines = [f"{topic.count:5}  {render.one_line(topic.name)}" for topic in found]
    call.show(found, "\n".join(lines), if_empty="No topics. Give a memory one with --topic.")
