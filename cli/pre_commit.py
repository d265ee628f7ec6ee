"""`mem hook pre-commit [FOLDER]`, which git's pre-commit hook runs."""

import sys

from memreplay.hooks.pre_commit import before_commit


def run(arguments: list[str]) -> int:
    if note := before_commit(arguments[0] if arguments else "."):
        print(note, file=sys.stderr)
    return 0
