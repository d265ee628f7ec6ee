"""How an agent can start this installation of mem, and trying that as an agent would."""

import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from memreplay.text.sanitise import clip, one_line

PATH_FIX = (
    "Install it with `uv tool` or `pipx`, or run `mem setup --personal`, which puts its full path in your personal "
    "settings and in no committed file."
)
_SECONDS = 30  # as long as Claude Code waits


def on_path() -> str | None:
    """Return the `mem` that PATH leads to. One in the working directory could be a clone's, so it does not count."""
    found = shutil.which("mem")
    return found if found and os.path.isabs(found) else None


def path_problem() -> str | None:
    """Say why an agent may not find `mem` by its name."""
    if not (found := on_path()):
        return "`mem` is not on PATH, so agents cannot start it."
    if (active := os.environ.get("VIRTUAL_ENV")) and Path(found).is_relative_to(active):
        return "`mem` is on PATH only in this virtual environment, so an agent started outside it cannot start mem."
    return None


def path() -> str:
    """Return this installation's script, whatever PATH is: an agent's often differs from a shell's."""
    script = shutil.which("mem", path=sysconfig.get_path("scripts")) or on_path() or sys.argv[0]
    return Path(os.path.abspath(script)).as_posix()


def server_problem(root: Path) -> str | None:
    """Start the MCP server and call it. It is this machine's mem, never a committed file's: a clone is untrusted."""
    import asyncio

    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    async def call(log: Path) -> None:
        environment = os.environ | {"MEM_ROOT": str(root)}
        transport = StdioTransport(on_path() or path(), ["mcp"], environment, str(root), keep_alive=False, log_file=log)
        async with Client(transport) as client:
            await client.list_tools()
            await client.call_tool("search_memory", {"limit": 1})

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (log := Path(folder, "stderr")).touch()
        try:
            asyncio.run(asyncio.wait_for(call(log), _SECONDS))
        except Exception as error:  # whatever a wrong or broken program makes the client raise is the finding
            said = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            return clip(one_line(said[-1] if said else str(error) or f"no answer in {_SECONDS} seconds"), 300)
    return None
