"""Moving a private memory into the project, where the team reads it."""

import os
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from eventlog.errors import ChangedError, InvalidInputError
from memreplay.store.naming import find_memory, shared_twin
from memreplay.store.store import Store
from memreplay.writing.editing import distinct, draft
from memreplay.writing.operation import Operation, rehearse
from memreplay.writing.saving import Saved, save_drafts
from projections.memory import Memory, stated

# A path from the top of the disk, the home folder or above the project, a variable, or a value given to one.
_PRIVATE = re.compile(r"""(?:^|[\s='":,;(<>|&@]|\s-\w)(?:[/~]|\.\.[\\/]|[A-Za-z]:[\\/]|\\\\)|\$|%\w+%|(?:^|\s)\w+=""")


class Publication(msgspec.Struct, frozen=True):
    """The fields that sharing this version of a memory would publish, and in words what it would keep back."""

    id: str
    version: str
    fields: dict[str, Any]
    withheld: list[str]


def publications(store: Store, *ids: str) -> list[Publication]:
    """Return what `share` would publish of each."""
    return rehearse(store, lambda operation: [_publication(operation, memory) for memory in distinct(operation, ids)])


def share(operation: Operation, id: str, *, version: str | None = None) -> Saved:
    """Move a private memory into the project. This vouches for nothing: anchors go as they are, and runs stay."""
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
