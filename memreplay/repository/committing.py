"""Committing log files on their own, with the user's staged work left as it was."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from eventlog import git
from eventlog.codec import Line, read_lines
from eventlog.errors import InvalidInputError, StorageError
from memreplay.repository import branches, staging
from memreplay.store.store import Store
from projections import reads


class Committed(msgspec.Struct, frozen=True):
    """`commit` is None if there was nothing to commit. `left_out` says why each other changed file is not in it."""

    commit: str | None
    files: list[str]
    left_out: dict[str, str] = {}


def commit(store: Store, message: str | None = None) -> Committed:
    """Commit the new log files and what purges removed. Other changes to the log are accidents until git is told."""
    if message is not None and not (message.strip() and "\0" not in message):
        raise InvalidInputError("The commit message is blank or not text.", "Give one, or leave the option out.")
    require_ready(store)
    if ignored := store.worktree.ignores_log():
        raise InvalidInputError(ignored.problem, ignored.fix)
    changes = _changes(store)
    untracked = [path for path, status in changes.items() if status == "??"]
    left_out = {
        path: f"saved on {branch}" for path, branch in staging.from_other_branches(store.places, untracked).items()
    }
    removed = [path for path, status in changes.items() if status in (" D", "D ")]
    left_out |= dict.fromkeys(_not_purged(store, removed), "deleted, but not by a purge")
    left_out |= {path: "edited" for path, status in changes.items() if status[0] != "A" and "M" in status}
    files = sorted(path for path, status in changes.items() if path not in left_out and status != "AD")
    return Committed(commit_files(store, files, message or "Update project memory"), files, left_out)


def require_ready(store: Store) -> None:
    store.require_writable()
    if not store.places.top:
        raise InvalidInputError(f"{store.root} is not in a git repository.", "Run `git init` first.")
    if command := branches.unfinished(store.places):
        raise InvalidInputError(f"Git is in the middle of a {command}.", "Finish or abort it, then try again.")


def commit_files(store: Store, paths: Collection[str], message: str) -> str | None:
    """Commit those of these log files that differ from HEAD, and return the commit. The user's hooks run as usual."""
    changes = _changes(store)
    changed = [path for path in paths if path in changes]
    if not changed:
        return None
    untracked = [path for path in changed if changes[path] == "??"]
    staging.update_index(store.root, untracked, "--add")
    try:
        git.run(
            store.root,
            *("commit", "--quiet", "--only", f"--message={message}", "--pathspec-from-file=-", "--pathspec-file-nul"),
            stdin=b"".join(b":(literal)%b\0" % os.fsencode(path) for path in changed),
            env={"GIT_LITERAL_PATHSPECS": "0"},  # hooks inherit it, and theirs are patterns
        )
    except StorageError as error:
        staging.update_index(store.root, untracked, "--force-remove")
        raise StorageError(f"{error.problem.rstrip('.')}.", "Nothing was committed; fix that and try again.") from error
    return store.head()


def _changes(store: Store) -> dict[str, str]:
    """Return git's two-letter status of each changed log file, by its path from the project's root."""
    entries = git.paths(store.root, "status", "--porcelain", "--no-renames", "-uall", "--", staging.LOG)
    top = Path(store.places.top or store.root)
    changes = {(top / entry[3:]).relative_to(store.root).as_posix(): entry[:2] for entry in entries}
    return {path: status for path, status in changes.items() if staging.is_log_file(store.root, path)}


def _not_purged(store: Store, removed: Sequence[str]) -> list[str]:
    if not removed:
        return []
    contents = git.blobs(store.root, [f"HEAD:./{path}" for path in removed])
    held = {
        path: {line.event.memory for line in read_lines(path, content or b"") if isinstance(line, Line)}
        for path, content in zip(removed, contents, strict=True)
    }
    memories = store.read(lambda db: reads.by_id_or_content(db, "project", set().union(*held.values())))
    purged = {memory.id for memory in memories if memory.state == "purged"}
    return [path for path in removed if purged.isdisjoint(held[path])]
