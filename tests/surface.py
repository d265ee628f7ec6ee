"""What the installed mem offers to programs, one fact a line, with the names that a user would look for in backticks.

To freeze a release, run this file with that release's Python and the path of its docs, and keep the output in
fixtures/surface. Only the facts whose names those docs show are printed.
"""

import asyncio
import contextlib
import functools
import inspect
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from unittest import mock

import typer
from fastmcp import Client

import memreplay
from cli import app
from cli.dashboard.server import application
from mcp_server.server import build


def python(root):
    for name in memreplay.__all__:
        value = getattr(memreplay, name)
        yield f"python `{name}`"
        if inspect.isfunction(value):
            yield from _signature(f"`{name}`", value)
        elif isinstance(value, tuple | dict):
            yield from (f"python {name} has `{item}`" for item in value)
        elif isinstance(value, type) and issubclass(value, Exception):
            yield from (f"python `{name}` is a {base.__name__}" for base in value.__mro__[1:-2])
        elif isinstance(value, type) and issubclass(value, dict):
            yield from (f"python `{name}` has `{key}`" for key in value.__annotations__)
        elif isinstance(value, type):
            yield from _members(name, value)
    for name in ("Caller", "Limits"):  # the ones that callers make
        yield from _signature(f"`{name}`", getattr(memreplay, name))


def _members(name, cls):
    # A setting or a method is known by its name alone. Project.store is there, but was never documented for use.
    owner = name if name in ("Project", "Config") else f"`{name}`"
    for member in dir(cls):
        if member[0] != "_" and member != "store":
            yield f"python {owner}.`{member}`"
            if inspect.isfunction(method := getattr(cls, member)):
                yield from _signature(f"{owner}.`{member}`", types.MethodType(method, cls))


