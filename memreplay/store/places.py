"""Where a project is, and where its logs, its cache and the user's own files are.

Hooks import this on every tool call, so it uses plain strings and nothing heavy.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from eventlog.errors import NotFoundError, StorageError, trying_to
from memreplay.store.atomic import write_whole

MARKER = ".mem"


class LeftOutError(NotFoundError):
    """The project is committed, but a sparse checkout keeps it off the disk."""


class Places:
    """The folders of one project in one working tree, and the sets of ids that its clone keeps."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.top = repository_of(root)
        self.git_folder = _git_folder(self.top) if self.top else None
        self.common_folder = self.git_folder and os.path.realpath(
            os.path.join(self.git_folder, _first_line(os.path.join(self.git_folder, "commondir")))
        )
        self.project_log = os.path.join(root, MARKER, "log")
        self.project_config = os.path.join(root, MARKER, "config.toml")

    @property
    def clone_folder(self) -> str:
        """What is private to the clone and shared by its worktrees: the local log, and a copy of its own events."""
        return self._inside(self.common_folder) if self.common_folder else self.folder_without_git

    @property
    def folder_without_git(self) -> str:
        return os.path.join(data_folder(), "folders", self._hashed_name())

    @property
    def cache_folder(self) -> str:
        """What is derived from this working tree, and can be deleted at any time."""
        if self.git_folder:
            return os.path.join(self._inside(self.git_folder), "cache")
        import platformdirs

        return os.path.join(platformdirs.user_cache_dir("memreplay", appauthor=False), self._hashed_name())

    @property
    def written_log(self) -> str:
        """A copy of every project event that this clone wrote."""
        return os.path.join(self.clone_folder, "written")

    @property
    def marks_folder(self) -> str:
        """One server answers for every project in its repository, so they share what hooks leave for it."""
        return os.path.join(os.path.dirname(self.clone_folder), "calls")

    @property
    def may_be_sparse(self) -> bool:
        return bool(self.git_folder) and os.path.exists(f"{self.git_folder}/info/sparse-checkout")

    def log(self, scope: str) -> str:
        if scope == "project":
            return self.project_log
        return os.path.join(self.clone_folder, "local") if scope == "local" else os.path.join(data_folder(), "global")

    def ids_in(self, name: str) -> set[str]:
        """Return a set that the clone keeps for itself, such as what was dismissed."""
        return {id for id, is_in in self.ever_in(name).items() if is_in}

    def ever_in(self, name: str) -> dict[str, bool]:
        """Return whether each id was last put in that set or taken out."""
        lines = (text_in("", os.path.join(self.clone_folder, name), -1) or "").split()
        return {line.lstrip("+-"): line[0] != "-" for line in lines}

    def put_ids(self, name: str, ids: Iterable[str], *, present: bool = True) -> None:
        """Lines are only appended, so parallel writers need no lock."""
        path = os.path.join(self.clone_folder, name)
        with trying_to(f"write {path}", "Make it writable."):
            os.makedirs(self.clone_folder, exist_ok=True)
            with open(path, "a", encoding="utf-8") as file:
                file.write("".join(f"\n{'' if present else '-'}{id}" for id in ids))

    def _inside(self, git_folder: str) -> str:
        """One repository can hold several projects, so each has a folder named after its path from the top."""
        relative = os.path.relpath(self.root, self.top).replace("%", "%25").replace(os.sep, "%2F")
        return os.path.join(git_folder, "memreplay", "root" if relative == "." else f"in-{relative}")

    def _hashed_name(self) -> str:
        import hashlib

        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]


def find(start: str | os.PathLike[str] | None = None) -> Places:
    """Return the project that holds `start`, else `MEM_ROOT`, else the working directory."""
    start = (os.environ.get("MEM_ROOT") or working_directory()) if start is None else start
    folder = os.path.realpath(os.path.expanduser(start))
    if not os.path.isdir(folder):
        raise NotFoundError(f"{folder} is not a folder.", "Name the project's folder, or one inside it.")

    # The search stops at the top of a working tree: a linked worktree is its own root.
    candidates = []
    for candidate in upward(folder):
        marker = os.path.join(candidate, MARKER)
        if os.path.islink(marker):
            raise StorageError(f"{marker} is a symbolic link, which mem does not follow.", "Replace it with a folder.")
        if os.path.isdir(marker):
            return Places(candidate)
        candidates.append(candidate)
        if git_folder := _git_folder(candidate):
            # A linked worktree's own git folder has no config, so only the top of a repository is bare.
            if _has_setting(os.path.join(git_folder, "config"), "bare", "true"):
                raise NotFoundError(f"{candidate} is a bare repository, with no working tree.", "Change to a worktree.")
            # A branch from before `mem init`, or `git clean`, takes .mem away; the clone still knows the project.
            for places in map(Places, candidates):
                if os.path.isdir(places.clone_folder):
                    return places
                if error := left_out(places):
                    raise error
            if not _is_submodule(candidate):
                break
            candidates = []
    raise NotFoundError(f"No mem project in {folder} or above it.", "Run `mem init` at the top of the repository.")


