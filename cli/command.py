"""Declaring a command, and one run of it. Results go to stdout and all else to stderr.

Options that several commands take come in bundles, by a parameter's name:
- `call: Call` brings `--json`, `--root` and `--project`, and `--at` for a command declared with `at=True`.
- `filters: Filters` brings the filters, and `fields: FieldValues` a memory's fields.
- `where: Filters` brings the filters under names that differ from the fields'.
"""

import functools
import inspect
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import typer
from typer import Argument, Context, Option

import memreplay
from cli import long_text
from memreplay import all_projects, render

_SAMPLE = 5
_ID = r"[0-9a-z]{10}"
_LABEL = rf"\[({_ID})((?:,[^\[\]]*)?)\]"
# Recorded text never starts a line, so what matches here is one of our own headlines.
_HEADLINE = rf"(?m)^(\[{_ID}, [^\]\n]*\]) (.*)"
_YELLOW, _RED, _DIM, _BOLD = 33, 31, 2, 1
_DOUBTS = r"stale:[^,\]]*|disputed|last\s+run\s+failed[^,\]]*"
_MOST_COMPLETED = 100


class Call:
    """One run: its project, and its output. Text has its titles first and, on a terminal, is wrapped and in colour."""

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

    def show(self, result: Any, text: str | None = None, *, if_empty: str = "", hint: str = "") -> None:
        """Print `result` as JSON if that was asked for, else `text`, by default its own, and then the `hint`."""
        text = result.text if text is None else text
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


def _ids(context: Context, incomplete: str) -> list[tuple[str, str]]:
    """Complete an id, newest first. Zsh evaluates the titles, which are untrusted, so their signs go.

    Typer would wrap a long one, and fish take its second line for an id.
    """
    with suppress(memreplay.MemError):
        project = memreplay.open(Call(context.params.get("root"), context.params.get("project")).folder)
        states = ("deleted", "superseded") if context.info_name == "restore" else ("live",)
        found = [id for state in states for id in project.matching(state=state) if id.startswith(incomplete)]
        return [(id, " ".join(re.findall(r"[\w.,-]+", project.get(id).title[:60]))) for id in found[:_MOST_COMPLETED]]
    return []


def option(usage: str, text: str, **settings: Any) -> Any:
    """`usage` is as the help shows it, such as `-n, --limit N`. The shell completes a value called ID or TYPE."""
    *short, long = usage.split(", ")
    flag, _, value = long.partition(" ")
    settings |= {"metavar": value or None, "autocompletion": _COMPLETED.get(value), "case_sensitive": False}
    return Option(flag, *short, help=text, **settings)


def argument(name: str, text: str) -> Any:
    return Argument(metavar=name, help=text, autocompletion=_COMPLETED.get(name))


_COMPLETED: dict[str, Callable[..., Any]] = {"ID": _ids, "TYPE": lambda: memreplay.TYPES}
Id = Annotated[str, argument("ID", "A memory's id, any unique prefix of it, or its key.")]
Ids = Annotated[list[str], argument("ID", "Ids, unique prefixes or keys.")]
IdsOrFilters = Annotated[list[str] | None, argument("ID", "Ids, unique prefixes or keys; or give filters instead.")]
Limit = Annotated[int, option("-n, --limit N", "At most this many; 0 is all.")]
Budget = Annotated[int | None, option("--budget TOKENS", "At most this many tokens; 1,500 unless configured.")]
ExitCode = Annotated[int | None, option("--exit-code N", "Command: record a run that ended with this code.")]
Scope = Annotated[str, option("--scope", "project (committed), local (this clone) or global (all your projects).")]
Mode = Annotated[str | None, option("--mode", "keyword or hybrid; by default hybrid once `mem embed` was run.")]
Yes = Annotated[bool, option("-y, --yes", "Do not ask first.")]
DryRun = Annotated[bool, option("--dry-run", "Say what would change, and change nothing.")]


def _bundle(panel: str, *rows: tuple[str, str, Any, str]) -> dict[str, Any]:
    return {
        name: Annotated[kind | None, option(usage, text, rich_help_panel=panel)] for name, usage, kind, text in rows
    }


