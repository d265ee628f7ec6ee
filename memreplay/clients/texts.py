"""What agents and their users are told."""

from pathlib import Path

from memreplay.clients.parts import OWN_FILE_MARK, Instructions, OwnFile

INSTALL = "`uv tool install .` or `pipx install .` in a clone of memreplay"

_INSTRUCTIONS = f"""\
## Project memory

Decisions, constraints, pitfalls and handoffs are kept in `.mem/`. Use the `mem` MCP tools, not the files.

- Call `get_context` before real work or a change of approach. Current code outranks memory.
- A memory shown by title alone opens with `get_memory`. A call that memory holds goes through if you repeat it.
- Call `save_memory` for decisions, the user's corrections, root causes, failed attempts and open questions, and for
  one `task_summary` with the next step before the final commit. Never save secrets, logs or transcripts.
- Give a warning about a command or an API `triggers`: the plain words that should bring it. For a bug, quote the error.
- If the tools are missing, carry on, and tell the user how to get them:
  {INSTALL}, then `mem init`."""
BLOCK = Instructions(_INSTRUCTIONS)

SEED_PROMPT = "Run `mem seed`, and follow the brief that it prints."

_WHEN = (
    "Read and save this project's memory. Use before real work or a change of approach; when a decision is made, "
    "the user corrects you, a root cause is found or an attempt fails; for meeting notes; and before the final commit."
)


def skill() -> OwnFile:
    return _with_header("name: mem")


def cursor_rule() -> OwnFile:
    return _with_header("alwaysApply: false")


def shipped(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _with_header(line: str) -> OwnFile:
    body = shipped("skill.md")
    return OwnFile("skill", f"---\ndescription: {_WHEN}\n{line}\n---\n{OWN_FILE_MARK}\n\n{body}")
