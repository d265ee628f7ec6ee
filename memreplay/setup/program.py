"""How an agent can start this installation of mem."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path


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
