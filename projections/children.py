"""Calling one of our functions in another process."""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import IO


def start(
    function: Callable[..., None], *arguments: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    """The child finds modules exactly where this process does, and shares no stream or terminal with it."""
    call = f"import sys; from {function.__module__} import {function.__name__} as run; run(*sys.argv[1:])"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", call, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=stdin or subprocess.DEVNULL,
        stdout=stdout or subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
