"""The commands that a package.json, a Makefile or a justfile defines. They are read as text, and never run."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from eventlog.errors import InvalidInputError, MemError
from memreplay.importing import formats
from memreplay.importing.formats.objects import objects
from memreplay.importing.sources import Record, SourceFile
from memreplay.shell.effects import check_of
from memreplay.shell.parse import steps
from memreplay.shell.programs import LOCK_FILES
from memreplay.staleness.tasks import NEEDS
from memreplay.text.sanitise import clip, one_line
from memreplay.text.secrets import redact

_MOST_ALIKE = 3
_NAME = re.compile(r"\w[\w:./@+-]*")  # any other would need quotes in a shell

# A task such as `clean-build` or `test_db_reset` is named like a check, but removes or changes things.
_CHORES = re.compile(r"(?i)(?<![a-z])(?:clean|update|upgrade|reset|drop|(?:un)?install|remove|prod|(?:down|stop|rm)\b)")
_SHIPPING_NAME = re.compile(r"\b(?:pre|post)?(?:deploy|publish|releas|upload|push|ship\b|promote|rollout|bump|pypi)")
_SHIPPING = re.compile(
    r"(?i)(?<!--)(?<!--no-)(?<!pre-)(?<!target/)(?<![a-z])(?:deploy|publish|release|upload|push|rollout)(?![a-z])"
    r"|--(?:push|publish|deploy|upload)\b|--prod\b(?!uction)"
    r"|\b(?:gh-pages|ghp-import|goreleaser|ansible-playbook|vercel|scp|ssh|np|rsync [^\n]*\w(?=:)|docker login"
    r"|(?:kubectl|terraform|tofu|pulumi|helm|s3|gsutil)\)? [^\n]*\b"
    r"(?:apply|up|upgrade|install|sync|rsync|cp|destroy))\b"
)
_SAYS_IT_SHIPS = re.compile(r"(?i)(?:^|\band |\bthen |, )(?:deploy|publish|release|upload|push)(?:e?s)?\b")

_REFUSAL = re.compile(r"echo [^&;]*(?:&&|;) *exit [1-9]\d*")  # such as the script that `npm init` writes
_MOST_NAMES = 50  # of one rule; more are a list of files
_TARGET = re.compile(r"([^\s#:=][^#:=]*)::?(?![:=])([^#;]*)(?:;([^#]*))?(?:#+ *(.*))?")
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.MULTILINE)
_RECIPE = re.compile(r"""@?([A-Za-z_][\w-]*)((?:"[^"]*"|'[^']*'|[^:"'])*):(?!=)([^#]*)(?:#.*)?""")


class Task(NamedTuple):
    """`does` is the shell that it runs, and `needs` the tasks that run with it. `shown` stands in for a description.

    One that is not `offered`, such as a hook or a private recipe, matters only for what it makes others do.
    """

    name: str
    command: str
    line: int
    does: str
    needs: Sequence[str]
    description: str
    shown: str
    offered: bool


def read_tasks(source: SourceFile) -> Iterator[Record]:
    """A task is offered if it has a description or is a check, as hooks know them, unless it is a chore or ships."""
    if not source.inside:
        raise InvalidInputError("Its commands run outside this project.", "Import it in the project that has it.")
    if not (runner := formats.runner(source.name)):
        raise InvalidInputError("Its name does not say what runs it.", "Name a package.json, Makefile or justfile.")
    tasks = list(_READERS[runner](source))
    shipping = _shipping([*_defined_beside(source), *tasks])
    tasks = [task for task in tasks if task.offered and _NAME.fullmatch(task.name) and task.command not in shipping]
    tasks = [task for task in tasks if not _CHORES.search(task.name)]
    # Thirty scripts such as `test:cookies`, with nothing to tell them apart, would bury `npm test`.
    alike = Counter(task.name.partition(":")[0] for task in tasks if not task.description)
    for task in tasks:
        is_crowded = ":" in task.name and alike[task.name.partition(":")[0]] > _MOST_ALIKE
        if task.description or (check_of(steps(task.command)[0]) and not is_crowded):
            purpose = clip(one_line(redact(task.description or task.shown)[0]), 200)
            fields = {"title": task.command, "purpose": purpose, "folder": source.place.rpartition("/")[0]}
            need = f"{NEEDS}{source.place}::{task.name}"
            yield Record(task.line, {"type": "verified_command", **fields}, state={"anchors": [need]})


def _defined_beside(source: SourceFile) -> list[Task]:
    """Return the tasks of every runner in a file's folder, since each may call the others."""
    tasks: list[Task] = []
    for name in sorted(os.listdir(source.path.parent)):
        if (runner := formats.runner(name)) and os.path.isfile(source.path.with_name(name)):
            with suppress(MemError):  # it is named when it is imported itself
                tasks += _READERS[runner](source.beside(name))
    return tasks


def _shipping(tasks: Sequence[Task]) -> set[str]:
    """Return the commands of the tasks that deploy or publish, or that name one which does, whatever would run it.

    In doubt a task ships: one that is left out costs little.
    """
    callers, waiting = defaultdict(list), []
    for task in tasks:
        for word in {*task.needs, *re.findall(r"[\w.][\w:./-]*\*?", task.does)}:
            callers[word].append(task)
        names = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", " ".join([task.name, *task.needs])).lower()
        if _SHIPPING_NAME.search(names) or _SAYS_IT_SHIPS.search(task.description) or _SHIPPING.search(task.does):
            waiting.append(task)
    for task in waiting:  # which grows
        patterns = (f"{task.name[:at]}*" for at in range(len(task.name[:100]) + 1))  # `run-s build:*` runs `build:site`
        waiting += [caller for word in (task.name, *patterns) for caller in callers.pop(word, ())]
    return {task.command for task in waiting}


def _scripts(source: SourceFile) -> Iterator[Task]:
    package = next((each for _, each in objects(source, whole=True)), {})
    if not isinstance(scripts := package.get("scripts"), dict):
        return
    manager = str(package.get("packageManager")).partition("@")[0]
    if manager not in LOCK_FILES.values():
        locks = (up / lock for up in source.path.parents if up.is_relative_to(source.root) for lock in LOCK_FILES)
        manager = next((LOCK_FILES[lock.name] for lock in locks if os.path.isfile(lock)), "npm")
    before, _, after = source.text.partition('"scripts"')
    numbered = list(enumerate(after.split("\n"), start=before.count("\n") + 1))
    lines = {key: number for number, line in reversed(numbered) for key in re.findall(r'"([^"]*)"\s*:', line)}
    for name, does in scripts.items():
        if isinstance(does, str) and does.strip() and not _REFUSAL.fullmatch(does):
            is_short = name in ("test", "start") and manager != "bun"  # `bun test` is bun's own runner
            is_hook = name.startswith(("pre", "post")) and re.sub("^(?:pre|post)", "", name) in scripts
            command = f"{manager} {name}" if is_short else f"{manager} run {name}"
            hooks = [hook for hook in (f"pre{name}", f"post{name}") if hook in scripts]
            yield Task(name, command, lines.get(name, 1), does, hooks, "", shown=does, offered=not is_hook)


def _targets(source: SourceFile) -> Iterator[Task]:
    """A description follows `##`, on the target's line or above it."""
    variables = dict(_VARIABLE.findall(source.text))
    for line, above, head, body in _rules(source.text, indents="\t"):
        if not (match := _TARGET.fullmatch(head)) or "=" in match[2]:
            continue
        recipe = "\n".join(filter(None, [match[3], *body])).strip()
        does = re.sub(r"\$[({](\w+)[)}]", lambda each: f"{each[1]} {variables.get(each[1], '')[:500]}", recipe)
        comment = " ".join(each.lstrip("# ") for each in above if each.startswith("##"))
        needs, shown = match[2].split(), _comment(above) or _in_a_line(recipe) or match[2]
        for name in match[1].split()[:_MOST_NAMES]:
            description = _worded(match[4] or re.sub(rf"^{re.escape(name)} *[:-] *", "", comment))
            offered = bool(re.fullmatch(r"[A-Za-z][\w-]*", name)) and name != "help"  # others are files
            yield Task(name, f"make {name}", line, does, needs, description, shown, offered)


def _recipes(source: SourceFile) -> Iterator[Task]:
    """A recipe that is private, asks to be confirmed or needs an argument is not offered."""
    for line, above, head, body in _rules(source.text, indents=" \t"):
        if not (match := _RECIPE.fullmatch(head)):
            continue
        name, attributes = match[1], " ".join(each for each in above if each.startswith("["))
        parameters = re.sub(r"""=(?:"[^"]*"|'[^']*'|\([^)]*\)|\S*)""", "=", match[2]).split()
        offered = all(each.startswith("*") or each.endswith("=") for each in parameters)
        offered = offered and name != "default" and name[0] != "_" and not re.search("private|confirm", attributes)
        doc = re.search(r"""\bdoc(?:\(|: *)(["'])(.*?)\1""", attributes)
        description, needs, does = doc[2] if doc else _comment(above), re.findall(r"[\w-]+", match[3]), "\n".join(body)
        yield Task(name, f"just {name}", line, does, needs, description, _in_a_line(does) or match[3], offered)


def _in_a_line(recipe: str) -> str:
    return "; ".join(line.lstrip("@-") for line in recipe.split("\n"))


def _rules(text: str, indents: str) -> list[tuple[int, list[str], str, list[str]]]:
    """Return each line that is not indented: its number, the comments and attributes above it, and its body."""
    found: list[tuple[int, list[str], str, list[str]]] = []
    above: list[str] = []
    number, defining = 1, False
    for typed in re.split(r"(?<!\\)\n", text):
        line = " ".join(part.strip() for part in typed.split("\\\n"))
        if defining or line.startswith("define "):
            defining = line != "endef"
        elif not line:
            above = []
        elif typed[0] in indents:
            if found and line[0] != "#":
                found[-1][3].append(line)
        elif line[0] in "#[":
            above.append(line)
        elif not re.match(r"\.PHONY|(?:ifn?eq|ifn?def|else|endif)\b", line):
            found.append((number, above, line, []))
            above = []
        number += typed.count("\n") + 1
    return found


def _comment(above: list[str]) -> str:
    return _worded(" ".join(line.lstrip("# ") for line in above if line.startswith("#")))


def _worded(comment: str) -> str:
    """A row of dashes or the like heads a part of the file, and describes nothing."""
    return "" if re.search(r"[-=*#~]{3}|^@", comment) else comment.strip()


_READERS = {"npm": _scripts, "make": _targets, "just": _recipes}
