"""The clients that mem knows: what each one's hooks send and take, and which files it loads unasked."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress

from memreplay.clients.client import EVENTS, Client, Payload, verdict
from memreplay.clients.events import HookEvent, Reply
from memreplay.store.places import MARKER, text_in
from memreplay.text.paths import native

CURSOR_HOOKS, CODEX_OVERRIDE = ".cursor/hooks.json", "AGENTS.override.md"
# Where git cannot make links, a link is checked out as a file that holds its target.
IMPORTS_AGENTS = r"(^|\s)@(\.\.?/)?AGENTS\.md\b|\A(\.\.?/)?AGENTS\.md\Z"
# These mark a command that is still running, one whose exit code Claude Code has excused, or another client's result.
_INCONCLUSIVE = ("backgroundTaskId", "timedOutAfterMs", "interrupted", "returnCodeInterpretation", "exitMeaning")
_FOREIGN = ("exit_code", "exitCode")
# What follows the output of a command that ended by itself in Gemini CLI. A pass has no line for its exit code.
_ENDING = r"(?:\nExit Code: (\d{1,9}))?(\nSignal: .*)?(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+\Z"
_TRANSCRIPT_TAIL = 2**20


class ClaudeCode(Client):
    name, caller, title = "claude", "claude-code", "Claude Code"
    loads, loads_nested = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/rules"), True
    repeats = False
    call_id_key = "claudecode/toolUseId"
    moments = EVENTS | {"PostToolUseFailure": "failed"}
    mem_prefix = "mcp__mem__"
    tools = (
        {"Bash": "bash", "PowerShell": "powershell", "Monitor": "background", "Read": "read", "Grep": "search"}
        | dict.fromkeys(("Edit", "Write", "MultiEdit", "NotebookEdit"), "edit")
        | dict.fromkeys(("Agent", "Task"), "delegate")
    )

    def result(self, payload: Payload) -> tuple[int | None, str]:
        """It has no exit code: a command that fails fires another event."""
        given, response = payload.part("tool_input"), payload.part("tool_response")
        ended = isinstance(payload.fields.get("tool_response"), dict) and not response.has(*_INCONCLUSIVE, *_FOREIGN)
        output = "\n".join(filter(None, (response.text("stdout", "content"), response.text("stderr"))))
        return 0 if ended and not given.has("run_in_background") else None, output

    def hides(self, kind: str, text_of: Callable[[str], str]) -> bool:
        """It reads AGENTS.md unless there is a CLAUDE.md that does not import it."""
        own = text_of("CLAUDE.md") + text_of(".claude/CLAUDE.md")
        return kind == "AGENTS.md" and bool(own) and not re.search(IMPORTS_AGENTS, own)


class Codex(Client):
    """It reads files through the shell, and edits them by patch."""

    name, caller, title = "codex", "codex", "Codex"
    loads = ("AGENTS.md", CODEX_OVERRIDE)
    output_limit = 9_000  # it cuts at about 2,500 tokens
    call_id_key = "callId"
    mem_prefix = "mcp__mem__"
    tools = {"Bash": "shell", "apply_patch": "edit", "spawn_agent": "delegate"}
    preamble = ".*## My request for Codex:"  # its editor extension lists the open files

    def result(self, payload: Payload) -> tuple[int | None, str]:
        return _exit_code(payload), payload.text("tool_response")

    def hides(self, kind: str, text_of: Callable[[str], str]) -> bool:
        return kind == "AGENTS.md" and bool(text_of(CODEX_OVERRIDE).strip())


def _exit_code(payload: Payload) -> int | None:
    """The payload is the same for a pass and a failure. Only the transcript has the code, if it is written by now."""
    call, path = payload.text("tool_use_id"), payload.text("transcript_path")
    if not call or not os.path.isfile(path):
        return None
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TRANSCRIPT_TAIL))
        for line in reversed(file.readlines()):
            if b'"item_completed"' in line and call.encode() in line:
                with suppress(ValueError):
                    item = Payload(json.loads(line)).part("payload").part("item")
                    if item.text("id") == call:
                        return verdict(item.number("exit_code"))
    return None


class Cursor(Client):
    """As its documents and its users describe it. It also runs the hooks in Claude Code's settings."""

    name, caller, title = "cursor", "cursor", "Cursor"
    loads, loads_nested = ("AGENTS.md", ".cursorrules", ".cursor/rules"), True
    moments = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before",
        "postToolUse": "after",
        "postToolUseFailure": "failed",
        "preCompact": "compact",
        "stop": "stop",
    }
    tools = {"Shell": "shell", "Read": "read", "Write": "edit", "Task": "delegate"}
    deaf_to = ("prompt", "before", "failed")

    def translated(self, payload: Payload) -> dict[str, object]:
        """Through Claude Code's settings, an event can have that spelling. A command starts in the first root."""
        event = payload.event[:1].lower() + payload.event[1:]
        roots = _roots(payload)
        if payload.text("tool_name") != "Shell":
            roots.sort(key=lambda root: not os.path.isdir(os.path.join(root, MARKER)))
        return {
            "hook_event_name": "beforeSubmitPrompt" if event == "userPromptSubmit" else event,
            "session_id": payload.text("conversation_id", "session_id"),
            "cwd": payload.text("cwd") or next(iter(roots), ""),
        }

    def result(self, payload: Payload) -> tuple[int | None, str]:
        with suppress(ValueError):
            if (result := Payload(json.loads(payload.text("tool_output")))).fields:
                output = "\n".join(filter(None, (result.text("stdout", "output"), result.text("stderr"))))
                return verdict(result.number("exitCode")), output
        return None, payload.text("tool_output")

    def answer(self, event: HookEvent, reply: Reply) -> dict[str, object]:
        """Its documents say that the model reads `agent_message`, and those who ran it found `user_message`."""
        if reply.holds:
            return {"permission": "deny", "agent_message": reply.text, "user_message": reply.text}
        return {"additional_context": reply.text}

    def sent(self, payload: Payload) -> bool:
        return payload.has("conversation_id", "cursor_version")

    def has_own_hooks(self, payload: Payload) -> bool:
        files = (os.path.join(folder, CURSOR_HOOKS) for folder in [*_roots(payload), os.path.expanduser("~")])
        return any("hook cursor" in (text_in("", file) or "") for file in files)


