from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import Filters


@command(CHANGE, "mem confirm k3x9\nmem confirm --file src/jobs")
def confirm(call: Call, filters: Filters, ids: options.IdsOrFilters = None, yes: options.Yes = False) -> None:
    """Record that stale memories still hold.

    They are then checked against their files as those are now. Given filters, this says how many, and asks.
    """
    call.show_each(call.project.confirm(*call.targets("Confirm", ids, filters, yes)), "confirmed")
