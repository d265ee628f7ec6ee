"""Listening on loopback: what every request must pass before it reaches a page, and the headers of every response.

Any site that the user visits can send requests to loopback, and any local account can connect to it.
"""

import secrets
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cli.dashboard.app import application
from cli.dashboard.visit import PROJECTS, error_page
from memreplay import InvalidInputError

# A fixed port keeps bookmarks working from one run to the next.
USUAL_PORT = 7463
_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, browsers send our own forms with `Origin: null`
    "X-Content-Type-Options": "nosniff",
}
_USE_THE_ADDRESS = "Open the address that `mem ui` printed. Each run prints a new one."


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


class Guards:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app = app
        self.token = token
        names = ("127.0.0.1", "localhost")
        self.hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())
        # All ports share one set of cookies, so a second dashboard would overwrite a cookie of the same name.
        self.cookie = f"mem-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(Request(scope)) or self.app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        path, reading = request.scope["path"], request.method in ("GET", "HEAD")
        if host not in self.hosts:
            return error_page(403, "The dashboard does not answer to this host name.", _USE_THE_ADDRESS)
        if origin != f"http://{host}" and not (reading and origin is None):
            return error_page(403, "This request did not come from the dashboard.", "Use the dashboard's own pages.")
        if reading and path.startswith("/static/"):  # it holds no memory, and the refusals need their style sheet
            return None
        if reading and path == "/":
            return self._entrance(request.query_params.get("token"))
        if not self._is_token(request.cookies.get(self.cookie, "")):
            fix = _USE_THE_ADDRESS if reading else f"{_USE_THE_ADDRESS} Use another tab, then try again in this one."
            return error_page(403, "This browser does not have the dashboard's token.", fix)
        return None

    def _entrance(self, token: str | None) -> Response:
        """Move the token into a cookie, so that it is in no bookmark or screenshot."""
        response = RedirectResponse(f"{PROJECTS}/", 303)
        if token is not None:
            if not self._is_token(token):
                return error_page(403, "This is not the dashboard's token.", _USE_THE_ADDRESS)
            # The path keeps it out of ordinary requests to the user's other local servers.
            response.set_cookie(self.cookie, self.token, path=PROJECTS, httponly=True, samesite="lax")
        return response

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self.token.encode())