def _roots(payload: Payload) -> list[str]:
    return [native(root) for root in payload.items("workspace_roots") if isinstance(root, str) and root.isprintable()]


class Gemini(Client):
    name, caller, title = "gemini", "gemini-cli", "Gemini CLI"
    loads = ("GEMINI.md",)
    moments = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "PreCompress": "compact",
        "AfterAgent": "stop",
    }
    mem_prefix = "mcp_mem_"
    tools = {
        "run_shell_command": "shell",
        "read_file": "read",
        "replace": "edit",
        "write_file": "edit",
        "invoke_agent": "delegate",
    }
    emptied_by = ("clear", "resume")  # what a hook added is not kept with a conversation
    preamble = r"<hook_context>[^<]*</hook_context>\s*"
    deaf_to = ("before",)

    def matcher(self, when: str) -> str:
        """With `auto`, it fires before every request, whether or not it compresses."""
        return "manual" if when == "compact" else super().matcher(when)

    def translated(self, payload: Payload) -> dict[str, object]:
        if payload.event == "PreCompress" and payload.text("trigger") != "manual":
            return {"hook_event_name": "ignored"}
        return {"last_assistant_message": payload.text("prompt_response")}

    def result(self, payload: Payload) -> tuple[int | None, str]:
        response = payload.part("tool_response")
        text = re.sub(r"\A<untrusted_context[^>]*>\n|\n</untrusted_context>\Z", "", response.text("llmContent"))
        if not (ending := re.search(_ENDING, text) if text.startswith("Output: ") else None):
            return None, text
        exit_code = None if ending[2] or response.has("error") else verdict(int(ending[1] or 0))
        return exit_code, text[len("Output: ") : ending.start()]

    def answer(self, event: HookEvent, reply: Reply) -> dict[str, object]:
        return {"decision": "deny", "reason": reply.text} if reply.holds else super().answer(event, reply)


