"""What happens at each moment of an agent's session, whichever client reports it.

Each method first tries to find, from the session's state and the index of paths, that there is nothing to do. Only
then does it import what opens the cache, which costs ten times as much as all the rest.
"""

import functools
import os
import re
from collections.abc import Callable, Sequence

from memreplay.clients.firings import (
    After,
    Compact,
    Context,
    Continue,
    Edit,
    Firing,
    Prompt,
    Read,
    Reply,
    Run,
    Start,
    Stop,
)
from memreplay.hooks import path_index, shell
from memreplay.store import sessions
from memreplay.store.places import Places
from memreplay.store.sessions import Session, digest

TYPE_CHECKING = False  # as `typing`'s, without importing it
if TYPE_CHECKING:
    from memreplay.hooks.briefing import Briefing
    from memreplay.store.store import Store

_MOST_RECORDED = 4  # changes of one command's outcome; after that, only the last one of each turn
_MOST_FILES = 200
_MOST_COMMANDS = 50
_LONGEST_TASK = 160

_SMALL_TALK = (
    "ok okay k yes yep yeah y no nope n sure fine good great nice cool perfect thanks thank you thx please go ahead on "
    "do it that this continue proceed next done lgtm looks sounds right again try keep going"
)
_NOTICE = r"\s*<[a-z]+(?:[-_][a-z]+)+[\s>]"  # such as <task-notification>


