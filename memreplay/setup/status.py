"""`mem status`: whether the log, its place in git and the agents' set-up are in order, and the safe repairs."""

import json
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

import msgspec

import memreplay
from eventlog import git
from eventlog.logs import PROJECT_LOG
from memreplay.clients.site import Site
from memreplay.folder import disk, updating
from memreplay.folder.layout import FOLDER
from memreplay.folder.survey import summary
from memreplay.render import counted, one_line, place
from memreplay.repository import recovery
from memreplay.repository.branches import git_states
from memreplay.setup import git_hook, install, program
from memreplay.setup.steps import Change, Step, carry_out, is_present
from memreplay.setup.wirings import WIRINGS
from memreplay.store import sessions
from memreplay.store.places import Places, left_out
from memreplay.store.store import Caller, Store
from projections import queries

State = Literal["ok", "note", "fault"]
_MOST_PROBLEMS = 3
_MEND_LOG = 'Restore such a file from git or correct it, then run `mem replay`. `mem query "FROM problems"` lists all.'
# Builds that take every file that git tracks: the files that set one up, what in them shows such a build, what shows
# that its author chose the files or publishes nothing, and the way out.
_SDIST = r"Private ::|\.sdist\][^[]*include"
_BUILDS = (
    (
        ("package.json", ".npmignore", ".mem/.npmignore"),
        r'"version"',
        r'(?m)"private"\s*:\s*true|"files"\s*:|^\*\s*$',
        "Put a line `*` in .mem/.npmignore.",
    ),
    (("pyproject.toml",), r"hatchling|scikit.build|maturin", _SDIST, "Add `.mem` to the sdist's `exclude` there."),
    (("pyproject.toml", "MANIFEST.in"), r"setuptools.scm", _SDIST, "Add `prune .mem` to MANIFEST.in."),
    (("Cargo.toml",), r"\[package\]", r"(?m)^(?:publish *= *false|include *=)", 'Add `exclude = [".mem"]` there.'),
)
_REWRITING = ("filter", "working-tree-encoding", "ident")  # the attributes by which git stores other bytes, as LFS does
_PROGRAM = r"""["']((?:[A-Za-z]:)?/[^"']*?/mem(?:\.exe)?)(?:["']| hook\b)"""


class Diagnosis(msgspec.Struct, frozen=True):
    """A note needs no repair. `fixable` marks what `mem status --fix` puts right."""

    name: str
    state: State
    detail: str
    fix: str = ""
    fixable: bool = False


def project_checks(store: Store) -> Iterator[Diagnosis]:
    if problems := store.cache.read(queries.problems):
        logs = {"project": PROJECT_LOG, "local": store.places.log("local"), "global": store.places.log("global")}
        bad = (f"{place(os.path.join(logs[p.scope], p.file), p.line)} ({p.cause})" for p in problems[:_MOST_PROBLEMS])
        yield Diagnosis("log", "fault", f"Skipped {counted(len(problems), 'bad line')}: {'; '.join(bad)}.", _MEND_LOG)
    else:
        totals = store.cache.read(queries.totals)
        size = f"{counted(totals.memories, 'memory', 'memories')} from {counted(totals.events, 'event')}"
        yield Diagnosis("log", "ok", f"The project has {size}.")
    if count := len(recovery.rewritten(store)):
        detail = f"Something rewrote or emptied the log files of {counted(count, 'memory', 'memories')}."
        yield Diagnosis("copies", "fault", detail, "`mem recover` lists them, and `mem recover ID` restores one.")
    yield from _folder(store)
    # A read has just brought the cache up to date, unless it fell back on a copy in memory.
    if (path := store.cache.path) and path.is_file() and os.access(path, os.R_OK | os.W_OK):
        yield Diagnosis("cache", "ok", f"{path} ({path.stat().st_size / 2**20:.1f} MiB).")
    else:
        detail = f"{path} cannot be written, so every command replays the whole log."
        yield Diagnosis("cache", "fault", detail, f"Delete {store.places.cache_folder}, or correct its permissions.")
    yield from [*_settings(store), *(_obstacles(store) or [_uncommitted(store)]), *advice(store)]
    if conflicts := store.cache.read(queries.conflicts):
        detail = f"{counted(len(conflicts), 'field')} changed in two ways at once."
        yield Diagnosis("conflicts", "fault", detail, "Run `mem conflicts` to see the sides and pick one.")
    else:
        yield Diagnosis("conflicts", "ok", "None.")


