"""One request to one project: what it asks, the addresses around it, and the pages that answer it.

Templates escape everything; only `markdown` produces markup from text.
"""

import hashlib
import re
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Unpack
from urllib.parse import quote, urlencode

import jinja2
from msgspec.structs import asdict
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

import memreplay
from cli.dashboard import diffs, markup
from memreplay import ChangedError, Entry, Filters, InvalidInputError, MemError, Memory, NotFoundError, render

PROJECTS = "/p"

_LABELS = {
    "project_fact": "fact",
    "verified_command": "command",
    "bug_note": "bug",
    "open_question": "question",
    "superseded_by": "superseded by",
    "resume": "next step",
    "proposal": "edited by hand",
    "failing": "failing command",
}

PAGE_SIZE = 50
UNCHANGED = "Nothing was changed."

# These belong to one visit, and no link from its page passes them on.
_PASSING = ("notice", "to", "refused", "then", "branch")
_SAW = "saw-"
_MOST_SHOWN = 5
# What a change has to say, until the page that follows it shows that. An address has only the key, so that no link can
# put words in the dashboard's mouth.
_notices: dict[str, dict[str, Any]] = {}


def label(name: str) -> str:
    """Return a type or a field as people say it."""
    return _LABELS.get(name, name.replace("_", " "))


def past(action: str) -> str:
    """Return an event's action in the past tense."""
    return "passed" if action == "verify" else f"{action.removesuffix('e')}ed"


