"""The pages that only read."""

import re
from collections import defaultdict
from typing import Any, cast

from starlette.responses import Response

from cli.dashboard import diffs
from cli.dashboard.visit import PAGE_SIZE, Listing, Visit
from memreplay import FINDING_KINDS, Filters, InvalidInputError, Project
from memreplay.hooks.preview import preview, trial
from memreplay.render import reports

_RECENT_EVENTS = 8
_DAYS_OF_USE = 30
_AS_NAMED = ("topic", "scope", "status", "file", "source", "since", "imported", "op", "added")
_MOST_RESULTS = 1000


def overview(visit: Visit) -> Response:
    project, totals = visit.project, visit.project.overview()
    return visit.page(
        "overview",
        totals=totals,
        resume=project.resume(),
        recent=project.log(limit=_RECENT_EVENTS),
        waiting=_waiting(project, totals.stale_ids),
        days_of_use=project.use_by_day(_DAYS_OF_USE),
    )


def memories(visit: Visit) -> Response:
    op = visit.query.get("op") or visit.query.get("added")
    return visit.page(
        "memories",
        listing=found(visit, None),
        narrowing=narrowing(visit),
        operation=visit.project.operation(op, limit=1) if op else None,
        topics=visit.project.topics(),
    )


def deleted(visit: Visit) -> Response:
    state = "superseded" if visit.typed.get("state") == "superseded" else "deleted"
    return visit.page("deleted", state=state, listing=found(visit, state), narrowing=narrowing(visit))


def memory(visit: Visit) -> Response:
    project = visit.project
    detail = project.show(visit.id)
    is_live = detail.state == "live"
    return visit.page(
        "memory",
        memory=detail,
        trial=trial(detail),
        changes=diffs.changes(detail.history, visit.shown),
        stale=next(iter(project.stale(detail.id)), None) if detail.stale else None,
        publication=project.publications(detail.id)[0] if is_live and detail.scope != "project" else None,
    )


def questions(visit: Visit) -> Response:
    status = visit.query.get("status", "open")
    return visit.page("questions", status=status, listing=visit.listing(types=["open_question"], status=status))


def commands(visit: Visit) -> Response:
    return visit.page("commands", listing=visit.listing("failing", types=["verified_command"]))


def timeline(visit: Visit) -> Response:
    project, show, start = visit.project, visit.query.get("show", "changes"), visit.shown.start
    if op := visit.query.get("op"):
        return visit.page("operation", operation=project.operation(op, limit=PAGE_SIZE, offset=start))
    if show == "summaries":
        return visit.page("summaries", listing=visit.listing("created", types=["task_summary"]))
    source = "import" if show == "imports" else None
    found = project.operations(limit=PAGE_SIZE + 1, offset=start, source=source, before=visit.query.get("before"))
    return visit.page("timeline", show=show, operations=found[:PAGE_SIZE], more=len(found) > PAGE_SIZE)


def sessions(visit: Visit) -> Response:
    if not (id := visit.query.get("id")):
        latest = visit.project.sessions(limit=PAGE_SIZE + 1, offset=visit.shown.start)
        return visit.page("sessions", sessions=latest[:PAGE_SIZE], more=len(latest) > PAGE_SIZE)
    found = visit.project.session(id)
    versions = {now.id: now.version for now in map(visit.find, {use.memory for use in found.uses}) if now}
    undone = {each.op for each in visit.project.operations(limit=0, session=found.id) if each.undone}
    return visit.page("session", session=found, steps=reports.steps(found), undone=undone, versions=versions)


def notes(visit: Visit) -> Response:
    topic, project = visit.query.get("topic"), visit.project
    listing = visit.listing(types=["note"], topic=topic)
    counts = {each.name.lower(): each.count for each in project.topics(types=["note"])}
    return visit.page(
        "notes",
        topic=topic,
        topics={each.name: counts.get(each.name.lower(), 0) for each in project.topics()},
        rules=project.rules(topic) if topic else None,
        members=in_topic(visit, topic) if topic else None,
        listing=listing,
    )