def _uncommitted(store: Store) -> Diagnosis:
    if not store.places.top:
        detail = "This is not a git repository, so memory stays here."
        return Diagnosis("git", "note", detail, "Run `git init` to share it.")
    if count := sum(state == "uncommitted" for state in git_states(store).values()):
        detail = f"{counted(count, 'memory has', 'memories have')} uncommitted events."
        return Diagnosis("git", "note", detail, "Commit them with your code, or alone with `mem commit`.")
    return Diagnosis("git", "ok", "Every event is committed.")


def essentials(store: Store) -> list[Diagnosis]:
    """The faults that are quick to find, and that would otherwise go unnoticed."""
    return [*_settings(store), *_obstacles(store)]


def advice(store: Store) -> Iterator[Diagnosis]:
    """Where the memory would travel wrongly. A session need not hear of it, so it is not among the essentials."""
    samples = (f"{PROJECT_LOG}/2000-01/0.jsonl", f"{FOLDER}/a.md")
    fields = (git.ask(store.root, "check-attr", "-z", *_REWRITING, "--", *samples) or "").split("\0")
    attributes = zip(fields[1::3], fields[2::3], strict=False)
    for name in sorted({name for name, value in attributes if value not in ("unspecified", "unset")}):
        detail = f"Git's `{name}` attribute changes how .mem is stored."
        yield Diagnosis("git", "fault", detail, f"Put a line `* !{name}` in .mem/.gitattributes.")
    for names, builds, chosen, fix in _BUILDS:
        text = b"\n".join(filter(None, store.contents(names))).decode(errors="replace")
        if re.search(builds, text) and not re.search(rf"{chosen}|\.mem\b", text):
            yield Diagnosis("tools", "note", f"A package built from {names[0]} would publish .mem.", fix)
    [config] = store.contents([".pre-commit-config.yaml"])
    if config and b".mem" not in config:
        detail = "If .pre-commit-config.yaml fixes spelling, it rewrites the log."
        yield Diagnosis("tools", "note", detail, r"Add `exclude: (^|/)\.mem/` there.")


def _folder(store: Store) -> list[Diagnosis]:
    if not store.config.folder:
        return []
    if link := disk.link(store):
        return [Diagnosis("folder", "fault", f"{link} is a symbolic link, which mem does not follow.", "Remove it.")]
    if disk.is_lacking(store):
        return [Diagnosis("folder", "note", f"There is no {FOLDER} for readers without mem.", "Run `mem init`.", True)]
    proposals, outdated = updating.review(store)
    found = [Diagnosis("folder", "note", summary(proposals))] if proposals else []
    if outdated:
        detail = f"{FOLDER} is behind the log in {counted(len(outdated), 'file')}."
        found.append(Diagnosis("folder", "fault", detail, "Run `mem replay`.", fixable=True))
    return found or [Diagnosis("folder", "ok", f"{FOLDER} agrees with the log.")]


def _settings(store: Store) -> list[Diagnosis]:
    return [Diagnosis("settings", "fault", fault.problem, fault.fix) for fault in store.settings.faults]


def _obstacles(store: Store) -> list[Diagnosis]:
    """What keeps the team's memories from this checkout, or its own from the team."""
    if not store.places.top:
        return []
    errors = (git.refusal(store.root), left_out(store.places), store.ignores_log())
    return [Diagnosis("git", "fault", error.problem, error.fix) for error in errors if error]


class Status(msgspec.Struct, frozen=True):
    """`why` says how this project came to be the one in use."""

    root: str
    why: str
    logs: dict[str, str]
    healthy: bool
    checks: list[Diagnosis]
    fixed: list[Change]


def examine(project: memreplay.Project, *, named: bool, fix: bool) -> Status:
    store = project.store
    fixed = repair(store) if fix else []
    found = [*project_checks(store), *Agents(store).checks()]
    why = "named by MEM_ROOT" if os.environ.get("MEM_ROOT") else "found upward from the working directory"
    why = "named by --root or --project" if named else why
    logs: dict[str, str] = {scope: store.places.log(scope) for scope in memreplay.SCOPES}
    return Status(str(store.root), why, logs, all(check.state != "fault" for check in found), found, fixed)


