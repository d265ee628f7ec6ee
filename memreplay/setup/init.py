"""`mem init`: where the project goes, and how much of the set-up is still to do."""

import os
from pathlib import Path

import msgspec

import memreplay
from eventlog import git
from memreplay import semantic
from memreplay.clients.known import CLIENTS
from memreplay.clients.site import Site
from memreplay.folder import disk, layout, updating
from memreplay.importing.discovery import discover
from memreplay.render import one_line, plain
from memreplay.setup import install, status
from memreplay.setup.steps import Change
from memreplay.store import places
from memreplay.text.sanitise import first_few

_MODEL = "Optional: `mem embed` adds a small local model, which finds memories that say it in other words."


class Started(msgspec.Struct, frozen=True):
    """`importable` lists what `mem import` could read, and `prompt` is set while the memory is empty.

    `offer` names the sources that are worth importing, and `offered` are their paths. `tip` is about the model.
    """

    root: str
    created: bool
    clients: list[str]
    changes: list[Change]
    warnings: list[str]
    importable: list[str]
    prompt: str | None
    offer: str
    offered: list[str]
    tip: str


def start(named: str | None, *, here: bool, setup: bool) -> Started:
    named = named or os.environ.get("MEM_ROOT")
    folder = Path(os.path.realpath(os.path.expanduser(named or places.working_directory())))
    root = folder if here else _root_for(folder, bool(named))
    if error := places.left_out(places.Places(str(root))):
        raise error  # a new config.toml would stand in the committed one's way
    created = not (root / places.MARKER).is_dir()
    committed = not created and git.ask(root, "ls-files", "--", places.MARKER)
    project = memreplay.open(root) if committed else memreplay.init(root)
    store = project.store

    report = install.Report([], [], [])
    if setup:
        site = Site(store.places)
        usual = install.usual_clients(site)
        # The team has chosen its clients, and a teammate's first command should leave nothing to commit.
        # A project that gets the folder now has that to commit, and its instructions must point there.
        if committed and (chosen := install.wired(site)):
            report = install.add(store, chosen, clone_only=not disk.is_lacking(store))
            if others := [name for name in usual if name not in chosen]:
                report.warnings.append(f"To wire {_titles(others)} too, run `mem setup {' '.join(others)}`.")
        else:
            report = install.add(store, usual)
    updating.create(store)
    warnings = report.warnings
    if not created and root != folder:
        warnings.insert(0, "This folder already belongs to that project. `mem init --here` gives it one of its own.")
    for check in (*status.essentials(store), *status.advice(store)):
        if (warning := f"{check.detail} {check.fix}") not in warnings:
            warnings.append(warning)

    empty = not project.count(scope="project")
    found, new = discover(store)
    importable, paths = [each.path for each in found], list(dict.fromkeys(each.path for each in new))
    offer = f"Found something to import in {first_few(paths)}." if paths else ""
    offered = [str(root / path) for path in paths]
    tip = "" if semantic.is_hybrid(store, None) else _MODEL
    prompt = "Run `mem seed`, and follow the brief that it prints." if empty else None
    return Started(
        str(root), created, report.clients, report.changes, warnings, importable, prompt, offer, offered, tip
    )


def describe(started: Started) -> str:
    marker = os.path.join(started.root, places.MARKER)
    paragraphs = [f"Started this project's memory in {marker}." if started.created else f"Memory is in {marker}."]
    if any(change.action != "unchanged" for change in started.changes):
        changes = install.describe(install.Report(started.clients, started.changes, []))
        paragraphs.append(f"Setting up {_titles(started.clients)}:\n{changes}")
        is_new = started.created or any(change.path == layout.FOLDER for change in started.changes)
        first = "Commit the new files, and restart" if is_new else "Restart"
        paragraphs.append(f"{first} any agent that is running. `mem status` checks the set-up.")
    elif started.clients:
        paragraphs[0] += f" The set-up for {_titles(started.clients)} is in place."
    if started.prompt:
        paragraphs.append(f"The memory is empty. To fill it, give your agent this prompt:\n\n  {started.prompt}")
    if started.offer:
        paragraphs.append(f"{one_line(started.offer)} `mem import PATH` takes one, and `--dry-run` shows it first.")
    return plain("\n\n".join(filter(None, [*paragraphs, started.tip])))


def _root_for(folder: Path, named: bool) -> Path:
    """Return the project that holds `folder`; else the folder if the user named it, or the top of its repository."""
    try:
        return Path(places.find(folder).root)
    except memreplay.NotFoundError as error:
        if not folder.is_dir() or isinstance(error, places.LeftOutError):
            raise
    top, home = places.repository_of(str(folder)), Path.home().resolve()
    if folder == home and not named:
        raise memreplay.InvalidInputError(
            "This is your home folder, where agents' project settings are also your personal ones.",
            "Change to a project's folder, or add --here if you mean it.",
        )
    # A repository at home holds dotfiles, not the projects below it.
    if named or top is None or Path(top) == home:
        return folder
    configs = git.paths(Path(top), "ls-files", ":(glob)*/**/.mem/config.toml", env={"GIT_LITERAL_PATHSPECS": "0"})
    if below := [path.removesuffix("/.mem/config.toml") for path in configs]:
        raise memreplay.InvalidInputError(
            f"This repository already keeps its memory in {first_few(below)}.",
            "Run `mem init` there, or add --here to give this folder a project too.",
        )
    return Path(top)


def _titles(names: list[str]) -> str:
    return ", ".join(CLIENTS[name].title for name in names)