class SessionHooks:
    """`limit` is the longest reply that the client takes whole, in UTF-16 code units.

    `warnings` gives what is wrong with the set-up, for the main agent's greeting.
    `before_opening` may wait or raise, to keep this call away from the cache.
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
        self.places = places
        self.firing = firing
        self.limit = limit
        self.client = firing.client
        self.session = firing.session
        self.agent = firing.agent
        self.cwd = os.path.realpath(firing.cwd or places.root)
        self._warnings = warnings
        self._before_opening = before_opening

    def respond(self) -> Reply | None:
        text, heard = "", self.firing.heard
        match moment := self.firing.moment:
            case Start() if heard:
                text = self.start(emptied=moment.emptied)
            case Prompt():
                text = self.prompt(moment.text, answer=heard)
            case After(action=Read(path=path)):
                text = self.file(path, edited=False)
            case After(action=Edit(changes=changes)):
                paths = dict.fromkeys(change.path for change in changes)
                text = "\n\n".join(filter(None, [self.file(path, edited=True) for path in paths]))
            case After(action=Run(command=command)):
                text = self.command(command, moment.exit_code, moment.output if heard and moment.exit_code != 0 else "")
            case Compact():
                self.compact()
            case Stop():
                request = self.stop(moment.last_message, may_ask=moment.may_continue)
                return Continue(request) if request else None
        return Context(text) if text else None

    def start(self, *, emptied: bool) -> str:
        """A session or a subagent begins or resumes. `emptied` says that it has lost its context."""
        with sessions.opened(self.places, self.session) as session:
            if emptied:
                session.forget(self.agent)
            session.reader(self.agent).owed = True  # if this call fails, the next one greets
        sessions.prune(self.places)
        store = self._store
        from memreplay.hooks.briefing import index_paths

        index_paths(store)
        with sessions.opened(self.places, self.session) as session:
            return self._briefing(session).deliver()

    def prompt(self, prompt: str, *, answer: bool) -> str:
        if re.match(_NOTICE, prompt) or _is_small_talk(prompt):
            return ""
        with sessions.opened(self.places, self.session) as session:
            if not session.task and self._store.config.capture_summaries:
                session.task = _task_of(prompt)
        if not answer:
            return ""
        with sessions.opened(self.places, self.session) as session:
            briefing = self._briefing(session)
            briefing.add_for_prompt(prompt)
            return briefing.deliver()

    def file(self, file: str, *, edited: bool) -> str:
        path = file and self._relative(file)
        if not path or path.startswith((".mem/", ".git/")):
            return ""
        index = path_index.load(self.places)
        with sessions.opened(self.places, self.session) as session:
            if edited:
                session.unsummarised = True
                if path not in session.files and len(session.files) < _MOST_FILES and not _holds_secret(path):
                    session.files.append(path)
            reader = session.reader(self.agent)
            if index and not reader.owed and (reader.checked == index.stamp or not reader.sent):
                answered = reader.checked == index.stamp and digest(path) in reader.answered
                if answered or all(id in reader.sent for id in index.covering(path)):
                    return ""
        self._store  # noqa: B018 (import before taking the lock, so that parallel hooks do it side by side)
        with sessions.opened(self.places, self.session) as session:
            briefing = self._briefing(session, path)
            briefing.add_for_file(path)
            return briefing.deliver()

    def command(self, command: str, exit_code: int | None, error: str) -> str:
        """A shell command has returned. Its exit code is None unless the client has proved it."""
        checks = [] if exit_code is None else shell.checks_in(command, exit_code == 0, self.cwd)
        if (writes := shell.may_write(command)) or checks:
            with sessions.opened(self.places, self.session) as session:
                if writes:
                    session.shell_wrote = session.unsummarised = True
                runs = [run for text, folder in checks if (run := self._note(session, text, folder, exit_code or 0))]
            # Noted first and recorded after, so that the end of the turn makes up for a recording that fails.
            for text, folder in runs:
                with sessions.opened(self.places, self.session) as session:
                    if session.runs.get(digest(text, folder), [0, 0])[1] < _MOST_RECORDED:
                        self._record(session, text, folder, exit_code or 0)
        if not re.search(r"[^\W\d]", error):
            return ""
        with sessions.opened(self.places, self.session) as session:
            briefing = self._briefing(session)
            briefing.add_for_error(error)
            return briefing.deliver()

    def compact(self) -> None:
        with sessions.opened(self.places, self.session) as session:
            session.forget(self.agent)
            session.reader(self.agent).owed = True  # not every client reports a start after compaction
        self.stop("", may_ask=False)

    def stop(self, last_message: str, *, may_ask: bool) -> str:
        """A turn ends. Return the request to save, if this is the time for it."""
        with sessions.opened(self.places, self.session) as session:
            for text, folder, exit_code in session.commands:
                self._record(session, text, folder, exit_code)
            changed = session.files or session.shell_wrote
            if not changed or not (session.unsummarised or session.summarised):
                return ""
            store = self._store
            from memreplay.hooks import capture

            unsaved = capture.close_turn(store, session, last_message)
            session.unsummarised &= not (last_message or may_ask)  # compaction comes before the outcome is known
            if unsaved and may_ask and not session.asked and store.config.ask_to_save:
                session.asked = True
                return capture.ASK
        return ""

    @functools.cached_property
    def _store(self) -> "Store":
        self._before_opening()
        from memreplay.store.store import Caller, Store

        return Store(self.places, Caller("hook", self.client, self.session), lambda warning: None)

    def _briefing(self, session: Session, path: str = "") -> "Briefing":
        store = self._store
        from memreplay.hooks.briefing import Briefing

        reader = session.reader(self.agent)
        briefing = Briefing(store, reader, [self._relative(self.cwd) or "", path], self.limit)
        if reader.owed:
            briefing.add_warnings([] if self.agent or reader.greeted else self._warnings())
            briefing.add_greeting()
        return briefing

    def _note(self, session: Session, text: str, place: str, exit_code: int) -> tuple[str, str] | None:
        """Return the command and its folder, if it is kept. One with a secret is of no use without it, so is not."""
        folder = self._relative(place)
        if folder is None or (digest(text, folder) not in session.runs and _holds_secret(f"{text} {folder}")):
            return None
        others = [run for run in session.commands if (run[0], run[1]) != (text, folder)]
        session.commands = [*others, (text, folder, exit_code)][-_MOST_COMMANDS:]
        return text, folder

    def _record(self, session: Session, text: str, folder: str, exit_code: int) -> None:
        last, count = session.runs.get(digest(text, folder), [0, 0])
        if count and bool(last) == bool(exit_code):
            return
        if self._store.config.capture_commands:
            from memreplay.hooks.capture import record_run

            record_run(self._store, text, folder, exit_code)
        session.runs[digest(text, folder)] = [exit_code, count + 1]

    def _relative(self, path: str) -> str | None:
        """Return a path from the root, with forward slashes; None if it is outside the project."""
        if not path.isprintable() or len(path) > 1000:
            return None
        folder, name = os.path.split(os.path.normpath(os.path.join(self.cwd, path)))
        whole = os.path.join(os.path.realpath(folder), name, "")
        root = os.path.join(self.places.root, "")
        inside = os.path.normcase(whole).startswith(os.path.normcase(root))
        return whole[len(root) : -1].replace(os.sep, "/") if inside else None


def _is_small_talk(prompt: str) -> bool:
    return len(prompt) < 200 and set(re.findall(r"\w+", prompt.lower())) <= set(_SMALL_TALK.split())


def _task_of(prompt: str) -> str:
    """Return as much of a prompt as a summary keeps: the start of its first line."""
    from memreplay.values.secrets import redact
    from projections.plain import clip, one_line

    return clip(one_line(redact(prompt[:10_000])[0].strip().partition("\n")[0]), _LONGEST_TASK)


def _holds_secret(text: str) -> bool:
    """The rules take long to compile, and none matches a short or plain path."""
    if not re.search(r"[\s=:]|[\w-]{16}", text):
        return False
    from memreplay.values.secrets import redact

    return bool(redact(text)[1])
