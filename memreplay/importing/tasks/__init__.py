"""The commands that a repository defines for its task runners and its CI. They are read as text, and never run."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from eventlog.errors import InvalidInputError, MemError
from memreplay.importing import formats
from memreplay.importing.records import Record
from memreplay.importing.sources import Source
from memreplay.importing.tasks import purposes, python, runners, workflows
from memreplay.importing.tasks.task import Task
from memreplay.values.secrets import redact
from projections.plain import clip, one_line

_READERS: dict[str, Callable[[Source], Iterator[Task]]] = {
    "package": runners.scripts,
    "make": runners.targets,
    "just": runners.recipes,
    "tox": python.tox_ini,
    "toml": python.toml,
    "nox": python.sessions,
    "workflow": workflows.steps,
}
_MAIN_TESTS = ("test", "tests", "py", "pytest")
_NAME = re.compile(r"(?:\w[\w:./@+-]*)?")  # any other would need quotes in a shell


def read(source: Source) -> Iterator[Record]:
    """A task is offered if its purpose is known, from its name or its description, and it ships nothing."""
    runner = formats.runner(source.name)
    if not source.inside:
        raise InvalidInputError("Its commands run outside this project.", "Import it in the project that has it.")
    if not runner:
        raise InvalidInputError(
            "Its name does not say what runs it.", "Name a package.json, Makefile, justfile, tox or nox file."
        )
    tasks = list(_READERS[runner](source))
    home = "" if runner == "workflow" else source.place.rpartition("/")[0]
    shipping: dict[str, set[str]] = {}
    for task in tasks:
        if task.folder not in shipping:
            beside = _defined_in(source.beside(f"../../{task.folder}/-") if runner == "workflow" else source)
            shipping[task.folder] = purposes.shipping([*beside, *tasks])
        purpose = task.purpose or purposes.of_name(task.name)
        if not task.offered or not (purpose or task.description) or not _NAME.fullmatch(task.name):
            continue
        if purposes.is_chore(task.name) or task.command in shipping[task.folder]:
            continue
        fields = {"type": "verified_command", "title": task.command, "body": task.remark}
        fields["purpose"] = _worded(purpose, task)
        yield Record(task.line, fields | {"folder": "/".join(filter(None, [home, task.folder]))})


def _worded(purpose: str, task: Task) -> str:
    """Of a project's many kinds of test, the main one should answer "run the tests"."""
    detail = clip(one_line(redact(task.description or task.shown)[0]), 200)
    if purpose == purposes.TESTS and task.name in _MAIN_TESTS:
        purpose = f"{purpose} (the main test suite)"
    elif task.description and (
        purpose == purposes.TESTS or set(purpose.lower().split()) <= set(detail.lower().split())
    ):
        purpose = ""  # the description says it better
    return ": ".join(filter(None, [purpose, detail]))


def _defined_in(neighbour: Source) -> list[Task]:
    """Return the tasks of every runner in a file's folder, since each may call the others."""
    tasks: list[Task] = []
    for name in sorted(os.listdir(neighbour.path.parent)) if os.path.isdir(neighbour.path.parent) else ():
        if (runner := formats.runner(name)) and os.path.isfile(neighbour.path.with_name(name)):
            with suppress(MemError):  # it is named when it is imported itself
                tasks += _READERS[runner](neighbour.beside(name))
    return tasks
