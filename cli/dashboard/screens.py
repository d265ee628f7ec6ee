"""The pages that only read."""

from starlette.responses import Response

from cli.dashboard import diffs
from cli.dashboard.forms import ALL_STATUSES
from cli.dashboard.visit import Listing, Visit, whole_number
from memreplay import Filters, InvalidInputError

_CAPTURES = Filters(scope="local", source="hook")
_MOST_RESULTS = 1000
_RECENT_EVENTS = 8


def overview(visit: Visit) -> Response:
    project = visit.project
    return visit.page(
        "overview",
        totals=project.overview(),
        resume=project.resume(),
        recent=project.log(limit=_RECENT_EVENTS),
        captures=project.count(**_CAPTURES),
    )


def review(visit: Visit) -> Response:
    conflicts, outdated = visit.project.conflicts(), visit.project.stale()
    captures = visit.listing(**_CAPTURES)
    return visit.page(
        "review",
        conflicts=conflicts,
        stale=outdated,
        captures=captures,
        more=captures.more or max(len(conflicts), len(outdated)) > visit.shown.stop,
        sides=diffs.sides,
    )


def memories(visit: Visit) -> Response:
    asked = visit.query.get
    filters = Filters(
        types=asked("type"),
        topic=asked("topic"),
        tags=asked("tag"),
        scope=asked("scope"),
        status=asked("status"),
        file=asked("file"),
    )
    if not (words := asked("q")):
        listing = visit.listing(**filters)
    elif visit.shown.stop > _MOST_RESULTS:
        raise InvalidInputError(f"A search shows its best {_MOST_RESULTS:,} matches.", "Add words or a filter.")
    else:
        hits = visit.project.search(words, limit=visit.shown.stop + 1, **filters)
        listing = Listing([*hits[visit.shown]], visit.shown.stop < min(len(hits), _MOST_RESULTS), None)
    return visit.page(
        "memories",
        listing=listing,
        filtered=bool(words or any(filters.values())),
        statuses=ALL_STATUSES,
        topics=visit.project.topics(),
    )


def memory(visit: Visit) -> Response:
    detail = visit.project.show(visit.id)
    return visit.page("memory", memory=detail, changes=diffs.changes(detail.history, visit.shown), sides=diffs.sides)


def questions(visit: Visit) -> Response:
    status = visit.query.get("status", "open")
    return visit.page("questions", status=status, listing=visit.listing(types=["open_question"], status=status))


def commands(visit: Visit) -> Response:
    return visit.page("commands", listing=visit.listing(types=["verified_command"]))


def timeline(visit: Visit) -> Response:
    return visit.page("timeline", listing=visit.listing(types=["task_summary"]))


def notes(visit: Visit) -> Response:
    topic, project = visit.query.get("topic"), visit.project
    listing = visit.listing(types=["note"], topic=topic)
    counts = {each.name.lower(): each.count for each in project.topics(types=["note"])}
    return visit.page(
        "notes",
        topic=topic,
        topics={each.name: counts.get(each.name.lower(), 0) for each in project.topics()},
        rules=project.rules(topic) if topic else None,
        listing=listing,
    )


def file(visit: Visit) -> Response:
    """Where a relative link leads: to the memory that the file became, or else to those that cite it."""
    path = visit.query.get("path", "")
    imported = visit.project.memories(imported=path, limit=2) if path else []
    if len(imported) == 1:
        return visit.go(f"memories/{imported[0].id}")
    return visit.go("memories", **{"imported" if imported else "file": path})


def deleted(visit: Visit) -> Response:
    state = "superseded" if visit.query.get("state") == "superseded" else "deleted"
    return visit.page("deleted", state=state, listing=visit.listing(state=state))


def pack(visit: Visit) -> Response:
    asked = visit.query
    budget = whole_number("budget", asked["budget"]) if "budget" in asked else None
    files = [file.strip() for file in asked.get("files", "").split(",") if file.strip()]
    return visit.page("pack", pack=visit.project.context(asked.get("task", ""), files=files, budget=budget))
