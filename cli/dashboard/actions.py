"""The changes that take one click. Each is one call of the Python API, and so an ordinary event."""

from starlette.responses import Response

from cli.dashboard.visit import Visit
from memreplay import InvalidInputError


def delete(visit: Visit) -> Response:
    return visit.done("deleted", visit.project.delete(visit.id)[0])


def restore(visit: Visit) -> Response:
    return visit.done("restored", visit.project.restore(visit.id)[0])


def pin(visit: Visit) -> Response:
    return visit.done("pinned", visit.project.update(visit.id, pinned=True))


def unpin(visit: Visit) -> Response:
    return visit.done("unpinned", visit.project.update(visit.id, pinned=False))


def share(visit: Visit) -> Response:
    return visit.done("shared", visit.project.share(visit.id))


def confirm(visit: Visit) -> Response:
    return visit.done("confirmed", visit.project.confirm(visit.id)[0])


def resolve(visit: Visit) -> Response:
    answer = visit.form.get("answer", "").strip() or None
    return visit.done("resolved", visit.project.resolve(visit.id, answer, as_decision="as_decision" in visit.form))


def supersede(visit: Visit) -> Response:
    if not (successor := visit.form.get("by", "").strip()):
        raise InvalidInputError("No memory was named.", "Give the id or key of the one that replaces this.")
    return visit.done("superseded", visit.project.update(visit.id, superseded_by=successor))


def settle(visit: Visit) -> Response:
    field, kept, seen = visit.form.get("field"), visit.form.get("keep", ""), visit.form.get("seen", "").split()
    if not field or kept not in seen:
        raise InvalidInputError("The form does not say which side to keep.", "Open the review page again.")
    return visit.done("settled", visit.project.settle(visit.id, seen.index(kept) + 1, field, seen=seen))


def rename_topic(visit: Visit) -> Response:
    if not (name := visit.form.get("name", "").strip()):
        raise InvalidInputError("The topic's new name is blank.", "Give it a name.")
    moved = visit.project.rename_topic(visit.form.get("topic", ""), name)
    return visit.go("notes", topic=visit.project.get(moved[0].id).topic, did="renamed")
