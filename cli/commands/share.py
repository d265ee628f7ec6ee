from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import render


@command(CHANGE, "mem share k3x9")
def share(call: Call, id: options.Id) -> None:
    """Move a local or global memory into the project.

    It gets a new id there.
    """
    saved = call.project.share(id)
    call.show(saved, render.saved(saved))
