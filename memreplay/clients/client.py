"""What mem needs to know of a client's hooks, and reading their payloads, whose shape no client promises.

`known.py` fills this in for each. Their tools differ mostly in the names of arguments.
"""

import json
import os
import re
from collections.abc import Callable, Mapping

from memreplay.clients import events
from memreplay.clients.events import After, Edit, FileChange, HookEvent, Moment, Read, Reply, Run
from memreplay.shell.effects import TO_THE_END

_SURROGATE = "[\ud800-\udfff]"
_STOPPED = (124, 130, 137, 143)  # by `timeout`, or by a signal to stop

SHELLS = ("bash", "powershell", "shell")  # the last is the system's own
# Each kind of tool, and the moments at which mem has a use for it.
HOOKED = {
    **dict.fromkeys(SHELLS, ("before", "after", "failed")),
    "background": ("before",),  # a command whose result does not say how it ended
    "edit": ("before", "after"),
    "read": ("after",),
    "search": ("after",),
    "delegate": ("before",),
}

_PATH = ("file_path", "filePath", "notebook_path", "path")
_WHOLE = ("content", "file_text")
_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "new_source", "newCode", "code")
EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PreCompact": "compact",
    "Stop": "stop",
}


class Payload:
    """A JSON object, in which a field that is absent or of the wrong type reads as empty."""

    def __init__(self, value: object) -> None:
        self.fields: dict[str, object] = value if isinstance(value, dict) else {}

    @classmethod
    def read(cls, raw: bytes) -> "Payload":
        payload = cls(json.loads(raw.decode("utf-8-sig", errors="replace")))
        if not payload.event:
            raise ValueError("the input is not an object with a hook_event_name")
        return payload

    @property
    def event(self) -> str:
        return self.text("hook_event_name", "hookEventName")[:40]

    def has(self, *names: str) -> bool:
        """Whether any of these fields is set to something."""
        return any(self.fields.get(name) for name in names)

    def text(self, *names: str) -> str:
        """Return the first of these fields that holds text."""
        value = next((each for name in names if isinstance(each := self.fields.get(name), str) and each), "")
        return value if value.isascii() else re.sub(_SURROGATE, "\ufffd", value)  # JSON can spell half a character

    def number(self, *names: str) -> int | None:
        return next((each for name in names if type(each := self.fields.get(name)) is int), None)

    def part(self, name: str) -> "Payload":
        return Payload(self.fields.get(name))

    def items(self, name: str) -> list[object]:
        value = self.fields.get(name)
        return value if isinstance(value, list) else []


def verdict(exit_code: int | None) -> int | None:
    """A command that was stopped has neither passed nor failed."""
    return None if exit_code in _STOPPED else exit_code


def call_id(tool: str, arguments: Payload) -> str:
    """Name a call of mem's tool by what it asks, for a client that tells the server no id. Gemini CLI adds a field."""
    asked = {name: value for name, value in arguments.fields.items() if name != "wait_for_previous"}
    return json.dumps([tool, asked], sort_keys=True)


def _action(kind: str, payload: Payload) -> Edit | Run:
    """A search is read as the command that would do the same. An edit is a patch, a new file, or replacements."""
    given = payload.part("tool_input")
    if kind == "search":
        words = (given.text("pattern"), given.text("path") or ".")
        return Run("grep -rn '{}' '{}'".format(*(word.replace("'", "'\\''") for word in words)))
    if kind != "edit":
        return Run(given.text("command"), powershell=kind == "powershell" or (kind == "shell" and os.name == "nt"))
    path, text = given.text(*_PATH), payload.text("tool_input") or given.text("patchText", "input", "command")
    if text and not given.has(*_PATH):  # a patch can be the whole input, as bare text
        return patch(text)
    if given.fields.keys() & _WHOLE:
        return Edit([FileChange(path, new=given.text(*_WHOLE), whole=True)])
    edits = [Payload(each) for each in given.items("edits") + given.items("replacements")] or [given]
    return Edit([FileChange(each.text(*_PATH) or path, each.text(*_OLD), each.text(*_NEW)) for each in edits])


def _read(payload: Payload) -> Read:
    """A result that numbers its lines knows better than the request, since a long file is cut short unasked."""
    given, file = payload.part("tool_input"), payload.part("tool_response").part("file")
    first, count = given.number("offset", "start_line", "startLine"), given.number("limit")
    last = given.number("end_line", "endLine")
    if len(ends := [each for each in given.items("view_range") if isinstance(each, int)]) == 2:
        first, last = ends
    if count_read := file.number("numLines"):
        first, count = (
            (None, None) if count_read == file.number("totalLines") else (file.number("startLine"), count_read)
        )
    start = max(first or 1, 1)
    end = last if last and last > 0 else start + (count or TO_THE_END) - 1
    return Read(given.text(*_PATH), (start, max(start, end)) if first or count or last else None)


def _failure(payload: Payload) -> tuple[int | None, str]:
    """The error starts with the exit code, unless the shell could not start."""
    error = payload.text("error", "error_message")
    stopped = payload.has("is_interrupt") or payload.text("failure_type") not in ("", "error")
    if not (found := re.match(r"(?i)(?:command )?exit(?:ed with)? code (\d{1,9})\b\n?", error)):
        return None, error
    return None if stopped else verdict(int(found[1]) or None), error[found.end() :]