class Copilot(Client):
    """It also runs the hooks in Claude Code's settings, once for each file that has them."""

    name, caller, title = "copilot", "copilot-cli", "Copilot CLI"
    loads = ("AGENTS.md", ".github/copilot-instructions.md")
    mem_prefix = "mem-"
    # With its events spelled as Claude Code's are, so are its tools, and a prompt's answer is heard.
    tools = {"Bash": "shell", "Read": "read", "Edit": "edit", "Write": "edit", "Agent": "delegate"}

    def translated(self, payload: Payload) -> dict[str, object]:
        """A subagent is first heard at its prompt, and its end is not the turn's. `SubagentStart` is for VS Code."""
        if not payload.has("parent_agent_id"):
            return {"hook_event_name": "ignored"} if payload.event == "SubagentStart" else {}
        event = {"UserPromptSubmit": "SubagentStart", "Stop": "SubagentStop"}.get(payload.event, payload.event)
        return {"hook_event_name": event, "session_id": payload.text("parent_agent_id")}

    def result(self, payload: Payload) -> tuple[int | None, str]:
        text = payload.part("tool_result").text("text_result_for_llm")
        ending = re.search(r"\n?<shellId: \S{1,80} completed with exit code (\d{1,9})>\Z", text)
        return (verdict(int(ending[1])), text[: ending.start()]) if ending else (None, text)

    def answer(self, event: HookEvent, reply: Reply) -> dict[str, object]:
        return super().answer(event, reply) if reply.holds else {"additionalContext": reply.text}

    def sent(self, payload: Payload) -> bool:
        return payload.has("timestamp") and "COPILOT_CLI" in os.environ


class VSCode(Client):
    """As its documents and source describe it. It runs Copilot CLI's hooks, with other tools."""

    name, caller, title = "vscode", "vscode", "VS Code"
    loads = ("AGENTS.md", ".github/copilot-instructions.md")
    mem_prefix = "mcp_mem_"
    tools = (
        {"run_in_terminal": "shell", "read_file": "read", "runSubagent": "delegate"}
        | dict.fromkeys(("create_file", "replace_string_in_file", "multi_replace_string_in_file"), "edit")
        | dict.fromkeys(("insert_edit_into_file", "edit_notebook_file", "apply_patch"), "edit")
    )

    def sent(self, payload: Payload) -> bool:
        return payload.has("timestamp")


class Opencode(Client):
    """It has no command hooks, so `opencode.js` forwards those of its plugins."""

    name, caller, title = "opencode", "opencode", "opencode"
    loads = ("AGENTS.md", "CLAUDE.md")
    repeats = False
    moments = {
        "session.start": "start",
        "chat.message": "prompt",
        "tool.execute.before": "before",
        "tool.execute.after": "after",
        "session.compacted": "compact",
        "session.idle": "stop",
    }
    mem_prefix = "mem_"
    tools = {
        "bash": "shell",
        "shell": "shell",
        "read": "read",
        "task": "delegate",
        "subagent": "delegate",
    } | dict.fromkeys(("edit", "write", "apply_patch", "patch"), "edit")
    emptied_by = ("",)  # any start, since the greeting is in the system prompt, which is not kept
    deaf_to = ("before",)

    def translated(self, payload: Payload) -> dict[str, object]:
        received, output = payload.part("input"), payload.part("output")
        typed = (part for part in map(Payload, output.items("parts")) if not part.has("synthetic"))
        return {
            "tool_name": received.text("tool"),
            "tool_input": output.part("args").fields or received.part("args").fields,
            "prompt": "\n".join(part.text("text") for part in typed),
            "last_assistant_message": received.text("text"),
        }

    def result(self, payload: Payload) -> tuple[int | None, str]:
        output = payload.part("output")
        return verdict(output.part("metadata").number("exit")), output.text("output")

    def answer(self, event: HookEvent, reply: Reply) -> dict[str, object]:
        return {"hold" if reply.holds else "context": reply.text}

    def hides(self, kind: str, text_of: Callable[[str], str]) -> bool:
        return kind == "CLAUDE.md" and bool(text_of("AGENTS.md"))


CLIENTS = {each.name: each() for each in (ClaudeCode, Codex, Cursor, Gemini, Copilot, VSCode, Opencode)}
# Whose hooks are also run by which other clients. Those tell their payloads apart in this order.
_BORROWERS = {"claude": ("cursor", "copilot", "vscode"), "copilot": ("copilot", "vscode")}


def sender(name: str, payload: Payload) -> Client | None:
    """Return the client to answer when `mem hook NAME` gets this payload. Claude Code's hook has no name."""
    if (name := name or "claude") not in CLIENTS:
        return None
    session = payload.text("session_id")
    if name == "claude" and session and session == os.environ.get("CLAUDE_CODE_SESSION_ID"):
        return CLIENTS[name]
    borrower = next((CLIENTS[each] for each in _BORROWERS.get(name, ()) if CLIENTS[each].sent(payload)), None)
    return None if borrower and borrower.has_own_hooks(payload) else borrower or CLIENTS[name]
