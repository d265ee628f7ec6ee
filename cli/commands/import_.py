from typing import Annotated

from typer import Argument, Exit, Option

from cli import options
from cli.call import Call
from cli.command import MOVE, command
from memreplay.importing.run import import_files
from memreplay.render import one_line


@command(MOVE, "mem import memories.jsonl --type fact")
def import_(
    call: Call,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files of JSON Lines.")],
    type: Annotated[str, Option(help="The type of records that have none.")] = "note",
    scope: options.Scope = "project",
) -> None:
    """Import memories. Importing again adds nothing."""
    result = import_files(call.project.store, paths, type, scope)
    redacted = f"\nredacted: {', '.join(result.redacted)}" if result.redacted else ""
    call.show(result, f"created: {result.created}, updated: {result.updated}, duplicate: {result.duplicate}{redacted}")
    for problem in result.problems:
        call.note(one_line(f"{problem.file}:{problem.line}: {problem.cause}"))
    if result.problems:
        raise Exit(1)
