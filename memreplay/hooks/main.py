"""One run of the hook: whose payload it is, its project, session and paths, and printing the one reply."""

import functools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

from memreplay.clients import known
from memreplay.clients.client import Client, Payload
from memreplay.clients.events import After, Before, Compact, Edit, HookEvent, Prompt, Read, Reply, Run, Start, Stop
from memreplay.hooks import cache_warmup
from memreplay.store import sessions, uses
from memreplay.store.places import Places, project_at, repository_of, text_in
from memreplay.store.sessions import SessionState
from memreplay.text.paths import on_disk
from memreplay.triggers import index

TYPE_CHECKING = False  # as `typing`'s, without importing it
if TYPE_CHECKING:
    from memreplay.store.store import Store

MAX_INPUT = 32 * 2**20
MOST_FILES = 20  # of one call

_PATIENCE_SECONDS = 1
_SECONDS = 2
_SECONDS_IF_IT_MATTERS = 8  # where giving up leaves a rule unknown or a turn unrecorded; clients wait for ten
_REPEAT_SECONDS = 10  # a client may run its handlers for one event in turn
_LATE = Reply("mem ran out of time, so this was not checked against the project's rules. get_context gives them.")
_MODULES = {Start: "session_start", Prompt: "prompt", After: "after_tool", Compact: "turn_end", Stop: "turn_end"}


class CacheBusyError(Exception):
    """The cache is being built, and waiting for it would use up the hook's time."""


class Ask:
    """What a hook needs looked up. It is plain data, since it may cross a socket.

    The greeting and any corrections come with every answer that they are due in.
    """

    def __init__(self, **given: object) -> None:
        self.prompt = ""
        self.error = ""  # the output of a command that failed
        self.triggered: dict[str, str] = {}  # the memories whose phrases an output has, each with that phrase
        self.files: list[tuple[str, tuple[int, int] | None]] = []  # that were read or written, with their lines
        self.glimpsed = False  # the files were only searched, so each has a line or two
        self.watched: list[str] = []  # the memories that a change just made may have left behind
        self.nudge = ""  # a line that asks the agent to save something
        self.client = ""  # by the name that set-up knows it by
        self.folder = ""  # where the agent works
        self.is_subagent = False
        self.limit = 0  # of the text, in UTF-16 code units
        vars(self).update(given)


