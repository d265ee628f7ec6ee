"""The `mem` command. A user's project may have a `cli`, an `eventlog` or a `yaml` of its own; this starts ours."""

import os
import sys
from contextlib import suppress


def main() -> None:
    with suppress(FileNotFoundError):  # the working directory is gone, so it shadows nothing
        _put_own_modules_first()
    from cli.main import main as run

    run()


def _put_own_modules_first() -> None:
    """Drop what follows the working directory. The rest of PYTHONPATH goes last, since it may hold a dependency."""
    own = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    given = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    if os.getcwd() in map(os.path.abspath, [sys.path[0], *given]):
        given.append(".")
    local = {os.path.abspath(entry) for entry in given if not os.path.isabs(entry)} - {own}
    foreign = {os.path.abspath(entry) for entry in given} - {own}
    kept = [entry for entry in map(os.path.abspath, sys.path) if entry not in local]
    sys.path[:] = sorted(kept, key=foreign.__contains__)


if __name__ == "__main__":
    main()
