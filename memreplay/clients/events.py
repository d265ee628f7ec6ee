"""What a hook is told and what it answers, in the one form that every client's payloads are read into.

These are plain classes because hooks import them on every tool call, and `dataclasses` would double that cost.
"""

from memreplay.shell.effects import FileChange as FileChange
from memreplay.shell.effects import Read as Read
from memreplay.shell.parse import steps


class Edit:
    """Files are written with a tool. A patch can name several."""

    def __init__(self, changes: list[FileChange]) -> None:
        self.changes = changes


class Run:
    """A shell command."""

    def __init__(self, command: str, *, powershell: bool = False) -> None:
        self.command = command
        self.steps = steps(command, powershell=powershell)


class Delegate:
    """A subagent is given a task. `kind` is the client's name for that sort of subagent."""

    def __init__(self, task: str, kind: str = "") -> None:
        self.task = task
        self.kind = kind


class MemCall:
    """One of mem's own MCP tools is called. `id` is what the server will know the call by."""

    def __init__(self, id: str) -> None:
        self.id = id


class Start:
    """A session or a subagent begins or resumes. `emptied` says that it has lost its context."""

    def __init__(self, emptied: bool, kind: str = "", parent_idle: int | None = None) -> None:
        self.emptied = emptied
        self.kind = kind  # of a subagent
        self.parent_idle = parent_idle  # of a fork: the seconds since the session that it copies last answered


class Prompt:
    def __init__(self, text: str) -> None:
        self.text = text


class After:
    """A tool has returned. A command's `exit_code` is None unless the payload proves it."""

    def __init__(self, action: Read | Edit | Run, exit_code: int | None = None, output: str = "") -> None:
        self.action = action
        self.exit_code = exit_code
        self.output = output


class Compact:
    """The context is about to be replaced by a summary."""


class Stop:
    """A turn ends."""

    def __init__(self, last_message: str) -> None:
        self.last_message = last_message


Before = Edit | Run | Delegate | MemCall  # a tool is about to be called
Moment = Start | Prompt | Before | After | Compact | Stop


class HookEvent:
    """One call of the hook. `agent` names a subagent. `heard` says that a reply would reach the model."""

    def __init__(
        self, moment: Moment, client: str, name: str, session: str, cwd: str, agent: str = "", *, heard: bool = True
    ) -> None:
        self.moment = moment
        self.client = client
        self.name = name
        self.session = session
        self.cwd = cwd
        self.agent = agent
        self.heard = heard


class Reply:
    """Text for the model to read. If it `holds`, the call is not made this time. No reply can grant a permission."""

    def __init__(self, text: str, *, holds: bool = False) -> None:
        self.text = text
        self.holds = holds
