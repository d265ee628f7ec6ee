from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import render


@command(CHANGE, "mem share k3x9")
def share(call: Call, id: options.Id) -> None:
    """Move a local or global memory into the project.

    It gets a new id there, and what was published is printed. A captured summary leaves out your prompt, and commands
    with private paths.
    """
    saved = call.project.share(id)
    call.show(saved, f"{render.saved(saved)}\n{render.detail(call.project.show(saved.id))}")
