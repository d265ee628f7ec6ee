"""What hooks remember between their calls: each agent's session, an MCP call's origin, marks and faults.

It is kept where a clone's worktrees share it, because a session can move between them. It holds ids, hashes and
redacted text only. All but a session is a small file that is made in one step, and so needs no lock. Hooks import this
on every tool call, so it uses nothing heavier than `json`.
"""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from memreplay.store.atomic import locked, write_whole
from memreplay.store.places import Places, data_folder, text_in
from memreplay.store.uses import Row
from projections.version import DERIVED

# How much of a memory a reader has: its title among many, its title at a moment when it mattered, or its detail.
LISTED, TITLE, DETAIL = 0, 1, 2

# The calls of one message reach the hook a moment apart, and a model takes longer than this to write another.
_ANSWER_SECONDS = 1.5
_SLACK_SECONDS = 3  # between a client's clock for its last answer and the hook that follows that
_MOST_HELD, _MOST_TERMS = 500, 40
_DELEGATED_SECONDS = 300  # a task that no subagent took up by then was refused
_MARK_SECONDS = 86400
_SESSION_SECONDS = 30 * 86400  # as long as Claude Code keeps a session to resume
_FAULTS, _MOST_FAULTS, _FAULT_SECONDS = "hook-faults", 20, 7 * 86400


class Reader:
    """What one context window holds: the main agent's or a subagent's, until it is compacted."""

    def __init__(self, **stored: object) -> None:
        self.sent: dict[str, tuple[str, str, int]] = {}  # id: its version, a digest of what it said, and its tier
        self.checked = ""  # the logs' stamp when `sent` was last compared with them
        self.answered: list[str] = []  # digests of the paths that were answered for at that stamp
        self.standing: list[str] = []  # the standing rules at that stamp, whether or not they fitted
        self.greeted = False
        self.owed = False  # the greeting was started and did not arrive
        self.task = ""  # a subagent's, or the start of the first prompt
        self.first_terms: list[str] = []  # of the first prompt and the latest, but only words that the log has too
        self.terms: list[str] = []
        self.files: list[str] = []  # the latest that it has read or written
        self.outgrown: list[str] = []  # the memories that it was told its changes had made stale
        self.held: dict[str, bool] = {}  # the digest of each call that was held, and whether it was made again
        self.awaited: dict[str, list[Row]] = {}  # those of this turn that were not made again, with their reasons
        self.holds = [0, 0]  # in this turn: for anything but a ban, and for bans
        self.unread: dict[str, list[str]] = {}  # id: version and digest, for holds that may not have been read yet
        self.held_at = 0.0
        self.due: list[Row] = []  # warnings of calls that were not held, which the client had no way to show
        vars(self).update(stored)

    def has(self, id: str, tier: int) -> bool:
        return id in self.sent and self.sent[id][2] >= tier

    def give(self, id: str, version: str, gist: str, tier: int) -> None:
        if not (self.has(id, tier + 1) and self.sent[id][0] == version):
            self.sent[id] = version, gist, tier

    def set_task(self, terms: list[str]) -> None:
        self.first_terms = self.first_terms or terms[:_MOST_TERMS]
        self.terms = terms[:_MOST_TERMS] or self.terms

    def hold(self, call: str, for_a_ban: bool, reasons: list[Row], sent: dict[str, list[str]]) -> None:
        self.held = dict([*self.held.items(), (call, False)][-_MOST_HELD:])
        self.awaited[call] = reasons
        self.holds[for_a_ban] += 1
        self.unread, self.held_at = self.unread | sent, time.time()

    def take_in_holds(self, *, certainly: bool) -> None:
        """A hold counts as had once the model can have read it: its other calls were written before that."""
        if certainly or time.time() - self.held_at > _ANSWER_SECONDS:
            for id, (version, gist) in self.unread.items():
                self.give(id, version, gist, DETAIL)
            self.unread = {}

    def end_turn(self) -> list[list[Row]]:
        """Return the reasons of each held call that was not made again."""
        self.take_in_holds(certainly=True)
        given_up, self.awaited, self.holds = list(self.awaited.values()), {}, [0, 0]
        return given_up


