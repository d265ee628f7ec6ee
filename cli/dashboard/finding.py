"""The search and the filters in an address, which the lists of memories and a change to all that match share."""

from cli.dashboard.visit import Listing, Visit
from memreplay import Filters, InvalidInputError

PARAMETERS = ("q", "type", "topic", "tag", "scope", "status", "file", "source", "imported", "op")

_MOST_RESULTS = 1000


def filters_of(visit: Visit, state: str | None) -> Filters:
    asked = visit.query.get
    return Filters(
        types=asked("type"),
        topic=asked("topic"),
        tags=asked("tag"),
        scope=asked("scope"),
        status=asked("status"),
        file=asked("file"),
        source=asked("source"),
        imported=asked("imported"),
        op=asked("op"),
        state=state,
    )


def narrowing(visit: Visit) -> dict[str, str]:
    return {name: visit.query[name] for name in PARAMETERS if name in visit.query}


def found(visit: Visit, state: str | None) -> Listing:
    filters = filters_of(visit, state)
    if not (words := visit.query.get("q")):
        return visit.listing(**filters)
    if visit.shown.stop > _MOST_RESULTS:
        raise InvalidInputError(f"A search shows its best {_MOST_RESULTS:,} matches.", "Add words or a filter.")
    hits = visit.project.search(words, limit=visit.shown.stop + 1, **filters)
    return Listing([*hits[visit.shown]], visit.shown.stop < min(len(hits), _MOST_RESULTS), None)
