"""What hooks cost, against the least that Python and DuckDB do.

Usage: python benchmarks/hooks.py PROJECT [--runs N]

Each hook is a real `mem hook` process, timed in turn with its baseline so that both meet the same load. The hooks
only read the project's memory. Exits 1 if a hook misses its limit.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

import memreplay

MEM = shutil.which("mem", path=os.path.dirname(sys.executable)) or "mem"
# An installed package has its bytecode, so a checkout may write its own.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def timed(command: list[str], folder: Path, stdin: str = "") -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, input=stdin.encode(), capture_output=True, env=ENVIRONMENT, check=True)
    return (time.perf_counter() - start) * 1000, done.stdout


def hook(folder: Path, session: str, event: str, **fields: object) -> tuple[float, bytes]:
    payload = {"session_id": session, "cwd": str(folder), "hook_event_name": event, **fields}
    return timed([MEM, "hook"], folder, json.dumps(payload))


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the hooks on a project.")
    parser.add_argument("project", type=Path)
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()
    project = memreplay.open(arguments.project)
    root, session = project.root, str(uuid.uuid4())
    prompts = [memory.title for memory in project.memories(limit=arguments.runs + 1)]
    if not prompts:
        sys.exit("The project has no memories to prompt for.")
    hook(root, session, "SessionStart", source="startup")

    def tool(tool_name: str, **tool_input: str) -> float:
        elapsed, said = hook(root, session, "PostToolUse", tool_name=tool_name, tool_input=tool_input, tool_response={})
        if said:
            sys.exit(f"The tool hook had something to say: {said[:200]!r}")
        return elapsed

    def prompt(run: int) -> float:
        """A session's first prompt costs the most, since its task is redacted and kept."""
        elapsed, said = hook(root, str(uuid.uuid4()), "UserPromptSubmit", prompt=prompts[run % len(prompts)])
        if not said:
            sys.exit("The prompt hook said nothing about a memory's own title; see `mem status`.")
        return elapsed

    cases = [
        ("Read, with nothing to say", lambda run: tool("Read", file_path=f"{root}/uncited/{run}.none"), "pass", 4),
        ("Bash, with nothing to say", lambda run: tool("Bash", command="ls tests && git status"), "pass", 4),
        ("Prompt, with a pack", prompt, "import duckdb; duckdb.connect()", 1.6),
    ]
    print(f"| Hook, at {project.count():,} memories | Median | Baseline | Its median | Ratio | Limit |")
    print("|---|--:|---|--:|--:|--:|")
    missed = False
    for name, measure, baseline, limit in cases:
        pairs = [(measure(run), timed([sys.executable, "-c", baseline], root)[0]) for run in range(arguments.runs + 1)]
        ours, theirs = (statistics.median(times[1:]) for times in zip(*pairs, strict=True))
        print(
            f'| {name} | {ours:.0f} ms | `python -c "{baseline}"` | {theirs:.0f} ms | {ours / theirs:.2f} | {limit} |'
        )
        missed |= ours / theirs > limit
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
