"""What hooks remember of an agent's session between their calls.

It is kept where a clone's worktrees share it, because a session can move between them. It holds ids, hashes and
redacted text only. Hooks import this on every tool call, so it uses nothing heavier than `json`.
"""

import json
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from eventlog.errors import NotFoundError
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places, find

_FORMAT = 1
_SESSION_SECONDS = 30 * 86400  # as long as Claude Code keeps a session to resume


class Reader:
    """What one context window holds: the main agent's or a subagent's, until it is compacted."""

    def __init__(self) -> None:
        self.sent: dict[str, list[str]] = {}  # id: its version, and a digest of what it said
        self.checked = ""  # the logs' stamp when `sent` was last compared with them
        self.answered: list[str] = []  # digests of the paths that were answered for at that stamp
        self.greeted = False
        self.owed = False  # the greeting was started and did not arrive


class Session:
    """One session of one client. `readers` are named by their agent's id; the main agent's is ""."""

    def __init__(self) -> None:
        self.format = _FORMAT
        self.started = time.time()
        self.readers: dict[str, Reader] = {}
        self.task = ""
        self.files: list[str] = []
        self.shell_wrote = False
        self.runs: dict[str, list[int]] = {}  # a command's digest: its last recorded exit code, and how often it was
        self.commands: list[tuple[str, str, int]] = []  # text, folder and exit code, the latest last
        self.unsummarised = False
        self.summarised = False
        self.asked = False

    def reader(self, agent: str) -> Reader:
        return self.readers.setdefault(digest(agent) if agent else "", Reader())

    def forget(self, agent: str) -> None:
        """After compaction the agent has none of what it was sent."""
        vars(self.reader(agent)).update(vars(Reader()))


def project_at(folder: str | None) -> Places | None:
    """Return the project that an agent in `folder` works in. Agents work outside projects too, which is no error."""
    try:
        return find(folder)
    except NotFoundError:
        return None


def opened(places: Places, id: str) -> AbstractContextManager[Session]:
    """Hold a session against parallel hooks. Changes are kept only if the block ends without an error."""
    return _held(os.path.join(_folder(places), _file_name(id)))


@contextmanager
def _held(path: str) -> Iterator[Session]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.lock", "ab") as lock:
        _wait_for(lock.fileno())
        session = _load(f"{path}.json")
        before = _dump(session)
        yield session
        if (after := _dump(session)) != before:
            write_whole(f"{path}.json", after)


def prune(places: Places) -> None:
    """Remove old sessions."""
    with suppress(OSError), os.scandir(_folder(places)) as entries:
        for entry in entries:
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > _SESSION_SECONDS:
                    os.remove(entry.path)


def forget_text(places: Places) -> None:
    """Drop the tasks, files and commands that sessions hold, since a purge may be about one of them."""
    with suppress(OSError):
        for name in os.listdir(_folder(places)):
            if name.endswith(".json"):
                path = os.path.join(_folder(places), name)
                with _held(path.removesuffix(".json")) as session:
                    session.task, session.files, session.commands = "", [], []


def digest(*texts: str) -> str:
    return f"{zlib.crc32(json.dumps(texts).encode()):08x}"


def _folder(places: Places) -> str:
    return os.path.join(places.clone_folder, "sessions")


def _file_name(id: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9-]', '', id[-36:])}-{digest(id)}"


def _wait_for(descriptor: int) -> None:
    """The system lets go of this lock when the file is closed or the process ends, however it ends."""
    if sys.platform == "win32":
        import msvcrt

        while True:
            with suppress(PermissionError):
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                return
            time.sleep(0.01)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _load(path: str) -> Session:
    """A missing, damaged or outdated file gives a new session."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        stored = json.load(file)
        if stored["format"] == _FORMAT:
            session = Session()
            vars(session).update(stored, readers={name: Reader() for name in stored["readers"]})
            for name, reader in session.readers.items():
                vars(reader).update(stored["readers"][name])
            return session
    return Session()


def _dump(session: Session) -> bytes:
    return json.dumps(session, default=vars).encode()
