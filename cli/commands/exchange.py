"""Import, export and other projects"""

import glob
import os
import shlex
from typing import Annotated

from typer import BadParameter, Exit

import memreplay
from cli.command import Call, DryRun, argument, command, option
from memreplay import Filters, all_projects, render
from memreplay.render import one_line

_SHOWN = 20


@command("mem export --out docs/memory --format markdown", at=True)
def export(
    call: Call,
    filters: Filters,
    out: Annotated[str, option("-o, --out PATH", "A folder or a file; - prints JSON Lines.")],
    format: Annotated[
        str | None, option("--format", "markdown, jsonl, parquet, clinotes or agents-md; by default, as PATH ends.")
    ] = None,
) -> None:
    """Write memories out as Markdown, JSON Lines or Parquet.

    Only the project's are written, unless --scope is local, global or all.
    """
    if out == "-":
        if (format or "jsonl").lower() != "jsonl":
            raise BadParameter("only jsonl can be printed; give --out a path")
        print(call.project.export_text(**filters), end="")
        return
    done = call.project.export(out, format, **filters)
    text = f"exported {render.counted(done.memories, 'memory', 'memories')} to {out} as {done.format}"
    if done.removed:
        text += f"; removed {render.counted(done.removed, 'file')} of an earlier export"
    call.show(done, render.one_line(text))


@command("mem import CLAUDE.md docs/decisions --dry-run")
def import_(
    call: Call,
    paths: Annotated[
        list[str] | None, argument("PATH", "Files or folders. With none, list what could be imported.")
    ] = None,
    format: Annotated[
        str | None, option("--from FORMAT", f"Read them as: {', '.join(memreplay.IMPORT_FORMATS).replace('_', '-')}.")
    ] = None,
    type: Annotated[str, option("--type TYPE", "The type of notes, and of records that have none.")] = "note",
    scope: Annotated[
        str | None, option("--scope", "project, local or global. By default project, or local for what was private.")
    ] = None,
    topic: Annotated[str, option("--topic NAME", "From another mem project, only this topic.")] = "",
    tag: Annotated[list[str] | None, option("--tag NAME", "From another mem project, only this tag.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Import commands, rules, decision records and notes.

    `mem import .` takes what the repository states: its tasks, decision records and agent instructions. Other memory
    stores and JSON Lines are read too. Importing again brings in what changed. `mem import .mem/memories` takes up
    edits made there by hand, and another mem project is mirrored.
    """
    if not paths:
        _list_sources(call)
        return
    # Windows' shells leave a pattern to the program.
    paths = [found for path in paths for found in ([] if os.path.lexists(path) else sorted(glob.glob(path))) or [path]]
    result = call.project.import_files(
        *paths, format=format, type=type, scope=scope, dry_run=dry_run, topic=topic, tags=tag or ()
    )
    call.show(result, _summary(result, dry_run))
    _mention(call, result.kept, "Changed in the source and edited here; the edit stays:")
    _mention(call, result.hidden, "Deleted or superseded here, and left so; `mem restore ID...` brings them back:")
    _mention(call, result.gone, "No longer in the source; `mem delete ID...` removes them, `mem confirm` keeps them:")
    for problem in result.problems[: 5 * _SHOWN]:
        call.note(one_line(f"{render.place(problem.file, problem.line)}: {problem.cause}"))
    if len(result.problems) > 5 * _SHOWN:
        call.note(f"{len(result.problems):,} problems in all; --json lists them.")
    if result.problems:
        raise Exit(1)


def _list_sources(call: Call) -> None:
    found = call.project.importable()
    lines = [
        f"{each.format.replace('_', '-'):12}  {one_line(each.path)}"
        + (f" ({each.files} files)" if each.files > 1 else "")
        for each in found
    ]
    call.show(found, "\n".join(lines), if_empty="Found nothing to import. Name a file, or a folder of Markdown notes.")
    if found and not call.json:
        top = os.path.relpath(call.project.root)
        paths = dict.fromkeys(each.path if os.path.isabs(each.path) else top for each in found)
        call.note(f"This imported nothing. To preview them: mem import {one_line(shlex.join(paths))} --dry-run")


def _summary(result: memreplay.Imported, dry_run: bool) -> str:
    changes = [entry for entry in result.preview if entry.status != "duplicate"]
    lines = [f"{entry.status:7}  {_line(entry)}" for entry in changes]
    scopes = f" (scope: {', '.join(result.scopes)})" if result.scopes not in ([], ["project"]) else ""
    lines.append(f"created: {result.created}, updated: {result.updated}, duplicate: {result.duplicate}{scopes}")
    if result.redacted:
        lines.append(f"redacted: {', '.join(result.redacted)}")
    if dry_run:
        lines.append("This was a dry run: nothing was saved.")
    return "\n".join(lines)


def _mention(call: Call, entries: list[memreplay.ImportEntry], heading: str) -> None:
    if entries and not call.json:
        more = [f"  and {len(entries) - _SHOWN:,} more; --json lists them"] if len(entries) > _SHOWN else []
        call.note("\n".join([heading, *(f"  {_line(entry)}" for entry in entries[:_SHOWN]), *more]))


def _line(entry: memreplay.ImportEntry) -> str:
    return one_line(f"[{entry.id}] {entry.type}: {entry.title}" + (f" ({entry.origin})" if entry.origin else ""))


@command('mem projects --describe "Billing API"')
def projects(
    call: Call,
    name: Annotated[str | None, argument("NAME", "The project to show or change; by default, this one.")] = None,
    describe: Annotated[str | None, option("--describe TEXT", "Set its description.")] = None,
    rename: Annotated[str | None, option("--rename NAME", "Set its name.")] = None,
    forget: Annotated[bool, option("--forget", "Take it off the list. Its memories stay.")] = False,
) -> None:
    """List your projects, or describe, rename or forget one."""
    changes = describe is not None or rename is not None
    if forget:
        if changes:
            raise BadParameter("--forget cannot go with --describe or --rename")
        gone = all_projects.forget(name or all_projects.name_of(call.folder))
        call.show(gone, f"forgot {gone.name}; its memories stay in {render.one_line(gone.root)}")
    elif changes or name:
        one = all_projects.describe(all_projects.locate(name) if name else call.folder, describe, rename)
        call.show(one, _project_lines([one]))
    else:
        listed = all_projects.projects()
        call.show(listed, _project_lines(listed), if_empty="No projects. One is listed once mem has run in it.")


def _project_lines(listed: list[all_projects.Registered]) -> str:
    width = max((len(each.name) for each in listed), default=0)
    return "\n".join(
        f"{each.name:{width}}  {render.one_line(each.root)}{' (moved or deleted)' if each.missing else ''}"
        + (f"\n{'':{width}}  {render.one_line(each.description)}" if each.description else "")
        for each in listed
    )


@command("mem seed --transcripts")
def seed(
    call: Call,
    transcripts: Annotated[
        bool, option("--transcripts", "Add the short prompts that you typed here in Claude Code and Codex.")
    ] = False,
    budget: Annotated[int | None, option("--budget TOKENS", "At most this many tokens; 6,000 by default.")] = None,
) -> None:
    """Print a brief from which an agent writes the first memories.

    It says where to look in the history, the code and the reviews, and how to save. Nothing is saved.
    """
    call.show(call.project.seed(budget=budget, transcripts=transcripts))
