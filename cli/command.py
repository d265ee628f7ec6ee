"""Declaring a command, and the arguments and options that several take. Bundles of them come by a parameter's name.

- `call: Call` brings `--json`, `--root` and `--project`, and `--at` for a command declared with `at=True`.
- `filters: Filters` brings the filters, and `fields: FieldValues` a memory's fields.
- `where: Filters` brings the filters under names that differ from the fields'.
"""

import functools
import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from typer import Argument, Context, Option

import memreplay
from cli import long_text
from cli.call import Call
from memreplay import render

_MOST_COMPLETED = 100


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
        own = inspect.signature(self.function, eval_str=True).parameters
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
            with render.watching(call.draw_bar if sys.stderr.isatty() else None):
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
