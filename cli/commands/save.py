from typing import Annotated

from typer import Argument, BadParameter, Option

from cli import options, texts
from cli.call import Call
from cli.command import EVERYDAY, command
from memreplay import TYPES, FieldValues


@command(EVERYDAY, 'mem save decision "Use BullMQ for jobs" --why "We run Redis already" --file "src/jobs/**"')
def save(
    call: Call,
    fields: FieldValues,
    type: Annotated[str, Argument(metavar="TYPE", help=f"{', '.join(TYPES)}; or fact, command, bug, question.")],
    title: Annotated[str, Argument(metavar="TITLE", help="One line that makes sense alone; for a command, its text.")],
    body_file: Annotated[
        str | None, Option(metavar="FILE", help="Read the body from this file; - is standard input.")
    ] = None,
    key: Annotated[str | None, Option(help="A stable name: saving under it again updates this memory.")] = None,
    scope: options.Scope = "project",
    supersedes: Annotated[
        list[str] | None, Option(metavar="ID", help="A memory that this supersedes; repeatable.")
    ] = None,
    todo: Annotated[list[str] | None, Option(metavar="TITLE", help="A new todo to save with it; repeatable.")] = None,
    exit_code: options.ExitCode = None,
) -> None:
    """Save a memory.

    Secrets are redacted first. The answer is created, updated or duplicate, with the memory's id.
    """
    if body_file is not None and "body" in fields:
        raise BadParameter("give --body or --body-file, not both")
    project = call.project
    if body_file is not None:
        fields["body"] = texts.read(body_file or "-")
    saved = project.save(
        type, title, key=key, scope=scope, supersedes=supersedes or (), todos=todo or (), exit_code=exit_code, **fields
    )
    call.show_saved(saved)
