from typing import Annotated

from typer import Exit, Option

import memreplay
from cli.call import Call
from cli.command import SETUP, command
from memreplay.render import one_line


@command(SETUP, "mem status --fix")
def status(call: Call, fix: Annotated[bool, Option("--fix", help="Make the repairs that are safe.")] = False) -> None:
    """Check the project's log, git and agents.

    It also says which project is in use. A fault exits 1.
    """
    from memreplay.setup import checks

    store = call.project.store
    fixed = checks.repair(store) if fix else []
    found = checks.everything(store)
    why = "named by --root or --project" if call.folder else store.places.why
    logs = {scope: store.places.log(scope) for scope in memreplay.SCOPES}

    lines = [f"{'project':<12} {one_line(str(store.root))} ({why})"]
    lines += [f"{f'{scope} log':<12} {one_line(path)}" for scope, path in logs.items()]
    lines += ["", *(f"fixed  {one_line(change.path)}: {', '.join(change.what)}" for change in fixed)]
    for check in found:
        lines.append(f"{check.state:<6} {check.name:<10} {one_line(check.detail)}")
        lines += [f"{'':<17} {one_line(check.fix)}"] * bool(check.fix)
    if fixable := [check.name for check in found if check.fixable and not fix]:
        lines += ["", f"`mem status --fix` repairs: {', '.join(fixable)}."]
    healthy = all(check.state != "fault" for check in found)
    result = {"root": str(store.root), "why": why, "logs": logs, "healthy": healthy, "checks": found, "fixed": fixed}
    call.show(result, "\n".join(lines))
    if not healthy:
        raise Exit(1)
