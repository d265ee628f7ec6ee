"""The operations that write: save, update, delete, restore, resolve, confirm, share and the renaming of a topic."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Unpack

import msgspec
from msgspec.structs import replace

from eventlog.errors import ChangedError, ExistsError, InvalidInputError, about
from eventlog.events import SCOPES, STATUSES, Fields
from memreplay.staleness.anchors import anchors_after, confirmed
from memreplay.staleness.report import stale
from memreplay.store.locating import located_fields, warn_of_missing
from memreplay.store.naming import find_memories, find_memory, shared_as, shared_twin, unknown_topic
from memreplay.store.store import Store
from memreplay.text.sanitise import clip, counted
from memreplay.values.choices import choose, moment
from memreplay.values.fields import MAX_TITLE, listed, selection
from memreplay.writing import saving
from memreplay.writing.operation import Operation, rehearse, write
from memreplay.writing.replacing import give_way, hand_over, inherited, named, reclaim, release, superseded
from memreplay.writing.saving import RESTORED, Draft, Saved, changed, save_drafts
from projections import queries
from projections.memory import FieldValues, Memory, stated

# A path from the top of the disk, the home folder or above the project, a variable, or a value given to one.
_PRIVATE = re.compile(r"""(?:^|[\s='":,;(<>|&@]|\s-\w)(?:[/~]|\.\.[\\/]|[A-Za-z]:[\\/]|\\\\)|\$|%\w+%|(?:^|\s)\w+=""")


def draft(
    operation: Operation,
    given: Mapping[str, Any],
    scope: str = "project",
    key: str | None = None,
    created: str | datetime | None = None,
) -> Draft:
    """Return a checked and redacted draft from a caller's type, title and other fields."""
    values = cleaned(operation, {**given, "type": given.get("type") or "", "title": given.get("title") or ""}, None)
    key = operation.cleaner.text("key", key) if key is not None else None
    time = moment("created", created) if created else None
    return Draft(choose("scope", scope, SCOPES), Fields(**values), key or None, time)


def save(
    operation: Operation, main: Draft, supersedes: Sequence[str], todos: Sequence[str], exit_code: int | None
) -> Saved:
    todo_drafts = [draft(operation, {"type": "todo", "title": todo}, main.scope) for todo in todos]
    old = find_memories(operation.db, supersedes)
    there = saving.existing(operation, main) if old else None
    there = there if there and there.state == "live" else None
    if not there:
        main = main.with_fields(**inherited(main.values, old))
    saved, *saved_todos = saving.save_drafts(operation, [main, *todo_drafts])
    gave_way = [operation.change(memory, superseded(operation, memory, saved)) for memory in old]
    if there and any(gave_way):
        hand_over(operation, replace(there, **main.values), old, main.values)
    _verify(operation, saved, main.fields.type, exit_code)
    if saved.status == "duplicate" and (exit_code is not None or any(gave_way)):
        saved = replace(saved, status="updated")
    similar = saving.similar_to(operation.db, main, saved.id) if saved.status == "created" else []
    return replace(
        saved,
        redacted=sorted(operation.cleaner.redacted),
        similar=[each for each in similar if each.id not in {memory.id for memory in old}],
        also_saved=[todo.id for todo in saved_todos],
        op=operation.id if operation.events else None,
    )


def refuse_existing(operation: Operation, main: Draft, onto: str | None) -> None:
    """Raise if saving the draft would change a memory that is there, hidden or not, and not at the version `onto`."""
    there = saving.existing(operation, main)
    reopens = there and there.status == "resolved" and not main.fields.status
    if there and there.version != onto and (there.state != "live" or reopens or saving.differences(main, there)):
        hidden = "" if there.state == "live" else f", and was {there.state}"
        raise ExistsError(f"{there.id} says this already{hidden}.", "Change that one, or word this anew.", there.id)


class Actions(msgspec.Struct, frozen=True):
    """What an update can do besides setting fields. If `resolve` is None, an answer that has words resolves."""

    superseded_by: str | None = None
    exit_code: int | None = None
    resolve: bool | None = False
    as_decision: bool = False
    restore: bool = False
    confirm: bool = False


def update(
    operation: Operation, id: str, given: Mapping[str, Any], actions: Actions | None = None, version: str | None = None
) -> Saved:
    memory = find_memory(operation.db, id)
    if version is not None and version != memory.version:
        raise ChangedError(f"{memory.id} was changed while you edited it.", "Read it again, and redo your edit.")
    return _update(operation, memory, given, actions or Actions())


def update_many(
    operation: Operation,
    *ids: str,
    type: str | None = None,
    add_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
    **fields: Unpack[FieldValues],
) -> list[Saved]:
    """Give the same fields to each memory, and add and remove tags. If one cannot take them, none is changed."""
    results, given = [], located_fields(operation.store.places, {"type": type, **fields})
    add, remove = (operation.cleaner.values({"tags": listed(tags)}, "note")["tags"] for tags in (add_tags, remove_tags))
    unwanted = {tag.lower() for tag in remove}
    for memory in _distinct(operation, ids):
        values = dict(given)
        if add or remove:
            tags = memory.tags if given.get("tags") is None else listed(given["tags"])
            new = [tag for tag in add if tag.lower() not in map(str.lower, tags)]
            values["tags"] = [tag for tag in (*tags, *new) if tag.lower() not in unwanted]
        results.append(_update(operation, memory, values, Actions()))
    return results


def _update(operation: Operation, memory: Memory, given: Mapping[str, Any], actions: Actions) -> Saved:
    values = saving.as_recorded(memory, cleaned(operation, given, memory.type))
    if not values and actions in (Actions(), Actions(resolve=None)):
        raise InvalidInputError("Nothing to update.", "Give a field to change, such as title, body or status.")
    type = values.get("type", memory.type)
    values = saving.outgrown(memory, type) | values
    if actions.resolve or actions.as_decision or (actions.resolve is None and values.get("answer")):
        if type not in STATUSES:
            raise InvalidInputError(f"A {type} cannot be resolved.", "Update, supersede or delete it instead.")
        if type == "decision" and values.get("answer") and "status" not in values:
            raise InvalidInputError("An answer may accept a decision or not.", "Give its status: decided or rejected.")
        values.setdefault("status", "decided" if type == "decision" else "resolved")
    if type == "decision" and "title" not in values and (title := _decided(memory, values)) != memory.title:
        values["title"] = title
    if actions.restore:
        _before_restoring(operation, [memory])
        values |= RESTORED
    if actions.superseded_by:
        values |= give_way(operation, memory, find_memory(operation.db, actions.superseded_by))
    elif actions.superseded_by == "":
        values["superseded_by"] = None
    values |= anchors_after(operation.store, memory, values)
    if actions.confirm:
        values |= confirmed(operation.store, replace(memory, **values))
        warn_of_missing(operation.store, values.get("files", memory.files) if memory.scope != "global" else ())
    if not values.keys() & RESTORED:
        _warn_if_superseded(operation, memory)
    decisions = _follow(operation, memory, values, decides=actions.as_decision and type != "decision")
    saved = changed(operation, memory, values, always=["anchors"] if actions.confirm else [])
    _verify(operation, saved, type, actions.exit_code)
    if actions.exit_code is not None or any(decision.op for decision in decisions):
        saved = replace(saved, status="updated", op=operation.id)
    return replace(saved, also_saved=[decision.id for decision in decisions])


def _warn_if_superseded(operation: Operation, memory: Memory) -> None:
    """A key stays with the memory that had it, so whoever names it may have meant the successor."""
    if memory.state == "superseded":
        operation.store.warn(f"{memory.id} is superseded by {memory.superseded_by}, which this does not change.")


def set_on_each(operation: Operation, ids: Sequence[str], values: Mapping[str, Any]) -> list[Saved]:
    """Write values that need no check, such as a side of a conflict."""
    results = []
    for memory in _distinct(operation, ids):
        _follow(operation, memory, values)
        results.append(changed(operation, memory, values))
    return results


def rename_topic(
    operation: Operation, old: str, new: str, *, scope: str | None = None, merge: bool = True
) -> list[Saved]:
    """Move a topic's memories to another, or with "" to none. Without `merge`, one that exists is an ExistsError.

    Hidden memories move too, so that restoring one does not bring the old name back. Global memories belong to every
    project, so they move only when `scope` names them.
    """
    if not old.strip():
        raise InvalidInputError("The topic is blank.", "Name the topic to rename.")
    db, root = operation.db, operation.store.places.root
    chosen = selection(root, {"topic": old.strip(), "state": "all", "scope": scope})
    if not queries.count(db, chosen):
        raise unknown_topic(db, old)
    if not (ids := queries.ids(db, chosen)):
        raise InvalidInputError(f"Only global memories have the topic {old!r}.", "Name that scope to rename it.")
    name = operation.cleaner.text("topic", new)
    may_not_exist = name and not merge and name.lower() != old.strip().lower()
    if may_not_exist and (count := queries.count(db, selection(root, {"topic": name}))):
        held = counted(count, "memory", "memories")
        raise ExistsError(f"The topic {name!r} exists, with {held}.", "Merge the two, or choose another name.", name)
    return set_on_each(operation, ids, {"topic": name})


def delete(operation: Operation, *ids: str) -> list[Saved]:
    """Hide memories, until `restore` brings them back. Those that they superseded are live again."""
    memories = _distinct(operation, ids)
    results = [changed(operation, memory, {"deleted": True}) for memory in memories]
    if len(memories) == 1:
        _warn_if_superseded(operation, *memories)
    release(operation, [memory for memory, saved in zip(memories, results, strict=True) if saved.op])
    return results


def restore(operation: Operation, *ids: str) -> list[Saved]:
    """Bring back deleted or superseded memories."""
    _before_restoring(operation, _distinct(operation, ids))
    return set_on_each(operation, ids, RESTORED)


def _before_restoring(operation: Operation, memories: Sequence[Memory]) -> None:
    """Restoring the private original would double a shared memory, and the team's copy was not asked for."""
    for id, twin in shared_as(operation.db, memories).items():
        if twin.state == "live":
            raise InvalidInputError(f"{id} was shared as {twin.id}, which is live.", "Use that one.")
    reclaim(operation, memories)


def _follow(operation: Operation, memory: Memory, values: Mapping[str, Any], *, decides: bool = False) -> list[Saved]:
    """Bring along the memories that rest on the changed values. Return the decision that has the answer, if any."""
    if "superseded_by" in values and "superseded_by" in memory.disputed:
        sides = {write.value for write in operation.live_writes(memory)["superseded_by"]} - {None}
        rivals = queries.by_id_or_content(operation.db, memory.scope, sides)
        if winner := values["superseded_by"]:
            superseded(operation, memory, find_memory(operation.db, winner))
        _yield_to(operation, [rival for rival in rivals if rival.state == "live" and not rival.superseded_by], winner)
    made = []
    if "answer" in values and (values["answer"] != memory.answer or "answer" in memory.disputed):
        linked = [each for each in queries.backlinks(operation.db, memory.id) if each.scope == memory.scope]
        made = [m for m in linked if m.type == "decision" and m.state == "live" and m.why.startswith("Answers: ")]
    if decides or (made and values["answer"]):
        decision = _decide(operation, replace(memory, **values))
        if not decides:
            operation.store.warn(f"The decision {decision.id} now has this answer.")
        _yield_to(operation, made, decision.id)
        return [decision]
    for each in made:
        operation.change(each, {"deleted": True})
        operation.store.warn(f"{named(each)} is deleted, since its answer was taken back.")
    return []


def _yield_to(operation: Operation, rivals: Sequence[Memory], winner: str | None) -> None:
    for rival in rivals:
        if not winner:
            operation.store.warn(f"{named(rival)} lost, and is still live. Delete it if it no longer holds.")
        elif rival.id != winner:
            operation.change(rival, {"superseded_by": winner})
            operation.store.warn(f"{named(rival)} lost, and is now superseded by {winner}. Restore it if it holds too.")


def _decided(decision: Memory, values: Mapping[str, Any]) -> str:
    """Most readers see only the title, so it has the answer for as long as that is what was decided."""
    answer, status = values.get("answer", decision.answer), values.get("status", decision.status)
    if (answer, status) == (decision.answer, decision.status):
        return decision.title
    proposal = re.sub(rf"(?::|(?<=\?)) {re.escape(decision.answer.partition(chr(10))[0])}\Z", "", decision.title)
    return _answered(proposal, answer) if answer and status == "decided" else proposal


def _answered(asked: str, answer: str) -> str:
    """Return a title that stands alone, which an answer such as "Yes, do it" does not."""
    opening = clip(asked, MAX_TITLE * 2 // 3) + (" " if asked.endswith("?") else ": ")
    return clip(opening + answer.splitlines()[0], MAX_TITLE)


def _decide(operation: Operation, question: Memory) -> Saved:
    """Save a question's answer as its one decision, which links to it."""
    if not question.answer:
        raise InvalidInputError("A decision needs the answer.", "Give the answer too.")
    title = _answered(question.title, question.answer)
    values = {
        "type": "decision",
        "title": title,
        "body": "" if title.endswith(question.answer) else question.answer,
        "why": f"Answers: {question.title}",
        "files": question.files or None,
        "topic": question.topic or None,
        "tags": question.tags or None,
        "links": [question.id],
    }
    decision = draft(operation, values, question.scope, f"answer:{question.id}")
    if (there := saving.existing(operation, decision)) and there.state == "live" and there.disputed:
        return changed(operation, there, decision.values)  # a save that says what is shown would leave it disputed
    return saving.save_drafts(operation, [decision])[0]


def confirm(store: Store, *ids: str, seen: Sequence[str] | None = None) -> list[Saved]:
    """Record that memories still hold for their files as they are now.

    `seen` has the `seen` of each StaleMemory that was shown. If one has changed since, ChangedError is raised.
    """
    if seen is not None and not {each.seen for each in stale(store, *ids)} <= set(seen):
        raise ChangedError("The memory or its lines changed after they were shown.", "Look at them again.")
    return write(store, lambda op: [_update(op, memory, {}, Actions(confirm=True)) for memory in _distinct(op, ids)])


def cleaned(operation: Operation, given: Mapping[str, Any], current_type: str | None) -> dict[str, Any]:
    values = operation.cleaner.values(given, current_type)
    if "links" in values:
        with about("links"):
            values["links"] = [_link(operation, link) for link in values["links"]]
    return values


def _link(operation: Operation, link: str) -> str:
    """A whole id is taken on trust, since its memory may be on another branch; a prefix is spelled out."""
    return find_memory(operation.db, link).id if re.fullmatch(r"[0-9a-z]{1,9}", link) else link


def _verify(operation: Operation, saved: Saved, type: object, exit_code: int | None) -> None:
    if exit_code is None:
        return
    if type != "verified_command":
        raise InvalidInputError("Only a command has an exit code.", "Leave it out, or use the type verified_command.")
    if not -(2**31) <= exit_code < 2**32:
        raise InvalidInputError(f"{exit_code} is not an exit code.", "Give the number that the command exited with.")
    operation.add(saved.scope, "verify", saved.id, exit_code=exit_code)


def _distinct(operation: Operation, ids: Sequence[str]) -> list[Memory]:
    """Find many memories, and fetch their histories with a few queries."""
    memories = find_memories(operation.db, ids)
    for scope in SCOPES:
        operation.fetch_histories(scope, [memory.id for memory in memories if memory.scope == scope])
    return memories


class Publication(msgspec.Struct, frozen=True):
    """The fields that sharing this version of a memory would publish, and in words what it would keep back."""

    id: str
    version: str
    fields: dict[str, Any]
    withheld: list[str]


def publications(store: Store, *ids: str) -> list[Publication]:
    """Return what `share` would publish of each."""
    return rehearse(store, lambda operation: [_publication(operation, memory) for memory in _distinct(operation, ids)])


def share(operation: Operation, id: str, *, version: str | None = None) -> Saved:
    """Move a private memory into the project. It vouches for nothing: anchors go unchanged, runs stay private."""
    memory = find_memory(operation.db, id)
    if twin := shared_twin(operation.db, memory):
        return Saved(twin.id, "duplicate", twin.scope)
    if memory.scope == "project" or memory.state != "live":
        reason = "is in the project already" if memory.scope == "project" else f"is {memory.state}"
        raise InvalidInputError(f"{memory.id} {reason}.", "Only a live local or global memory can be shared.")
    if version is not None and version != memory.version:
        raise ChangedError(f"{memory.id} has changed since you read it.", "Read it again, and then share it.")
    publication = _publication(operation, memory)
    for part in publication.withheld:
        operation.store.warn(f"Left out {part}.")
    shared = draft(operation, publication.fields, "project", memory.key)
    [saved] = save_drafts(operation, [shared.with_fields(anchors=memory.anchors)])
    if saved.replaced:
        problem = f"The project has another memory with this key, {saved.id}, which sharing would overwrite."
        raise InvalidInputError(problem, "Update or delete that one.")
    operation.change(memory, {"deleted": True})
    return replace(saved, redacted=sorted(operation.cleaner.redacted), op=operation.id)


def _publication(operation: Operation, memory: Memory) -> Publication:
    """What a hook took down may never have been meant for others."""
    values, withheld = stated(memory), []
    captured = {name for name, writes in operation.live_writes(memory).items() if writes[-1].event.source.via == "hook"}
    if "task" in captured and values.pop("task", None):
        withheld.append("the task, which is your own prompt")
    if "outcome" in captured and memory.outcome:
        values["outcome"] = memory.outcome.replace(os.path.join(operation.store.root, ""), "")
        if "~/" in values["outcome"] or os.path.expanduser("~") + os.sep in values["outcome"]:
            del values["outcome"]
            withheld.append("the outcome, which names a path in your home folder")
    if "commands_run" in captured:
        values["commands_run"] = [command for command in memory.commands_run if not _PRIVATE.search(command)]
        if values["commands_run"] != memory.commands_run:
            withheld.append("the commands that name a path outside the project or a variable")
    if memory.type == "verified_command" and memory.exit_code is not None:
        withheld.append("its recorded runs, so teammates see it as not yet verified")
    return Publication(memory.id, memory.version, values, withheld)
