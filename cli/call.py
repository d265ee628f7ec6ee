"""One run of a command: the project that it is about, and its output.

Results go to stdout and all else to stderr. Text has its titles first and, on a terminal, is wrapped and in colour.
"""

import functools
import os
import re
import shutil
import sys
import textwrap
from typing import Any

import typer

import memreplay
from memreplay import all_projects, render

_SAMPLE = 5
_ID = r"[0-9a-z]{10}"
_LABEL = rf"\[({_ID})((?:,[^\[\]]*)?)\]"
# Recorded text never starts a line, so what matches here is one of our own headlines.
_HEADLINE = rf"(?m)^(\[{_ID}, [^\]\n]*\]) (.*)"
_YELLOW, _RED, _DIM, _BOLD = 33, 31, 2, 1
_DOUBTS = r"stale:[^,\]]*|disputed|last\s+run\s+failed[^,\]]*"


class Call:
    def __init__(self, root: str | None = None, project: str | None = None, at: str | None = None, json: bool = False):
        self.json = json
        self.root = root
        self._name = project
        self.at = at
        self._has_bar = False

    @property
    def folder(self) -> str | None:
        """The folder that the user named, if they did."""
        return all_projects.locate(self._name) if self._name else self.root

    @functools.cached_property
    def project(self) -> memreplay.Project:
        # An agent's shell says which session it belongs to.
        session = os.environ.get("CLAUDE_CODE_SESSION_ID")
        caller = memreplay.Caller("manual", "claude-code" if session else None, session)
        project = memreplay.open(self.folder, caller=caller, warn=self.warn)
        return project if self.at is None else project.at(self.at)

    @property
    def all_projects(self) -> all_projects.AllProjects:
        if self.at is not None:
            raise typer.BadParameter("a revision belongs to one project, so --at cannot go with --all-projects")
        return all_projects.AllProjects(self.folder, self.warn)

    def show(self, result: Any, text: str, *, if_empty: str = "", hint: str = "") -> None:
        """Print `result` as JSON if that was asked for, else `text` and then the `hint` of what to do with it."""
        if self.json:
            print(render.to_json(result))
        elif text:
            print("\n".join(map(_coloured, text.split("\n"))) if sys.stdout.isatty() else _titles_first(text))
            self.note(hint)
        else:
            self.note(if_empty)

    def show_saved(self, saved: memreplay.Saved, verb: str | None = None) -> None:
        self.show(saved, render.saved(saved, verb), hint="\n".join(render.remarks(saved)))

    def note(self, message: str) -> None:
        if message:
            print(render.plain(message), file=sys.stderr)

    def warn(self, *messages: str) -> None:
        self.note("\n".join(f"mem: {message}" for message in messages))

    def confirm(self, question: str, yes: bool) -> None:
        """Go on only if the user agrees."""
        if yes:
            return
        if not sys.stdin.isatty():
            raise memreplay.InvalidInputError(f"{question} There is no terminal to ask on.", "Add --yes to go ahead.")
        typer.confirm(render.one_line(question), abort=True, err=True)

    def targets(self, verb: str, ids: list[str] | None, filters: memreplay.Filters, yes: bool) -> list[str]:
        """Return the ids that were given or else, once the user has seen how many they are, those of the filters."""
        if bool(ids) == any(filters.values()):
            raise typer.BadParameter("give either ids or filters")
        if ids:
            return ids
        # An unset shell variable must not widen what is changed.
        if blank := [name for name, value in filters.items() if value == "" or value == [""]]:
            raise typer.BadParameter(f"the filter {blank[0]} is blank")
        found = self.project.matching(**filters)
        if found and not yes:
            sample = _titles_first(render.listing([self.project.show(id) for id in found[:_SAMPLE]]))
            self.note(sample + (f"\nand {len(found) - _SAMPLE} more" if found[_SAMPLE:] else ""))
            self.confirm(f"{verb} {render.counted(len(found), 'memory', 'memories')}?", yes)
        return found

    def show_each(self, results: list[memreplay.Saved], verb: str) -> None:
        count = sum(result.status == "updated" for result in results)
        hint = f"{verb.capitalize()} {count} memories. `mem undo` takes it all back." if count > 1 else ""
        self.show(results, "\n".join(render.saved(each, verb) for each in results), if_empty="No memories.", hint=hint)

    def draw_bar(self, stage: str, done: int, total: int) -> None:
        """Work that ends within its first step draws nothing, and a bar is wiped at its end."""
        if 0 < done < total or self._has_bar:
            self._has_bar = done < total
            width = min(50, (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1)  # a return undoes no wrap
            cells = max(1, min(20, width - len(stage) - 8))
            bar = f"{stage} [{'#' * (cells * done // total):{cells}}] {done / total:.0%}" if self._has_bar else ""
            print(f"{bar:{width}.{width}}", end="\r", file=sys.stderr, flush=True)


def _titles_first(text: str) -> str:
    """An agent reads a memory's id and marks before its title. A person scans for the title."""
    return re.sub(_HEADLINE, r"\2  \1", text)


def _coloured(line: str) -> str:
    """Colour is found by its place in the line, so that a title such as `[deprecated] Use Redis` gets none."""
    text = _wrapped(turned := _titles_first(line))
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or line.startswith("    "):
        return text
    if turned != line:
        return re.sub(rf"{_LABEL}\Z", _label, text)
    text = re.sub(_LABEL, _label, text, count=1)
    return _in(_BOLD, text) if line.startswith("## ") else re.sub(r"^fault\b", _in(_RED, "fault"), text)


def _wrapped(line: str) -> str:
    """Wrap a long line at words, under its own indent."""
    width = shutil.get_terminal_size().columns
    indent = " " * (len(line) - len(line.lstrip(" -")) or (2 if line.endswith("]") else 0))
    pieces = textwrap.wrap(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(pieces) if len(line) > width else line


def _label(label: re.Match[str]) -> str:
    marks = re.split(f"({_DOUBTS})", label[2])
    return f"[{_in(_YELLOW, label[1])}{''.join(_in(_RED if at % 2 else _DIM, m) for at, m in enumerate(marks))}]"


def _in(style: int, text: str) -> str:
    return text and f"\x1b[{style}m{text}\x1b[0m"
