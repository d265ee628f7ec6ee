"""Listening on loopback, and serving until stopped."""

import secrets
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn

from cli.dashboard.app import application
from cli.dashboard.guards import Guards
from memreplay import InvalidInputError

# A fixed port keeps bookmarks working from one run to the next.
USUAL_PORT = 7463
_LOOPBACK = "127.0.0.1"


class Dashboard:
    """It has its port from the start, so a browser that opens `url` early only waits."""

    def __init__(self, root: Path, port: int | None) -> None:
        self.socket = _listen(port)
        self.port: int = self.socket.getsockname()[1]
        token = secrets.token_urlsafe(24)
        self.url = f"http://{_LOOPBACK}:{self.port}/?token={token}"
        config = uvicorn.Config(
            Guards(application(root), self.port, token),
            http="h11",  # it caps the size of the request line and headers
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        self.server = uvicorn.Server(config)

    def serve(self) -> None:
        with self.socket, suppress(KeyboardInterrupt):
            self.server.run([self.socket])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is not open to this user" if isinstance(error, PermissionError) else "is taken by another program"
        raise InvalidInputError(f"Port {port} {cause}.", "Give another with --port, or leave --port out.") from error