def patch(text: str) -> Edit:
    """A patch in the format of `apply_patch`. Each hunk is a change, with its context in both the old and the new."""
    changes = []
    _, *files = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?", text.replace("\r\n", "\n"))
    for verb, path, body in zip(files[::3], files[1::3], files[2::3], strict=True):
        hunks = [hunk.split("\n") for hunk in re.split(r"(?m)^@@.*\n?", body) if re.search(r"(?m)^[-+]", hunk)]
        for lines in hunks or [[]]:
            old, new = ("\n".join(line[1:] for line in lines if line.startswith((" ", sign))) for sign in "-+")
            changes.append(FileChange(path.strip(), old, new, whole=verb == "Add", gone=verb == "Delete"))
        for moved in re.findall(r"(?m)^\*\*\* Move to: (.+)", body):
            changes += [FileChange(path.strip(), gone=True), FileChange(moved.strip())]
    return Edit(changes)


class Client:
    """The defaults are the forms that Claude Code began and most others follow."""

    name: str  # for `mem setup` and `mem hook`
    caller: str  # in a memory's source
    title: str

    moments: Mapping[str, str] = EVENTS  # what each of its events is; one for a tool that failed is "failed"
    tools: Mapping[str, str]  # the kind of each of its tools, as `calls` names them
    mem_prefix = ""  # of the names that it gives mem's own tools
    emptied_by: tuple[str, ...] = ("compact", "clear")  # the sources of a start that has lost what hooks said
    preamble = ""  # a pattern for what it puts before the user's words
    output_limit = 10_000  # in UTF-16 code units
    deaf_to: tuple[str, ...] = ()  # the moments at which it takes no context; a call can still be held
    repeats = True  # whether it runs a handler again for each of its files that has one
    call_id_key = ""  # where an MCP call's `_meta` has the id that its hook got
    loads: tuple[str, ...] = ("AGENTS.md",)  # the kinds of `instruction_files` that it reads unasked
    loads_nested = False  # whether it also reads those of a subfolder, once it works there

    @property
    def subscriptions(self) -> list[tuple[str, str]]:
        """The events that set-up subscribes to, each with its matcher."""
        return [(event, self.matcher(when)) for event, when in self.moments.items()]

    def matcher(self, when: str) -> str:
        names = [name for name, kind in self.tools.items() if when in HOOKED[kind]]
        return "|".join([*names, f"{self.mem_prefix}.*"] if when == "before" and self.mem_prefix else names)

    def parse(self, payload: Payload) -> HookEvent | None:
        """Return None for an event or a tool that is of no concern."""
        payload = Payload(payload.fields | self.translated(payload))
        if not (moment := self._moment(when := self.moments.get(payload.event, ""), payload)):
            return None
        session, cwd = payload.text("session_id", "sessionId")[:200], payload.text("cwd")
        folder = payload.part("tool_input").text("workdir", "dir_path", "working_directory", "cwd")
        if folder and self.tools.get(payload.text("tool_name")) in SHELLS:
            cwd = os.path.join(cwd, folder)
        heard = when not in self.deaf_to
        return HookEvent(moment, self.caller, payload.event, session, cwd, payload.text("agent_id"), heard=heard)

    def _moment(self, when: str, payload: Payload) -> Moment | None:
        tool, source, given = payload.text("tool_name"), payload.text("source"), payload.part("tool_input")
        match when:
            case "start":
                idle = payload.number("seconds_since_last_response") if source == "fork" else None
                return events.Start(source in self.emptied_by, payload.text("agent_type"), idle)
            case "prompt":
                return events.Prompt(re.sub(rf"(?s)\A(?:{self.preamble})", "", payload.text("prompt")))
            case "compact":
                return events.Compact()
            case "stop":
                return events.Stop(payload.text("last_assistant_message"))
            case "before" if self.mem_prefix and tool.startswith(self.mem_prefix):
                asked = call_id(tool.removeprefix(self.mem_prefix), given)
                return events.MemCall(payload.text("tool_use_id") if self.call_id_key else asked)
        if tool not in self.tools or when not in HOOKED[kind := self.tools[tool]]:
            return None
        if when == "before":
            task = events.Delegate(given.text("prompt", "message"), given.text("subagent_type"))
            return task if kind == "delegate" else _action(kind, payload)
        if kind in SHELLS or kind == "search":
            result = _failure(payload) if when == "failed" else self.result(payload)
            return After(_action(kind, payload), *result)
        if payload.part("tool_response").has("error"):
            return None
        return After(_read(payload) if kind == "read" else _action(kind, payload))

    def translated(self, payload: Payload) -> dict[str, object]:
        """Return the fields that it has elsewhere, under Claude Code's names."""
        return {}

    def result(self, payload: Payload) -> tuple[int | None, str]:
        """Return a command's exit code, if the payload proves it, and its output."""
        return None, payload.text("tool_response")

    def answer(self, event: HookEvent, reply: Reply) -> dict[str, object]:
        """Return what the client needs on stdout to act on the reply."""
        fields = {"additionalContext": reply.text}
        if reply.holds:
            fields = {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
        return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}

    def sent(self, payload: Payload) -> bool:
        """Whether it sent a payload that came through another client's settings."""
        return False

    def has_own_hooks(self, payload: Payload) -> bool:
        """Whether a hook of its own gets that event too, in a form that could not be told to be the same."""
        return False

    def hides(self, kind: str, text_of: Callable[[str], str]) -> bool:
        """Whether another file in its folder keeps a file of this kind from being read."""
        return False
