"""What hooks cost, against the least that Python and DuckDB do. Each is a real `mem hook` process."""

import json
import subprocess
import uuid

from common import BIN, FLOOR, medians, ratio, run

import memreplay

RUNS = 31


def hook(root, session, event, **fields):
    payload = json.dumps({"session_id": session, "cwd": str(root), "hook_event_name": event, **fields})
    return subprocess.run([BIN / "mem", "hook"], cwd=root, input=payload, capture_output=True, text=True).stdout


def hook_rows(root):
    session = str(uuid.uuid4())
    prompts = [memory.title for memory in memreplay.open(root).memories(limit=RUNS)]
    hook(root, session, "SessionStart", source="startup")

    def tool(tool_name, **tool_input):
        assert not hook(root, session, "PostToolUse", tool_name=tool_name, tool_input=tool_input, tool_response={})

    def prompt():
        """A session's first prompt costs the most, since its task is redacted and kept."""
        assert hook(root, str(uuid.uuid4()), "UserPromptSubmit", prompt=prompts.pop())

    taken = medians(
        RUNS,
        read=lambda: tool("Read", file_path=f"{root}/uncited/{uuid.uuid4()}.none"),
        bash=lambda: tool("Bash", command="ls tests && git status"),
        python=lambda: run(root, BIN / "python", "-c", "pass"),
        prompt=prompt,
        floor=lambda: run(root, *FLOOR),
    )
    return [
        ["After a read, with nothing to say", ratio(taken["read"], taken["python"], "`python -c pass`", 4)],
        ["After a command, with nothing to say", ratio(taken["bash"], taken["python"], "`python -c pass`", 4)],
        ["On a prompt, with a pack", ratio(taken["prompt"], taken["floor"], "the floor", 1.6)],
    ]
