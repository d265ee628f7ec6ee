"""`mem status`."""

import msgspec

import memreplay
from memreplay.render import one_line
from memreplay.setup import checks
from memreplay.setup.editing import Change
from memreplay.setup.health import Check


class Status(msgspec.Struct, frozen=True):
    """`why` says how this project came to be the one in use."""

    root: str
    why: str
    logs: dict[str, str]
    healthy: bool
    checks: list[Check]
    fixed: list[Change]


def examine(project: memreplay.Project, *, named: bool, fix: bool) -> Status:
    store = project.store
    fixed = checks.repair(store) if fix else []
    found = checks.everything(store)
    why = "named by --root or --project" if named else store.places.why
    logs: dict[str, str] = {scope: store.places.log(scope) for scope in memreplay.SCOPES}
    return Status(str(store.root), why, logs, all(check.state != "fault" for check in found), found, fixed)


def describe(status: Status, fixing: bool) -> str:
    lines = [f"{'project':<12} {one_line(status.root)} ({status.why})"]
    lines += [f"{f'{scope} log':<12} {one_line(path)}" for scope, path in status.logs.items()]
    lines += ["", *(f"fixed  {one_line(change.path)}: {', '.join(change.what)}" for change in status.fixed)]
    for check in status.checks:
        lines.append(f"{check.state:<6} {check.name:<10} {one_line(check.detail)}")
        if check.fix:
            lines.append(f"{'':<17} {one_line(check.fix)}")
    if fixable := [check.name for check in status.checks if check.fixable and not fixing]:
        lines += ["", f"`mem status --fix` repairs: {', '.join(fixable)}."]
    return "\n".join(lines)