class Hook:
    """What is entered in `until_printed` ends once the reply is printed, and is dropped if it never is.

    With `trial`, that session is played in memory: nothing is kept, captured or noted.
    """

    def __init__(self, places: Places, client: Client, event: HookEvent, trial: SessionState | None = None) -> None:
        self.places = places
        self.client = client
        self.event = event
        self.trial = trial
        self.cwd = os.path.realpath(event.cwd or places.root)
        self.until_printed = ExitStack()
        self.uses: list[uses.Row] = []  # for the record of use, once the reply is printed
        self.fallback: Reply | None = None  # the reply if a look-up fails or runs out of time

    def session(self) -> AbstractContextManager[SessionState]:
        return nullcontext(self.trial) if self.trial else sessions.opened(self.places, self.event.session)

    def session_until_printed(self) -> SessionState:
        """So that nothing counts as sent before it is printed, and no parallel hook sends it too."""
        return self.until_printed.enter_context(self.session())

    @functools.cached_property
    def index(self) -> index.Index:
        found = index.current(self.places)
        if not found.is_whole:
            with suppress(OSError):
                cache_warmup.start(self.places)
        return found

    @functools.cached_property
    def store(self) -> "Store":
        """Importing this costs ten times as much as all the rest of a hook."""
        self._wait_for_the_cache()
        from memreplay.store.store import Caller, Store

        return Store(self.places, Caller("hook", self.event.client, self.event.session), lambda warning: None)

    def look_up(self, ask: Ask) -> Reply | None:
        """Have a running server answer, or else open the cache."""
        from memreplay.hooks import socket_client

        self._wait_for_the_cache()
        if not socket_client.servers(self.places):
            _ = self.store  # imported before the session is held, so that parallel hooks do it side by side
        reader = self.session_until_printed().reader(self.event.agent)
        ask.client, ask.folder = self.client.name, self.relative(self.cwd) or ""
        ask.is_subagent = bool(self.event.agent)
        ask.limit = self.client.output_limit if self.event.heard else 0
        if self.trial or not (answer := socket_client.ask(self.places, self.event, reader, vars(ask))):
            from memreplay.hooks.lookup import look_up

            answer = look_up(self.store, reader, ask)
        text, shown = answer
        self.uses += shown
        return Reply(text) if text else None

    def text(self, path: str) -> str:
        """Return the start of a file, given as the client gave it, or nothing."""
        return text_in("", os.path.join(self.cwd, path)) or ""

    def project_of(self, folder: str) -> Places | None:
        """Return the project that a folder belongs to, or None in a repository that has none.

        A folder in no repository, such as /tmp, goes with the agent's project.
        """
        if not folder.isprintable():
            return self.places
        folder = os.path.realpath(os.path.join(self.cwd, folder))
        while not os.path.isdir(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        if folder == self.places.root:
            return self.places
        found = project_at(folder)
        return found or (None if repository_of(folder) not in (None, self.places.top) else self.places)

    def relative(self, path: str) -> str | None:
        """Return a path from the root, with forward slashes; None if it is not this project's.

        A path in another of the clone's worktrees is known by its path there.
        """
        if not path.isprintable() or len(path) > 1000:
            return None
        folder, name = os.path.split(os.path.normpath(os.path.join(self.cwd, path)))
        whole = os.path.join(os.path.realpath(folder), name, "")
        its = self.project_of(whole if os.path.isdir(whole) else folder)
        if not its or its.clone_folder != self.places.clone_folder:
            return None
        root = os.path.join(its.root, "")
        if not os.path.normcase(whole).startswith(os.path.normcase(root)):
            return None
        found = whole[len(root) : -1].replace(os.sep, "/")
        return found if sys.platform == "linux" else on_disk(root, found)  # there, another spelling is another file

    def file(self, path: str) -> str:
        """Like `relative`, but empty for anything that is not a file of the user's."""
        found = (path and self.relative(path)) or ""
        return "" if found.startswith((".mem/", ".git/")) else found

    def _wait_for_the_cache(self) -> None:
        """Results of tools are many and the next one will do, so they do not wait."""
        deadline = time.monotonic() + (0 if isinstance(self.event.moment, After) else _PATIENCE_SECONDS)
        while not self.trial and cache_warmup.is_running(self.places):
            if time.monotonic() >= deadline:
                raise CacheBusyError
            time.sleep(0.02)


def respond(hook: Hook) -> Reply | None:
    """Each moment's module is imported only when it is wanted."""
    module = __import__(f"memreplay.hooks.{_MODULES.get(type(hook.event.moment), 'before_tool')}", fromlist=["respond"])
    reply: Reply | None = module.respond(hook, hook.event.moment)
    return reply


class Runner:
    """It knows its event and project as soon as it can, so that a fault can be put down to them.

    `output` is given what to print, at most once.
    """

    def __init__(self, arguments: list[str], output: Callable[[str], None]) -> None:
        self.seconds = _SECONDS
        self._named = next((word for word in arguments if not word.startswith("-")), "")
        self._output = output
        self._event = "hook"
        self._hook: Hook | None = None

    def answer(self, raw: bytes) -> None:
        try:
            for hook in self._hooks(raw):
                self._hook = hook
                with hook.until_printed:
                    if reply := respond(hook):
                        hook.fallback = None
                        self._output(_worded(hook, reply))
                uses.note(hook.places, hook.event.session, hook.event.client, hook.uses)
                if reply:
                    return
        except Exception as error:
            if not isinstance(error, CacheBusyError):
                self._note(str(error) if hasattr(error, "fix") else f"{type(error).__name__}: {error}")
            if fallback := self.fallback():
                self._output(fallback)

    def fallback(self, *, late: bool = False) -> str:
        """Return what to print if the answer fails or runs out of time. Silence would say that no rule applies."""
        if not (hook := self._hook):
            return ""
        is_missed = late and hook.event.heard and isinstance(hook.event.moment, Start | Before)
        return _worded(hook, reply) if (reply := hook.fallback or (_LATE if is_missed else None)) else ""

    def give_up(self) -> None:
        """One builder is enough for one state of the logs. If the machine is just busy, more would add to the load."""
        with suppress(Exception):
            if (hook := self._hook) and sessions.mark(hook.places, f"{hook.places.root} {index.stamp(hook.places)}"):
                cache_warmup.start(hook.places)
        self._note(f"Gave up after {self.seconds} seconds.")

    def _hooks(self, raw: bytes) -> Iterator[Hook]:
        """Yield the event in the agent's project, and then in each other project that its call reaches into."""
        if len(raw) > MAX_INPUT:
            raise ValueError(f"the input is over {MAX_INPUT // 2**20} MiB")
        if not raw:  # Cursor can run Claude Code's hook with no payload
            return
        payload = Payload.read(raw)
        self._event = payload.event
        if not (client := known.sender(self._named, payload)) or not (event := client.parse(payload)):
            return
        if not (places := _project(event.cwd)):
            return
        if client.repeats and not sessions.mark(places, json.dumps(payload.fields, sort_keys=True), _REPEAT_SECONDS):
            return  # another of mem's handlers, from another of the client's files, has taken this event
        own = self._hook = Hook(places, client, event)
        if not event.session:
            raise ValueError("the payload names no session")
        self.seconds = _SECONDS if isinstance(event.moment, Prompt | After) else _SECONDS_IF_IT_MATTERS
        sessions.note_event(places, client.name)
        yield own
        others = {its.clone_folder: its for its in map(own.project_of, _folders(own)) if its}
        yield from (Hook(its, client, event) for name, its in others.items() if name != places.clone_folder)

    def _note(self, fault: str) -> None:
        with suppress(Exception):
            if found := self._hook.places if self._hook else _project(""):
                sessions.note_fault(found, self._event, fault)


def _worded(hook: Hook, reply: Reply) -> str:
    return json.dumps(hook.client.answer(hook.event, reply))


def _folders(hook: Hook) -> set[str]:
    """Return the folders that a tool call works in."""
    match action := getattr(hook.event.moment, "action", hook.event.moment):
        case Read():
            return {os.path.dirname(action.path)}
        case Edit():
            return {os.path.dirname(change.path) for change in action.changes[:MOST_FILES]}
        case Run():
            return {*list(dict.fromkeys(step.works_in for step in action.steps))[:MOST_FILES]}
    return set()


def _project(cwd: str) -> Places | None:
    """The agent may have stepped out of its project, into a submodule for one. With none at all, hooks are silent."""
    for folder in (os.environ.get("MEM_ROOT") or cwd or ".", os.environ.get("CLAUDE_PROJECT_DIR")):
        if folder and (found := project_at(folder)):
            return found
    return None