CALL = _bundle(
    "Shared options",
    ("json", "--json", bool, "Print the result as JSON."),
    ("root", "--root FOLDER", str, "The project's folder; by default MEM_ROOT, or found from here upward."),
    ("project", "--project NAME", str, "Another of your projects, by name."),
)

AT = _bundle("Shared options", ("at", "--at REV", str, "Read memories as they were at this git revision."))

_FILTERS = (
    ("types", "--type TYPE", list[str], "Of this type, or of any other that is given."),
    ("status", "--status STATUS", str, "With this status: open, deferred, decided, rejected, later or resolved."),
    ("topic", "--topic NAME", str, "In this topic."),
    ("tags", "--tag NAME", list[str], "With this tag, and every other that is given."),
    ("file", "--file PATH", str, "About this path, or something inside it."),
    ("scope", "--scope SCOPE", str, "In this scope: project, local or global."),
    ("author", "--author NAME", str, "First saved by an author whose name has this in it."),
    ("branch", "--branch NAME", str, "First saved on this branch."),
    ("source", "--source SOURCE", str, "First saved by: manual, mcp, hook or import."),
    (
        "since",
        "--since WHEN",
        str,
        "Changed since a date, today, yesterday or last week, or within an age such as 12h, 7d or 2w.",
    ),
    ("state", "--state STATE", str, "In this state: live (the default), superseded, deleted or all."),
    ("op", "--op OP", str, "Written to by this operation, from `mem log`."),
    ("imported", "--import PATH", str, "Imported from this file, or from one in this folder."),
)
FILTERS = _bundle("Filters", *_FILTERS)

# For a command that also sets fields, where `--topic` is the topic to give.
_ALSO_FIELDS = ("types", "status", "topic", "tags", "file")
WHERE = _bundle(
    "Filters",
    *(
        (f"where_{name}", usage.replace("--", "--where-") if name in _ALSO_FIELDS else usage, kind, text)
        for name, usage, kind, text in _FILTERS
    ),
)


def _field(name: str, field: memreplay.Field) -> tuple[str, str, Any, str]:
    kind = list[str] if field.many else {"switch": bool, "number": float}.get(field.shape, str)
    suited = f"For {', '.join(field.types)}. " if field.types else ""
    choices = f" One of: {', '.join(field.choices)}." if len(field.types) == 1 and field.choices else ""
    return name, field.option, kind, f"{suited}{field.help}.{choices}"


_OFFERED = {name: field for name, field in memreplay.FIELDS.items() if field.option}
FIELDS = _bundle("Fields", *(_field(name, field) for name, field in _OFFERED.items() if not field.types))
FIELDS |= _bundle("Fields by type", *(_field(name, field) for name, field in _OFFERED.items() if field.types))


class Command(NamedTuple):
    function: Callable[..., None]
    example: str
    at: bool

    def callback(self) -> Callable[..., None]:
        """Return the function as typer needs it, with each bundle of options spelled out."""
        own = inspect.signature(self.function).parameters
        shared = {"filters": FILTERS, "where": WHERE, "fields": FIELDS, "call": (AT if self.at else {}) | CALL}
        bundles = {name: bundle for name, bundle in shared.items() if name in own}

        @functools.wraps(self.function)
        def run(**given: Any) -> None:
            values: dict[str, dict[str, Any]] = {name: {} for name in bundles}
            for name, bundle in bundles.items():
                for each in bundle:
                    if (value := given.pop(each)) is not None:
                        values[name][each.removeprefix("where_")] = value
            call = Call(**values.pop("call"))
            if values.get("fields", {}).get("body") == "-" and call.project:  # with no project, fail before waiting
                values["fields"]["body"] = long_text.read("-")
            render.watcher.set(call.draw_bar if sys.stderr.isatty() else None)
            self.function(call, **values, **given)

        parameters = [parameter for name, parameter in own.items() if name not in bundles]
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for bundle in bundles.values()
            for name, annotation in bundle.items()
        ]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run


def command(example: str, *, at: bool = False) -> Callable[[Callable[..., None]], Command]:
    return lambda function: Command(function, example, at)
