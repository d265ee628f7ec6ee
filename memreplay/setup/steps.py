"""What every client's set-up is made of, and carrying that out.

A file is changed whole or not at all, and one that fails stops no other.
"""

import codecs
import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from eventlog.errors import InvalidInputError, MemError
from memreplay.clients.client import Client
from memreplay.clients.site import Site, read, resolved
from memreplay.setup.parts import OWN_FILE_MARK, Instructions, OwnFile, Part
from memreplay.store import config
from memreplay.store.atomic import patiently, write_whole

_INSTRUCTIONS = """\
## Project memory

Decisions, constraints, pitfalls and handoffs are kept in `.mem/`. With the `mem` MCP tools:

- Call `get_context` before real work or a change of approach. Current code outranks memory.
- Call `save_memory` for decisions, the user's corrections, root causes and failed attempts. Never save secrets or logs.
- Say when it is needed: the `files` that it is about, the commands or code that it `forbids`, or its `triggers`."""
_WITHOUT_MEM = """

Without them, use the Markdown files in `.mem/memories/`:

- Read `always/` first: those hold for every task. Before real work or a change of approach, grep the folder for the
  task's subject and for the files that you will change, and read what matters.
- To propose a memory, add a file there with a heading that states the lesson, and some text. Front matter can list its
  `files`, `forbids` or `triggers`. Put it in `always/` only if every task needs it. Never edit `.mem/log/`."""

_WHEN = (
    "Read and save this project's memory. Use before real work or a change of approach; when a decision is made, "
    "the user corrects you, a root cause is found or an attempt fails; for meeting notes; and before the final commit."
)


class Step(NamedTuple):
    """A part and its file: one that is committed, one of this clone, or one in the user's home.

    `name` is the file's in a report. Links may not lead out of `within`.
    """

    path: Path
    name: str
    part: Part
    reach: Literal["shared", "clone", "user"]
    within: Path | None


class Wiring:
    """One client's set-up: in committed files or, given mem's path as `program`, in the user's own settings."""

    client: Client
    signs: tuple[str, ...]  # the files that show it to be in use
    advice: str  # what the user must do before it takes up the set-up

    def __init__(self, site: Site, program: str = "mem") -> None:
        self.site = site
        self.program = program
        self.personal = program != "mem"

    def steps(self) -> list[Step]:
        raise NotImplementedError

    def switched_off(self) -> dict[str, str]:
        """For its server, its tools or its hooks, name the setting that keeps it from using mem's, if there is one."""
        return {}

    def lacks(self) -> str | None:
        """Say what to install, if this machine lacks something that it needs to start the hooks."""
        return None

    def put(self, shared: str | None, personal: Path | None, *parts: Part) -> list[Step]:
        """Return the steps for a file that is named in the project, or for its counterpart among the user's."""
        if self.personal:
            return [Step(personal, str(personal), part, "user", None) for part in parts] if personal else []
        return [Step(self.site.root / shared, shared, part, "shared", self.site.top) for part in parts if shared]

    def in_clone(self, path: Path, within: Path | None, *parts: Part) -> list[Step]:
        near = Path(os.path.relpath(path, self.site.root)).as_posix() if path.is_relative_to(self.site.top) else None
        return [Step(path, near or str(path), part, "clone", within) for part in parts]

    def instruct(self, name: str = "AGENTS.md") -> list[Step]:
        """The block is committed, so only the project's own settings decide what it says."""
        has_folder = config.Settings(self.site.places).config.folder
        return self.put(name, None, Instructions(_INSTRUCTIONS + (_WITHOUT_MEM if has_folder else "")))

    def teach(
        self, name: str = ".agents/skills/mem/SKILL.md", personal: Path | None = None, header: str = "name: mem"
    ) -> list[Step]:
        skill = OwnFile("skill", f"---\ndescription: {_WHEN}\n{header}\n---\n{OWN_FILE_MARK}\n\n{shipped('skill.md')}")
        return self.put(name, personal or Path.home() / name, skill)


