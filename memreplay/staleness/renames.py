"""Where git's history says that files and folders went. Nothing is fetched."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from eventlog import git
from projections.citations import with_folders

_MOST_RENAMES = 20  # of one path
_MOST_PATHS = 200  # on one command line
_RECENT_COMMITS, _RECENT_REMOVALS = 1000, 20


def follow(
    root: Path,
    head: str,
    paths: Collection[str],
    staged: Mapping[str, str],
    exists: Callable[[str], bool],
    *,
    recent: bool = False,
) -> dict[str, str]:
    """Return the present names of those missing paths that were renamed. `staged` are the renames not yet committed.

    A path that never existed costs a walk through all of history, unless only what is `recent` is asked for.
    """
    trails = {path: path for path in paths if path.isprintable() and {"", ".."}.isdisjoint(path.split("/"))}
    horizon = git.ask(root, "rev-list", "-1", f"--skip={_RECENT_COMMITS}", head, "--") if recent else None
    revisions = (*([f"-{_RECENT_REMOVALS}"] if recent else []), head, *([f"^{horizon}"] if horizon else []))
    found: dict[str, str] = {}
    for _ in range(_MOST_RENAMES):
        step = {
            path: _renamed(path, [file for file in staged if file.startswith(f"{path}/")], staged)
            for path in trails.values()
        }
        others = sorted(path for path, now in step.items() if not now)[: _MOST_PATHS if recent else None]
        for start in range(0, len(others), _MOST_PATHS):
            step |= _last_renames(root, revisions, tuple(others[start : start + _MOST_PATHS]))
        trails = {path: now for path, last in trails.items() if (now := step[last])}
        found |= {path: now for path, now in trails.items() if exists(now)}
        trails = {path: last for path, last in trails.items() if path not in found}
    return found


def _renamed(path: str, removed: Collection[str], renames: Mapping[str, str]) -> str | None:
    """Return the new name of a file, or of a folder if most of the files `removed` from it went there together."""
    if path in renames:
        return renames[path]
    moved = ((renames[file], file.removeprefix(path)) for file in removed if file in renames)
    homes = Counter(now.removesuffix(rest) for now, rest in moved if now.endswith(rest))
    return next((home for home, count in homes.items() if 2 * count > len(removed)), None)


@functools.lru_cache(maxsize=1024)
def _last_renames(root: Path, revisions: tuple[str, ...], paths: tuple[str, ...]) -> dict[str, str | None]:
    """Return the name that each path was given by the last commit to remove it or files under it, if it was renamed."""
    options = ("--format=/%H", "--name-only", "--relative", "--diff-filter=D")  # no path starts with a slash
    fields = git.ask_paths(root, "log", *options, *revisions, "--", *paths)
    commit, wanted = "", set(paths)
    commits: dict[str, str] = {}
    files = defaultdict(list)
    for field in (field.removeprefix("\n") for field in fields):
        if field.startswith("/"):
            commit = field[1:]
        for path in wanted.intersection(with_folders(field)):
            if commits.setdefault(path, commit) == commit:
                files[path].append(field)
    return {path: _renamed(path, files[path], _renames_in(root, commit)) for path, commit in commits.items()}


@functools.lru_cache(maxsize=64)
def _renames_in(root: Path, commit: str) -> dict[str, str]:
    return git.renames(root, "diff-tree", "-r", f"{commit}^", commit)
