from cli import options
from cli.call import Call
from cli.command import EVERYDAY, command
from memreplay import render


@command(EVERYDAY, "mem show k3x9", at=True)
def show(call: Call, ids: options.Ids) -> None:
    """Show memories whole, with history and backlinks."""
    details = [call.project.show(id) for id in ids]
    call.show(details, "\n\n".join(map(render.detail, details)))
