"""Wiring clients and the git hook, and taking them out again."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, StorageError
from memreplay.clients.known import CLIENTS
from memreplay.clients.site import Site
from memreplay.folder import disk, updating
from memreplay.folder.layout import FOLDER
from memreplay.project import Project
from memreplay.setup import git_hook, program
from memreplay.setup.json_parts import Hooks, Server
from memreplay.setup.steps import Change, Step, Wiring, carry_out, is_present, take_back
from memreplay.setup.toml_parts import TomlServer
from memreplay.setup.wirings import LOCAL_SETTINGS, WIRINGS
from memreplay.store.atomic import write_whole
from memreplay.store.store import Store
from memreplay.values.choices import suggestion

_RECORD = "setup.json"
_SPELLINGS = {"claudecode": "claude", "codexcli": "codex", "geminicli": "gemini", "copilotcli": "copilot"}


class Report(msgspec.Struct, frozen=True):
    clients: list[str]
    changes: list[Change]
    warnings: list[str]


class Remembered(msgspec.Struct):
    """What a clone remembers of a project's set-up."""

    personal: list[str] = []  # the clients that are wired in the user's own settings
    local: bool = False  # whether the project relies on the clone's local settings


def remembered(clone_folder: str | Path) -> Remembered:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(Path(clone_folder, _RECORD).read_bytes(), type=Remembered)
    return Remembered()


def _remember(clone_folder: str, record: Remembered) -> None:
    if record != remembered(clone_folder):
        write_whole(Path(clone_folder, _RECORD), msgspec.json.encode(record))


def wired(site: Site) -> list[str]:
    """Return the clients whose committed files start mem. A file that two of them read does not say which."""
    starters = {
        name: [step for step in wiring(site).steps() if step.reach == "shared" and starts_mem(step)]
        for name, wiring in WIRINGS.items()
    }
    readers = Counter(path for steps in starters.values() for path in {step.path for step in steps})
    present = {name: [readers[step.path] for step in steps if is_present(step)] for name, steps in starters.items()}
    found = [name for name in present if 1 in present[name]]
    servers = {name: starters[name][0].path for name in present if 2 in present[name]}
    if servers and servers.keys().isdisjoint(found):  # one of the two has lost its server, or git ignores that
        ignored = git.ignored(site.root, list(servers.values()))
        found.append(max(servers, key=lambda name: servers[name] in ignored or servers[name].exists()))
    return found


def starts_mem(step: Step) -> bool:
    return isinstance(step.part, Server | TomlServer | Hooks) or step.part.what == "hooks"


def usual_clients(site: Site) -> list[str]:
    wanted = {"claude", *wired(site)}
    return [name for name, wiring in WIRINGS.items() if name in wanted or site.first(*wiring.signs)]


def steps_for(site: Site, names: Sequence[str], personal: bool) -> list[Step]:
    return [step for name in names for step in WIRINGS[name](site, program.path() if personal else "mem").steps()]


def set_up(project: Project, names: Sequence[str], *, undo: bool, personal: bool, dry_run: bool) -> Report:
    """`mem setup`. With no names, add the usual clients, or take out all."""
    meant, store = set(), project.store
    for typed in names:
        word = re.sub(r"[\s_-]", "", typed.lower())
        if (name := _SPELLINGS.get(word, word)) not in CLIENTS:
            raise InvalidInputError(f"{typed[:60]!r} is not a client that mem can set up.", suggestion(name, CLIENTS))
        meant.add(name)
    chosen = [name for name in CLIENTS if name in meant]
    if undo:
        return remove(store, chosen or list(CLIENTS), personal=personal, dry_run=dry_run)
    return add(store, chosen or usual_clients(Site(store.places)), personal=personal, dry_run=dry_run)


