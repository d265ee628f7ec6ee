"""The command line of a hook, for each shell. For a teammate without mem, each does nothing and succeeds."""

import shlex


def posix(program: str, *arguments: str) -> str:
    return f"{shlex.join([program, 'hook', *arguments])} 2>/dev/null || true"


def powershell(program: str, *arguments: str) -> str:
    start = program if program == "mem" else "& '{}'".format(program.replace("'", "''"))
    return f"try {{ {' '.join([start, 'hook', *arguments])} }} catch {{}}; exit 0"


def either(program: str, client: str) -> str:
    """For a client that has one command for every system.

    To sh, the first quote is escaped and the second is in a comment. To PowerShell, all between them is a string.
    """
    return f'echo \\" >/dev/null; {posix(program, client)} # " >$null; {powershell(program, client)}'
