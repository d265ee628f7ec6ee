from typing import Annotated, Literal

from typer import Argument, Option

from cli.call import Call
from cli.command import GIT, command


@command(GIT, "mem diff main...HEAD --format markdown")
def diff(
    call: Call,
    revisions: Annotated[
        str,
        Argument(metavar="RANGE", help="A..B; A...B, from where B left A; or A alone, against the working tree."),
    ] = "HEAD",
    format: Annotated[
        Literal["text", "json", "markdown"],
        Option(case_sensitive=False, help="text, json, or markdown for a pull request."),
    ] = "text",
) -> None:
    """List how memories changed between two revisions.

    Changes to standing rules and triggers, and new contradictions, come first.
    """
    from memreplay.render import review

    found = call.project.diff(revisions)
    call.json = call.json or format == "json"
    if format == "markdown" and not call.json:
        print(review.diff_markdown(found))  # never wrapped to the terminal: it is for pasting
    else:
        call.show(found, review.diff_text(found), if_empty="No changes.")
