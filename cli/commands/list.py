from cli import options
from cli.call import Call
from cli.command import EVERYDAY, command
from memreplay import Filters, render


@command(EVERYDAY, "mem list --type decision --since 2w", at=True)
def list_memories(call: Call, filters: Filters, limit: options.Limit = 20) -> None:
    """List memories, newest first."""
    memories = call.project.memories(limit=limit, **filters)
    call.show(memories, render.listing(memories), if_empty="No memories.")
    if len(memories) == limit and not call.json and (more := call.project.count(**filters) - limit):
        call.note(f"{more} more; --limit 0 lists all.")
