"""What a command needs of the project: its script, as a path, or its task, as `Makefile::lint`.

A need counts only if the project once had it. So a task that is written in a way not known here is never flagged.
"""

import posixpath
import re
from collections.abc import Callable, Iterator

from memreplay.shell import parse, programs

NEEDS = "needs:"  # opens the anchor that records one
Read = Callable[[str], bytes | None]

_MANAGER = "|".join(programs.PACKAGE_MANAGERS)
_KEY = r"""^[ \t]*"NAME"\s*:"""
_RULE = r"^(?:[\w./-]+ +)*@?NAME(?: [^:\n]*)?:(?!=)|^alias NAME "
_ENVIRONMENT = r"""^\[(?:testenv:|(?:tool\.tox\.)?env\.)(?:[^\]\n]*[{,])?["']?NAME["']?[\],}]"""
# How a runner is called, up to its tasks; the files that may define them; and the line that does.
_RUNNERS = (
    (rf"(?:{_MANAGER})(?: run(?:-script)?)?(?: -s| --silent)? (\S+)", programs.TASK_FILES["npm"], _KEY),
    (r"composer(?: run(?:-script)?)? (\S+)", ("composer.json",), _KEY),
    (r"deno task (\S+)", ("deno.json", "deno.jsonc"), _KEY),
    (r"make(?: -j ?\d*| -[skB]| \w+=\S*)*((?: \w[\w./-]*(?!\S))+)", programs.TASK_FILES["make"], _RULE),
    (r"just (\S+)", programs.TASK_FILES["just"], _RULE),
    (r"task (\S+)", ("Taskfile.yml", "Taskfile.yaml"), r"^ {2,4}NAME:"),
    (r"tox\b.*? -e ?(\S+)", ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"), _ENVIRONMENT),
    (r"nox\b.*? (?:-s|--sessions?) (\S+)", ("noxfile.py",), r"""^def NAME\(|\bname=["']NAME["']"""),
)
_DEFINITIONS = {file: definition for _, files, definition in _RUNNERS for file in files}
_SCRIPT = re.compile(r"[\w./-]+\.(?:sh|bash|ps1|py|rb|pl|php|[cm]?[jt]s)")
_INCLUDE = r"""(?m)^(?:-?include|import\??) +([^#\n]+)"""
_MOST_NEEDS, _MOST_INCLUDED = 20, 20


def needs(command: str, folder: str) -> list[str]:
    """Return all that the command may need, whether or not the project has it."""
    return list(dict.fromkeys(_needs(command[:1000], folder)))[:_MOST_NEEDS]


def is_met(need: str, read: Read) -> bool:
    path, _, task = need.partition("::")
    content = read(path)
    if content is None or not task:
        return content is not None
    text = content.decode(errors="replace")
    definition = _DEFINITIONS.get(posixpath.basename(path), _RULE)
    if definition == _RULE:
        included = [name.strip("'\"") for names in re.findall(_INCLUDE, text) for name in names.split()]
        for name in included[:_MOST_INCLUDED]:
            text += (read(_within(posixpath.dirname(path), name)) or b"").decode(errors="replace")
    elif definition == _KEY:  # a dependency may have the name of a script
        text = "".join(re.findall(r'"(?:scripts|tasks)"\s*:\s*\{((?:"(?:[^"\\]|\\.)*+"|[^"}])*+)', text))
        text = text.replace(",", "\n")
    defines = re.compile(definition.replace("NAME", re.escape(task))).search
    return any(defines(line[:1000]) for line in text.split("\n") if task in line)


def _needs(command: str, folder: str) -> Iterator[str]:
    for step in parse.steps(command):
        runs = [" ".join(run) for run in programs.layers(step.words)] or [""]
        line = next((run for run in runs if any(re.match(call, run) for call, _, _ in _RUNNERS)), runs[-1])
        home = here = _within(folder, step.folder)
        if elsewhere := re.search(r" (?:-C|--prefix|--cwd|--dir)[ =](\S+)", line):
            home, line = _within(here, elsewhere[1]), line.replace(elsewhere[0], "")
        for call, files, _ in _RUNNERS:
            tasks = re.findall(r"[^\s,]+", match[1]) if (match := re.match(call, line)) else []
            yield from (
                f"{_within(home, file)}::{task}"
                for task in tasks
                if re.fullmatch(r"\w[\w:./-]*", task)
                for file in files
            )
        for at, word in enumerate(line.split()):
            path = word.partition("::")[0]
            if _SCRIPT.fullmatch(path) or (at == 0 and re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+", path)):
                yield _within(here, path)


def _within(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
