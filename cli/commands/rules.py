from typing import Annotated

from typer import Argument, Option

from cli.call import Call
from cli.command import INSPECT, command


@command(INSPECT, "mem rules database", at=True)
def rules(
    call: Call,
    topic: Annotated[str, Argument(metavar="[TOPIC]", help="Only those of this topic.", show_default=False)] = "",
    budget: Annotated[int | None, Option(metavar="TOKENS", help="At most this many tokens.")] = None,
) -> None:
    """List the conventions to follow before writing code.

    They are the constraints, preferences and rule files.
    """
    found = call.project.rules(topic, budget=budget)
    call.show(found, found.text, if_empty="No rules. Save a constraint or a preference, or write an AGENTS.md.")
