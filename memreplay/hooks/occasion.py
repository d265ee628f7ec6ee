"""One firing in one project: its session, its paths and, only if that turns out to be needed, its store."""

import functools
import os
from collections.abc import Callable
from contextlib import AbstractContextManager

from memreplay.clients.firings import Firing
from memreplay.store import sessions
from memreplay.store.places import Places
from memreplay.store.sessions import Session

TYPE_CHECKING = False  # as `typing`'s, without importing it
if TYPE_CHECKING:
    from memreplay.store.store import Store


class Occasion:
    """`before_opening` may wait or raise, to keep this call away from the cache."""

    def __init__(self, places: Places, firing: Firing, before_opening: Callable[[], None]) -> None:
        self.places = places
        self.firing = firing
        self.cwd = os.path.realpath(firing.cwd or places.root)
        self._before_opening = before_opening

    def session(self) -> AbstractContextManager[Session]:
        return sessions.opened(self.places, self.firing.session)

    @functools.cached_property
    def store(self) -> "Store":
        """Importing this costs ten times as much as all the rest of a hook."""
        self._before_opening()
        from memreplay.store.store import Caller, Store

        return Store(self.places, Caller("hook", self.firing.client, self.firing.session), lambda warning: None)

    def relative(self, path: str) -> str | None:
        """Return a path from the root, with forward slashes; None if it is outside the project."""
        if not path.isprintable() or len(path) > 1000:
            return None
        folder, name = os.path.split(os.path.normpath(os.path.join(self.cwd, path)))
        whole = os.path.join(os.path.realpath(folder), name, "")
        root = os.path.join(self.places.root, "")
        inside = os.path.normcase(whole).startswith(os.path.normcase(root))
        return whole[len(root) : -1].replace(os.sep, "/") if inside else None

    def file(self, path: str) -> str:
        """Like `relative`, but empty for anything that is not a file of the user's."""
        found = (path and self.relative(path)) or ""
        return "" if found.startswith((".mem/", ".git/")) else found
