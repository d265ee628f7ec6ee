"""What the buttons do. Each is one operation of the Python API, so one Undo takes it back."""

from collections.abc import Sequence

from msgspec.structs import replace
from starlette.responses import Response

from cli.dashboard import screens
from cli.dashboard.visit import PAGE_SIZE, UNCHANGED, Visit, fingerprint
from memreplay import ExistsError, InvalidInputError, Project, Saved, StaleMemory

_MOST_NAMED = 5
_LARGE = 20  # events
_CONFIRMED = "Confirmed for the files as they are now."
# What can be done to many at once. Each question has a place for the memories, and one for the words that were typed.
_QUESTIONS = {
    "delete": "Delete {}?",
    "restore": "Restore {}?",
    "confirm": "Confirm {} as still true?",
    "tag": "Tag {} with “{}”?",
    "untag": "Untag {}, taking off “{}”?",
    "move": "Move {} to the topic “{}”?",
}


def click(action: str, visit: Visit) -> Response:
    """Act on the memory in the address."""
    did, [saved] = _apply(visit, action, [visit.id])
    return visit.done(did, saved)


def many(visit: Visit) -> Response:
    """Act on the ticked memories, or on all that match.

    Ask first about what the list did not show: the memories on other pages, and the lines to be confirmed.
    """
    project, form, state = visit.project, visit.form, visit.query.get("state")
    if (action := form.get("do", "")) not in _QUESTIONS:
        raise InvalidInputError("No action was chosen.", "Go back and choose one.")
    words, filters = visit.query.get("q", ""), screens.filters_of(visit, state)
    if not (ids := project.matching(words, **filters) if "all" in form else [*visit.saw]):
        raise InvalidInputError("No memory is selected.", "Tick some. Global ones match only if the scope says so.")
    confirming = action == "confirm"
    stale, left_out = _to_confirm(project, ids) if confirming else ([], set())
    ids = [id for id in ids if id not in left_out]
    seen = fingerprint([sorted(project.versions(*ids).items()), [memory.seen for memory in stale]])
    if ("all" in form or confirming) and form.get("seen") != seen:
        listed = stale if confirming else [each for each in screens.found(visit, state).memories if each.id in ids]
        question = _QUESTIONS[action]
        return visit.page("many", question=question, count=len(ids), seen=seen, listed=listed, left_out=left_out)
    did, results = _apply(visit, action, ids)
    if not (changed := [saved for saved in results if saved.op]):
        return visit.tell(visit.behind("memories"), UNCHANGED)
    return visit.tell(visit.behind("memories"), did, count=len(changed), undo=changed[0].op)


def _apply(visit: Visit, action: str, ids: Sequence[str]) -> tuple[str, list[Saved]]:
    """Return the notice, and the result for each memory."""
    project, words = visit.project, visit.form.get("words", "").strip()
    match action:
        case "delete":
            return "Deleted.", project.delete(*ids)
        case "restore":
            return "Restored.", project.restore(*ids)
        case "confirm":
            return _CONFIRMED, project.confirm(*ids)
        case "pin":
            return "Pinned. It is now a standing rule, in every pack.", project.update_many(*ids, pinned=True)
        case "unpin":
            return "Unpinned.", project.update_many(*ids, pinned=False)
        case "share":
            return "Shared with the project. Teammates get it once it is committed.", [project.share(*ids)]
        case "move":
            return "Moved.", project.update_many(*ids, topic=words)
    if not (tags := [tag.strip() for tag in words.split(",") if tag.strip()]):
        raise InvalidInputError("No tag was given.", "Go back and type one, or several with commas between.")
    added, removed = (tags, []) if action == "tag" else ([], tags)
    return "Tags changed.", project.update_many(*ids, add_tags=added, remove_tags=removed)


def _to_confirm(project: Project, ids: Sequence[str]) -> tuple[list[StaleMemory], set[str]]:
    """Return the stale ones that a page can show, and those to leave: the other stale ones, and what it cannot mend."""
    dead = {each.memories[0].id for each in project.tidy("dead_citation") if not each.command.startswith("mem confirm")}
    chosen = set(ids) - dead
    stale = [id for id in project.overview().stale_ids if id in chosen]
    return project.stale(*stale[:PAGE_SIZE]) if stale else [], {*stale[PAGE_SIZE:], *dead.intersection(ids)}


