"""Committing the memory on its own, with the user's staged work left as it was."""

import os
from collections.abc import Callable, Collection

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, StorageError
from eventlog.events import good_lines
from memreplay.folder import disk, layout, updating
from memreplay.folder.survey import summary, survey
from memreplay.repository import staging
from memreplay.repository.diff import Version
from memreplay.store.store import Store

_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


class Committed(msgspec.Struct, frozen=True):
    """`commit` is None if there was nothing to commit. `left_out` says why each other changed file is not in it."""

    commit: str | None
    files: list[str]
    left_out: dict[str, str] = {}


def commit(store: Store, message: str | None, take_up: Callable[[Store, Collection[str]], None]) -> Committed:
    """Commit the new log files, what purges removed, and the folder, once `take_up` has had its edits.

    Other changes to the log are accidents until git is told.
    """
    if message is not None and not (message.strip() and "\0" not in message):
        raise InvalidInputError("The commit message is blank or not text.", "Give one, or leave the option out.")
    require_ready(store)
    if ignored := store.ignores_log():
        raise InvalidInputError(ignored.problem, ignored.fix)
    pending = staging.changes(store.places).items()
    edited = {path for path, status in pending if status[0] in "?A" or not staging.is_log_file(store.root, path)}
    take_up(store, edited)
    listed = staging.changes(store.places)
    changes = {path: status for path, status in listed.items() if staging.is_log_file(store.root, path)}
    untracked = [path for path, status in changes.items() if status == "??"]
    elsewhere = staging.from_other_branches(store.places, untracked)
    left_out = {path: f"saved on {branch}" for path, branch in elsewhere.items()}
    removed = [path for path, status in changes.items() if status in (" D", "D ")]
    purged = store.read(lambda db: db.manifest.purged) if removed else ()
    for path, content in zip(removed, git.blobs(store.root, [f"HEAD:./{path}" for path in removed]), strict=True):
        if not any(line.event.memory in purged for line in good_lines(content)):
            left_out[path] = "deleted, but not by a purge"
    left_out |= {path: "edited" for path, status in changes.items() if status[0] != "A" and "M" in status}
    files = sorted(path for path, status in changes.items() if path not in left_out and status != "AD")
    files += folder_files(store, {*edited, *files} - left_out.keys(), left_out)
    if waiting := updating.glance(store):  # those of earlier commits, which may not be this user's to vouch for
        store.warn(summary(waiting))
    return Committed(commit_files(store, files, message or "Update project memory"), files, left_out)


def require_ready(store: Store) -> None:
    store.require_writable()
    if not store.places.top:
        raise InvalidInputError(f"{store.root} is not in a git repository.", "Run `git init` first.")
    # Git is asked, since with reftable no file says that one of these has stopped halfway.
    stopped = (name for ref, name in _UNFINISHED.items() if git.ask(store.root, "rev-parse", "--verify", "-q", ref))
    if command := "rebase" if staging.is_rebasing(store.places) else next(stopped, None):
        raise InvalidInputError(f"Git is in the middle of a {command}.", "Finish or abort it, then try again.")


def commit_files(store: Store, paths: Collection[str], message: str) -> str | None:
    """Commit those of these files that differ from HEAD, and return the commit. The user's hooks run as usual."""
    changes = staging.changes(store.places)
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
            env={"GIT_LITERAL_PATHSPECS": "0", staging.OWN_COMMIT: "1"},  # hooks inherit both; theirs are patterns
        )
    except StorageError as error:
        staging.update_index(store.root, untracked, "--force-remove")
        raise StorageError(f"{error.problem.rstrip('.')}.", "Nothing was committed; fix that and try again.") from error
    return store.head()


def folder_files(store: Store, paths: Collection[str], left_out: Collection[str]) -> list[str]:
    """Put right the files of the memories in a commit of these paths. Return the changed files that go with it.

    A proposal does not, nor the file of a memory whose events are `left_out`.
    """
    if not disk.is_kept(store):
        return []
    version = Version(store)
    behind = memories_in(version, left_out)
    disk.write(store, survey(store, version.events, paths, memories_in(version, paths)).outdated)
    changed = staging.changes(store.places, staging.hooks_index())
    found = survey(store, version.events, changed)
    unsettled = {each.file for each in found.proposals} | found.outdated.keys()
    ours = {path for path in changed if path.startswith(f"{layout.FOLDER}/") and layout.id_in(path) in version.events}
    gone = {path for path in paths if path.startswith(f"{layout.FOLDER}/") and not os.path.lexists(store.root / path)}
    new = {path for path in disk.SCAFFOLD if changed.get(path) in ("??", "A ")}
    return sorted(path for path in (ours | gone | new) - unsettled if layout.id_in(path) not in behind)


def memories_in(version: Version, paths: Collection[str]) -> set[str]:
    """Return the memories that have an event in one of these files."""
    paths = set(paths)
    return {line.event.memory for line in version.lines if f"{staging.LOG}/{line.file}" in paths}
