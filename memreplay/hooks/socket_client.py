"""Asking one of this clone's running MCP servers, which has DuckDB loaded already, and perhaps the model.

A server says where it listens in a file of the clone's, named by all that must be the same on both sides for the
answer to be the same. Its socket is in a folder that only its user can enter. It keeps no state for a session: the
reader goes with the question and comes back with the answer, so an answer that never arrives changes nothing.
"""

import json
import os
import time
from contextlib import suppress

from memreplay.clients.events import HookEvent
from memreplay.store.places import Places
from memreplay.store.sessions import Reader, digest
from memreplay.store.uses import Row
from projections.version import DERIVED

GREETING = b"\n"
_GREETING_SECONDS, _ANSWER_SECONDS = 0.02, 0.9  # the rest of the hook's time is enough to do the work itself
_SHUNNED_SECONDS = 5
_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")


def signature() -> str:
    """An install from a newer commit may have the same version, and then still has newer files."""
    names = sorted(name for name in os.environ if name in _VARIABLES or (name[:4] == "MEM_" and name != "MEM_ROOT"))
    return digest(str(DERIVED), __file__, str(os.path.getmtime(__file__)), *(f"{n}={os.environ[n]}" for n in names))


def folder(places: Places) -> str:
    return os.path.join(places.clone_folder, "servers")


def servers(places: Places) -> list[str]:
    """Return the files of those worth asking. A time in the future marks one that was just slow.

    Clients end their servers with a signal, which leaves the files behind. The oldest come first, so those are cleared.
    """
    with suppress(OSError), os.scandir(folder(places)) as entries:
        ours = f"{signature()}-"
        found = [(entry.stat().st_mtime, entry.path) for entry in entries if entry.name.startswith(ours)]
        return [path for started, path in sorted(found) if started <= time.time()]
    return []


def ask(places: Places, event: HookEvent, reader: Reader, question: dict[str, object]) -> tuple[str, list[Row]] | None:
    """Return what `look_up` does, and leave `reader` as it does; or None if no server answers."""
    request = json.dumps([places.root, event.client, event.session, vars(reader), question]).encode()
    deadline = time.monotonic() + _ANSWER_SECONDS
    for file in servers(places):
        try:
            state, text, shown = json.loads(_exchange(file, request, deadline))
        except (ConnectionRefusedError, FileNotFoundError):
            forget(file)
        except (OSError, ValueError):
            with suppress(OSError):
                os.utime(file, (time.time() + _SHUNNED_SECONDS,) * 2)
            if time.monotonic() > deadline:
                break
        else:
            vars(reader).update(state)
            return text, shown
    return None


def address(file: str) -> str:
    """Return the socket that a server's file names, if no one else can have put it there."""
    with open(file, "rb") as stream:
        path = os.fsdecode(stream.read(200))
    status = os.lstat(os.path.dirname(path))
    if status.st_uid != os.getuid() or status.st_mode & 0o077 or os.path.basename(path) != "socket":
        raise ConnectionRefusedError(path)
    return path


def forget(file: str) -> None:
    """Remove what a server leaves behind."""
    with suppress(OSError, ValueError):
        os.remove(path := address(file))
        os.rmdir(os.path.dirname(path))
    with suppress(OSError):
        os.remove(file)


def _exchange(file: str, request: bytes, deadline: float) -> bytes:
    """The system accepts a connection for a stopped process too, so the server speaks first."""
    import socket

    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_GREETING_SECONDS)
        connection.connect(address(file))
        connection.recv(len(GREETING))
        connection.settimeout(max(deadline - time.monotonic(), _GREETING_SECONDS))
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as stream:
            return stream.read()
