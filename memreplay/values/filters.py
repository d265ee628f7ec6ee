"""Filters as callers give them."""

from collections.abc import Sequence
from datetime import date
from typing import TypedDict, get_args

from eventlog.errors import InvalidInputError
from eventlog.events import SCOPES, Status
from memreplay.values.choices import choose, memory_type, start, suggestion
from memreplay.values.fields import bare_tag, relative_path
from projections.queries import UNSETTLED, Selection

SOURCES = ("manual", "mcp", "hook", "import")
_STATES = ("live", "superseded", "deleted")


class Filters(TypedDict, total=False):
    """Each narrows the result. `state` is live (the default), superseded, deleted or all.

    `status` may be unsettled, for what `resume` lists, or failing, for the commands whose last run failed.
    `op` admits what one operation wrote to, `added` what it saved anew, and `imported` what came from a file or folder.
    """

    types: Sequence[str] | None
    status: str | None
    topic: str | None
    tags: Sequence[str] | None
    file: str | None
    scope: str | None
    author: str | None
    branch: str | None
    source: str | None
    since: str | date | None
    state: str | None
    op: str | None
    added: str | None
    imported: str | None


def selection(root: str, filters: Filters) -> Selection:
    """Check the filters."""
    for name in filters.keys() - Filters.__annotations__:
        raise InvalidInputError(f"Unknown filter {name!r}.", suggestion(name, Filters.__annotations__))
    status, scope, source, file, state = map(filters.get, ("status", "scope", "source", "file", "state"))
    if isinstance(status, str) and status.lower() in (*_STATES, "all"):  # a natural way to ask, so it works too
        state, status = status, None
    state = choose("state", str(state or "live"), (*_STATES, "all"))
    status = choose("status", str(status), [*get_args(Status), "unsettled", "failing"]) if status else None
    waiting = tuple(f"{type} {each}" for type, statuses in UNSETTLED.items() for each in statuses)
    return Selection(
        types=tuple(memory_type(word) for words in listed(filters.get("types")) for word in words.split(",")),
        states=_STATES if state == "all" else (state,),
        status=None if status in ("unsettled", "failing") else status,
        failing=status == "failing",
        unsettled=waiting if status == "unsettled" else (),
        topic=valid_text(filters.get("topic")) or None,
        tags=tuple(bare_tag(valid_text(tag)).lower() for tag in listed(filters.get("tags"))),
        file=relative_path(root, str(file)) if file else None,
        scope=choose("scope", str(scope), SCOPES) if scope else None,
        author=valid_text(filters.get("author")) or None,
        branch=valid_text(filters.get("branch")) or None,
        source=choose("source", str(source), SOURCES) if source else None,
        since=start("since", since) if (since := filters.get("since")) else None,
        op=valid_text(filters.get("op")) or None,
        added=valid_text(filters.get("added")) or None,
        imported=valid_text(filters.get("imported")).replace("\\", "/").removeprefix("./").rstrip("/") or None,
    )


def listed(values: Sequence[str] | None) -> Sequence[str]:
    """A lone string is one value, not its letters."""
    return [values] if isinstance(values, str) else values or []


def valid_text(text: str | None) -> str:
    """Bytes that were not UTF-8 in an argument can match nothing, and DuckDB would refuse them."""
    return (text or "").encode(errors="replace").decode()
