"""Writing and changing"""

import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter

import memreplay
from cli import long_text
from cli.command import Call, ExitCode, Id, Ids, IdsOrFilters, Scope, Yes, argument, command, option
from memreplay import FieldValues, Filters, Saved, render
from memreplay.render import clip, counted, one_line, reports

_SAID = {"deleted": "the deletion", "superseded_by": "the superseding", "anchors": "the last check"}


@command("mem confirm k3x9\nmem confirm --file src/jobs")
def confirm(call: Call, filters: Filters, ids: IdsOrFilters = None, yes: Yes = False) -> None:
    """Record that stale memories still hold.

    They are then checked against their files as those are now. Given filters, this says how many, and asks.
    """
    call.show_each(call.project.confirm(*call.targets("Confirm", ids, filters, yes)), "confirmed")


@command("mem delete k3x9\nmem delete --import CLAUDE.md")
def delete(
    call: Call,
    filters: Filters,
    ids: IdsOrFilters = None,
    everything: Annotated[bool, option("--all", "Every memory of the project, or of --scope; asks first.")] = False,
    yes: Yes = False,
) -> None:
    """Delete memories; `mem restore` brings them back.

    Their text stays in the log. `mem purge` erases it. Given filters, this says how many it will delete, and asks.
    """
    if everything and filters.get("scope") is None:
        filters["scope"] = "project"
    elif ids and not everything:
        filters["scope"] = None  # an id has its own
    targets = call.targets("Delete", ids, filters, yes)
    if targets and (everything or filters.get("imported")) and not filters.get("state"):
        filters["state"] = "superseded"  # they are part of that whole, and would be live again
        targets += call.project.matching(**filters)
    call.show_each(call.project.delete(*targets), "deleted")


@command("mem edit k3x9")
def edit(call: Call, id: Id) -> None:
    """Open a memory in your editor.

    It is shown as Markdown with front matter.
    """
    call.show_saved(call.project.edit(id, long_text.edit))


@command("mem note docs/queues.md --topic jobs")
def note(
    call: Call,
    source: Annotated[str | None, argument("FILE", "A Markdown file. Without one, a pipe or else your editor.")] = None,
    title: Annotated[
        str | None, option("--title", "By default, from the front matter, first heading or file name.")
    ] = None,
    topic: Annotated[str | None, option("--topic NAME", "The one topic that it belongs to.")] = None,
    tag: Annotated[list[str] | None, option("--tag NAME", "A tag.")] = None,
    file: Annotated[list[str] | None, option("--file PATH", "A path or glob that it applies to.")] = None,
    key: Annotated[str | None, option("--key", "A stable name: saving under it again updates this note.")] = None,
    scope: Scope = "project",
) -> None:
    """Save a long Markdown note.

    Its own front matter becomes its fields.
    """
    project = call.project

    def save(text: str) -> Saved:
        name = Path(source).stem if source not in (None, "-") else ""
        return project.note(text, name=name, title=title, key=key, scope=scope, topic=topic, tags=tag, files=file)

    text = "" if source is None and sys.stdin.isatty() else long_text.read(source or "-")
    wants_editor = source is None and not text and (sys.stdin.isatty() or long_text.has_editor())
    saved = long_text.edit("", save) if wants_editor else save(text)
    call.show_saved(saved)


@command("mem purge k3x9")
def purge(call: Call, id: Id, yes: Yes = False) -> None:
    """Erase a leaked memory's text for good.

    It goes from the log, the private copy and the caches, but not from git history. Asks first.
    """
    target = call.project.purge_target(id)
    call.confirm(f"Erase [{target.id}] {clip(one_line(target.title), 60)} for good?", yes)
    done = call.project.purge(target.id)
    count = len(done.removed)
    lines = [f"purged {done.id}: removed {counted(count, 'log file')}, and deleted the caches"]
    lines += [f"purged {copy}, the private memory that it was shared from" for copy in done.copies]
    if done.history:
        lines += [
            "Git history still has the text, in:",
            *(f"  {one_line(path)} (since {commit[:10]})" for path, commit in done.history.items()),
            "- If it is a secret, revoke it now: everyone who fetched those commits has it.",
            "- Run `mem commit` and push. Each teammate's own copies go once they have pulled and mem has run.",
            "- To erase it from history too, run `git filter-repo --invert-paths` with a `--path` for each file above, "
            "force-push, and have everyone clone again.",
        ]
    elif done.scope == "project":
        lines.append(
            "No branch here has the text. If it was ever staged, committed or pushed, git history may still have it: "
            "revoke any secret in it."
        )
    lines += [f"The worktree {one_line(root)} has the text too: run the same purge there." for root in done.worktrees]
    call.show(done, "\n".join(lines))
    if call.json and done.history:
        call.note("Git history still has the text: revoke any secret in it, and rewrite history to erase it.")


