from typing import Annotated

from typer import Argument, Option

from cli import options
from cli.call import Call
from cli.command import EVERYDAY, command
from memreplay.render import clip, one_line


@command(EVERYDAY, 'mem context "add an email queue" --file src/jobs/email.ts', at=True)
def context(
    call: Call,
    task: Annotated[list[str] | None, Argument(metavar="[TASK]", help="What is about to be done.")] = None,
    files: Annotated[
        list[str] | None, Option("--file", metavar="PATH", help="A file that the task touches; repeatable.")
    ] = None,
    budget: options.Budget = None,
    mode: options.Mode = None,
    explain: Annotated[bool, Option("--explain", help="Also say why each is there, and what was left out.")] = False,
) -> None:
    """Print the context pack for a task.

    It has the standing rules, then the memories that matter most, within a token budget.
    """
    pack = call.project.context(" ".join(task or ()), files=files or (), budget=budget, mode=mode)
    reasons = []
    if explain and pack.items:
        reasons += [f"\nWhy each is there ({pack.tokens} of {pack.budget} tokens):"]
        reasons += [f"- [{item.id}] {one_line(item.reason)}" for item in pack.items]
    if explain and pack.omitted:
        reasons += ["\nLeft out:"]
        reasons += [one_line(f"- [{each.id}] {clip(each.title, 60)} — {each.reason}") for each in pack.omitted]
    nothing = "Nothing relevant."
    if explain and not pack.omitted:
        nothing += " No memory shares a word with the task, or it has only words that steer, such as commit or go on."
    call.show(pack, "\n".join([pack.text, *reasons]).strip(), if_empty=nothing)
