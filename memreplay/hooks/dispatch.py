"""Passing a firing to the moment of the session that it reports."""

import time

from memreplay.clients.client import Client
from memreplay.clients.firings import After, Before, Firing, MemCall, Reply, Start
from memreplay.hooks import building
from memreplay.hooks.moments import SessionHooks
from memreplay.store import calls
from memreplay.store.places import Places

_PATIENCE_SECONDS = 1


class CacheBusyError(Exception):
    """The cache is being built, and waiting for it would use up the hook's time."""


def respond(client: Client, firing: Firing, places: Places) -> Reply | None:
    if not firing.session:
        raise ValueError("the payload names no session")

    def wait_for_builder() -> None:
        """Results of tools are many and the next one will do, so they do not wait."""
        deadline = time.monotonic() + (0 if isinstance(firing.moment, After) else _PATIENCE_SECONDS)
        while building.is_running(places):
            if time.monotonic() >= deadline:
                raise CacheBusyError
            time.sleep(0.02)

    match firing.moment:
        case Start():
            calls.prune(places)
        case Before(action=MemCall(id=call)) if call:
            calls.note(places, call, firing.session)
    return SessionHooks(
        places, firing, limit=client.output_limit, warnings=lambda: _warnings(places), before_opening=wait_for_builder
    ).respond()


def _warnings(places: Places) -> list[str]:
    from memreplay.setup.warnings import session_warnings

    return session_warnings(places)