def describe(status: Status, fixing: bool) -> str:
    lines = [f"{'project':<12} {one_line(status.root)} ({status.why})"]
    lines += [f"{f'{scope} log':<12} {one_line(path)}" for scope, path in status.logs.items()]
    lines += ["", *(f"fixed  {one_line(change.path)}: {', '.join(change.what)}" for change in status.fixed)]
    for check in status.checks:
        lines.append(f"{check.state:<6} {check.name:<10} {one_line(check.detail)}")
        if check.fix:
            lines.append(f"{'':<17} {one_line(check.fix)}")
    if fixable := [check.name for check in status.checks if check.fixable and not fixing]:
        lines += ["", f"`mem status --fix` repairs: {', '.join(fixable)}."]
    return "\n".join(lines)


def repair(store: Store) -> list[Change]:
    """Bring the wired clients and the folder up to date. This wires no new client, and touches no memory."""
    agents = Agents(store)
    changes = install.add(store, agents.wired).changes
    if agents.personal:
        changes += install.add(store, agents.personal, personal=True).changes
    if count := updating.repair(store):
        changes.append(Change(FOLDER, "updated", [f"{counted(count, 'file')} behind the log"]))
    sessions.clear_faults(store.places)
    return [change for change in changes if change.action in ("created", "updated", "deleted")]


def session_warnings(places: Places, client: str = "claude") -> list[str]:
    """What a session should hear at its start: only what its client cannot do without. This starts no server."""
    agents = Agents(store := Store(places, Caller("hook"), lambda message: None))
    needed = [step for step in agents.steps(client) if install.starts_mem(step)]
    checks = [agents.client(client, needed), agents.git_hook(), *essentials(store)]
    return [f"{check.detail} {check.fix}" for check in checks if check.state == "fault"]


