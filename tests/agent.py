"""An agent's session as its hooks see it, with payloads in the shapes of fixtures/payloads."""

import contextlib
import json
import os
import time

from memreplay.hooks.main import Runner
from memreplay.store import places
from memreplay.store.sessions import recent_faults


def fire(folder, payload, *arguments):
    """Run the hook in this process, and return the object that it would print."""
    raw = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    printed = []
    with contextlib.chdir(folder):
        Runner(list(arguments), printed.append).answer(raw)
    assert len(printed) <= 1
    return json.loads(printed[0]) if printed else None


def faults(repo):
    return recent_faults(places.find(repo.path))


def settle(repo):
    """Age the logs' folders: a hook trusts none that changed a moment ago."""
    found = places.find(repo.path)
    for scope in ("project", "local"):
        for folder, _, _ in os.walk(found.log(scope)):
            os.utime(folder, (time.time() - 60,) * 2)


class Agent:
    """Each method returns the text that the model would get, and fails if the hook had a fault."""

    def __init__(self, repo, session="one", **common):
        self.repo = repo
        self.common = {"session_id": session, "cwd": str(repo.path), **common}

    def payload(self, event, **fields):
        return {**self.common, "hook_event_name": event, **fields}

    def fire(self, event, **fields):
        answer = fire(self.repo.path, self.payload(event, **fields))
        assert faults(self.repo) == []
        assert answer is None or answer["hookSpecificOutput"]["hookEventName"] == event
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text):
        return self.fire("UserPromptSubmit", prompt=text)

    def read(self, path, tool="Read", **given):
        given["file_path"] = str(self.repo.path / path)
        return self.fire("PostToolUse", tool_name=tool, tool_input=given)

    def held(self, command="", tool="Bash", **given):
        """Return the reason that the call is held for, if it is."""
        answer = fire(
            self.repo.path, self.payload("PreToolUse", tool_name=tool, tool_input=given or {"command": command})
        )
        assert faults(self.repo) == []
        said = answer["hookSpecificOutput"] if answer else {}
        assert said.get("permissionDecision") in (None, "deny")
        return said.get("permissionDecisionReason", "")

    def edit(self, path):
        return self.read(path, "Edit")

    def run(self, command, **response):
        response = {"stdout": "RAW-OUTPUT", "stderr": "", "interrupted": False, **response}
        return self.fire("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=response)

    def fail(self, command, output="", code=1):
        error = f"Exit code {code}\n{output}"
        return self.fire("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error)

    def stop(self, message="Done.", active=False):
        return self.fire("Stop", last_assistant_message=message, stop_hook_active=active)
