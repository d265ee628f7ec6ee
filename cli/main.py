"""The entry point. It imports nothing until it knows what is wanted: a hook cannot afford typer."""

import sys


def main() -> None:
    try:
        from cli.app import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
