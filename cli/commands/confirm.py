from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import render


@command(CHANGE, "mem confirm k3x9")
def confirm(call: Call, ids: options.Ids) -> None:
    """Record that stale memories still hold.

    They are then checked against their files as those are now.
    """
    results = call.project.confirm(*ids)
    call.show(results, "\n".join(render.saved(result, "confirmed") for result in results))