def confirm(visit: Visit) -> Response:
    return visit.done(_CONFIRMED, visit.project.confirm(visit.id, seen=visit.form.get("seen", "").split())[0])


def resolve(visit: Visit) -> Response:
    form, is_question = visit.form, visit.project.get(visit.id).type == "open_question"
    answer = None if "unanswered" in form else form.get("answer", "").strip() or None
    if is_question and not (answer or "unanswered" in form or "as_decision" in form):
        raise InvalidInputError("The answer is blank.", "Type one, or close the question unanswered.")
    saved = visit.project.resolve(visit.id, answer, as_decision="as_decision" in form, status=form.get("status"))
    if saved.also_saved:
        return visit.done("Answered, and saved as a decision.", saved, decision=saved.also_saved[0])
    if answer and is_question:
        return visit.done("Answered.", saved, answered=visit.project.get(saved.id))
    return visit.done({"decided": "Accepted.", "rejected": "Rejected."}.get(form.get("status", ""), "Resolved."), saved)


def supersede(visit: Visit) -> Response:
    if not (successor := visit.form.get("by", "").strip()):
        raise InvalidInputError("No memory was named.", "Give the id or key of the one that replaces this.")
    return visit.done("Superseded.", visit.project.update(visit.id, superseded_by=successor))


def settle(visit: Visit) -> Response:
    field, kept, seen = visit.form.get("field"), visit.form.get("keep", ""), visit.form.get("seen", "").split()
    if not field or kept not in seen:
        raise InvalidInputError("The form does not say which side to keep.", "Open the review page again.")
    return visit.done("Conflict settled.", visit.project.settle(visit.id, seen.index(kept) + 1, field, seen=seen))


def keep(visit: Visit) -> Response:
    return visit.done("Kept, in the place of both.", visit.project.keep(visit.id, visit.query.get("other", "")))


def dismiss(visit: Visit) -> Response:
    undo = "undo" in visit.form
    visit.project.dismiss_findings(visit.form.get("finding", ""), undo=undo)
    return visit.tell(
        visit.behind("review"), "It is listed again." if undo else "Dismissed, until its memories change."
    )


def take_up(visit: Visit) -> Response:
    if not (files := [each.file for each in visit.project.proposals() if fingerprint(each) == visit.form.get("seen")]):
        return visit.refuse()
    taken = visit.project.take_up(*files)
    for problem in taken.problems:
        raise InvalidInputError(problem.cause)
    return visit.done("Taken up into the log.", replace(taken.saved[files[0]], redacted=taken.redacted))


def rename_topic(visit: Visit) -> Response:
    if not (name := visit.form.get("name", "").strip()):
        raise InvalidInputError("The topic's new name is blank.", "Give it a name.")
    topic, merge = visit.form.get("topic", ""), "merge" in visit.query
    if "seen" in visit.form and visit.form["seen"] != fingerprint(screens.in_topic(visit, topic)):
        return visit.refuse()
    try:
        moved = visit.project.rename_topic(topic, name, merge=merge)
    except ExistsError as error:
        return visit.ask(error, "Merge the topics", merge="yes")
    op = next((each.op for each in moved if each.op), None)
    did = UNCHANGED if not op else "Topics merged." if merge else "Topic renamed."
    return visit.tell(visit.url("notes", topic=visit.project.get(moved[0].id).topic), did, undo=op)


def undo(visit: Visit) -> Response:
    if not (op := visit.form.get("op")):
        raise InvalidInputError("The form does not say what to undo.", "Use the Undo button of a notice.")
    if "sure" not in {*visit.form, *visit.query} and (size := visit.project.operation(op, limit=1).size) > _LARGE:
        large = InvalidInputError(f"This takes back {size:,} changes.", "Nothing is undone yet.")
        return visit.ask(large, f"Undo all {size:,}", sure="yes")
    undone = visit.project.undo(op)
    visit.warnings += [f"{each.title or each.id}: {each.reason}." for each in undone.kept[:_MOST_NAMED]]
    if others := len(undone.kept[_MOST_NAMED:]):
        visit.warnings.append(f"And {others:,} more that could not be undone.")
    return visit.tell(visit.behind(), undone.verdict, undo=undone.op, redo=True, count=len(undone.reversed))
