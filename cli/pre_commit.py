"""`mem hook pre-commit [FOLDER]`, which git's pre-commit hook runs. Whatever happens, the commit goes on."""

import sys

from memreplay.repository import staging


def run(arguments: list[str]) -> int:
    try:
        if left_out := staging.pre_commit(arguments[0] if arguments else "."):
            print(staging.left_out_note(left_out), file=sys.stderr)
    except Exception as error:
        print(f"mem: new memories are not in this commit; `mem commit` adds them. {error}", file=sys.stderr)
    return 0
