"""Moving a private memory into the project, where the team reads it."""

import re
from typing import Any

from msgspec.structs import replace

from eventlog.errors import InvalidInputError
from memreplay.store.lookup import find_memory
from memreplay.writing.editing import draft
from memreplay.writing.operation import Operation
from memreplay.writing.saving import Saved, save_drafts
from projections.memory import Memory, stated

# A path from the top of the disk, the home folder or above the project, a variable, or a value given to one.
_PRIVATE = re.compile(r"""(?:^|[\s='":,;(<>|&@]|\s-\w)(?:[/~]|\.\.[\\/]|[A-Za-z]:[\\/]|\\\\)|\$|%\w+%|(?:^|\s)\w+=""")


def share(operation: Operation, id: str) -> Saved:
    """Sharing vouches for nothing: the anchors go as they are, and a command's runs stay private."""
    memory = find_memory(operation.db, id)
    if memory.scope == "project" or memory.state != "live":
        reason = "is in the project already" if memory.scope == "project" else f"is {memory.state}"
        raise InvalidInputError(f"{memory.id} {reason}.", "Only a live local or global memory can be shared.")
    shared = draft(operation, _publishable(operation, memory), "project", memory.key)
    [saved] = save_drafts(operation, [shared.with_fields(anchors=memory.anchors)])
    if saved.state != "live":
        raise InvalidInputError(f"The project has this as {saved.id}, which is {saved.state}.", "Restore that one.")
    operation.change(memory, {"deleted": True})
    return replace(saved, redacted=sorted(operation.cleaner.redacted))


def _publishable(operation: Operation, memory: Memory) -> dict[str, Any]:
    """Return the fields, without what a hook took down that was never meant for others."""
    values = stated(memory)
    captured = {name for name, writes in operation.live_writes(memory).items() if writes[-1].event.source.via == "hook"}
    if "task" in captured and values.pop("task", None):
        operation.store.warn("Left out the task, which is your own prompt.")
    if "commands_run" in captured:
        values["commands_run"] = [command for command in memory.commands_run if not _PRIVATE.search(command)]
        if values["commands_run"] != memory.commands_run:
            operation.store.warn("Left out the commands that name a path outside the project or a variable.")
    return values
