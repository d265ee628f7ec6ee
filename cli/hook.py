"""The hook's process. Whatever happens, it exits 0 within its time, having printed one JSON object or nothing."""

import _thread
import json
import os
import sys
import time
from contextlib import suppress

from memreplay.clients import known
from memreplay.clients.payloads import Payload
from memreplay.hooks import building
from memreplay.hooks.dispatch import CacheBusyError, respond
from memreplay.store import places, sessions

SECONDS = 2
MAX_INPUT = 32 * 2**20

_WINDING_UP = 0.2  # the part of the time that goes on starting Python and on noting the fault


class Hook:
    """One call. It knows its event and project as soon as it can, so that a fault can be put down to them."""

    def __init__(self, arguments: list[str]) -> None:
        self.client = next((word for word in arguments if not word.startswith("-")), "")
        self.event = "hook"
        self.places: places.Places | None = None

    def answer(self, raw: bytes) -> str:
        """Return what to print for this input."""
        try:
            if len(raw) > MAX_INPUT:
                raise ValueError(f"the input is over {MAX_INPUT // 2**20} MiB")
            payload = Payload.read(raw)
            self.event = payload.event
            if not (client := known.sender(self.client, payload)) or not (firing := client.parse(payload)):
                return ""
            self.places = _project(firing.cwd)
            reply = respond(client, firing, self.places) if self.places else None
            return json.dumps(client.answer(firing, reply)) if reply else ""
        except CacheBusyError:
            return ""
        except Exception as error:
            self.note(str(error) if hasattr(error, "fix") else f"{type(error).__name__}: {error}")
            return ""

    def note(self, fault: str) -> None:
        with suppress(Exception):
            from memreplay.store.faults import note_fault

            if found := self.places or _project(""):
                note_fault(found, self.event, fault)

    def give_up(self) -> None:
        with suppress(Exception):
            if self.places:
                building.start(self.places)
        self.note(f"Gave up after {SECONDS} seconds." + " The cache is built for the next call." * bool(self.places))


def main(arguments: list[str]) -> None:
    """Never returns. Leaving by `os._exit` stops a query that is under way, and skips DuckDB's slow unloading."""
    hook = Hook(arguments)
    ending = _thread.allocate_lock()  # whoever holds it ends the process, so an answer is never cut short

    def watch() -> None:
        time.sleep(SECONDS - _WINDING_UP)
        with ending:
            hook.give_up()
            os._exit(0)

    try:
        _thread.start_new_thread(watch, ())
        answer = hook.answer(sys.stdin.buffer.read(MAX_INPUT + 1))
        ending.acquire()
        sys.stdout.write(answer and f"{answer}\n")
        sys.stdout.flush()
    finally:
        os._exit(0)


def _project(cwd: str) -> places.Places | None:
    """The agent may have stepped out of its project, into a submodule for one. With none at all, hooks are silent."""
    for folder in (os.environ.get("MEM_ROOT") or cwd or ".", os.environ.get("CLAUDE_PROJECT_DIR")):
        if folder and (found := sessions.project_at(folder)):
            return found
    return None