class Agents:
    """The checks of what is set up, in committed files or in the user's own settings."""

    def __init__(self, store: Store) -> None:
        self.store, self.site = store, Site(store.places)
        self.wired = install.wired(self.site)
        self.personal = install.remembered(store.places.clone_folder).personal

    def checks(self) -> Iterator[Diagnosis]:
        yield self.git_hook()
        for name in dict.fromkeys([*install.usual_clients(self.site), *self.personal]):
            if steps := self.steps(name):
                yield self.client(name, steps)
                continue
            changes = carry_out(install.steps_for(self.site, [name], False), dry_run=True)
            problems = "".join(f" {change.path}: {change.problem}" for change in changes if change.problem)
            detail = f"{WIRINGS[name].client.title} is not set up.{problems}"
            yield Diagnosis(name, "fault" if problems else "note", detail, f"Run `mem setup {name}`.")
        yield self._command()
        if problem := program.server_problem(self.store.root):
            fix = f"Check that {program.on_path() or program.path()} is memreplay's, and install it again if so."
            yield Diagnosis("mcp", "fault", f"`mem mcp` failed: {problem}", fix)
        else:
            yield Diagnosis("mcp", "ok", "`mem mcp` started, listed its tools and answered a search.")
        if recent := sessions.recent_faults(self.store.places):
            detail = f"{counted(len(recent), 'hook call')} failed in the last week. The latest: {recent[0]}"
            fix = "If it goes on, run `mem replay` for a time-out and report anything else. `--fix` clears the list."
            yield Diagnosis("hooks", "fault", detail, fix, fixable=True)
        else:
            yield Diagnosis("hooks", "ok", "No hook has failed in the last week.")

    def steps(self, name: str) -> list[Step]:
        shared = install.steps_for(self.site, [name], False) if name in self.wired else []
        return shared + (install.steps_for(self.site, [name], True) if name in self.personal else [])

    def git_hook(self) -> Diagnosis:
        hook = git_hook.inspect(self.store)
        if hook.state == "no git":
            return Diagnosis("git hook", "ok", "There is no git repository, so none is needed.")
        if hook.state == "installed" and not program.on_path():
            return Diagnosis("git hook", "note", "It does nothing while `mem` is not on PATH.", "Run `mem commit`.")
        if hook.state == "installed":
            return Diagnosis("git hook", "ok", "Commits take new memories along.")
        if hook.state == "manual" and not git_hook.was_installed(self.store):
            return Diagnosis("git hook", "note", "Commits do not take new memories along.", hook.advice)
        # Where no agent is wired either, the user has chosen to do without.
        state: State = "fault" if self.wired or self.personal else "note"
        if hook.state == "manual":
            return Diagnosis("git hook", state, "Commits no longer take new memories along.", hook.advice)
        detail = "This clone lacks the pre-commit step, so commits leave new memories behind."
        return Diagnosis("git hook", state, detail, "Run `mem init`.", fixable=True)

    def client(self, name: str, steps: list[Step]) -> Diagnosis:
        wiring = WIRINGS[name](self.site, "mem" if name in self.wired else program.path())
        title, again = wiring.client.title, "`mem status --fix`" if name in self.personal else f"`mem setup {name}`"
        changes = carry_out(steps, dry_run=True)
        if broken := [f"mem cannot use {change.path}. {change.problem}" for change in changes if change.problem]:
            return Diagnosis(name, "fault", " ".join(broken), f"Correct that, then run {again}.")
        if off := [f"{setting} turns its {what} off" for what, setting in wiring.switched_off().items() if setting]:
            fix = "Change that setting, or ask whoever manages it."
            return Diagnosis(name, "fault", f"{title} is set up, but {', and '.join(off)}.", fix)
        if lacked := wiring.lacks():
            return Diagnosis(name, "fault", f"{title} is set up, but has no shell that can start its hooks.", lacked)
        if lost := next((each for step in steps for each in self._lost_programs(step)), None):
            return Diagnosis(name, "fault", lost, f"Put `mem` in its place, or delete that entry and run {again}.")
        differing = {change.path for change in changes if change.action != "unchanged"}
        behind = [step for step in steps if step.name in differing and carry_out([step], True)[0].action != "unchanged"]
        # Wording that another version of mem wrote still works, but its plugin may not.
        lacking = [step for step in behind if not (step.part.what in ("instructions", "skill") and is_present(step))]
        listed = "; ".join(f"{each.path} ({', '.join(each.what)})" for each in carry_out(lacking or behind, True))
        if lacking and name not in self.personal and all(s.reach == "clone" and not is_present(s) for s in lacking):
            detail = f"This clone lacks its own part of the set-up for {title}: {listed}."
            return Diagnosis(name, "fault", detail, "Run `mem init`.", fixable=True)
        if lacking:
            detail = f"The set-up for {title} is incomplete or out of date: {listed}."
            return Diagnosis(name, "fault", detail, f"Run {again}.", fixable=True)
        if behind:
            return Diagnosis(name, "note", f"{title} has another version's text in {listed}.", f"Run {again}.", True)
        # Hooks that were never approved, an untrusted folder and a policy from a server show in no file.
        detail = f"{title} is set up{' in your personal settings' if name in self.personal else ''}"
        if name not in self.personal and not program.on_path():
            return Diagnosis(name, "note", f"{detail}, but cannot start mem while that is not on PATH.")
        if (fired := sessions.last_event(self.store.places, name)) is None:
            return Diagnosis(name, "note", f"{detail}, but its hooks have not fired in this clone yet.", wiring.advice)
        when = f"{datetime.fromtimestamp(fired, UTC):%Y-%m-%d %H:%M} UTC"
        return Diagnosis(name, "ok", f"{detail}. Its hooks last fired at {when}.")

    def _lost_programs(self, step: Step) -> list[str]:
        """Set-up keeps a command that the user adapted, and its path may be a teammate's or of a former install."""
        entries = step.part.entries(self.site.text(step.path)) if step.reach == "shared" else []
        paths = re.findall(_PROGRAM, json.dumps(entries, ensure_ascii=False).replace("\\\\", "/"))
        return [f"{step.name} starts {path}, which is not there." for path in paths if not os.path.isfile(path)]

    def _command(self) -> Diagnosis:
        if not (problem := program.path_problem()):
            return Diagnosis("command", "ok", f"`mem` is {program.on_path()}.")
        if self.personal and set(self.wired) <= set(self.personal):
            return Diagnosis("command", "ok", f"Your personal settings start {program.path()}.")
        return Diagnosis("command", "note" if program.on_path() else "fault", problem, program.PATH_FIX)
