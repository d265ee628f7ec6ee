"""Branches, and what git is in the middle of. The pre-commit step imports this, so it stays light."""

import os
from pathlib import Path

from eventlog import git
from memreplay.store.places import Places

_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def usual_default(root: Path) -> str | None:
    """Return the branch that work is merged into, where no setting names it."""
    if remote_head := git.ask(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote_head.removeprefix("refs/remotes/origin/")
    refs = (git.ask(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin") or "").split()
    for name in ("main", "master", git.ask(root, "config", "init.defaultBranch"), "trunk", "develop"):
        if f"refs/heads/{name}" in refs or f"refs/remotes/origin/{name}" in refs:
            return name
    return git.ask(root, "branch", "--show-current") if len(refs) <= 1 else None


def local_branches(root: Path) -> set[str]:
    return set((git.ask(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split())


def is_rebasing(places: Places) -> bool:
    return any(os.path.exists(f"{places.git_folder}/{folder}") for folder in ("rebase-merge", "rebase-apply"))


def unfinished(places: Places) -> str | None:
    """Return the git command that has stopped halfway here, if one has. With reftable, no file says so."""
    if is_rebasing(places):
        return "rebase"
    root = Path(places.root)
    return next((name for ref, name in _UNFINISHED.items() if git.ask(root, "rev-parse", "--verify", "-q", ref)), None)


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
    others = [Places(os.path.realpath(os.path.join(top, inside)), places.why) for top in tops]
    return [places, *(each for each in others if each.common_folder == places.common_folder and each.top != places.top)]
