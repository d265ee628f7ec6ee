"""A clone's branches, stashes and worktrees, and how far each memory has travelled along its branches.

That goes by event ids and not by commits, so a squash merge or a cherry-pick counts like any merge.
"""

import functools
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from eventlog import git
from eventlog.errors import StorageError
from eventlog.events import good_lines
from eventlog.logs import RevisionLog, all_files
from memreplay.store.places import Places
from memreplay.store.store import Store
from projections import queries
from projections.cache import Snapshot
from projections.memory import GitState, M

Lines = Sequence[tuple[str, str, str]]  # the memory, event and file of each


def default(root: Path) -> str | None:
    """Return the branch that work is merged into, where no setting names it."""
    if remote_head := git.ask(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote_head.removeprefix("refs/remotes/origin/")
    refs = (git.ask(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin") or "").split()
    for name in ("main", "master", git.ask(root, "config", "init.defaultBranch"), "trunk", "develop"):
        if f"refs/heads/{name}" in refs or f"refs/remotes/origin/{name}" in refs:
            return name
    return git.ask(root, "branch", "--show-current") if len(refs) <= 1 else None


def features(root: Path, named_default: str) -> set[str]:
    """Return the local branches other than the default."""
    local = (git.ask(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split()
    return set(local) - {named_default or default(root)}


def stashes(root: Path) -> list[str]:
    """Return the commit of each stash, in the order that git numbers them."""
    return (git.ask(root, "rev-list", "--walk-reflogs", "refs/stash", "--") or "").split()


def worktrees(places: Places) -> list[Places]:
    """Return this project in each of the clone's working trees that is on disk, this one first."""
    if not places.top:
        return [places]
    listing = os.fsdecode(git.run(Path(places.root), "worktree", "list", "--porcelain"))
    tops = [line.removeprefix("worktree ") for line in listing.split("\n") if line.startswith("worktree ")]
    inside = os.path.relpath(places.root, places.top)
    others = [Places(os.path.realpath(os.path.join(top, inside))) for top in tops]
    return [places, *(each for each in others if each.common_folder == places.common_folder and each.top != places.top)]


def with_git_state(store: Store, read: Callable[[Snapshot], Sequence[M]]) -> list[M]:
    """Return the memories that `read` finds. Git is asked once the cache is free again."""

    def with_lines(db: Snapshot) -> tuple[Sequence[M], Lines]:
        memories = read(db)
        ids = [memory.id for memory in memories if memory.scope == "project"]
        return memories, queries.files_of(db, ids) if ids else []

    memories, lines = store.read(with_lines)
    states = _states(store, lines)
    return [msgspec.structs.replace(memory, git_state=states.get(memory.id)) for memory in memories]


def git_states(store: Store) -> dict[str, GitState]:
    """Return the state of every project memory."""
    return _states(store, store.read(lambda db: queries.files_of(db, None)))


def _states(store: Store, lines: Lines) -> dict[str, GitState]:
    """A memory's state is that of the event which has travelled least."""
    if not lines or not ((head := store.head()) or store.has_git()):
        return {}
    name = store.config.default_branch or default(store.root)
    refs = [f"refs/heads/{name}", f"refs/remotes/origin/{name}"] if name else []
    tips = (git.ask(store.root, "for-each-ref", "--format=%(objectname)", *refs) or "").split() if refs else []
    on_default = {event for tip in set(tips) for event in _events_in(store, tip, lines)}
    on_head = _events_in(store, head, lines) if head and head not in tips else set()
    states: dict[str, GitState] = {memory: "default" for memory, _, _ in lines}
    for memory, event, _ in lines:
        if event not in on_default and states[memory] != "uncommitted":
            states[memory] = "branch" if event in on_head else "uncommitted"
    return states


def _events_in(store: Store, commit: str, lines: Lines) -> set[str]:
    """Return at least those events of `lines` that the commit has."""
    files = _files_in(store.root, commit)
    events = {event for _, event, file in lines if file in files}
    if files and any(event not in events for _, event, _ in lines):
        # Files do not change, so only one that we do not have can hold an event under another name.
        ours = store.read(queries.log_files)
        others = [stamp.split()[1] for file, stamp in files.items() if file not in ours]
        with suppress(StorageError):  # a partial clone lacks them
            for content in git.blobs(store.root, others, git.OFFLINE):
                events |= {line.event.id for line in good_lines(content)}
    return events


@functools.lru_cache(maxsize=4)
def _files_in(root: Path, commit: str) -> dict[str, str]:
    return all_files(RevisionLog(root, commit))
