from cli import options
from cli.call import Call
from cli.command import INSPECT, command
from memreplay import Filters


@command(INSPECT, "mem index --budget 800", at=True)
def index(call: Call, filters: Filters, budget: options.Budget = None) -> None:
    """List memories, one line each, within a token budget."""
    pack = call.project.index(budget=budget, **filters)
    call.show(pack, pack.text, if_empty="No memories.")
