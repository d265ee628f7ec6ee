"""The user's projects: the list of them, which one a name means, and searching and querying them all at once."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from eventlog.errors import MemError, NotFoundError, StorageError
from memreplay.project import Project
from memreplay.reading import querying
from memreplay.store import places, registry
from memreplay.store.registry import Registered as Registered
from memreplay.store.registry import forget as forget
from memreplay.store.registry import locate as locate
from memreplay.store.registry import projects as projects
from memreplay.store.store import Caller, Store
from projections.memory import Hit
from projections.user_sql import Limits, Table


def name_of(folder: str | None) -> str:
    """Return the name of the project that holds `folder`, by default the working directory."""
    return registry.name_of(places.find(folder))


def describe(folder: str | None, description: str | None = None, name: str | None = None) -> Registered:
    """Set the description or the name of the project that holds `folder`."""
    return registry.describe(places.find(folder), description, name)


class ProjectHit(Hit, frozen=True, kw_only=True):
    """A hit, and the name of its project. A global memory has none."""

    project: str | None


class AllProjects:
    """`warn` is told of each project that has moved or cannot be read; the others still answer.

    The project that holds `here` (by default the working directory) is read in that worktree.
    """

    def __init__(self, here: str | None = None, warn: Callable[[str], None] = lambda message: None) -> None:
        self._warn = warn
        self._current: places.Places | None = None
        with suppress(NotFoundError):
            self._current = places.find(here)
            registry.register(self._current)

    def search(self, text: str, *, limit: int = 10, **arguments: Any) -> list[ProjectHit]:
        """Like `Project.search`. Each project scores by its own words, so the order between projects is rough."""
        best: dict[tuple[str | None, str], ProjectHit] = {}

        def search(name: str, store: Store) -> None:
            for hit in Project(store).search(text, limit=limit, **arguments):
                project = None if hit.scope == "global" else name
                if (project, hit.id) not in best or hit.score > best[project, hit.id].score:
                    best[project, hit.id] = ProjectHit(project=project, **msgspec.structs.asdict(hit))

        self._each(search)
        return sorted(best.values(), key=lambda hit: -hit.score)[: limit or None]

    def query(self, sql: str, *, allow_files: bool = False, limits: Limits | None = None) -> Table:
        """Like `Project.query`, with a `project` column first in every view."""
        return querying.query(self._each, sql, allow_files, limits)

    def _each(self, read: Callable[[str, Store], None]) -> None:
        listed = {each.name: each for each in registry.projects()}
        if self._current:
            name = registry.name_of(self._current)
            listed[name] = Registered(name, self._current.root)
        if not [each for each in listed.values() if self._read(each, read)]:
            raise NotFoundError("There is no project to read.", "A project is listed once mem has run in it.")

    def _read(self, project: Registered, read: Callable[[str, Store], None]) -> bool:
        if project.missing:
            self._warn(
                f"Skipped {project.name}, which is no longer at {project.root}. "
                f"`mem projects --forget {project.name}` takes it off the list."
            )
            return False
        store = None
        try:
            store = Store(places.find(project.root), Caller(), lambda said: self._warn(f"{project.name}: {said}"))
            read(project.name, store)
        except (MemError, OSError) as error:
            if store and not isinstance(error, StorageError | OSError):
                raise  # the question is at fault, not the project
            self._warn(f"Skipped {project.name}: {error}")
            return False
        return True
