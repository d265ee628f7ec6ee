"""The pre-commit step: new log files join the commit that is being made.

It runs inside `git commit`, so it imports neither DuckDB nor, on its usual path, msgspec.
"""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from eventlog import git
from eventlog.errors import StorageError
from memreplay.store.places import MARKER, Places

LOG = f"{MARKER}/log"
OWN_COMMIT = "MEMREPLAY_COMMIT"  # set while mem commits files that it has chosen itself


def may_stage(places: Places) -> bool:
    """`git commit PATH` is left alone, unless a person has named a file of the Markdown folder."""
    if not (places.top and os.path.isdir(os.path.join(places.root, MARKER))) or is_rebasing(places):
        return False
    named = () if OWN_COMMIT in os.environ or not _is_partial() else changes(places, hooks_index()).items()
    return not _is_partial() or any(path.startswith(f"{MARKER}/memories/") and how[0] in "AMD" for path, how in named)


def is_rebasing(places: Places) -> bool:
    return any(os.path.exists(f"{places.git_folder}/{folder}") for folder in ("rebase-merge", "rebase-apply"))


def _is_partial() -> bool:
    return "next-index" in os.path.basename(os.environ.get("GIT_INDEX_FILE", ""))


def stage(root: Path, paths: Collection[str]) -> None:
    """A partial commit is built in a throwaway index. The one that git keeps is beside it, locked until it is done."""
    env = hooks_index()
    update_index(root, paths, "--add", "--remove", env=env)
    if _is_partial() and (kept := Path(env["GIT_INDEX_FILE"]).with_name("index.lock")).exists():
        update_index(root, paths, "--add", "--remove", env={"GIT_INDEX_FILE": str(kept)})


def hooks_index() -> dict[str, str]:
    """Return the environment that points git at the index of the commit that is being made."""
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if (index := os.environ.get("GIT_INDEX_FILE")) else {}


def changes(places: Places, env: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return git's two-letter status of each changed file in `.mem`, by its path from the project's root."""
    root, top = Path(places.root), Path(places.top or places.root)
    entries = git.paths(root, "status", "--porcelain", "--no-renames", "-uall", "--", MARKER, env=env)
    return {(top / entry[3:]).relative_to(root).as_posix(): entry[:2] for entry in entries}


def pre_commit(places: Places) -> dict[str, str]:
    """Stage the project's untracked log files. Return those that were left out, each with its branch."""
    root, env = Path(places.root), hooks_index()
    untracked = ("ls-files", "--others", "--exclude-standard")
    new = [path for path in git.paths(root, *untracked, "--", LOG, env=env) if is_log_file(root, path)]
    ignored = [] if new else git.paths(root, *untracked, "--ignored", "--", LOG)
    # A project of which nothing is tracked is private by choice.
    if any(is_log_file(root, path) for path in ignored) and git.paths(root, "ls-files", "--", MARKER):
        raise StorageError("Git ignores them.", "`mem status` names the rule.")
    left_out = from_other_branches(places, new)
    stage(root, [path for path in new if path not in left_out])
    return left_out


def is_log_file(root: Path, path: str) -> bool:
    return path.startswith(f"{LOG}/") and path.endswith(".jsonl") and not (root / path).is_symlink()


def update_index(root: Path, paths: Collection[str], *options: str, env: Mapping[str, str] | None = None) -> None:
    if paths:
        listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
        git.run(root, "update-index", *options, "-z", "--stdin", stdin=listed, env=env)


def from_other_branches(places: Places, paths: Collection[str]) -> dict[str, str]:
    """Return the files that were saved on another branch, which still exists and is not the default."""
    root = Path(places.root)
    current = git.ask(root, "branch", "--show-current") if paths else None
    elsewhere = {path: branch for path in paths if (branch := _saved_on(root / path)) not in ("", current)}
    if not elsewhere:
        return {}
    from memreplay.repository import branches
    from memreplay.store.config import Settings

    others = branches.features(root, Settings(places).config.default_branch)
    return {path: branch for path, branch in elsewhere.items() if branch in others}


def _saved_on(file: Path) -> str:
    """One file is one operation, so its first line speaks for all of it."""
    try:
        with file.open(encoding="utf-8-sig") as lines:
            return str(json.loads(next(filter(str.strip, lines), ""))["source"]["branch"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return ""
