from typing import Annotated

from typer import Argument, Option

from cli import options
from cli.call import Call
from cli.command import EVERYDAY, command


@command(EVERYDAY, 'mem context "add an email queue" --file src/jobs/email.ts', at=True)
def context(
    call: Call,
    task: Annotated[list[str] | None, Argument(metavar="[TASK]", help="What is about to be done.")] = None,
    files: Annotated[
        list[str] | None, Option("--file", metavar="PATH", help="A file that the task touches; repeatable.")
    ] = None,
    budget: options.Budget = None,
    mode: options.Mode = None,
    explain: Annotated[bool, Option("--explain", help="Also say why each memory is there.")] = False,
) -> None:
    """Print the context pack for a task.

    It has the standing rules, then the memories that matter most, within a token budget.
    """
    pack = call.project.context(" ".join(task or ()), files=files or (), budget=budget, mode=mode)
    reasons = [f"\n\nWhy each is there ({pack.tokens} of {pack.budget} tokens):"]
    reasons += [f"\n- [{item.id}] {item.reason}" for item in pack.items]
    call.show(pack, pack.text + "".join(reasons if explain and pack.items else ()), if_empty="Nothing relevant.")