def _signature(name, function):
    parameters = list(inspect.signature(function).parameters.values())
    needed = [each.name for each in parameters if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"python {name} requires ({', '.join(needed)})"
    for at, each in enumerate(parameters):
        if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            yield f"python {name} takes {each.kind.description}"
        else:
            yield f"python {name} takes `{each.name}`" + ("" if each.default is each.empty else f"={each.default!r}")
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"python {name} takes `{each.name}` at {at}"


def flags(root):
    for name, command in typer.main.get_command(app.build(app.COMMANDS)).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        # A call that gave what used to be required works as long as the command still takes that many.
        needed = sum(each.required for each in command.params)
        yield from (f"flag `{name}` requires {count}" for count in range(needed, max(needed, len(arguments)) + 1))
        yield from (f"flag `{name}` argument {at} takes {each.nargs}" for at, each in enumerate(arguments))
        for each in command.params:
            for flag in [] if each in arguments else [*each.opts, *each.secondary_opts]:
                yield f"flag `{name}` `{flag}` takes {0 if each.is_flag else each.nargs}"
                if each.multiple:
                    yield f"flag `{name}` `{flag}` repeats"


def tools(root):
    async def listed():
        async with Client(build(str(root))) as client:
            return await client.list_tools(), await client.list_resources(), await client.list_resource_templates()

    with mock.patch.dict(os.environ, MEM_RECALL_URL="http://localhost"):  # never called; it has `recall` listed
        found, resources, templates = asyncio.run(listed())
    for tool in found:
        schema = tool.input_schema
        yield f"tool `{tool.name}` requires ({', '.join(schema.get('required', []))})"
        yield from (f"tool `{tool.name}` `{name}` {each['type']}" for name, each in schema["properties"].items())
    yield from (f"resource `{each.uri}`" for each in resources)
    yield from (f"resource `{each.uri_template}`" for each in templates)


def views(root):
    project = memreplay.open(root)
    for view in project.schema():
        yield from (f"view `{view.name}` {at} `{name}` {kind}" for at, (name, kind) in enumerate(view.columns.items()))
    yield from (f"view `search` {at} `{name}`" for at, name in enumerate(project.query("FROM search('a')").columns))


def pages(root):
    for route in application(root).routes:
        if "GET" in getattr(route, "methods", []):
            yield "page " + re.sub(r"(?<=/)([a-z]+)", r"`\1`", re.sub(r"\{.*?\}", "*", route.path))


def outputs(root):
    """Use a project enough for the lists in the commands' JSON to have something in them."""
    facts = []

    def mem(*arguments):
        out = io.StringIO()
        with contextlib.chdir(root), contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
            code = app.run([*arguments, "--json"])
        name = " ".join([f"`{arguments[0]}`", *(each for each in arguments if each.startswith("--"))])
        result = json.loads(out.getvalue() or "null")
        facts.extend([f"json {name} exits {code}", *_keys(result, f"json {name} ")])
        return result

    def commit():
        _git(root, "add", "-A")
        _git(root, "commit", "-qm", "Work")

    (root / "a.py").write_text("one\n")
    (root / "AGENTS.md").write_text("# Rules\n\n- Never use `float` for money.\n")
    mem("save", "constraint", "Jobs retry three times", "--key", "rule", "--file", "a.py:1", "--topic", "jobs", "--pin")
    near = mem("save", "decision", "Jobs retry three times a day", "--key", "near")["id"]
    mem("save", "question", "Which queue for jobs?", "--key", "question", "--link", near)
    mem("save", "summary", "Queued some jobs")  # so that the next has a similar one
    mem("save", "summary", "Queued the jobs", "--resume", "Test them", "--todo", "Write the tests")
    mem("save", "command", "make test", "--exit-code", "0")
    mem("save", "attention", "Slow builds", "--kind", "concern")
    mem("save", "decision", "Drop the cache", "--status", "open")
    mem("save", "fact", "Private", "--key", "mine", "--scope", "local")
    mem("note", "AGENTS.md", "--key", "note")
    mem("commit")
    commit()
    _git(root, "branch", "theirs")
    for branch in ("theirs", "main"):
        _git(root, "checkout", "-q", branch)
        mem("update", "near", "--body", branch)
        commit()
    _git(root, "merge", "-q", "--no-edit", "-Xours", "theirs")
    (root / "a.py").write_text("two\n")
    commit()
    for line in (
        *("list", "search jobs", "search jobs --all-projects", "show near", "show rule", "context jobs", "index"),
        *("recall jobs", "resume", "rules", "topics", "log", "conflicts", "stale", "check --base theirs", "replay"),
        *("projects", "projects --describe Shop", "query --schema", "status", "setup claude --dry-run", "embed --off"),
        *("import", "import AGENTS.md --dry-run", "import AGENTS.md", "export --out out.jsonl", "init --no-setup"),
        *("conflicts near --pick 1", "confirm rule", "resolve question --answer Redis --decision", "share mine"),
        *("topics --rename jobs queues", "delete note", "diff theirs", "restore note", "undo", "purge note --yes"),
        *("show nothing", "list --no-such-flag"),
    ):
        mem(*line.split())
    mem("query", "SELECT id FROM memories")
    commit()
    lost = mem("save", "fact", "Lost")["id"]
    _git(root, "clean", "-fdq")
    mem("recover")
    mem("recover", lost, "--dismiss")
    mem("recover", lost)
    return facts


def _keys(value, path):
    """Yield the keys of a result, and the type of each. Those of a memory are the same everywhere, so stand once."""
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict):
        is_memory = value.keys() >= {"id", "type", "title", "body", "version"}
        if is_memory:
            yield f"{path} is a memory"
        for key, item in value.items():
            if re.fullmatch(r"[a-z_]+", key):  # else it is data, such as a path
                owner = "json memory " if is_memory and hasattr(memreplay.Memory, key) else path
                yield f"{owner}.`{key}`"
                yield from _keys(item, f"{owner}.`{key}`")
    elif value is not None:
        yield f"{path} {'number' if type(value) in (int, float) else type(value).__name__}"


def is_named(fact, text):
    """Whether each of the fact's names stands in the text as code."""
    return _words(fact) <= _words(text)


@functools.cache
def _words(text):
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", text))
    return set(re.findall(r"[\w-]+", code.replace("_", "-")))


def _git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


PARTS = (python, flags, tools, views, pages, outputs)

if __name__ == "__main__":
    docs = "\n".join(page.read_text() for page in Path(sys.argv[1]).glob("*.md"))
    docs += "".join(f"`{heading}`" for heading in re.findall(r"(?m)^## (\w+)$", docs))  # a view's or a tool's name
    with tempfile.TemporaryDirectory() as home:
        path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
        with mock.patch.dict(os.environ, {"HOME": home, "PATH": path, "GIT_CONFIG_NOSYSTEM": "1"}, clear=True):
            Path(home, ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
            _git(home, "init", "-qb", "main", "shop")
            root = memreplay.init(Path(home, "shop")).root
            print("\n".join(sorted({fact for part in PARTS for fact in part(root) if is_named(fact, docs)})))