@command('mem resolve k3x9 --answer "Retry three times, then park the job" --decision')
def resolve(
    call: Call,
    id: Id,
    answer: Annotated[str | None, option("--answer TEXT", "How it was resolved.")] = None,
    decision: Annotated[bool, option("--decision", "Also save the answer as a decision.")] = False,
    status: Annotated[str | None, option("--status", "For an open decision: decided or rejected.")] = None,
) -> None:
    """Close a question, todo, attention item or open decision."""
    saved = call.project.resolve(id, answer, as_decision=decision, status=status)
    call.show_saved(saved, "resolved")


@command("mem restore k3x9")
def restore(call: Call, ids: Ids) -> None:
    """Bring back deleted or superseded memories."""
    call.show_each(call.project.restore(*ids), "restored")


@command("mem share k3x9")
def share(call: Call, id: Id) -> None:
    """Move a local or global memory into the project.

    It gets a new id there, and what was published is printed. A captured summary leaves out your prompt, and commands
    with private paths.
    """
    saved = call.project.share(id)
    call.show(saved, f"{render.saved(saved)}\n{render.detail(call.project.show(saved.id))}")


@command("mem tidy\nmem tidy --dismiss 9ed6c55ce0")
def tidy(
    call: Call,
    kinds: Annotated[
        list[str] | None, option("--kind KIND", f"Only this kind: {', '.join(memreplay.FINDING_KINDS)}.")
    ] = None,
    limit: Annotated[int, option("-n, --limit N", "Print this many of each kind; 0 is all.", min=0)] = 10,
    dismiss: Annotated[
        list[str] | None, option("--dismiss FINDING", "Hide a finding until its memories change.")
    ] = None,
    dismissed: Annotated[bool, option("--dismissed", "List the dismissed findings instead.")] = False,
    reopen: Annotated[list[str] | None, option("--reopen FINDING", "Take back a dismissal.")] = None,
) -> None:
    """List what needs settling, most harmful first.

    Each finding comes with the command that settles it. This changes no memory.
    """
    if dismiss and reopen:
        raise BadParameter("give either --dismiss or --reopen")
    if ids := dismiss or reopen:
        done = call.project.dismiss_findings(*ids, undo=bool(reopen))
        call.show(done, "\n".join(f"{'reopened' if reopen else 'dismissed'} {each.id}" for each in done))
    else:
        found = call.project.tidy(*kinds or (), dismissed=dismissed)
        call.show(found, reports.findings(found, limit), if_empty="None." if dismissed else "Nothing needs tidying.")


@command("mem undo --session 4f9c")
def undo(
    call: Call,
    op: Annotated[str | None, argument("OP", "An operation from `mem log`, or a memory's id for its last one.")] = None,
    session: Annotated[str | None, option("--session", "All that this agent session wrote.")] = None,
) -> None:
    """Reverse your last operation, another, or a whole session.

    This adds events and removes none. Later edits stay.
    """
    if op is not None and session is not None:
        raise BadParameter("give either an operation or --session")
    done = call.project.undo(op, session=session)
    lines = [done.verdict] if done.kept or not done.op else []
    for each in done.reversed:
        fields = ", ".join(_SAID.get(field, field) for field in each.fields)
        lines.append(f"{'deleted' if each.deleted else f'reversed {fields} of'} [{each.id}] {each.title}")
    lines += [f"kept [{each.id}] {each.title}: {each.reason}" for each in done.kept]
    call.show(done, "\n".join(map(one_line, lines)), hint=f"`mem undo {done.op}` takes this back." if done.op else "")


@command("mem update k3x9 --status rejected\nmem update --where-topic queue --topic jobs")
def update(
    call: Call,
    fields: FieldValues,
    where: Filters,
    id: Annotated[str | None, argument("ID", "An id, a unique prefix or a key; or give filters instead.")] = None,
    title: Annotated[str | None, option("--title", "A new title.")] = None,
    type: Annotated[str | None, option("--type TYPE", "A new type.")] = None,
    superseded_by: Annotated[str | None, option("--superseded-by ID", "The memory that supersedes this one.")] = None,
    exit_code: ExitCode = None,
    yes: Yes = False,
) -> None:
    """Change the fields of one memory, or of many.

    Only those that you give change. A list is replaced whole, and "" clears a field. Given filters, this says how many
    memories it will change, and asks.
    """
    if id is not None and not any(where.values()):
        call.show_saved(
            call.project.update(id, title=title, type=type, superseded_by=superseded_by, exit_code=exit_code, **fields)
        )
    elif (title, superseded_by, exit_code) != (None, None, None):
        raise BadParameter("--title, --superseded-by and --exit-code take one id, and no filters")
    elif not any(where.values()):
        raise BadParameter("give an id, or a filter such as --where-topic; --topic is the topic to set")
    elif not fields and type is None:
        raise BadParameter("give a field to change, such as --topic")
    else:
        targets = call.targets("Update", [id] if id else [], where, yes)
        call.show_each(call.project.update_many(*targets, type=type, **fields), "updated")
