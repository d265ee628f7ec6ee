"""One memory taking the place of others: what it inherits, and what cannot be a successor."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec

from eventlog.errors import InvalidInputError
from memreplay.staleness.anchors import anchors_after
from memreplay.store.naming import find_memory
from memreplay.text.sanitise import clip, one_line
from memreplay.writing.operation import Operation
from memreplay.writing.saving import Saved
from projections import queries
from projections.cache import Snapshot
from projections.fold import in_cycles
from projections.memory import FIELDS, Memory, is_standing, stated
from projections.refresh import successors


def inherited(own: Mapping[str, Any], old: Sequence[Memory]) -> dict[str, Any]:
    """Return what brings the old memories to an agent, as far as the new one's `own` values leave it open.

    Their bans are no part of that: the successor may be there to allow the very thing.
    """
    is_constraint = own["type"] == "constraint"
    severities = [memory.severity for memory in old if memory.severity and is_constraint]
    applies_everywhere = any(is_standing(stated(memory) | {"pinned": False}) for memory in old)
    values = {
        "severity": max(severities, key=FIELDS["severity"].choices.index, default=None),
        # Any other type can be a standing rule only by a pin.
        "pinned": any(memory.pinned for memory in old) or (applies_everywhere and not is_constraint),
        "files": [] if applies_everywhere else list(dict.fromkeys(file for memory in old for file in memory.files)),
        "triggers": list(dict.fromkeys(trigger for memory in old for trigger in memory.triggers)),
    }
    return {field: value for field, value in values.items() if value and field not in own}


def inheritance(db: Snapshot, id: str) -> dict[str, object]:
    """Return what a replacement of the same type inherits, with the labels that its author will likely keep."""
    old = find_memory(db, id)
    return {"type": old.type, "topic": old.topic, "tags": old.tags} | inherited({"type": old.type}, [old])


def hand_over(operation: Operation, successor: Memory, old: Sequence[Memory], given: Collection[str] = ()) -> None:
    """Fill the gaps of a successor that was there already. It is never made to come less often than it did.

    It takes no triggers: it was not worded for those calls, and may say the opposite of the memory that held them.
    """
    own = {field: value for field, value in stated(successor).items() if (field, value) != ("severity", "normal")}
    values = inherited(own | ({"files": []} if is_standing(own | {"pinned": False}) else {}), old)
    if lost := values.pop("triggers", None):
        operation.store.warn(one_line(f"{successor.id} does not take over the triggers {', '.join(lost)}."))
    values = {field: value for field, value in values.items() if field not in given and value != "low"}
    operation.change(successor, values | anchors_after(operation.store, successor, values))


def give_way(operation: Operation, memory: Memory, successor: Memory) -> dict[str, str]:
    """Like `superseded`, for a successor that was there already, which takes over what it should."""
    values = superseded(operation, memory, successor)
    if memory.state == successor.state == "live":
        hand_over(operation, successor, [memory])
    return values


def superseded(operation: Operation, memory: Memory, successor: Memory | Saved) -> dict[str, str]:
    """Return the values that make `memory` give way."""
    if memory.id == successor.id:
        raise InvalidInputError(
            f"{memory.id} cannot supersede itself.", "Update it, or give the new one another key or title."
        )
    if memory.scope != successor.scope:
        problem = f"{memory.id} is in {memory.scope} scope, so a {successor.scope} memory cannot supersede it."
        raise InvalidInputError(problem, "Use the same scope.")
    heirs = successors(operation.db, memory.scope) if successor.state == "superseded" else {}
    if successor.state in ("deleted", "purged") or in_cycles(heirs | {memory.id: successor.id}, [memory.id]):
        fix = "Name another." if successor.state == "purged" else "Restore it first, or name another."
        raise InvalidInputError(f"{successor.id} was {successor.state}, so it cannot supersede {memory.id}.", fix)
    if memory.superseded_by not in (None, successor.id) and "superseded_by" not in memory.disputed:
        operation.store.warn(
            f"{memory.id} had the successor {memory.superseded_by}. Supersede that too if it is wrong."
        )
    return {"superseded_by": successor.id}


def release(operation: Operation, deleted: Sequence[Memory]) -> None:
    """No memory stays hidden behind one that was just deleted: it passes to that one's successor, or is live again."""
    for scope in {memory.scope for memory in deleted}:
        heirs = {memory.id: memory.superseded_by for memory in deleted if memory.scope == scope}
        behind = {id for id, heir in successors(operation.db, scope).items() if heir in heirs and id not in heirs}
        for memory in (each for each in operation.memories(scope, behind).values() if not each.deleted):
            heir, passed = operation.live_writes(memory)["superseded_by"][-1].value, {memory.id}
            while heir in heirs and heir not in passed:
                passed.add(heir)
                heir = heirs[heir]
            if passed != {memory.id}:  # else this operation has seen to it already
                operation.change(memory, {"superseded_by": None if heir in passed else heir})
                if not heir:
                    operation.store.warn(f"{named(memory)} is live again, since its successor is deleted.")


def reclaim(operation: Operation, restored: Sequence[Memory]) -> None:
    """Take back `release`: a successor that is restored supersedes again what its deletion made live."""
    deletions = {m.id: operation.live_writes(m)["deleted"][-1].event.op for m in restored if m.state == "deleted"}
    written = [each for op in set(deletions.values()) for each in queries.written_by(operation.db, "operation", op)]
    for scope in {scope for scope, _ in written}:
        others = {event.memory for its, event in written if its == scope} - {memory.id for memory in restored}
        for memory in operation.memories(scope, others).values():
            writes = [e for e in operation.history(memory) if e.set and e.set.superseded_by is not msgspec.UNSET]
            heir = writes[-2].set.superseded_by if writes[1:] and writes[-2].set else None
            if heir and memory.state == "live" and deletions.get(heir) == writes[-1].op:
                operation.change(memory, {"superseded_by": heir})
                operation.store.warn(f"{named(memory)} is superseded by {heir} again.")


def named(memory: Memory) -> str:
    return f"[{memory.id}] {clip(one_line(memory.title), 60)}"