def add(
    store: Store, names: Sequence[str], *, personal: bool = False, clone_only: bool = False, dry_run: bool = False
) -> Report:
    """Wire these clients and the git hook. With `clone_only`, write only what git does not clone."""
    site, known = Site(store.places), remembered(store.places.clone_folder)
    steps = steps_for(site, names, personal)
    if clone_only:
        ignored = git.ignored(site.root, [step.path for step in steps if step.reach == "shared"])
        steps = [step for step in steps if step.reach != "shared" or step.path in ignored]
    uses_local = any(step.reach == "clone" for step in steps)
    if personal and uses_local and git.ask(site.checkout, "ls-files", "--", LOCAL_SETTINGS):
        raise InvalidInputError(
            f"{LOCAL_SETTINGS} is committed, so it cannot hold a path of this machine.",
            f"Run `git rm --cached {LOCAL_SETTINGS}` first.",
        )

    hidden = _hidden(site)
    changes = carry_out(steps, dry_run)
    known.local |= uses_local
    if personal:
        known.personal = sorted({*known.personal, *names})
    if disk.is_lacking(store):
        changes.append(Change(FOLDER, "created", ["each memory as Markdown"]))
    if not dry_run:
        _remember(store.places.clone_folder, known)
        updating.create(store)

    hook, warnings = _git_hook(store, dry_run, adding=True)
    warnings += [each for each in _hidden(site) if each not in hidden]
    if (problem := program.path_problem()) and not set(names) <= set(known.personal):
        warnings.append(f"{problem} {program.PATH_FIX}")
    if not personal and (clone_only or any(change.action in ("created", "updated") for change in changes)):
        warnings += [WIRINGS[name].advice for name in names]
    return Report(list(names), changes + hook, warnings)


def _hidden(site: Site) -> list[str]:
    """Say which of the user's instructions a client in use passes over, as it may once another's file is there."""
    return [
        f"{client.title} no longer reads {kind}, since it prefers AGENTS.md. Copy there what it should still read."
        for name, client in CLIENTS.items()
        if site.first(*WIRINGS[name].signs)
        for kind in client.loads
        if site.text(kind) and kind != "AGENTS.md" and client.hides(kind, site.text)
    ]


def remove(store: Store, names: Sequence[str], *, personal: bool = False, dry_run: bool = False) -> Report:
    """Take out these clients. What they share with another stays, and so does the git hook until the last one goes."""
    site, folder = Site(store.places), Path(store.places.clone_folder)
    known = remembered(folder)
    were_personal = [name for name in names if name in known.personal]
    known.personal = [name for name in known.personal if name not in names]
    staying = [name for name in wired(site) if personal or name not in names]
    kept = steps_for(site, staying, False) + steps_for(site, known.personal, True)
    known.local = any(step.reach == "clone" for step in kept)

    steps = steps_for(site, names, True)
    if not personal:
        steps = steps_for(site, names, False) + [step for step in steps if step.reach == "clone"]
        # The instructions can have gone to any file that a client loads.
        files = {kind for client in CLIENTS.values() for kind in client.loads if kind.endswith(".md")}
        steps += [step for name in sorted({*files, ".claude/CLAUDE.md"}) for step in Wiring(site).instruct(name)]
    if store.places.top and any(remembered(other).local for other in folder.parent.glob("*") if other != folder):
        kept += [step for step in steps if step.reach == "clone"]  # another project of the repository relies on them
    needed = {(os.path.realpath(step.path), step.part.what) for step in kept}
    unneeded = [step for step in steps if (os.path.realpath(step.path), step.part.what) not in needed]
    changes = take_back(unneeded, dry_run)
    if not dry_run:
        _remember(store.places.clone_folder, known)
    hook, warnings = ([], []) if staying or known.personal else _git_hook(store, dry_run, adding=False)
    if were_personal and not personal:
        warnings.append("Your personal settings still start mem. `mem setup --personal --remove` takes it out of them.")
    return Report(list(names), [change for change in changes + hook if change.action != "unchanged"], warnings)


def describe(report: Report, dry_run: bool = False) -> str:
    lines = []
    changed = [change for change in report.changes if change.action != "unchanged"]
    width = max((len(change.path) for change in changed), default=0)
    for change in changed:
        lines.append(f"{change.action:<8} {change.path:<{width}}  {change.problem or ', '.join(change.what)}")
        if change.add:
            lines += ["  Correct that and run `mem setup`, or add this by hand:"]
            lines += [f"    {line}".rstrip() for line in change.add.splitlines()]
    if not changed:
        return "Nothing to change."
    return "\n".join([*lines, "Nothing was written: this is a dry run."] if dry_run else lines)


def _git_hook(store: Store, dry_run: bool, *, adding: bool) -> tuple[list[Change], list[str]]:
    what = ["commits new memories with the code"]
    try:
        existed = os.path.exists(git_hook.inspect(store).path or "")
        hook = (git_hook.install if adding else git_hook.remove)(store, dry_run)
    except StorageError as error:
        return [Change("the pre-commit hook", "skipped", what, str(error))], []
    if not hook.path or hook.advice:
        return [], [hook.advice] if hook.advice else []
    path = Path(hook.path)
    name = path.relative_to(store.root).as_posix() if path.is_relative_to(store.root) else str(path)
    if not hook.changed:
        return [Change(name, "unchanged", what)], []
    return [Change(name, "created" if not existed else "updated" if path.exists() else "deleted", what)], []
