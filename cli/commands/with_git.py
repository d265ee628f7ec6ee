"""With git"""

from typing import Annotated, Literal

from typer import BadParameter, Exit

from cli.command import Call, argument, command, option
from memreplay import Missing, render
from memreplay.render import clip, counted, local, one_line, reports


@command("mem check --base origin/main")
def check(
    call: Call,
    base: Annotated[
        str | None, option("--base REV", "Fail only on what was introduced since leaving this revision.")
    ] = None,
    strict: Annotated[
        bool, option("--strict", "With --base, also fail on changed rules, forbidden phrases and contradictions.")
    ] = False,
) -> None:
    """Check the memory in CI.

    It fails on bad lines, secrets, open conflicts, purged text, altered events, and a file in .mem/memories that
    disagrees with the log. With --base it also lists the rules that the changed code runs into.
    """
    found = call.project.check(base, strict=strict)
    call.show(found, reports.check_text(found))
    if not found.ok:
        raise Exit(1)


@command('mem commit -m "Record the queue decision"')
def commit(
    call: Call, message: Annotated[str | None, option("-m, --message MESSAGE", "The commit's message.")] = None
) -> None:
    """Commit the memory, and nothing else.

    Edits in .mem/memories are taken up first. What you have staged stays staged.
    """
    done = call.project.commit(message)
    for path, reason in done.left_out.items():
        call.note(one_line(f"Left out {path}: {reason}."))
    if done.left_out:
        call.note("If you want those in a commit, use `git add` and `git commit`.")
    text = f"committed {counted(len(done.files), 'file')} as {done.commit[:10]}" if done.commit else ""
    call.show(done, text, if_empty="Nothing to commit.")


@command("mem conflicts k3x9 --pick 2")
def conflicts(
    call: Call,
    id: Annotated[str | None, argument("ID", "Only this memory's conflicts; needed to settle one.")] = None,
    pick: Annotated[int | None, option("--pick SIDE", "Settle it by keeping this side.")] = None,
    value: Annotated[list[str] | None, option("--value TEXT", "Settle it with a new value, or an item of one.")] = None,
    field: Annotated[str | None, option("--field", "The field, if the memory has several conflicts.")] = None,
) -> None:
    """Show the edits that disagree, or settle one."""
    if pick is None and value is None:
        found = call.project.conflicts(id, field)
        hint = f"Settle one with `mem conflicts {found[0].id} --pick SIDE` or `--value TEXT`." if found else ""
        call.show(found, "\n\n".join(map(render.conflict, found)), if_empty="No conflicts.", hint=hint)
        return
    if id is None or (pick is not None and value is not None):
        raise BadParameter("to settle a conflict, give its memory's id and either --pick or --value")
    result = call.project.settle_with(id, value or [], field) if pick is None else call.project.settle(id, pick, field)
    call.show(result, render.saved(result, "settled"))


@command("mem diff main...HEAD --format markdown")
def diff(
    call: Call,
    revisions: Annotated[
        str, argument("RANGE", "A..B; A...B, from where B left A; or A alone, against the working tree.")
    ] = "HEAD",
    format: Annotated[
        Literal["text", "json", "markdown"], option("--format", "text, json, or markdown for a pull request.")
    ] = "text",
) -> None:
    """List how memories changed between two revisions.

    Changes to standing rules and triggers, and new contradictions, come first.
    """
    found = call.project.diff(revisions)
    call.json = call.json or format == "json"
    if format == "markdown" and not call.json:
        print(reports.diff_markdown(found))  # never wrapped to the terminal: it is for pasting
    else:
        call.show(found, reports.diff_text(found), if_empty="No changes.")


@command("mem recover k3x9")
def recover(
    call: Call,
    ids: Annotated[list[str] | None, argument("ID", "Recover these, and commit them alone.")] = None,
    dismiss: Annotated[bool, option("--dismiss", "Leave them out, and stop `mem resume` naming them.")] = False,
) -> None:
    """Find memories that this branch lost, and bring them back.

    Without ids, this lists what this clone wrote and this branch lacks.
    """
    if dismiss and not ids:
        raise BadParameter("--dismiss needs ids")
    if not ids:
        found = call.project.missing()
        call.show(found, "\n".join(map(_listed, found)), if_empty="Nothing is missing from this branch.")
    elif dismiss:
        dismissed = call.project.dismiss(*ids)
        call.show(dismissed, "\n".join(f"dismissed {each.id}" for each in dismissed))
    else:
        done = call.project.recover(*ids)
        committed = [f"committed as {done.commit[:10]}"] if done.commit else []
        call.show(done, "\n".join([*(f"recovered {id}" for id in done.ids), *committed]))


def _listed(each: Missing) -> str:
    what = "saved" if each.whole else f"{counted(len(each.events), 'later event')}, the last"
    holders = clip(", ".join(each.found_on), 100)
    where = "on no branch" if each.lost else f"on {holders or 'several branches'}"
    fate = "its file was rewritten" if each.damaged else f"now {where}"
    detail = f"{what} {local(each.time)}{f' on {each.branch}' if each.branch else ''}; {fate}"
    return f"[{each.id}, {each.type}] {one_line(each.title)}\n    {one_line(detail)}"


@command("mem stale")
def stale(
    call: Call,
    every_edit: Annotated[bool, option("--all", "Also list those whose files were edited in any way.")] = False,
) -> None:
    """List the memories that the code has outgrown.

    Their lines have changed, or a file, name, script or task is gone. Each comes with the commit responsible.
    """
    found = call.project.stale(every_edit=every_edit)
    hint = "Run `mem confirm ID` if one still holds; otherwise update or delete it."
    call.show(found, "\n".join(map(reports.stale_text, found)), if_empty="Nothing is stale.", hint=hint)
