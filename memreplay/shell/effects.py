"""The files that a command's steps read and change, as far as their words show."""

import os
import re
from itertools import pairwise

from memreplay.shell import programs
from memreplay.shell.parse import ShellStep, text_of

TO_THE_END = 10**9  # as the last line of a read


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
