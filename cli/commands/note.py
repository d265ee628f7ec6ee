import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli import options, texts
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import Saved


@command(CHANGE, "mem note docs/queues.md --topic jobs")
def note(
    call: Call,
    source: Annotated[
        str | None, Argument(metavar="[FILE]", help="A Markdown file. Without one, a pipe or else your editor.")
    ] = None,
    title: Annotated[str | None, Option(help="By default, from the front matter, first heading or file name.")] = None,
    topic: Annotated[str | None, Option(metavar="NAME", help="The one topic that it belongs to.")] = None,
    tag: Annotated[list[str] | None, Option(metavar="NAME", help="A tag; repeatable.")] = None,
    file: Annotated[
        list[str] | None, Option(metavar="PATH", help="A path or glob that it applies to; repeatable.")
    ] = None,
    key: Annotated[str | None, Option(help="A stable name: saving under it again updates this note.")] = None,
    scope: options.Scope = "project",
) -> None:
    """Save a long Markdown note.

    Its own front matter becomes its fields.
    """
    project = call.project

    def save(text: str) -> Saved:
        name = Path(source).stem if source not in (None, "-") else ""
        return project.note(text, name=name, title=title, key=key, scope=scope, topic=topic, tags=tag, files=file)

    text = "" if source is None and sys.stdin.isatty() else texts.read(source or "-")
    wants_editor = source is None and not text and (sys.stdin.isatty() or texts.has_editor())
    saved = texts.edit("", save) if wants_editor else save(text)
    call.show_saved(saved)
