from typing import Annotated

from typer import Option

import memreplay
from cli.call import Call
from cli.command import SETUP, command


@command(SETUP, "mem init")
def init(
    call: Call, no_setup: Annotated[bool, Option("--no-setup", help="Leave agents and git hooks alone.")] = False
) -> None:
    """Start a project's memory here."""
    project = memreplay.init(call.folder or ".")
    call.show({"root": str(project.root)}, f"Memory is in {project.root / '.mem'}.")