def file(visit: Visit) -> Response:
    """Where a relative link leads: to the memory that the file became, or else to those that cite it."""
    path = visit.query.get("path", "")
    imported = visit.project.memories(imported=path, limit=2) if path else []
    if len(imported) == 1:
        return visit.go(f"memories/{imported[0].id}")
    return visit.go("memories", **{"imported" if imported else "file": path})


def pack(visit: Visit) -> Response:
    asked = visit.query
    files = [file.strip() for file in asked.get("files", "").split(",") if file.strip()]
    if not re.fullmatch(r"[0-9]{0,18}", budget := asked.get("budget", "").replace(",", "")):
        raise InvalidInputError(f"{budget[:40]!r} is not a valid budget.", "Give a whole number of tokens.")
    found = visit.project.context(asked.get("task", ""), files=files, budget=int(budget) if budget else None)
    return visit.page("pack", pack=found)


def hooks(visit: Visit) -> Response:
    file, command, output = (visit.query.get(name, "") for name in ("file", "command", "output"))
    command, failed = command.replace("\r\n", "\n"), "failed" in visit.query
    return visit.page("hooks", told=preview(visit.project, file=file, command=command, output=output, failed=failed))


def filters_of(visit: Visit, state: str | None) -> Filters:
    given = cast(Filters, {name: visit.query.get(name) for name in _AS_NAMED})
    return given | Filters(types=visit.query.get("type"), tags=visit.query.get("tag"), state=state)


def narrowing(visit: Visit) -> dict[str, str]:
    return {name: visit.query[name] for name in ("q", "type", "tag", *_AS_NAMED) if name in visit.query}


def in_topic(visit: Visit, topic: str) -> list[str]:
    """Return the memories that renaming a topic moves, hidden ones too."""
    return sorted(visit.project.matching(topic=topic, state="all"))


def found(visit: Visit, state: str | None) -> Listing:
    filters = filters_of(visit, state)
    if not (words := visit.query.get("q")):
        return visit.listing(**filters)
    if visit.shown.stop > _MOST_RESULTS:
        raise InvalidInputError(f"A search shows its best {_MOST_RESULTS:,} matches.", "Add words or a filter.")
    hits = visit.project.search(words, limit=visit.shown.stop + 1, **filters)
    return Listing([*hits[visit.shown]], visit.shown.stop < min(len(hits), _MOST_RESULTS), None)


def review(visit: Visit) -> Response:
    """The one inbox: what only a person can settle, a kind at a time."""
    project, dismissed = visit.project, "dismissed" in visit.query
    stale = project.overview().stale_ids
    quick = {} if dismissed else _waiting(project, stale)
    inbox = defaultdict(list, quick)
    for finding in project.tidy(*(kind for kind in FINDING_KINDS if kind not in quick), dismissed=dismissed):
        inbox[finding.kind].append(finding)
    counts = {kind: len(its) for kind, its in inbox.items()}
    kinds = [kind for kind in counts if counts[kind] and not (kind in quick and visit.path.endswith("/tidy"))]
    if (kind := visit.query.get("kind") or next(iter(kinds), "")) not in ("", *quick, *FINDING_KINDS):
        raise InvalidInputError("There is no such kind to review.", "Choose one of those below.")
    if (rows := inbox[kind][visit.shown]) and kind == "stale" and not dismissed:
        rows = project.stale(*rows)
    return visit.page("review", counts=counts, kind=kind, rows=rows, dismissed=dismissed, stale_ids=stale)


def _waiting(project: Project, stale: list[str]) -> dict[str, list[Any]]:
    """Return the kinds that are quick to find. The others are the findings of `mem tidy`."""
    return {
        "conflict": project.conflicts(),
        "proposal": project.proposals(),
        "stale": stale,
        "failing": project.memories(limit=0, status="failing"),
        "capture": project.memories(limit=0, scope="local", source="hook"),
    }
