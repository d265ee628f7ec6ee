"""The review: what only a person can settle, and the findings of `mem tidy` with what settles them."""

from collections import Counter

from starlette.responses import Response

from cli.dashboard import diffs
from cli.dashboard.pages import status_of
from cli.dashboard.visit import Visit
from memreplay import Filters, InvalidInputError, MemError

CAPTURES = Filters(scope="local", source="hook")
_MERGED = ("title", "body", "why")


def review(visit: Visit) -> Response:
    project = visit.project
    conflicts, stale, captures = project.conflicts(), project.overview().stale_ids, visit.listing(**CAPTURES)
    return visit.page(
        "review",
        conflicts=conflicts,
        stale=project.stale(*stale[visit.shown]) if stale[visit.shown] else [],
        stale_count=len(stale),
        captures=captures,
        publications=project.publications(*(memory.id for memory in captures.memories)),
        more=captures.more or max(len(conflicts), len(stale)) > visit.shown.stop,
        sides=diffs.sides,
    )


def findings(visit: Visit) -> Response:
    dismissed, kind = "dismissed" in visit.query, visit.query.get("kind")
    found = visit.project.tidy(*filter(None, [kind]), dismissed=dismissed)
    return visit.page(
        "findings",
        dismissed=dismissed,
        kinds=Counter(each.kind for each in found),
        findings=found,
        diff=diffs.diff,
    )


def dismiss(visit: Visit) -> Response:
    undo = "undo" in visit.form
    visit.project.dismiss_findings(visit.form.get("finding", ""), undo=undo)
    return visit.back("review/tidy", did="listed" if undo else "dismissed")


def keep(visit: Visit) -> Response:
    saved = visit.project.keep(visit.id, visit.query.get("other", ""), versions=_versions(visit))
    return visit.back("review/tidy", did="kept", undo=saved.op)


def merging(visit: Visit, error: MemError | None = None) -> Response:
    if "other" not in visit.query:
        return visit.go("review/tidy")
    pair = visit.project.get(visit.id), visit.project.get(visit.query["other"])
    both = {name: "\n\n".join(dict.fromkeys(filter(None, (getattr(m, name) for m in pair)))) for name in _MERGED}
    typed = both | {"title": pair[0].title} | {name: visit.form[name] for name in _MERGED if name in visit.form}
    return visit.page("merge", status_of(error) if error else 200, pair=pair, typed=typed, error=error, diff=diffs.diff)


def merge(visit: Visit) -> Response:
    title, body, why = map(visit.form.get, _MERGED)
    other = visit.query.get("other", "")
    try:
        saved = visit.project.merge(visit.id, other, title=title, body=body, why=why, versions=_versions(visit))
    except MemError as error:
        return merging(visit, error)
    return visit.go("review/tidy", did="united", undo=saved.op, redacted=bool(saved.redacted))


def _versions(visit: Visit) -> list[str]:
    if not (versions := visit.form.get("versions", "").split()):
        raise InvalidInputError("The form does not say which versions it showed.", "Open the review again.")
    return versions
