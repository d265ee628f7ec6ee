"""The user's list of projects: which one a name or a folder means, and whether an agent may reach it.

Each project is one small file in the user's data folder, so registering needs no lock.
"""

import hashlib
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from eventlog.errors import InvalidInputError, MemError, NotFoundError
from memreplay.store import config, places
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places
from memreplay.text.sanitise import one_line
from memreplay.text.secrets import redact
from memreplay.values.choices import suggestion
from memreplay.values.fields import MAX_TITLE

_MOST_NAME = 60


class Registered(msgspec.Struct, frozen=True):
    """One of the user's projects. `missing` says that it is no longer at `root`."""

    name: str
    root: str
    description: str = ""
    missing: bool = False


class _Entry(msgspec.Struct, frozen=True):
    """What is stored. `root` is bytes because a path need not be valid Unicode; `name` is one that the user chose."""

    root: bytes
    name: str = ""
    description: str = ""


def register(project: Places) -> None:
    """Note that the project is in use: list it, unless another of its worktrees is listed. This never fails."""
    with suppress(OSError, MemError):
        places.adopt_private_files(project)
        entry = _read(file := _file(project)) or _Entry(b"")
        # Without a main worktree, the entry names a linked one, which may have been removed since.
        if not os.path.isdir(entry.root):
            write_whole(file, msgspec.json.encode(replace(entry, root=os.fsencode(_main_root(project)))))


def projects() -> list[Registered]:
    """Return the user's projects by name."""
    return sorted(_listed().values(), key=lambda each: each.name.casefold())


def name_of(project: Places) -> str:
    """Return the project's name in the list, or the one that its folder would give it."""
    listed = _listed().get(_file(project))
    return listed.name if listed else _folder_name(_main_root(project))


def describe(project: Places, description: str | None = None, name: str | None = None) -> Registered:
    """Set the project's description, its name or both. An empty name brings back its folder's."""
    file = _file(project)
    entry = _read(file) or _Entry(os.fsencode(_main_root(project)))
    if description is not None:
        entry = replace(entry, description=_tidied("description", description, MAX_TITLE))
    if name is not None:
        name = _tidied("name", name, _MOST_NAME)
        if name in (".", "..") or name.startswith("~") or {"/", "\\"} & set(name):
            raise InvalidInputError(f"{name!r} could be taken for a folder.", "Choose a name without slashes.")
        for other_file, other in _listed().items():
            if other_file != file and other.name.casefold() == name.casefold():
                raise InvalidInputError(f"{other.root} is called {other.name}.", "Choose another name, or forget it.")
        entry = replace(entry, name=name)
    write_whole(file, msgspec.json.encode(entry))
    return _listed()[file]


def forget(name: str) -> Registered:
    """Take a project off the list, by its name or root. Its memories stay, and using it again puts it back."""
    root = os.path.realpath(os.path.expanduser(name))
    named = _named(name)
    for file, each in _listed().items():
        if each == named or (named is None and each.root == root):
            file.unlink(missing_ok=True)
            return each
    raise _unknown(name)


def locate(name: str, base: str | None = None) -> str:
    """Return the root of the project with this name or, failing that, of the one that holds this folder."""
    if named := _named(name):
        if named.missing:
            raise NotFoundError(
                f"{named.name} is no longer at {named.root}.",
                f"Run mem once in its new folder, and `mem projects --forget {named.name}`.",
            )
        return named.root
    folder = os.path.join(base or "", os.path.expanduser(name))
    if os.path.isdir(folder) or os.path.isabs(name):
        return places.find(folder).root
    raise _unknown(name)


def reachable(home: str | None, name: str) -> str:
    """Like `locate`, for an agent whose server was started in `home`.

    It may use its own repository's worktrees, and other projects only if the user's own config allows it.
    A server that was started outside any project has none of its own, so it goes to the folder that it is given.
    """
    own = places.project_at(home)
    if own and name.strip().casefold() == name_of(own).casefold():
        return own.root  # this worktree, not the main one that the list has
    if config.Settings().config.mcp_other_projects:
        return locate(name, own.root if own else None)
    folder = os.path.join(own.root if own else "", os.path.expanduser(name))
    if os.path.isdir(folder) or os.path.isabs(name):
        target = places.find(folder)
        if own is None or target.root == own.root or (own.common_folder and own.common_folder == target.common_folder):
            return target.root
    # The same answer whether or not a project has that name: the list is the user's too.
    raise InvalidInputError(
        f"{name[:200]} is not this project or one of its worktrees.",
        f"Leave `project` out, or ask the user to set mcp_other_projects = true in {places.user_config()}.",
    )


def _named(name: str) -> Registered | None:
    if os.path.isabs(name):
        return None
    return next((each for each in _listed().values() if each.name.casefold() == name.strip().casefold()), None)


def _unknown(name: str) -> NotFoundError:
    fix = suggestion(name, [each.name for each in projects()]) or "A project is listed once mem has run in it."
    return NotFoundError(f"No project or folder is called {name[:100]!r}.", fix)


def _listed() -> dict[Path, Registered]:
    """Give each entry a name of its own. Folders with one name are told apart by their parents', then by a hash."""
    files = sorted(Path(places.data_folder(), "projects").glob("*.json"))
    entries = {file: entry for file in files if (entry := _read(file))}
    roots = {file: os.fsdecode(entry.root) for file, entry in entries.items()}
    missing = {file for file, root in roots.items() if not _is_at(file, root)}
    names = {file: entry.name or _folder_name(roots[file]) for file, entry in entries.items()}
    for by_parent in (True, False):
        uses = Counter(name.casefold() for name in names.values())
        claims = Counter(name.casefold() for file, name in names.items() if entries[file].name or file not in missing)
        for file, name in names.items():
            # A project that was moved keeps its name; the entry that it left behind gives way.
            if not entries[file].name and (uses if file in missing else claims)[name.casefold()] > 1:
                parent = _folder_name(os.path.dirname(roots[file]))
                names[file] = f"{parent}-{name}" if by_parent else f"{name}-{file.stem[:6]}"
    return {
        file: Registered(names[file], roots[file], entry.description, file in missing)
        for file, entry in entries.items()
    }


def _is_at(file: Path, root: str) -> bool:
    try:
        return _file(places.find(root)) == file
    except MemError:
        return False


def _main_root(project: Places) -> str:
    """Linked worktrees come and go, so the list names the main one if that has the project."""
    if project.top and project.common_folder and project.git_folder != project.common_folder:
        main = os.path.join(os.path.dirname(project.common_folder), os.path.relpath(project.root, project.top))
        with suppress(MemError):
            if (found := places.find(main)).clone_folder == project.clone_folder:
                return found.root
    return project.root


def _folder_name(root: str) -> str:
    return one_line(os.path.basename(root)) or "project"


def _tidied(what: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise InvalidInputError(f"The {what} has {len(text):,} characters; the limit is {limit}.", "Shorten it.")
    return redact(one_line(text))[0]


def _file(project: Places) -> Path:
    """Named by what a repository's worktrees share. It stays the same when a plain folder becomes a repository."""
    identity = project.root
    if project.top and project.common_folder:
        top = project.common_folder.removesuffix(f"{os.sep}.git")
        identity = os.path.normpath(os.path.join(top, os.path.relpath(project.root, project.top)))
    return Path(places.data_folder(), "projects") / f"{hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]}.json"


def _read(file: Path) -> _Entry | None:
    """A damaged entry counts as none, so that the project's next use writes it again."""
    try:
        return msgspec.json.decode(file.read_bytes(), type=_Entry)
    except (OSError, ValueError):
        return None
