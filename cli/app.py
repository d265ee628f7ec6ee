"""The typer application and its help, and turning every failure into one line and an exit code.

Help is plain text in the terminal's width, and docs/cli.md is made from the same pages.
"""

import inspect
import io
import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

import memreplay
from cli.command import Command, option
from cli.commands import change, everyday, exchange, look, set_up, with_git
from memreplay.render import one_line

_HELP = """Project memory for coding agents, kept in your repository.

`mem` alone says where work stands. `mem COMMAND --help` gives a command's options and an example."""
_FIRST_STEPS = """mem init
mem save decision "Use BullMQ for jobs" --why "We run Redis already"
mem context "add an email job\""""
_TAKES_A_VALUE = ("--root", "--project")
_MISTAKEN = {"add": "save", "remember": "save", "rm": "delete", "doctor": "status"}  # other tools' names for ours
COMMANDS = {
    name.rstrip("_"): (group.__doc__, command)
    for group in (everyday, change, look, with_git, exchange, set_up)
    for name, command in vars(group).items()
    if isinstance(command, Command)
}


def build(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        name="mem",
        help=_HELP,
        epilog=_FIRST_STEPS,
        cls=HelpedGroup,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback(invoke_without_command=True)(_top)
    for name in names:
        group, command = COMMANDS[name]
        app.command(name, cls=HelpedCommand, rich_help_panel=group, epilog=command.example)(command.callback())
    return app


def run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)  # a hint follows its result
    arguments = _command_first(arguments)
    completing = "_MEM_COMPLETE" in os.environ
    named = [arguments[0]] if arguments[0] in COMMANDS else []
    try:
        try:
            # Making every command's options would cost more than running one.
            app = build(named if named and not completing else COMMANDS)
            return app(arguments, prog_name="mem", standalone_mode=False) or 0
        finally:
            _flush()
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except typer.TyperException as error:
        usual = f"{error.format_message().rstrip('.')}. See `{' '.join(['mem', *named])} --help`.".replace("?. ", "? ")
        _fail(_what_to_type(*arguments) or usual)
        return error.exit_code
    except typer.Abort:
        return _fail("Cancelled.")
    except BrokenPipeError:
        return 1
    except memreplay.MemError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(
            f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. "
            "Check the path, its permissions and the disk's free space."
        )


def _what_to_type(name: str, *rest: str) -> str | None:
    """Correct a command that has another name here, or a save that is not a type and a title."""
    meant = _MISTAKEN.get(name, name)
    words = list(takewhile(lambda word: not word.startswith("-"), rest))
    if meant == "save" and len(words) == 1 and " " in words[0]:
        at = rest.index("--type") if "--type" in rest[:-1] else len(rest)
        line = shlex.join(["mem", "save", *(rest[at + 1 : at + 2] or ["constraint"]), *rest[:at], *rest[at + 2 :]])
        return f"A save needs a type before the title: `{line}`. Other types are decision, fact, bug and preference."
    if meant == "save" and len(words) > 2:
        return "A save takes a type and then one title, in quotes: `mem save constraint 'Always use pnpm'`."
    return f"There is no `mem {name}`. Type `{shlex.join(['mem', meant, *rest])}`." if meant != name else None


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains when it flushes at exit
        raise


def _command_first(arguments: list[str]) -> list[str]:
    """Let the shared options come before the command too, make `resume` the default, and take `help` as git does."""
    if arguments[:1] == ["help"]:
        return [*arguments[1:2], "--help"]
    at = 0
    while at < len(arguments) and (arguments[at] == "--json" or arguments[at].partition("=")[0] in _TAKES_A_VALUE):
        at += 2 if arguments[at] in _TAKES_A_VALUE else 1
    return [*(arguments[at : at + 1] or ["resume"]), *arguments[:at], *arguments[at + 1 :]]


def _fail(message: str) -> int:
    print(f"mem: {one_line(message)}", file=sys.stderr)
    return 1


def _top(version: Annotated[bool, option("--version", "Show the version.")] = False) -> None:
    if version:
        print(f"mem {memreplay.__version__}")
        raise typer.Exit


def page(command: TyperCommand | TyperGroup) -> tuple[str, str, dict[str, list[tuple[str, str]]], list[str]]:
    """Return the usage, what it is about, sections with rows of a term and its meaning, and the examples."""
    sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
    if isinstance(command, TyperGroup):
        for name, child in command.commands.items():
            assert isinstance(child, TyperCommand)
            sections[str(child.rich_help_panel)].append((name, (child.help or "").partition("\n")[0]))
    for parameter in command.params:
        if isinstance(parameter, TyperArgument):
            sections["Arguments"].append(_row(parameter))
    for parameter in command.params:
        if isinstance(parameter, TyperOption):
            sections[parameter.rich_help_panel or "Options"].append(_row(parameter))
    arguments = [term for term, _ in sections.get("Arguments", ())]
    usage = ["mem", "[COMMAND]" if isinstance(command, TyperGroup) else str(command.name), *arguments, "[OPTIONS]"]
    return " ".join(usage), inspect.cleandoc(command.help or ""), sections, (command.epilog or "").splitlines()


def _write(command: TyperCommand | TyperGroup, ctx: Any, formatter: Any) -> None:
    usage, about, sections, examples = page(command)
    formatter.write_text(f"Usage: {usage}\n\n{about}")
    with formatter.section("Examples" if len(examples) > 1 else "Example"):
        for example in examples:
            formatter.write_text(example)
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl(rows, col_max=22)


class HelpedCommand(TyperCommand):
    format_help = _write


class HelpedGroup(TyperGroup):
    format_help = _write


def _row(parameter: TyperArgument | TyperOption) -> tuple[str, str]:
    value = parameter.metavar or str(parameter.name).upper()
    meaning = (parameter.help or "") + (f" Default: {parameter.default}." if parameter.default else "")
    if isinstance(parameter, TyperArgument):
        value += "..." if parameter.nargs == -1 else ""
        return value if parameter.required else f"[{value}]", meaning
    flags = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    meaning += " Required." if parameter.required else " Repeatable." if parameter.multiple else ""
    return flags if parameter.is_flag else f"{flags} {value}", meaning