class SessionState:
    """One session of one client. `readers` are named by their agent's id; the main agent's is ""."""

    def __init__(self, **stored: object) -> None:
        self.format = DERIVED
        self.started = time.time()
        self.answered = 0.0  # when its last turn ended
        self.readers: dict[str, Reader] = {}
        self.files: list[str] = []
        self.shell_wrote = False
        self.failed: dict[str, bool] = {}  # by a command's digest: how its last recorded run went
        self.commands: list[tuple[str, str, int]] = []  # text, folder and exit code, the latest last
        self.unsummarised = False
        self.summarised = False
        self.failures: dict[str, int] = {}  # a check's digest: how often it has failed since it last passed
        self.nudges = 0
        self.delegated: list[tuple[float, str, str]] = []  # waiting for subagents: time, task, digest of the kind
        self.file = ""  # where it is kept, unless it is only played
        vars(self).update(stored)

    def reader(self, agent: str) -> Reader:
        return self.readers.setdefault(digest(agent) if agent else "", Reader())

    def forget(self, agent: str) -> None:
        """After compaction the agent has none of what it was sent, and still the same work. It is owed a greeting."""
        reader = self.reader(agent)
        work = {name: getattr(reader, name) for name in ("task", "first_terms", "terms", "files")}
        vars(reader).update(vars(Reader()), **work, owed=True)

    def can_be_saved(self) -> bool:
        try:
            if self.file:
                write_whole(f"{self.file}.probe", _dump(self))
                os.remove(f"{self.file}.probe")
        except OSError:
            return False
        return True

    def delegate(self, task: str, kind: str) -> None:
        self.delegated = [*self.delegated, (time.time(), task, digest(kind))][-20:]

    def next_delegated(self, kind: str) -> str:
        """Subagents that run side by side may start in any order, so each takes the oldest task for its kind."""
        self.delegated = [each for each in self.delegated if time.time() - each[0] < _DELEGATED_SECONDS]
        at = next((at for at, each in enumerate(self.delegated) if each[-1] == digest(kind)), 0)
        return self.delegated.pop(at)[1] if self.delegated else ""


def opened(places: Places, id: str) -> AbstractContextManager[SessionState]:
    """Hold a session against parallel hooks. Changes are kept only if the block ends without an error."""
    return _held(os.path.join(_folder(places), f"{re.sub(r'[^A-Za-z0-9-]', '', id[-36:])}-{digest(id)}"))


@contextmanager
def _held(path: str) -> Iterator[SessionState]:
    with locked(path) as is_writable:
        session = _load(path)
        before = _dump(session)
        yield session
        if is_writable and (after := _dump(session)) != before:
            write_whole(f"{path}.json", after)


def forked_from(places: Places, idle: int) -> Reader:
    """Return what a fork's parent has had. Only the time of its last answer names it, so in doubt that is nothing."""
    then = time.time() - idle
    parents = [each for each in map(_load, _paths(places)) if abs(each.answered - then) < _SLACK_SECONDS]
    return parents[0].reader("") if len(parents) == 1 else Reader()


def prune(places: Places) -> None:
    """Remove old sessions and marks, and the notes of calls that were refused and so never came."""
    for folder, seconds in ((_folder(places), _SESSION_SECONDS), (places.marks_folder, _MARK_SECONDS)):
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if time.time() - entry.stat().st_mtime > seconds:
                        os.remove(entry.path)


def forget_text(places: Places) -> None:
    """Drop the tasks, files and commands that sessions hold, since a purge may be about one of them."""
    for path in _paths(places):
        with suppress(OSError), _held(path) as session:
            session.files, session.commands, session.delegated = [], [], []
            for reader in session.readers.values():
                reader.task, reader.first_terms, reader.terms, reader.files = "", [], [], []
                reader.awaited, reader.due = {}, []


