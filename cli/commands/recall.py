from typing import Annotated

from typer import Argument

from cli.call import Call
from cli.command import INSPECT, command


@command(INSPECT, 'mem recall "why do we use BullMQ?"')
def recall(call: Call, question: Annotated[list[str], Argument(metavar="QUESTION", help="In plain words.")]) -> None:
    """Answer a question from memory, with its sources."""
    recalled = call.project.recall(" ".join(question))
    call.show(recalled, recalled.text)
