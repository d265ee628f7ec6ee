"""What mem needs to know of an agent client's hooks. `known.py` fills this in for each."""

import os
import re
from collections.abc import Callable, Mapping

from memreplay.clients import events, payloads
from memreplay.clients.events import After, HookEvent, Moment, Reply
from memreplay.clients.payloads import Payload, call_id

EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PreCompact": "compact",
    "Stop": "stop",
}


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
        names = [name for name, kind in self.tools.items() if when in payloads.HOOKED[kind]]
        return "|".join([*names, f"{self.mem_prefix}.*"] if when == "before" and self.mem_prefix else names)

    def parse(self, payload: Payload) -> HookEvent | None:
        """Return None for an event or a tool that is of no concern."""
        payload = Payload(payload.fields | self.translated(payload))
        if not (moment := self._moment(when := self.moments.get(payload.event, ""), payload)):
            return None
        session, cwd = payload.text("session_id", "sessionId")[:200], payload.text("cwd")
        folder = payload.part("tool_input").text("workdir", "dir_path", "working_directory", "cwd")
        if folder and self.tools.get(payload.text("tool_name")) in payloads.SHELLS:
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
        if tool not in self.tools or when not in payloads.HOOKED[kind := self.tools[tool]]:
            return None
        if when == "before":
            task = events.Delegate(given.text("prompt", "message"), given.text("subagent_type"))
            return task if kind == "delegate" else payloads.action(kind, payload)
        if kind in payloads.SHELLS or kind == "search":
            result = payloads.failure(payload) if when == "failed" else self.result(payload)
            return After(payloads.action(kind, payload), *result)
        if payload.part("tool_response").has("error"):
            return None
        return After(payloads.read(payload) if kind == "read" else payloads.action(kind, payload))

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