def digest(*texts: str) -> str:
    return f"{zlib.crc32(json.dumps(texts).encode()):08x}"


def _folder(places: Places) -> str:
    """A checkout can be read-only, and an agent there must not be told everything again at each step."""
    writable = not places.common_folder or os.access(places.common_folder, os.W_OK)
    return os.path.join(places.clone_folder if writable else data_folder(), "sessions")


def _paths(places: Places) -> list[str]:
    with suppress(OSError), os.scandir(_folder(places)) as entries:
        return [entry.path.removesuffix(".json") for entry in entries if entry.name.endswith(".json")]
    return []


def _load(path: str) -> SessionState:
    """A missing, damaged or outdated file gives a new session."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(f"{path}.json", "rb") as file:
        if (stored := json.load(file))["format"] == DERIVED:
            readers = {name: Reader(**state) for name, state in stored["readers"].items()}
            return SessionState(**stored | {"file": path, "readers": readers})
    return SessionState(file=path)


def _dump(session: SessionState) -> bytes:
    return json.dumps(session, default=vars).encode()


def note_call(places: Places, call: str, session: str, agent: str) -> None:
    """Tell the MCP server, whose own session and folder go stale, where a call is about to come from."""
    write_whole(_mark_file(places, "call", call), json.dumps([session, agent, places.root]).encode())


def take_call(places: Places, call: str) -> tuple[str, str, str] | None:
    """Return the session, the agent and the project's root that a hook noted for this call."""
    with suppress(OSError, ValueError, TypeError):
        with open(path := _mark_file(places, "call", call), "rb") as file:
            session, agent, root = json.load(file)
        with suppress(OSError):
            os.remove(path)
        return session, agent, root
    return None


def mark(places: Places, key: str, lasts: float = float("inf")) -> bool:
    """Leave a mark, and return whether this process is the first to. With nowhere to write, each one is.

    So is each that comes once the mark is over `lasts` seconds old.
    """
    with suppress(OSError):
        os.makedirs(places.marks_folder, exist_ok=True)
        try:
            open(path := _mark_file(places, key), "x").close()
        except FileExistsError:
            return time.time() - os.path.getmtime(path) >= lasts
    return True


def note_event(places: Places, client: str) -> None:
    with suppress(OSError):
        os.makedirs(os.path.join(places.clone_folder, "fired"), exist_ok=True)
        open(os.path.join(places.clone_folder, "fired", client), "w").close()


def last_event(places: Places, client: str) -> float | None:
    """Return when one of this client's hooks last ran in this clone."""
    try:
        return os.path.getmtime(os.path.join(places.clone_folder, "fired", client))
    except OSError:
        return None


def note_fault(places: Places, event: str, message: str) -> None:
    """A hook may not disturb the agent, so it leaves this for `mem status`. Of two at one moment, one may be lost."""
    from memreplay.text.secrets import redact

    line = f"{_minute(time.time())} UTC, {event}: {' '.join(redact(message[:4000])[0].split())[:300]}"
    lines = ["".join(filter(str.isprintable, line)), *recent_faults(places)]
    write_whole(os.path.join(places.clone_folder, _FAULTS), "\n".join(lines[:_MOST_FAULTS]).encode())


def recent_faults(places: Places) -> list[str]:
    """Return a line for each fault of the last week, newest first: its time, its event and what happened."""
    lines = (text_in("", os.path.join(places.clone_folder, _FAULTS)) or "").splitlines()
    return [line for line in lines if line > _minute(time.time() - _FAULT_SECONDS)]


def clear_faults(places: Places) -> None:
    with suppress(OSError):
        os.remove(os.path.join(places.clone_folder, _FAULTS))


def _minute(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))


def _mark_file(places: Places, *key: str) -> str:
    return os.path.join(places.marks_folder, digest(*key))