def project_at(folder: str | None) -> Places | None:
    """Like `find`, for an agent. Agents work outside projects too, which is no error."""
    with suppress(NotFoundError):
        return find(folder)
    return None


def left_out(places: Places) -> LeftOutError | None:
    """Return the error for a project whose committed files a sparse checkout omits."""
    if not places.may_be_sparse:
        return None
    from pathlib import Path

    from eventlog import git

    root = Path(places.root)
    # Asked first because it is quick, whereas listing expands a sparse index.
    if not git.ask(root, "rev-parse", "--verify", "--quiet", f"HEAD:./{MARKER}"):
        return None
    if "\nS " not in f"\n{git.ask(root, 'ls-files', '-t', '--', MARKER)}":
        return None
    import shlex

    folder = shlex.quote(Path(os.path.relpath(root / MARKER, places.top)).as_posix())
    return LeftOutError(
        "This sparse checkout leaves out the project's committed memories.",
        f"Run `git sparse-checkout add {folder}` at the top of the repository.",
    )


def adopt_private_files(places: Places) -> None:
    """After `git init` in a plain folder, move the project's private files into the repository's git folder.

    Any number may do this at once: nobody removes a file before they have seen every one arrive.
    """
    if not places.top or not os.path.isdir(old := places.folder_without_git):
        return
    import shutil

    fix = "Nothing is lost. Free some space or fix the permissions, then try again."
    with trying_to(f"move your private memories from {old} to {places.clone_folder}", fix):
        for path in [os.path.join(folder, name) for folder, _, names in os.walk(old) for name in names]:
            if not os.path.exists(target := os.path.join(places.clone_folder, os.path.relpath(path, old))):
                with suppress(FileNotFoundError), open(path, "rb") as file:
                    write_whole(target, file.read(), durable=True)
    shutil.rmtree(old, ignore_errors=True)


def bytes_in(folder: str, path: str, most: int) -> bytes | None:
    """Return the start of a file, or None if there is none. No link is followed out of `folder`, unless that is ""."""
    with suppress(OSError, ValueError):
        real = os.path.realpath(os.path.join(folder, path))
        if real.startswith(os.path.join(folder, "")) and os.path.isfile(real):
            with open(real, "rb") as file:
                return file.read(most)
    return None


def text_in(folder: str, path: str, most: int = 2**20) -> str | None:
    content = bytes_in(folder, path, most)
    return None if content is None else content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise NotFoundError("The working directory no longer exists.", "Change to the project's folder.") from None


def data_folder() -> str:
    """The user's own data: the global log and the list of projects."""
    if home := os.environ.get("MEM_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    import platformdirs

    return platformdirs.user_data_dir("memreplay", appauthor=False)


def user_config() -> str:
    if os.environ.get("MEM_HOME"):
        return os.path.join(data_folder(), "config.toml")
    import platformdirs

    return os.path.join(platformdirs.user_config_dir("memreplay", appauthor=False), "config.toml")


def repository_of(folder: str) -> str | None:
    """Return the top of the working tree that holds `folder`."""
    return next((each for each in upward(folder) if _git_folder(each)), None)


def upward(folder: str) -> list[str]:
    """Return `folder` and each one above it."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _git_folder(top: str) -> str | None:
    """Follow gitrepository-layout(5) by hand: starting git would cost more than a whole hook may."""
    path = os.path.join(top, ".git")
    if (link := _first_line(path)).startswith("gitdir: "):
        path = os.path.realpath(os.path.join(top, link.removeprefix("gitdir: ")))
    return path if os.path.isfile(os.path.join(path, "HEAD")) else None


def _is_submodule(top: str) -> bool:
    if not (outer := repository_of(os.path.dirname(top))):
        return False
    return _has_setting(os.path.join(outer, ".gitmodules"), "path", os.path.relpath(top, outer).replace(os.sep, "/"))


def _has_setting(path: str, name: str, value: str) -> bool:
    settings = (line.partition("=") for line in (text_in("", path) or "").splitlines())
    return any(key.strip() == name and given.strip().strip('"') == value for key, _, given in settings)


def _first_line(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).rstrip("\r\n")
    return ""
