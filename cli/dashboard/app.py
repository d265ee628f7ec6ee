"""The routes, and turning every failure into a page with the right status."""

import asyncio
import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cli.dashboard import actions, forms, screens
from cli.dashboard.visit import PROJECTS, Visit, base_of, error_page, status_of
from memreplay import InvalidInputError, MemError, all_projects

# Room for a note of 1 MiB as it was and as it is edited: a browser may send each byte as three.
MAX_REQUEST = 8 * 2**20
_MOST_FIELDS = 200

Handler = Callable[[Visit], Response]

# One handler shows each of these and saves it.
_FORMS = {"new": forms.new, "memories/{id}/edit": forms.edit, "memories/{id}/merge": forms.merge}
_READS: dict[str, Handler] = {
    **_FORMS,
    "": screens.overview,
    "review": screens.review,
    "review/tidy": screens.review,
    "memories": screens.memories,
    "memories/{id}": screens.memory,
    "questions": screens.questions,
    "commands": screens.commands,
    "timeline": screens.timeline,
    "notes": screens.notes,
    "file": screens.file,
    "deleted": screens.deleted,
    "pack": screens.pack,
    "pack/hooks": screens.hooks,
    "sessions": screens.sessions,
}
_WRITES: dict[str, Handler] = {
    **_FORMS,
    **{f"memories/{{id}}/{do}": partial(actions.click, do) for do in ("delete", "restore", "pin", "unpin", "share")},
    "memories/{id}/confirm": actions.confirm,
    "memories/{id}/keep": actions.keep,
    "memories/{id}/resolve": actions.resolve,
    "memories/{id}/settle": actions.settle,
    "memories/{id}/supersede": actions.supersede,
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
