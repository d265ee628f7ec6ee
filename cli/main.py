"""Choosing what to run. It imports nothing until it knows what is wanted: a hook cannot afford typer."""

import gc
import sys


def main() -> None:
    gc.set_threshold(500_000)  # imports make many objects and little garbage
    if sys.argv[1:3] == ["hook", "pre-commit"]:
        from cli import pre_commit

        sys.exit(pre_commit.run(sys.argv[3:]))
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from cli.hook import main as hook

        hook(sys.argv[2:])
    try:
        from cli.app import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python spends longer on collecting at exit than a search takes
