"""A turn ends, or its context is about to be compacted. Nothing is said, so the turn is never reopened."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from memreplay.clients.events import Compact, HookEvent, Stop
from memreplay.hooks.main import Hook
from memreplay.store import uses
from memreplay.store.atomic import write_whole
from memreplay.store.sessions import digest

_WAITING = "unrecorded"  # a folder with a file for each session that has run a check since any turn ended


def respond(hook: Hook, moment: Compact | Stop) -> None:
    close_holds(hook)
    with hook.session() as session:
        if isinstance(moment, Compact):  # not every client reports a start after compaction
            session.forget(hook.event.agent)
        else:
            session.answered = time.time()
    for each in _with_commands(hook):
        _record_commands(each)
    _summarise(hook, moment.last_message if isinstance(moment, Stop) else None)


def close_holds(hook: Hook) -> None:
    """A held call that was not made again by now was changed or given up. The main agent's turn is its subagents'."""
    with hook.session() as session:
        readers = [session.reader(hook.event.agent)] if hook.event.agent else session.readers.values()
        outcomes = [uses.outcome(rows, "changed") for reader in readers for rows in reader.end_turn()]
    for rows in outcomes:
        uses.note(hook.places, hook.event.session, hook.event.client, rows)


def expect_commands(hook: Hook) -> None:
    """A turn that is interrupted has no end, so the next to end in any session records its commands."""
    mark = os.path.join(hook.places.clone_folder, _WAITING, digest(hook.event.session))
    with suppress(OSError):
        write_whole(mark, f"{hook.event.client}\n{hook.event.session}".encode(errors="replace"))


def _with_commands(hook: Hook) -> Iterator[Hook]:
    """Yield this moment in each session that is waiting, and last in its own."""
    folder = os.path.join(hook.places.clone_folder, _WAITING)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        with suppress(OSError, ValueError):  # another hook has taken it
            with open(mark := os.path.join(folder, name), "rb") as file:
                client, session = file.read().decode().split("\n", 1)
            os.remove(mark)
            if session != hook.event.session:
                yield Hook(hook.places, hook.client, HookEvent(hook.event.moment, client, "", session, ""))
    yield hook


def _record_commands(hook: Hook) -> None:
    with hook.session() as session:
        news = [run for run in session.commands if session.failed.get(digest(*run[:2])) != bool(run[2])]
        if news and hook.store.config.capture_commands:
            from memreplay.hooks.capture import record_runs

            record_runs(hook.store, news)
        session.failed |= {digest(text, folder): bool(exit_code) for text, folder, exit_code in news}


def _summarise(hook: Hook, last_message: str | None) -> None:
    """Without a last message it is compaction, which comes before the outcome is known."""
    with hook.session() as session:
        if (session.files or session.shell_wrote) and (session.unsummarised or session.summarised):
            store = hook.store
            from memreplay.hooks.capture import keep_summary

            keep_summary(store, session, last_message or "")
            session.unsummarised &= last_message is None