def shipped(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def posix(program: str, *arguments: str) -> str:
    """For a teammate without mem, a hook's command does nothing and succeeds."""
    return f"{shlex.join([program, 'hook', *arguments])} 2>/dev/null || true"


def powershell(program: str, *arguments: str) -> str:
    start = program if program == "mem" else "& '{}'".format(program.replace("'", "''"))
    return f"try {{ {' '.join([start, 'hook', *arguments])} }} catch {{}}; exit 0"


def either(program: str, client: str) -> str:
    """For a client that has one command for every system.

    To sh, the first quote is escaped and the second is in a comment. To PowerShell, all between them is a string.
    """
    return f'echo \\" >/dev/null; {posix(program, client)} # " >$null; {powershell(program, client)}'


class Change(msgspec.Struct):
    """What happened to one file. A skipped one has its `problem`, and in `add` the text to put in by hand."""

    path: str
    action: Literal["created", "updated", "deleted", "unchanged", "skipped"]
    what: list[str]
    problem: str = ""
    add: str = ""


def carry_out(steps: Sequence[Step], dry_run: bool) -> list[Change]:
    changes = []
    for step, parts in _by_file(steps):
        changes.append(change := _change(step, parts, _added, dry_run))
        if change.problem:
            change.add = _added(None, parts) or ""
    return changes


def take_back(steps: Sequence[Step], dry_run: bool) -> list[Change]:
    changes = []
    for step, parts in _by_file(steps):
        with suppress(MemError):  # a file beyond a link that mem does not follow was never written
            resolved(step.path, step.within)
            changes.append(_change(step, parts[::-1], _removed, dry_run))
    return changes


def is_present(step: Step) -> bool:
    with suppress(MemError, OSError):
        return step.part.is_in(read(resolved(step.path, step.within)) or "")
    return False


def _change(
    step: Step, parts: list[Part], edit: Callable[[str | None, list[Part]], str | None], dry_run: bool
) -> Change:
    what = list(dict.fromkeys(part.what for part in parts))
    try:
        old = read(path := resolved(step.path, step.within))
        if (new := edit(old, parts)) == old:
            return Change(step.name, "unchanged", what)
        if not dry_run:
            _write(path, new, step.within)
    except MemError as error:
        return Change(step.name, "skipped", what, str(error))
    except OSError as error:
        return Change(step.name, "skipped", what, f"{error.strerror}.")
    return Change(step.name, "created" if old is None else "deleted" if new is None else "updated", what)


def _write(path: Path, text: str | None, within: Path | None) -> None:
    """Keep the file's mode and byte order mark. None deletes it, and the folders in `within` that this leaves empty."""
    if text is None:
        patiently(os.remove, path)
        with suppress(OSError):
            for folder in path.parents:
                if within in folder.parents:
                    folder.rmdir()
    elif path.exists() and not os.access(path, os.W_OK):
        raise InvalidInputError("It is read-only.")
    else:
        mark = codecs.BOM_UTF8 if path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8) else b""
        write_whole(path, mark + text.encode(), durable=True)


def _added(old: str | None, parts: list[Part]) -> str | None:
    text = old or ""
    for part in parts:
        text = part.add(text)
    return text or None


def _removed(old: str | None, parts: list[Part]) -> str | None:
    # A file that never names mem is not even parsed, so a broken one that was never wired is no fault.
    if not old or not re.search(r"\bmem\b|memreplay|mcp__mem__", old) or not any(part.is_in(old) for part in parts):
        return old
    text = old
    for part in parts:
        text = part.remove(text)
    return text or None


def _by_file(steps: Sequence[Step]) -> list[tuple[Step, list[Part]]]:
    """Two names for one file, such as a CLAUDE.md that links to AGENTS.md, count once."""
    grouped: dict[str, tuple[Step, list[Part]]] = {}
    for step in steps:
        parts = grouped.setdefault(os.path.realpath(step.path), (step, []))[1]
        if step.part not in parts:
            parts.append(step.part)
    return list(grouped.values())
