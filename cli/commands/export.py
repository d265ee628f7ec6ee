from typing import Annotated

from typer import BadParameter, Option

from cli.call import Call
from cli.command import MOVE, command
from memreplay import Filters, render


@command(MOVE, "mem export --out docs/memory --format markdown", at=True)
def export(
    call: Call,
    filters: Filters,
    out: Annotated[str, Option("--out", "-o", metavar="PATH", help="A folder or a file; - prints JSON Lines.")],
    format: Annotated[
        str | None, Option(help="markdown, jsonl, parquet, clinotes or agents-md; by default, as PATH ends.")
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