def fingerprint(shown: object) -> str:
    """It stands for a version, where what a page shows has none."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("cli.dashboard"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    age=render.age,
    as_text=diffs.as_text,
    clip=render.clip,
    coded=markup.coded,
    counted=render.counted,
    excerpt=markup.excerpt,
    fingerprint=fingerprint,
    label=label,
    past=past,
    local=render.local,
    markdown=jinja2.pass_context(lambda page, text, origin="": markup.markdown(text, page["visit"].base, origin)),
    number="{:,}".format,
)
_templates.tests["web_address"] = markup.is_web_address
# A hook saves a hidden twin of a shared command, only to record runs on it.
_templates.tests["bookkeeping"] = lambda entry: entry.kind == "save" and entry.fields.get("deleted")
_templates.globals.update(
    diffs=diffs,
    SOURCES=memreplay.SOURCES,
    FIELDS=memreplay.FIELDS,
    TYPES=memreplay.TYPES,
    SCOPES=memreplay.SCOPES,
    STATUSES=memreplay.STATUSES,
)


def error_page(status: int, problem: str, fix: str, home: str = "/", **values: Any) -> HTMLResponse:
    values |= {"code": status, "problem": problem, "fix": fix, "home": home}
    return HTMLResponse(_templates.get_template("error.html").render(values), status)


def status_of(error: memreplay.MemError) -> int:
    statuses = {memreplay.NotFoundError: 404, memreplay.ChangedError: 409, memreplay.StorageError: 500}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)


class Listing(NamedTuple):
    """One page of a list. The total is unknown for a search."""

    memories: list[Memory]
    more: bool
    total: int | None


class Visit:
    def __init__(self, request: Request, projects: Mapping[str, Path], form: Mapping[str, str]) -> None:
        self.projects = projects
        self.name: str = request.path_params["project"]
        if self.name not in projects:
            raise NotFoundError(f"No project is called {self.name[:60]!r}.", "`mem projects` lists them.")
        self.base = base_of(self.name)
        self.path = quote(request.scope["path"])
        self.screen: str = request.scope["path"].split("/")[3]
        self.id: str = request.path_params.get("id", "")
        self.query = {name: value.strip() for name, value in request.query_params.items() if value.strip()}
        self.typed = self.query  # what the fields show, even once the query is set aside
        self.fault: MemError | None = None
        self.form = form
        self.is_post = request.method == "POST"
        self.saw = {name.removeprefix(_SAW): version for name, version in form.items() if name.startswith(_SAW)}
        self.notice = _notices.pop(self.query.get("notice", ""), {})
        self.warnings: list[str] = self.notice.get("warnings", [])
        caller = memreplay.Caller(client="dashboard")
        self.project = memreplay.open(projects[self.name], caller=caller, warn=self.warnings.append)
        self.branch = self.project.branch or "no branch"

    @property
    def page_number(self) -> int:
        if not re.fullmatch(r"[1-9][0-9]{0,6}", text := self.query.get("page", "1")):
            raise InvalidInputError(f"{text[:40]!r} is not a valid page.", "Give a whole number from 1 to 9,999,999.")
        return int(text)

    @property
    def shown(self) -> slice:
        return slice((self.page_number - 1) * PAGE_SIZE, self.page_number * PAGE_SIZE)

    def url(self, path: str = "", **query: Any) -> str:
        return _address(f"{self.base}/{quote(path)}", query)

    def here(self, **changes: Any) -> str:
        """Return this page's address, with some parameters changed or, if None, left out."""
        return _address(self.path, {**self.query, **dict.fromkeys(_PASSING), **changes})

    def find(self, id: str) -> Memory | None:
        """Return a memory that another names. It may be on another branch."""
        try:
            return self.project.get(id)
        except NotFoundError:
            return None

    def listing(self, order: str = "updated", **filters: Unpack[Filters]) -> Listing:
        total = self.project.count(**filters)
        start = self.shown.start
        memories = self.project.memories(limit=PAGE_SIZE, offset=start, order=order, **filters) if total else []
        return Listing(memories, total > self.shown.stop, total)

    def read(self, screen: Callable[["Visit"], Response]) -> Response:
        """Where the query cannot be used, give the screen without it, and say why there."""
        try:
            return screen(self)
        except (InvalidInputError, NotFoundError) as error:
            if self.query:
                self.query = {name: self.query[name] for name in _PASSING if name in self.query}
                self.fault = None if self.notice else error  # a change can take away what its page was about
                if not isinstance(response := screen(self), RedirectResponse):
                    return response
            raise

    def act(self, handler: Callable[["Visit"], Response]) -> Response:
        """The rule for every form: it names the branch and the versions that it showed, and acts only on those."""
        if (shown := self.query.get("branch") or self.form.get("branch", self.branch)) != self.branch:
            moved = ChangedError(f"This page showed {shown}, but {self.branch} is checked out.", UNCHANGED)
            return self.ask(moved, f"Do it on {self.branch}", branch=self.branch)
        now = self.project.versions(*self.saw) if self.saw else {}
        changed = [f"{id}.{version}" for id, version in self.saw.items() if now.get(id) != version]
        try:
            return self.refuse(*changed[:_MOST_SHOWN]) if changed else handler(self)
        except ChangedError:
            return self.refuse()

    def refuse(self, *changed: str) -> Response:
        """Go back to the page as it is now. What changed is in its address, and so outlasts Back and a reload."""
        return _redirect(self.behind(), refused=" ".join(changed) or "yes")

    def changes(self, parameter: str) -> list[tuple[Entry, dict[str, list[diffs.Piece]]]]:
        """For each id and version in a parameter, return the memory's last event and all that has changed since."""
        found = []
        for id, version in re.findall(r"(\w+)\.(\w+)", self.query.get(parameter, ""))[:_MOST_SHOWN]:
            if now := self.find(id):
                then = self.project.get_as_it_was(id, version) or now
                last = next(entry for entry in self.project.log(id, limit=0) if entry.kind != "verify")
                found.append((last, diffs.between(then, asdict(now))))
        return found

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        html = _templates.get_template(f"{template}.html").render(values, visit=self, base_of=base_of)
        return HTMLResponse(html, status_of(self.fault) if self.fault else status)

    def ask(self, error: MemError, offer: str, **query: Any) -> Response:
        """Refuse the form, with a button that sends it again to this address with `query`."""
        again = {"offer": offer, "address": self.here(**query), "form": self.form}
        return error_page(409, error.problem, error.fix, self.url(), again=again)

    def go(self, path: str, **query: Any) -> Response:
        return _redirect(self.url(path, **query))

    def behind(self, otherwise: str = "") -> str:
        """Return the address of the page that the form or this address names, if one does."""
        address = self.form.get("back") or self.query.get("back", "")
        is_ours = re.fullmatch(rf"{re.escape(self.base)}/[\w/%-]*", address.partition("?")[0])
        return address if is_ours else self.url(otherwise)

    def tell(self, address: str, words: str, **notice: Any) -> Response:
        """Go to a page that says what was done. `notice` has what else notice.html shows, such as an `undo`."""
        key = secrets.token_hex(8)
        _notices[key] = notice | {"words": words, "warnings": self.warnings}
        return _redirect(address, notice=key)

    def done(self, words: str, saved: memreplay.Saved, **notice: Any) -> Response:
        """Go back, or else to the memory, and say `words` if anything was written."""
        address = URL(self.behind(f"memories/{saved.id}")).include_query_params(to=saved.id)
        words = (words if saved.op else UNCHANGED) + (" A secret was taken out first." if saved.redacted else "")
        return self.tell(str(address), words, undo=saved.op, **notice)


def _redirect(address: str, **more: str) -> Response:
    return RedirectResponse(URL(address).include_query_params(**more), 303)


def base_of(project: str) -> str:
    return f"{PROJECTS}/{quote(project, safe='')}"


def _address(path: str, query: Mapping[str, Any]) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path
