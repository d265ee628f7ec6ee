from typing import Annotated

import typer

from cli.call import Call
from cli.command import SETUP, command


@command(SETUP, "mem hook < payload.json")
def hook(
    call: Call, client: Annotated[str, typer.Argument(help="`cursor`, when called from Cursor's own hooks.")] = ""
) -> None:
    """Answer an agent's hook; `mem setup` wires this up.

    The hook's payload is read as JSON from standard input.
    """
    from cli.hook import main

    main([client])
