"""What git's pre-commit hook does. Whatever happens, the commit goes on."""

import os
from collections.abc import Callable, Collection

from memreplay.repository import staging
from memreplay.store.places import Places

_MOST_NAMED = 10
_LEFT_OUT = "mem: left out what was saved on another branch. Commit it there, or `git add` it to have it here:"


def before_commit(folder: str) -> str:
    """Stage the new log files and the memories' Markdown, and return what the user should be told."""
    lines: list[str] = []
    left_out = {}
    try:
        places = Places(os.path.realpath(folder))
        if staging.may_stage(places):
            left_out = staging.pre_commit(places)
            _stage_folder(places, left_out, lambda message: lines.append(f"mem: {message}"))
    except Exception as error:
        lines.append(f"mem: new memories are not in this commit; `mem commit` adds them. {error}")
    if left_out:
        lines.append(_LEFT_OUT)
        lines += [f"  {path} (saved on {branch})" for path, branch in list(left_out.items())[:_MOST_NAMED]]
        lines += [f"  and {len(left_out) - _MOST_NAMED} more"] if len(left_out) > _MOST_NAMED else []
    if not lines:
        return ""
    from memreplay.text.sanitise import plain

    return "\n".join(plain(line).replace("\n", " ") for line in lines)


def _stage_folder(places: Places, left_out: Collection[str], say: Callable[[str], None]) -> None:
    """Most commits leave `.mem` alone, and they import nothing more."""
    if not (changes := staging.changes(places, staging.hooks_index())):
        return
    from memreplay.importing.proposals import take_up_committed
    from memreplay.repository.committing import folder_files
    from memreplay.store.store import Caller, Store

    store = Store(places, Caller(), say)
    # A file that was edited again since it was staged is not what is being committed.
    staged = {path for path, status in changes.items() if status[1] == " "}
    take_up_committed(store, staged, {path for path, status in changes.items() if status[0] in "AM"} - staged)
    staging.pre_commit(places)
    staging.stage(store.root, folder_files(store, staged, left_out))
