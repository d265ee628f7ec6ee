"""Answering this clone's hooks from the MCP server's process, for as long as that runs. `socket_client` asks."""

import json
import os
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue

from eventlog.errors import MemError
from memreplay import semantic
from memreplay.hooks import socket_client
from memreplay.hooks.lookup import look_up
from memreplay.hooks.main import Ask
from memreplay.store import places as finding
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places
from memreplay.store.sessions import Reader
from memreplay.store.store import Caller, Store

_PATIENCE_SECONDS = 5
_MOST_BYTES = 16 * 2**20


@contextmanager
def answering_hooks(home: str | None) -> Iterator[None]:
    """Outside a project, on Windows, or where the clone cannot be written, hooks do their own work."""
    with ExitStack() as stack:
        with suppress(MemError, OSError):
            if os.name == "posix":
                _listen(finding.find(home), stack)
        yield


def _listen(places: Places, stack: ExitStack) -> None:
    private = stack.enter_context(tempfile.TemporaryDirectory(prefix="mem-", ignore_cleanup_errors=True))
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(path := os.path.join(private, "socket"))
    listener.listen()
    file = os.path.join(socket_client.folder(places), f"{socket_client.signature()}-{os.path.basename(private)}")
    write_whole(file, os.fsencode(path))
    stack.callback(socket_client.forget, file)
    wanted: SimpleQueue[str] = SimpleQueue()
    wanted.put(places.root)
    threading.Thread(target=_keep_embedding, args=[wanted], daemon=True).start()
    threading.Thread(target=_accept, args=[listener, places, wanted], daemon=True).start()


def _accept(listener: socket.socket, places: Places, wanted: SimpleQueue[str]) -> None:
    with suppress(OSError):
        while True:
            connection, _ = listener.accept()
            with suppress(OSError):
                connection.sendall(socket_client.GREETING)
            threading.Thread(target=_answer, args=[connection, places, wanted], daemon=True).start()


def _answer(connection: socket.socket, own: Places, wanted: SimpleQueue[str]) -> None:
    """After any failure the hook does the work itself, and so meets and reports the same fault."""
    with connection, suppress(Exception), connection.makefile("rb") as stream:
        connection.settimeout(_PATIENCE_SECONDS)
        root, client, session, state, question = json.loads(stream.read(_MOST_BYTES))
        places, reader, ask = finding.find(root), Reader(**state), Ask(**question)
        if places.clone_folder == own.clone_folder:
            answer = look_up(Store(places, Caller("hook", client, session), lambda warning: None), reader, ask)
            connection.sendall(json.dumps([vars(reader), *answer]).encode())
            if ask.prompt:
                wanted.put(places.root)


def _keep_embedding(wanted: SimpleQueue[str]) -> None:
    """Loading the model and embedding a worktree's new memories take too long for a hook to wait for."""
    while root := wanted.get():
        with suppress(MemError, OSError):
            semantic.make_ready(Store(finding.find(root), Caller("hook"), lambda warning: None))
