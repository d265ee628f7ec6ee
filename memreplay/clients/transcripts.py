"""What the user typed in Claude Code and Codex, from the transcripts that they keep.

Neither client promises its layout, so a row of any other shape is passed over.
"""

import functools
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memreplay.clients.site import Site
from memreplay.store.places import MARKER, upward

MOST_SESSIONS = 200  # of each client, the newest

_LONGEST_SLUG = 200
# Clients put their own words in the user's turn inside such a tag: a reminder, a command's output, an open file.
_WRAPPED = re.compile(r"(?m)^[ \t]*+<([a-z]++(?:[-_][a-z]++)++)[^<>\n]{0,200}>.*?(?:</\1>|\Z)", re.DOTALL)
_REFUSED = re.compile(r"The user doesn't want to proceed.{0,200}the user said:\n(.*?)(?:\n\nNote: |\Z)", re.DOTALL)
_REQUEST = "## My request for Codex:"  # an editor's context comes before it

_Row = dict[str, Any]


class Typed(NamedTuple):
    """`time` is in ISO 8601, and `after` is the last thing that the agent said or did before it."""

    client: str
    time: str
    text: str
    after: str


def prompts(roots: Collection[str], warn: Callable[[str], None]) -> Iterator[Typed]:
    """Yield the prompts that were typed in one of these folders, or below it."""
    inside = functools.cache(functools.partial(_is_inside, roots))
    # Claude Code names a folder by its path with dashes, which other paths can share: each row's `cwd` decides.
    starts = tuple(_letters(root[: _LONGEST_SLUG // 2]) for root in roots)
    folders = Site.home("CLAUDE_CONFIG_DIR", ".claude").glob("projects/*")
    claude = [file for each in folders if _letters(each.name).startswith(starts) for file in each.glob("*.jsonl")]
    home = Site.home("CODEX_HOME", ".codex")
    codex = [file for name in ("sessions", "archived_sessions") for file in (home / name).rglob("rollout-*.jsonl")]
    for files, read in ((claude, _claude), (codex, _codex)):
        sessions = 0
        for file in sorted(filter(os.path.isfile, files), key=os.path.getmtime, reverse=True):
            try:
                found = list(read(_rows(file), inside))
            except OSError as error:
                warn(f"Skipped the transcript {file}: {error.strerror}.")
                continue
            yield from found
            if (sessions := sessions + bool(found)) == MOST_SESSIONS:
                break


def _is_inside(roots: Collection[str], folder: str) -> bool:
    """A repository or a project within the folder is another project."""
    for each in upward(os.path.realpath(folder)) if os.path.isabs(folder) else ():
        if each in roots:
            return True
        if any(os.path.exists(os.path.join(each, name)) for name in (".git", MARKER)):
            break
    return False


def _rows(file: Path) -> Iterator[_Row]:
    with file.open("rb") as lines:
        for line in lines:
            try:
                yield msgspec.json.decode(line, type=_Row)
            except (ValueError, RecursionError):
                continue


def _letters(path: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", path)


def _claude(rows: Iterable[_Row], inside: Callable[[str], bool]) -> Iterator[Typed]:
    after = ""
    for row in rows:
        if any(row.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary")):
            continue
        typed = ""
        match row:
            case {
                "type": "assistant",
                "message": {"content": [*_, {"type": "tool_use", "name": name, "input": given}]},
            }:
                match given:
                    case {"command": str(what)} | {"file_path": str(what)}:
                        after = f"{name} {what}"
            case {"type": "assistant", "message": {"content": content}}:
                after = _text(content) or after
            case {"origin": {"kind": kind}} | {"attachment": {"origin": {"kind": kind}}} if kind != "human":
                pass
            case {"type": "user", "message": {"content": [{"type": "tool_result", "is_error": True, "content": said}]}}:
                typed = refused[1] if (refused := _REFUSED.match(_text(said))) else ""
            case {"type": "user", "message": {"content": content}}:
                typed = _text(content)
            case {"attachment": {"type": "queued_command", "prompt": content}}:  # typed while the agent worked
                typed = _text(content)
        if (typed := _WRAPPED.sub("", typed).strip()) and inside(str(row.get("cwd"))):
            yield Typed("Claude Code", str(row.get("timestamp", "")), typed, after)


def _codex(rows: Iterator[_Row], inside: Callable[[str], bool]) -> Iterator[Typed]:
    """Events hold what was typed, whereas the model's input also has AGENTS.md in the user's name."""
    match next(rows, None):
        case {"payload": {"source": {"subagent": _}}}:
            return
        case {"type": "session_meta", "payload": {"cwd": str(folder)}} if inside(folder):
            pass
        case _:
            return
    after = ""
    for row in rows:
        match row.get("payload") if row.get("type") == "event_msg" else None:
            case {"type": "agent_message", "message": said} | {"item": {"type": "AgentMessage", "content": said}}:
                after = _text(said) or after
            case {"type": "user_message", "message": said} | {"item": {"type": "UserMessage", "content": said}}:
                if typed := _WRAPPED.sub("", _text(said).rpartition(_REQUEST)[2]).strip():
                    yield Typed("Codex", str(row.get("timestamp", "")), typed, after)


def _text(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    return "\n".join(
        text for block in content if isinstance(block, dict) and isinstance(text := block.get("text"), str)
    )
