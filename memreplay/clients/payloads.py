"""Each client's payloads and answers, and the one form that the rest of the hooks use."""

import json
import os
import re

CLAUDE, CURSOR = "claude-code", "cursor"

# Cursor also runs the hooks in Claude Code's settings, so either spelling can come with its payloads.
_MOMENTS = {
    "sessionstart": "start",
    "subagentstart": "start",
    "userpromptsubmit": "prompt",
    "beforesubmitprompt": "prompt",
    "pretooluse": "call",
    "posttooluse": "tool",
    "posttoolusefailure": "tool",
    "precompact": "compact",
    "stop": "stop",
}
_SHELLS = ("Bash", "Shell")
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SURROGATE = "[\ud800-\udfff]"
# These mark a command that is still running, or one whose exit code Claude Code has excused.
_INCONCLUSIVE = ("backgroundTaskId", "timedOutAfterMs", "interrupted", "returnCodeInterpretation", "exitMeaning")
_STOPPED = (124, 130, 137, 143)  # by `timeout`, or by a signal to stop


class Firing:
    """One payload. A field that is absent or of the wrong type reads as empty."""

    def __init__(self, raw: bytes) -> None:
        payload = json.loads(raw.decode("utf-8-sig", errors="replace"))
        if not isinstance(payload, dict) or not _text(payload, "hook_event_name"):
            raise ValueError("the input is not an object with a hook_event_name")
        self._payload = payload
        self.client = CURSOR if "conversation_id" in payload or "cursor_version" in payload else CLAUDE
        self.event = self._field("hook_event_name")[:40]
        self.moment = _MOMENTS.get(self.event.lower())
        self.session = (self._field("conversation_id") or self._field("session_id"))[:200]
        self.agent = self._field("agent_id")
        self.source = self._field("source")
        self.call = self._field("tool_use_id")
        self.tool = self._field("tool_name")
        self.prompt = self._field("prompt")
        self.last_message = self._field("last_assistant_message")

        roots = payload.get("workspace_roots")
        self.workspace = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        given = payload.get("tool_input")
        self.cwd = _text(given, "working_directory") or self._field("cwd") or self.workspace
        self.command = _text(given, "command") if self.tool in _SHELLS else ""
        self.file = ""
        if self.tool in ("Read", *_EDITORS) and not self.event.endswith("Failure"):
            self.file = _text(given, "file_path") or _text(given, "notebook_path") or _text(given, "path")
        self.edits = self.tool in _EDITORS

    @property
    def may_continue(self) -> bool:
        """Whether the turn ended by itself, and no stop hook has prolonged it already."""
        prolonged = self._payload.get("stop_hook_active") or self._payload.get("loop_count")
        return not prolonged and self._field("status") in ("", "completed")

    @property
    def takes_context(self) -> bool:
        """Whether the client passes this event's answer to the model."""
        return self.client == CLAUDE or self.event.lower() in ("sessionstart", "posttooluse")

    def outcome(self) -> tuple[int | None, str]:
        """Return a shell command's exit code, or None if the payload does not prove one, and a failure's output."""
        payload = self._payload
        if self.event.endswith("Failure"):
            output = self._field("error") or self._field("error_message")
            match = re.search(r"(?i)exit(?:ed with)? code (\d{1,9})\b", output[:100])
            stopped = payload.get("is_interrupt") or self._field("failure_type") not in ("", "error")
            code = int(match[1]) or None if match and not stopped else None
        elif self.client == CURSOR:
            try:
                result = json.loads(self._field("tool_output"))
                code = result["exitCode"] if type(result["exitCode"]) is int else None
            except (ValueError, LookupError, TypeError):
                return None, ""
            output = f"{_text(result, 'stdout')}\n{_text(result, 'stderr')}" if code else ""
        else:
            response = payload.get("tool_response")
            ended = isinstance(response, dict) and not any(response.get(mark) for mark in _INCONCLUSIVE)
            code, output = 0 if ended and not payload["tool_input"].get("run_in_background") else None, ""
        return None if code in _STOPPED else code, output

    def is_repeat(self, arguments: list[str]) -> bool:
        """Whether this is Cursor running Claude Code's hook, when it runs its own for the same firing too."""
        if self.client != CURSOR or "cursor" in arguments:
            return False
        try:
            with open(os.path.join(self.workspace, ".cursor", "hooks.json"), "rb") as file:
                return b"hook cursor" in file.read(2**20)
        except (OSError, ValueError):
            return False

    def answer(self, text: str) -> str:
        """Return what the client needs on stdout to give `text` to the model."""
        if self.client == CURSOR:
            return json.dumps({"followup_message" if self.moment == "stop" else "additional_context": text})
        return json.dumps({"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": text}})

    def _field(self, name: str) -> str:
        return _text(self._payload, name)


def _text(fields: object, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else re.sub(_SURROGATE, "\ufffd", value)  # JSON can spell half a character
