"""Whether a project's log, cache and place in git are in order, and its memory goes only where it should."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from eventlog import git
from eventlog.logs import PROJECT_LOG
from memreplay.folder import disk, updating
from memreplay.folder.layout import FOLDER
from memreplay.folder.survey import summary
from memreplay.render import place
from memreplay.repository import recovery
from memreplay.repository.branches import git_states
from memreplay.store.places import left_out
from memreplay.store.store import Store
from memreplay.text.sanitise import counted
from projections import queries
from projections.cache import Snapshot

State = Literal["ok", "note", "fault"]
_MOST_PROBLEMS = 3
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


class Diagnosis(msgspec.Struct, frozen=True):
    """A note needs no repair. `fixable` marks what `mem status --fix` puts right."""

    name: str
    state: State
    detail: str
    fix: str = ""
    fixable: bool = False


def checks(store: Store) -> list[Diagnosis]:
    log, conflicts = store.cache.read(lambda db: (_log(store, db), _conflicts(db)))
    in_git = _obstacles(store) or [_uncommitted(store)]
    return [log, *_copies(store), *_folder(store), _cache(store), *_settings(store), *in_git, *advice(store), conflicts]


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
        text = b"\n".join(filter(None, store.tree.read(names))).decode(errors="replace")
        if re.search(builds, text) and not re.search(rf"{chosen}|\.mem\b", text):
            yield Diagnosis("tools", "note", f"A package built from {names[0]} would publish .mem.", fix)
    [config] = store.tree.read([".pre-commit-config.yaml"])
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


def is_tracked(folder: Path, path: str) -> bool:
    """Whether git's index has that file, or any in that folder."""
    return git.ask(folder, "ls-files", "--", path) is not None


def projects_below(folder: Path) -> list[str]:
    """Return the subfolders that have a committed project."""
    pattern = ":(glob)*/**/.mem/config.toml"
    listed = git.run(folder, "ls-files", "-z", pattern, env={"GIT_LITERAL_PATHSPECS": "0"})
    return [path.removesuffix("/.mem/config.toml") for path in os.fsdecode(listed).split("\0")[:-1]]


def _settings(store: Store) -> list[Diagnosis]:
    return [Diagnosis("settings", "fault", fault.problem, fault.fix) for fault in store.settings.faults]


def _obstacles(store: Store) -> list[Diagnosis]:
    """What keeps the team's memories from this checkout, or its own from the team."""
    if not store.places.top:
        return []
    errors = (git.refusal(store.root), left_out(store.places), store.tree.ignores_log())
    return [Diagnosis("git", "fault", error.problem, error.fix) for error in errors if error]


def _copies(store: Store) -> list[Diagnosis]:
    if count := len(recovery.rewritten(store)):
        detail = f"Something rewrote or emptied the log files of {counted(count, 'memory', 'memories')}."
        return [Diagnosis("copies", "fault", detail, "`mem recover` lists them, and `mem recover ID` restores one.")]
    return []


def _log(store: Store, db: Snapshot) -> Diagnosis:
    if problems := queries.problems(db):
        logs = {"project": PROJECT_LOG, "local": store.places.log("local"), "global": store.places.log("global")}
        first = problems[:_MOST_PROBLEMS]
        listed = "; ".join(f"{place(os.path.join(logs[p.scope], p.file), p.line)} ({p.cause})" for p in first)
        detail = f"Skipped {counted(len(problems), 'bad line')}: {listed}."
        fix = (
            'Restore such a file from git or correct it, then run `mem replay`. `mem query "FROM problems"` lists all.'
        )
        return Diagnosis("log", "fault", detail, fix)
    totals = queries.totals(db)
    detail = f"The project has {counted(totals.memories, 'memory', 'memories')} from {counted(totals.events, 'event')}."
    return Diagnosis("log", "ok", detail)


def _cache(store: Store) -> Diagnosis:
    """A read has just brought it up to date, unless it fell back on a copy in memory."""
    path = store.cache.path
    if path and path.is_file() and os.access(path, os.R_OK | os.W_OK):
        return Diagnosis("cache", "ok", f"{path} ({path.stat().st_size / 2**20:.1f} MiB).")
    detail = f"{path} cannot be written, so every command replays the whole log."
    return Diagnosis("cache", "fault", detail, f"Delete {store.places.cache_folder}, or correct its permissions.")


def _conflicts(db: Snapshot) -> Diagnosis:
    if count := len(queries.conflicts(db)):
        detail = f"{counted(count, 'field')} changed in two ways at once."
        return Diagnosis("conflicts", "fault", detail, "Run `mem conflicts` to see the sides and pick one.")
    return Diagnosis("conflicts", "ok", "None.")


def _uncommitted(store: Store) -> Diagnosis:
    if not store.places.top:
        return Diagnosis(
            "git", "note", "This is not a git repository, so memory stays here.", "Run `git init` to share it."
        )
    if count := sum(state == "uncommitted" for state in git_states(store).values()):
        detail = f"{counted(count, 'memory has', 'memories have')} uncommitted events."
        return Diagnosis("git", "note", detail, "Commit them with your code, or alone with `mem commit`.")
    return Diagnosis("git", "ok", "Every event is committed.")
