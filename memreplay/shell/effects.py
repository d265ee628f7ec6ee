"""What a command's steps do, as far as their words show: the files that they read and change, and the checks."""

import os
import re
from itertools import pairwise

from memreplay.shell import programs
from memreplay.shell.parse import ShellStep, text_of

TO_THE_END = 10**9  # as the last line of a read
_LONGEST = 300  # a title's limit

_CHECKERS = (
    "pytest py.test unittest tox nox mypy pyright basedpyright flake8 pylint lint-imports tsc vue-tsc jest vitest "
    "mocha ava eslint stylelint oxlint rspec rubocop phpunit pest phpstan psalm golangci-lint staticcheck ctest "
    "shellcheck swiftlint hadolint clang-tidy xcodebuild"
)
_HAVE_GOALS = (
    "deno cargo go dotnet mix swift zig bazel stack cabal composer flutter dart meson turbo nx biome playwright vite "
    "next ng uv poetry hatch ruff manage.py artisan"
)
_GOAL = r"(?:.*[:_-])?(?:tests?|build|lint|check|type-?check|clippy|vet|verify|compile|nextest|analyze|spec)(?:[:_].+)?"
_OTHERS = (
    r"(?:cmake --build|pre-commit run|node --test|(?:run[-_]?)?(?:tests?|build|lint|check)\.(?:sh|py))(?: |$)"
    r"|(?:ruff format|black|isort|prettier|cargo fmt) .*--check"
)
_NOT_A_RUN = ("-h", "-V", "--version", "--co", "--collect-only", "--init", "--if-present")


class Read:
    """A file is read with a tool: the first and last line, or all of it. Paths are as the client gave them."""

    def __init__(self, path: str, lines: tuple[int, int] | None = None) -> None:
        self.path = path
        self.lines = lines


class FileChange:
    """One file of an edit: the text that goes and the text that comes.

    `whole` says that `new` is all of the file, and `gone` that the file is deleted or moved away.
    """

    def __init__(self, path: str, old: str = "", new: str = "", *, whole: bool = False, gone: bool = False) -> None:
        self.path = path
        self.old = old
        self.new = new
        self.whole = whole
        self.gone = gone


def reads(steps: list[ShellStep]) -> list[Read]:
    """A range that `sed` or `head` takes from a pipe belongs to the file that the step before it shows."""
    shown: list[Read] = []
    piped: list[Read] = []
    for step in steps:
        program, *arguments = programs.unwrapped(step.words)
        if [program, *arguments[:1]] == ["git", "show"] and not step.target:
            shown += (piped := [Read(word.partition(":")[2]) for word in arguments if ":" in word and word[0] != "-"])
            continue
        if program not in programs.VIEWERS or step.target or not programs.only_looks(step.words):
            piped = []
            continue
        text, lines = " ".join(arguments), None
        if program == "sed" and (ranges := re.findall(r"(\d{1,9})(?:,(\d{1,9}|\$))?p", text[:1000])):
            ends = [TO_THE_END if last == "$" else int(last or first) for first, last in ranges]
            lines = max(1, min(int(first) for first, _ in ranges)), max(ends)
        elif program == "head":
            lines = 1, int(count[1]) if (count := re.search(r"(?:^| )-(?:n ?)?(\d{1,9})", text)) else 10
        names = [word for word in arguments if word[:1] != "-" and not word.isdigit()]
        if not (names := names[1:] if program in ("sed", "awk") else names):
            for read in piped:
                read.lines = lines or read.lines
        piped = [Read(os.path.join(step.folder, name), lines) for name in names]
        shown += piped
    return shown


def changes(steps: list[ShellStep]) -> list[FileChange]:
    found: list[FileChange] = []
    for step in steps:
        own = _changed_by(step)
        if step.target:
            own.append(FileChange(step.target, "", text_of(step), whole=not step.appends))
        for change in own:
            change.path = os.path.join(step.folder, change.path)
        found += own
    return found


def may_write(steps: list[ShellStep]) -> bool:
    """Whether it may have changed files that its words do not name."""
    return any(word in ("--fix", "--write", "patch", "apply") for step in steps for word in step.words)


