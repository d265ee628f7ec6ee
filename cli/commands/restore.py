from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import render


@command(CHANGE, "mem restore k3x9")
def restore(call: Call, ids: options.Ids) -> None:
    """Bring back deleted or superseded memories."""
    results = call.project.restore(*ids)
    call.show(results, "\n".join(render.saved(result, "restored") for result in results))
