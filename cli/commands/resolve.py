from typing import Annotated

from typer import Option

from cli import options
from cli.call import Call
from cli.command import CHANGE, command


@command(CHANGE, 'mem resolve k3x9 --answer "Retry three times, then park the job" --decision')
def resolve(
    call: Call,
    id: options.Id,
    answer: Annotated[str | None, Option(metavar="TEXT", help="How it was resolved.")] = None,
    decision: Annotated[bool, Option("--decision", help="Also save the answer as a decision.")] = False,
) -> None:
    """Close a question, todo, attention item or open decision."""
    saved = call.project.resolve(id, answer, as_decision=decision)
    call.show_saved(saved, "resolved")