def _changed_by(step: ShellStep) -> list[FileChange]:
    program, *arguments = run = programs.unwrapped(step.words)
    if program == "git" and "--cached" not in arguments:
        program, *arguments = run[programs.verb_at(run) :] or [""]
    names = [word for word in arguments if word and word[0] != "-"]
    if not names or programs.only_looks(step.words):
        return []
    if programs.edits_in_place(run):
        scripts = [script for flag, script in pairwise(arguments) if flag == "-e"] or names[:1]
        edits = [(each.split(each[1:2])[1:3] if re.match(r"s\W.*", each) else ["", each]) + [""] for each in scripts]
        return [FileChange(name, old, new) for name in names if name not in scripts for old, new, *_ in edits]
    if program in ("rm", "unlink"):
        return [FileChange(name, gone=True) for name in names]
    if program in ("mv", "cp"):
        return [*(FileChange(name, gone=True) for name in names[:-1] if program == "mv"), FileChange(names[-1])]
    if program in ("tee", "touch"):
        return [FileChange(name, "", step.input, whole=program == "tee" and "-a" not in arguments) for name in names]
    return []


def checks_in(steps: list[ShellStep], passed: bool, cwd: str) -> list[tuple[str, str]]:
    """Return each check as it was typed, with its folder.

    Success proves every step that is joined by `&&`. A failure could be any step's, so it needs there to be one.
    """
    is_a_chain = all(step.then == "&&" for step in steps[:-1]) and all(step.then in ("", "\n") for step in steps[-1:])
    if not (steps and is_a_chain and all(step.is_plain and not step.target for step in steps)):
        return []
    folder: str | None = cwd
    if steps[0].words[0] == "cd" and steps[1:]:
        folder, steps = _folder_after(steps[1].folder, cwd), steps[1:]
    setup: list[str] = []
    while steps and steps[0].words[0] in ("source", ".", "export"):
        setup, steps = [*setup, " ".join(steps[0].typed)], steps[1:]
    if folder is None or (not passed and len(steps) != 1):
        return []
    checks = []
    for step in steps:
        text = " && ".join([*setup, " ".join(step.typed)])
        if not check_of(step) or len(text) > _LONGEST or not text.isprintable():
            break  # what follows may have passed only because of this step
        checks.append((text, folder))
    return checks


def check_of(step: ShellStep) -> str:
    """Name the check that a step runs, without the paths and options by which an agent narrows it; or nothing."""
    if any(word in _NOT_A_RUN or word.startswith(("--list", "--watch")) for word in step.words):
        return ""
    if step.words[:1] in (["!"], ["ssh"]) or programs.only_looks(step.words):
        return ""
    return next(filter(None, (_check(programs.spelled_out(run)) for run in programs.layers(step.words))), "")


def _check(run: list[str]) -> str:
    program, *arguments = run
    if program in _CHECKERS.split():
        environments = [
            value for flag, value in pairwise(arguments) if flag in ("-e", "-s") and program in ("tox", "nox")
        ]
        return " ".join([program, *environments])
    values = {at + 1 for at, word in enumerate(arguments) if word in ("-C", "-w", "-p", "-j", "--filter", "--prefix")}
    words = [word for at, word in enumerate(arguments) if at not in values and word[:1] not in "-+" and "=" not in word]
    goals = [word for word in words if word not in ("run", "clean")]
    if program in programs.TASK_LISTS:  # every task is run, so `make test deploy` is no check
        is_check = all(re.fullmatch(_GOAL, goal) or "/" in goal for goal in goals)
        return (
            " ".join([program, *goals]) if is_check and (goals or (program in ("make", "ninja") and not words)) else ""
        )
    if program in (*_HAVE_GOALS.split(), *programs.PACKAGE_MANAGERS) and goals and re.fullmatch(_GOAL, goals[0]):
        return f"{program} {goals[0]}"
    return program if any("." in word or "-" in word for word in run) and re.match(_OTHERS, " ".join(run)) else ""


def _folder_after(target: str, cwd: str) -> str | None:
    """A client reports its folder from before the command or from after it. Return None if that matters here."""
    target = os.path.normpath(target)
    if os.path.isabs(target) or target == ".":
        return os.path.normpath(os.path.join(cwd, target))
    arrived, ahead = cwd.endswith(os.sep + target), os.path.isdir(os.path.join(cwd, target))
    if arrived == ahead or target.startswith(".."):
        return None
    return cwd if arrived else os.path.join(cwd, target)
