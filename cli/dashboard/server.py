"""Listening on loopback: the routes, what a request must pass before it reaches one, and a page for every failure.

Any site that the user visits can send requests to loopback, and any local account can connect to it.
"""

import asyncio
import mimetypes
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cli.dashboard import actions, forms, screens
from cli.dashboard.visit import PROJECTS, Visit, base_of, error_page, status_of
from memreplay import InvalidInputError, MemError, all_projects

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
# Room for a note of 1 MiB as it was and as it is edited: a browser may send each byte as three.
MAX_REQUEST = 8 * 2**20
_MOST_FIELDS = 200

Handler = Callable[[Visit], Response]

# One handler shows each of these and saves it.
_FORMS = {"new": forms.new, "memories/{id}/edit": forms.edit, "memories/{id}/merge": forms.merge}
_SCREENS = ("review", "memories", "questions", "commands", "timeline", "notes", "file", "deleted", "pack", "sessions")
_READS: dict[str, Handler] = {
    **_FORMS,
    **{name: getattr(screens, name) for name in _SCREENS},
    "": screens.overview,
    "review/tidy": screens.review,
    "memories/{id}": screens.memory,
    "pack/hooks": screens.hooks,
}
_WRITES: dict[str, Handler] = {
    **_FORMS,
    **{f"memories/{{id}}/{do}": partial(actions.click, do) for do in ("delete", "restore", "pin", "unpin", "share")},
    **{f"memories/{{id}}/{do}": getattr(actions, do) for do in ("confirm", "keep", "resolve", "settle", "supersede")},
    "many": actions.many,
    "review/dismiss": actions.dismiss,
    "review/take": actions.take_up,
    "notes/rename": actions.rename_topic,
    "preview": forms.preview,
    "undo": actions.undo,
}
_FAILURES = {
    404: ("There is no page at this address.", "Check it, or start from the overview."),
    405: ("This address cannot be used that way.", "Changes are made with the buttons on the pages."),
    413: (f"The request is larger than {MAX_REQUEST // 2**20} MiB.", "Go back and shorten it; a note holds 1 MiB."),
    415: ("The request is not a form.", "Changes are made with the buttons on the pages."),
    500: ("The dashboard failed.", "The terminal that runs `mem ui` has the details; please report it."),
}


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


def application(root: Path) -> Starlette:
    # Windows takes these from its registry, where they are often wrong, and `nosniff` would then block the files.
    mimetypes.add_type("text/css", ".css")
    mimetypes.add_type("text/javascript", ".js")

    writing = asyncio.Lock()

    def home() -> str:
        return all_projects.name_of(str(root))  # it changes when another project takes the same name

    def projects() -> dict[str, Path]:
        listed = {each.name: Path(each.root) for each in all_projects.projects() if not each.missing}
        return listed | {home(): root}  # the list may name another worktree of this project

    async def answer(handler: Handler, request: Request) -> Response:
        if request.method != "POST":
            return await run_in_threadpool(lambda: Visit(request, projects(), {}).read(handler))
        form = await _form(request)
        async with writing:  # so that a form which is sent twice finds its work done
            response = await run_in_threadpool(lambda: Visit(request, projects(), form).act(handler))
        if response.status_code == 303 and "x-no-redirect" in request.headers:
            response.status_code = 204  # a script cannot read where a redirect goes without loading that page
        return response

    def failure(request: Request, error: Exception) -> Response:
        name = "".join(request.scope["path"].split("/")[2:3])
        overview = f"{base_of(name)}/" if name in projects() else "/"
        if isinstance(error, MemError):
            return error_page(status_of(error), error.problem, error.fix, overview)
        if not isinstance(error, HTTPException):
            return error_page(500, *_FAILURES[500], overview)
        response = error_page(error.status_code, *_FAILURES.get(error.status_code, (error.detail, "")), overview)
        response.headers.update(error.headers or {})
        return response

    routes = [
        Route(f"{PROJECTS}/{{project}}/{path}", partial(answer, handler), methods=[method])
        for method, handlers in (("GET", _READS), ("POST", _WRITES))
        for path, handler in handlers.items()
    ]
    return Starlette(
        routes=[
            Route(f"{PROJECTS}/", lambda request: RedirectResponse(f"{base_of(home())}/", 303)),
            *routes,
            Mount("/static", StaticFiles(packages=[("cli.dashboard", "static")])),
        ],
        # A browser that went away reads no page, but its exception would be logged if it had no handler.
        exception_handlers=dict.fromkeys((MemError, HTTPException, ClientDisconnect, Exception), failure),
    )


async def _form(request: Request) -> dict[str, str]:
    if request.headers.get("content-type", "").partition(";")[0] != "application/x-www-form-urlencoded":
        raise HTTPException(415)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST:
            raise HTTPException(413)
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise InvalidInputError("The form is not UTF-8, or has too many fields.", "Reload it and try again.") from None
