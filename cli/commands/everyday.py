"""Everyday"""

import sys
from typing import Annotated

from typer import BadParameter, Exit, confirm

import memreplay
from cli import long_text
from cli.command import Budget, Call, ExitCode, Ids, Limit, Mode, Scope, argument, command, option
from memreplay import TYPES, FieldValues, Filters, render
from memreplay.render import clip, counted, one_line


@command('mem context "add an email queue" --file src/jobs/email.ts', at=True)
def context(
    call: Call,
    task: Annotated[list[str] | None, argument("TASK", "What is about to be done.")] = None,
    files: Annotated[list[str] | None, option("--file PATH", "A file that the task touches.")] = None,
    budget: Budget = None,
    mode: Mode = None,
    explain: Annotated[bool, option("--explain", "Also say why each is there, and what was left out.")] = False,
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
    call.show(pack, "\n".join([pack.text, *reasons]).strip(), if_empty="Nothing relevant.")


@command("mem init")
def init(
    call: Call,
    no_setup: Annotated[bool, option("--no-setup", "Leave agents and git hooks alone.")] = False,
    here: Annotated[bool, option("--here", "Give this very folder a project, even inside another.")] = False,
) -> None:
    """Start a project here, and set up agents to use it.

    In a clone, this joins the project that is there.
    """
    from memreplay.hooks.cache_warmup import warm
    from memreplay.setup import init

    started = init.start(call.folder, here=here, setup=not no_setup)
    call.show(started, init.describe(started))
    call.warn(*started.warnings)
    at_a_terminal = sys.stdin.isatty() and sys.stdout.isatty() and not call.json
    if started.offered and at_a_terminal and confirm("Import them now?", default=True, err=True):
        done = memreplay.open(started.root).import_files(*started.offered)
        print(f"Imported {counted(done.created, 'memory', 'memories')}. See `mem list`, or `mem undo` it.")
        if done.problems:
            call.warn(f"{counted(len(done.problems), 'part')} could not be read; `mem import PATH` says which.")
    warm(started.root)
    if any(change.problem for change in started.changes):
        raise Exit(1)


@command("mem list --type decision --since 2w", at=True)
def list_(call: Call, filters: Filters, limit: Limit = 20) -> None:
    """List memories, newest first."""
    memories = call.project.memories(limit=limit, **filters)
    call.show(memories, render.listing(memories), if_empty="No memories.")
    if len(memories) == limit and not call.json and (more := call.project.count(**filters) - limit):
        call.note(f"{more} more; --limit 0 lists all.")


@command("mem resume")
def resume(call: Call) -> None:
    """Say where work stands.

    It shows the branch, the last task summary and what is still open.
    """
    call.show(call.project.resume())


@command('mem save decision "Use BullMQ for jobs" --why "We run Redis already" --file "src/jobs/**"')
def save(
    call: Call,
    fields: FieldValues,
    type: Annotated[str, argument("TYPE", f"{', '.join(TYPES)}; or fact, command, bug, question.")],
    title: Annotated[str, argument("TITLE", "One line that makes sense alone; for a command, its text.")],
    body_file: Annotated[
        str | None, option("--body-file FILE", "Read the body from this file; - is standard input.")
    ] = None,
    key: Annotated[str | None, option("--key", "A stable name: saving under it again updates this memory.")] = None,
    scope: Scope = "project",
    supersedes: Annotated[list[str] | None, option("--supersedes ID", "A memory that this supersedes.")] = None,
    todo: Annotated[list[str] | None, option("--todo TITLE", "A new todo to save with it.")] = None,
    exit_code: ExitCode = None,
) -> None:
    """Save a memory.

    Secrets are redacted first. The answer is created, updated or duplicate, with the memory's id.
    """
    if body_file is not None and "body" in fields:
        raise BadParameter("give --body or --body-file, not both")
    project = call.project
    if body_file is not None:
        fields["body"] = long_text.read(body_file or "-")
    saved = project.save(
        type, title, key=key, scope=scope, supersedes=supersedes or (), todos=todo or (), exit_code=exit_code, **fields
    )
    call.show_saved(saved)


@command('mem search "retry failed jobs" --type bug', at=True)
def search(
    call: Call,
    filters: Filters,
    words: Annotated[list[str], argument("TEXT", "Any words; punctuation is never syntax.")],
    near: Annotated[list[str] | None, option("--near PATH", "Rank memories about this file higher.")] = None,
    limit: Limit = 10,
    mode: Mode = None,
    rerank: Annotated[bool | None, option("--rerank/--no-rerank", "Have a model reorder the best matches.")] = None,
    all_projects: Annotated[bool, option("--all-projects", "Search each of your projects.")] = False,
) -> None:
    """Find memories by their words, best first."""
    where = call.all_projects if all_projects else call.project
    hits = where.search(" ".join(words), files=near or (), limit=limit, mode=mode, rerank=rerank, **filters)
    call.show(hits, render.listing(hits), if_empty="No matches.")


@command("mem show k3x9", at=True)
def show(call: Call, ids: Ids) -> None:
    """Show memories whole, with history and backlinks."""
    details = [call.project.show(id) for id in ids]
    call.show(details, "\n\n".join(map(render.detail, details)))


@command("mem ui --port 8000 --no-open")
def ui(
    call: Call,
    port: Annotated[
        int | None,
        option("--port N", "The port; by default 7463, or any free port if that is taken.", min=0, max=65535),
    ] = None,
    no_open: Annotated[bool, option("--no-open", "Only print the address; do not open a browser.")] = False,
) -> None:
    """Review and correct memories in a browser.

    Only this computer can reach the dashboard.
    """
    import threading
    import webbrowser

    from cli.dashboard.server import Dashboard

    dashboard = Dashboard(call.project.root, port)
    call.show({"url": dashboard.url}, dashboard.url)
    call.note("The address holds this run's token, so keep it to yourself. Ctrl+C stops the dashboard.")
    if not no_open:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[dashboard.url], daemon=True).start()
    dashboard.serve()
