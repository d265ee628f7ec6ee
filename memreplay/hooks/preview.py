"""What hooks would tell an agent that reads a file or runs a command, found by playing a session that is not kept."""

import time
from typing import NamedTuple

from memreplay.clients import known
from memreplay.clients.events import After, HookEvent, Moment, Read, Reply, Run, Start
from memreplay.hooks.main import Hook, respond
from memreplay.project import Project
from memreplay.reading import usage
from memreplay.reading.search import checked_text
from memreplay.store.sessions import SessionState
from memreplay.store.uses import Noted
from memreplay.triggers.extract import phrases_of
from memreplay.triggers.match import COMMAND
from memreplay.values.fields import relative_path
from projections.citations import split_lines
from projections.memory import Memory


class Told(NamedTuple):
    """`moment` is start, read, before or after. `held` says that the command would not be run the first time."""

    moment: str
    text: str
    held: bool
    uses: list[usage.Use]


def trial(memory: Memory) -> dict[str, str]:
    """Return a file and a command with which `preview` should bring the memory, where it has them."""
    commands = (phrase.text for phrase in phrases_of(memory) if COMMAND in phrase.places)
    return {"file": "".join(memory.files[:1]).replace("*", "x"), "command": next(commands, "")}


def preview(
    project: Project, *, file: str = "", command: str = "", output: str = "", failed: bool = False
) -> list[Told]:
    """Return what a new session is told at its start, on reading `file`, and before and after running `command`.

    `file` may name lines, as in `a.py:10-30`. The client is the first of those that mem knows.
    """
    store, client, session = project.store, known.CLIENTS["claude"], SessionState()
    moments: dict[str, Moment] = {"start": Start(emptied=False)}
    if path := relative_path(store.places.root, checked_text(file)):
        moments["read"] = After(Read(*split_lines(path)))
    if checked_text(command):
        moments["before"] = Run(command)
        moments["after"] = After(Run(command), int(failed), checked_text(output))
    told = []
    for name, moment in moments.items():
        hook = Hook(store.places, client, HookEvent(moment, client.caller, "", "", store.places.root), session)
        reply = respond(hook) or Reply("")
        uses = [usage.titled(Noted(time.time(), "", "", *row), project.get(row[0]).title) for row in hook.uses]
        told.append(Told(name, reply.text, reply.holds, uses))
    return told
