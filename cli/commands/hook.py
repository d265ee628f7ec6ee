from typing import Annotated

import typer

from cli.call import Call
from cli.command import SETUP, command


@command(SETUP, "mem hook < payload.json")
def hook(
    call: Call,
    client: Annotated[str, typer.Argument(help="As for `mem setup`; by default Claude Code. Or `pre-commit`.")] = "",
) -> None:
    """Answer an agent's hook; `mem setup` wires this up.

    The hook's payload is read as JSON from standard input. `mem hook pre-commit` is the step that git runs.
    """
    from cli.hook import main

    main([client])
