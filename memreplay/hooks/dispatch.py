"""Passing a firing to the moment of the session that it reports."""

import time

from memreplay.clients.payloads import CLAUDE, Firing
from memreplay.hooks import building
from memreplay.hooks.moments import SessionHooks
from memreplay.store import sessions
from memreplay.store.places import Places

_PATIENCE_SECONDS = 1


class CacheBusyError(Exception):
    """The cache is being built, and waiting for it would use up the hook's time."""


def respond(firing: Firing, places: Places) -> str:
    """Return the text for the model, if there is any."""
    if not firing.session:
        raise ValueError("the payload names no session")

    def wait_for_builder() -> None:
        """Tool calls are many and the next one will do, so they do not wait."""
        deadline = time.monotonic() + _PATIENCE_SECONDS * (firing.moment != "tool")
        while building.is_running(places):
            if time.monotonic() >= deadline:
                raise CacheBusyError
            time.sleep(0.02)

    hooks = SessionHooks(
        places,
        firing.client,
        firing.session,
        firing.agent,
        firing.cwd,
        warnings=lambda: _warnings(places),
        before_opening=wait_for_builder,
    )
    match firing.moment:
        case "start" if firing.takes_context:
            return hooks.start(emptied=firing.source in ("compact", "clear"))
        case "prompt":
            return hooks.prompt(firing.prompt, answer=firing.takes_context)
        case "call" if firing.client == CLAUDE and firing.tool.startswith("mcp__mem__") and firing.call:
            sessions.note_call(places, firing.call, firing.session)
        case "tool" if firing.file:
            return hooks.file(firing.file, edited=firing.edits)
        case "tool" if firing.command:
            exit_code, error = firing.outcome()
            return hooks.command(firing.command, exit_code, error if firing.takes_context else "")
        case "compact":
            hooks.compact()
        case "stop":
            return hooks.stop(firing.last_message, may_ask=firing.may_continue)
    return ""


def _warnings(places: Places) -> list[str]:
    from memreplay.setup.warnings import session_warnings

    return session_warnings(places)
