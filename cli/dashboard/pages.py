"""Turning a template into a response. Templates escape everything; only `markdown` produces markup from text."""

from typing import Any

import jinja2
from starlette.responses import HTMLResponse

import memreplay
from cli.dashboard import markup
from memreplay import render

PROJECTS = "/p"

_LABELS = {
    "project_fact": "fact",
    "verified_command": "command",
    "bug_note": "bug",
    "open_question": "question",
    "superseded_by": "superseded by",
    "resume": "next step",
}


def label(name: str) -> str:
    """Return a type or a field as people say it."""
    return _LABELS.get(name, name.replace("_", " "))


def past(action: str) -> str:
    """Return an event's action in the past tense."""
    return "passed" if action == "verify" else f"{action.removesuffix('e')}ed"


def as_text(value: Any) -> str:
    """Return any field's value as text, with a list's items on lines of their own."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "\n".join(value) if isinstance(value, list) else render.cell(value)


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("cli.dashboard"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    age=render.age,
    as_text=as_text,
    clip=render.clip,
    counted=render.counted,
    excerpt=markup.excerpt,
    label=label,
    past=past,
    local=render.local,
    markdown=jinja2.pass_context(lambda page, text, origin="": markup.markdown(text, page["visit"].base, origin)),
    number="{:,}".format,
)
_templates.tests["web_address"] = markup.is_web_address
_templates.globals.update(
    SOURCES=memreplay.SOURCES,
    FIELDS=memreplay.FIELDS,
    TYPES=memreplay.TYPES,
    SCOPES=memreplay.SCOPES,
    STATUSES=memreplay.STATUSES,
)


def page(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html").render(values), status)


def error_page(status: int, problem: str, fix: str, home: str = "/", **values: Any) -> HTMLResponse:
    return page("error", status, code=status, problem=problem, fix=fix, home=home, **values)


def status_of(error: memreplay.MemError) -> int:
    statuses = {memreplay.NotFoundError: 404, memreplay.ChangedError: 409, memreplay.StorageError: 500}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)
