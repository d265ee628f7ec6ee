"""What happens at each moment of an agent's session, whichever client reports it.

Each method first tries to find, from the session's state and the index, that there is nothing to say. Only then does
it ask for a briefing, which opens the cache.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from memreplay.clients.firings import (
    After,
    Before,
    Change,
    Compact,
    Context,
    Continue,
    Delegate,
    Edit,
    Firing,
    Hold,
    Prompt,
    Read,
    Reply,
    Run,
    Start,
    Stop,
)
from memreplay.hooks import commands, index, keeping, spotting
from memreplay.hooks.asking import Ask
from memreplay.hooks.index import Index
from memreplay.hooks.occasion import Occasion
from memreplay.store import sessions
from memreplay.store.places import Places
from memreplay.store.sessions import Session, digest

_MOST_HOLDS = 6  # in one session
_MOST_FILES = 20  # of one call
_LARGEST_FILE = 2**20
_NOTICE = r"\s*<[a-z]+(?:[-_][a-z]+)+[\s>]"  # such as <task-notification>
_SIGNS_OF_FAILURE = ("Error", "error:", "error[", "ERR", "FAIL", "Exception", "panic", "fatal", "not ok", "denied")
_HELD = (
    "This call was not made: project memory has a warning about it. If it is still right, make the same call again "
    "and it will go through.\n\n"
)


class SessionHooks:
    """`limit` is the longest reply that the client takes whole, in UTF-16 code units.

    `warnings` gives what is wrong with the set-up, for the main agent's greeting. `fallback` is what to reply if
    `respond` fails or runs out of time.
    """

    def __init__(
        self,
        places: Places,
        firing: Firing,
        *,
        limit: int,
        warnings: Callable[[], Sequence[str]],
        before_opening: Callable[[], None],
    ) -> None:
        self.occasion = Occasion(places, firing, before_opening)
        self.firing = firing
        self.fallback: Reply | None = None
        self._limit = limit
        self._warnings = warnings

    def respond(self) -> Reply | None:
        occasion, text = self.occasion, ""
        match moment := self.firing.moment:
            case Start() if self.firing.heard:
                text = self._start(moment.emptied)
            case Prompt():
                text = self._prompt(moment.text)
            case Before(action=Delegate(task=task)):
                self._delegate(task)
            case Before(action=Edit(changes=changes)):
                return self._before(changes, [], [[change.path, change.old, change.new] for change in changes])
            case Before(action=Run(command=command)):
                steps = commands.steps(command)
                return self._before(commands.writes(steps), steps, [[command]])
            case After(action=Read() as read):
                text = self._after([read], Ask())
            case After(action=Edit(changes=changes)):
                keeping.edits(occasion, [path for change in changes if (path := occasion.file(change.path))])
                written = [Read(change.path, self._lines_of(change)) for change in changes[:_MOST_FILES]]
                text = self._after(written, Ask())
            case After(action=Run(command=command)):
                keeping.command(occasion, command, moment.exit_code)
                text = self._after_command(commands.steps(command), moment)
            case Compact():
                self._owe_greeting(emptied=True)  # not every client reports a start after compaction
                keeping.turn(occasion, "", may_ask=False)
            case Stop():
                request = keeping.turn(occasion, moment.last_message, may_ask=moment.may_continue)
                return Continue(request) if request else None
        return Context(text) if text else None

    def _start(self, emptied: bool) -> str:
        greeted = self._owe_greeting(emptied)  # if this call fails, the next one greets
        sessions.prune(self.occasion.places)
        if not greeted:
            from memreplay.hooks.standing import rules_alone

            self.fallback = Context(rules_alone(self.occasion.places, self._limit))
        self._index()
        return self._brief(Ask())

    def _owe_greeting(self, emptied: bool) -> bool:
        """Return whether the reader has been greeted before."""
        with self.occasion.session() as session:
            if emptied:
                session.forget(self.firing.agent)
            reader = session.reader(self.firing.agent)
            if self.firing.agent and not reader.task and not reader.greeted:
                reader.task = session.next_delegated()
            reader.owed = True
            return reader.greeted

    def _delegate(self, task: str) -> None:
        """A subagent's start does not say what it is for, so its task waits for it."""
        from memreplay.values.secrets import redact

        with self.occasion.session() as session:
            session.delegate(redact(task[:4000])[0][:2000])

    def _prompt(self, prompt: str) -> str:
        from projections.request import understand

        if re.match(_NOTICE, prompt) or understand(prompt).only_steers:
            return self._after([], Ask())
        keeping.task(self.occasion, prompt)
        return self._brief(Ask(prompt=prompt)) if self.firing.heard else ""

    def _before(self, changes: list[Change], steps: list[commands.Step], call: list[list[str]]) -> Reply | None:
        if not changes and all(step.only_looks() for step in steps):
            return None
        found = self._index()
        cued, ruling = spotting.in_command(found, steps), {}
        for change in changes[:_MOST_FILES]:
            if path := self.occasion.file(change.path):
                is_new = not os.path.lexists(os.path.join(self.occasion.places.root, path))
                cued += spotting.in_change(found, path, self._text(path) if change.whole else change.old, change.new)
                ruling[path] = spotting.ruling(found, path, is_new=is_new)
        if not cued and not any(ruling.values()):
            return None
        with self.occasion.session() as session:
            reader = session.reader(self.firing.agent)
            ids = [id for id in cued if not reader.has(id, sessions.DETAIL)]
            unread = [id for path, its in ruling.items() if path not in reader.files for id in its]
            ids += [id for id in unread if not reader.has(id, sessions.TITLE)]
            if not ids:
                return None
            name = digest(*(text for part in call for text in part))
            # A hold that could not be remembered would stop the call again.
            holds = session.is_kept and name not in session.held and len(session.held) < _MOST_HOLDS
            holds = holds and self.occasion.store.config.hold
            if not (holds or self.firing.heard) or not (text := self._briefed(session, Ask(warned=ids))):
                return None
            session.held += [name] if holds else []
        return Hold(_HELD + text) if holds else Context(text)

    def _after_command(self, steps: list[commands.Step], result: After) -> str:
        """Code that is being looked at has the words of errors in it, and a log that is looked at has errors."""
        shows_log = any("log" in word.rpartition("/")[2] for step in steps for word in step.words[1:] if "." in word)
        output = "" if all(step.only_looks() for step in steps) and not shows_log else result.output
        failed = bool(result.exit_code) or any(sign in output for sign in _SIGNS_OF_FAILURE)
        reads = commands.reads(steps)
        hits = [] if reads else commands.hits(steps, result.output)
        ask = Ask(error=output.strip() if failed else "")
        ask.glimpsed = bool(hits)
        return self._after(reads or hits, ask, steps, output)

    def _after(self, reads: list[Read], ask: Ask, steps: Sequence[commands.Step] = (), output: str = "") -> str:
        if not self.firing.heard:
            return ""
        files = [(path, read.lines) for read in reads[:_MOST_FILES] if (path := self.occasion.file(read.path))]
        found = self._index() if files or output else index.load(self.occasion.places)
        cued = spotting.in_output(found, output) if found and output else []
        with self.occasion.session() as session:
            reader = session.reader(self.firing.agent)
            if found and (session.files or session.shell_wrote):
                cued += spotting.before_commit(found, steps)
            ask.cued = [id for id in cued if not reader.has(id, sessions.DETAIL)]
            current = not reader.sent or found is None or reader.checked == found.stamp
            for path, lines in files:
                unseen = found and any(not reader.has(id, sessions.DETAIL) for id in found.covering(path))
                if unseen and not (current and digest(path, str(lines)) in reader.answered):
                    ask.files.append((path, lines))
                if not (ask.glimpsed or path in reader.files) and not keeping.holds_secret(path):
                    reader.files = [*reader.files, path][-_MOST_FILES:]
            if current and not (reader.owed or ask.files or ask.error or ask.cued):
                return ""
        return self._brief(ask)

    def _brief(self, ask: Ask) -> str:
        _ = self.occasion.store  # imported before the session is held, so that parallel hooks do it side by side
        with self.occasion.session() as session:
            return self._briefed(session, ask)

    def _briefed(self, session: Session, ask: Ask) -> str:
        store = self.occasion.store
        from memreplay.hooks.briefing import brief

        reader = session.reader(self.firing.agent)
        ask.folder = self.occasion.relative(self.occasion.cwd) or ""
        ask.limit = self._limit - (len(_HELD) if ask.warned else 0)
        ask.is_subagent = bool(self.firing.agent)
        if reader.owed and not (reader.greeted or ask.is_subagent or ask.warned):
            ask.notices = list(self._warnings())
        return brief(store, reader, ask)

    def _index(self) -> Index:
        if found := index.load(self.occasion.places):
            return found
        store = self.occasion.store
        from memreplay.hooks.indexing import current_index

        return current_index(store)

    def _lines_of(self, change: Change) -> tuple[int, int] | None:
        """Return the lines that an edit has written, if they can be found."""
        text = "" if change.whole or not change.new else self._text(self.occasion.file(change.path))
        if not text or (at := text.find(change.new)) < 0:
            return None
        first = text.count("\n", 0, at) + 1
        return first, first + change.new.count("\n")

    def _text(self, path: str) -> str:
        file = os.path.join(self.occasion.places.root, path)
        with suppress(OSError):
            if os.path.isfile(file):
                with open(file, encoding="utf-8-sig", errors="replace") as stream:
                    return stream.read(_LARGEST_FILE)
        return ""
