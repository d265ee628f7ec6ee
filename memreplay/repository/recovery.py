"""Finding what this clone wrote and this branch lacks, and bringing it back from the private copy."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, StorageError
from eventlog.events import Line, good_lines, keyed_id
from eventlog.logs import PROJECT_LOG, FolderLog, Log, append, parse
from memreplay.folder import disk, layout, updating
from memreplay.repository import branches, committing
from memreplay.store import naming, places
from memreplay.store.store import Store
from projections import queries
from projections.fold import chronological, fold
from projections.memory import Memory

_DISMISSED = "dismissed"
_MOST_PATHS = 100  # on one command line; past that, git is asked about their months
_MOST_STASHES = 20  # the newest; each takes a process


class Missing(msgspec.Struct, frozen=True):
    """A memory with events that this clone wrote and this branch lacks.

    `whole` is false if the memory is here and only later events are missing. `found_on` names the branches and
    worktrees that have all of them, and the stashes; `lost` says that some are nowhere else. `damaged` says that a
    file is here, but was rewritten or emptied.
    """

    id: str
    type: str
    title: str
    whole: bool
    time: datetime
    branch: str | None
    events: list[str]
    files: list[str]
    found_on: list[str] = []
    lost: bool = True
    damaged: bool = False


class Recovered(msgspec.Struct, frozen=True):
    """`ids` includes memories that share a file with those asked for. `commit` is None if none was needed."""

    ids: list[str]
    files: list[str]
    commit: str | None


def missing(store: Store) -> list[Missing]:
    """Return what is missing from this branch: first what is on no branch, and then by time, newest first."""
    return sorted(_located(store, _missing(store)[0]), key=lambda each: not each.lost)


def lost(store: Store) -> list[Missing]:
    """Return what is on no branch at all and was not dismissed. A command's runs alone are not worth a mention."""
    if places.left_out(store.places):  # all is missing from the disk, but not from the branch
        return []
    return [each for each in _located(store, _missing(store, only_notable=True)[0]) if each.lost]


def recover(store: Store, *ids: str) -> Recovered:
    """Restore the original files and commit them alone: an untracked copy would block a merge that brings them."""
    store.require_writable()
    found, contents = _missing(store)
    chosen = [pick(found, id) for id in ids]
    commits = bool(store.places.top) and not store.ignores_log()
    if commits:
        committing.require_ready(store)
        for each in _located(store, chosen):
            if stash := next((name for name in each.found_on if name.startswith("stash@{")), None):
                raise InvalidInputError(
                    f"{each.id} is in {stash}, which could not be popped onto a copy.",
                    f"Run `git stash pop {stash}`, or drop that stash and recover it then.",
                )
    files = {file: contents[file] for each in chosen for file in each.files}
    restored = [each.id for each in found if files.keys() & set(each.files)]
    paths = sorted(f"{PROJECT_LOG}/{file}" for file in files)
    log = Path(store.places.project_log)
    replaced = {file: (log / file).read_bytes() for file in files if (log / file).is_file()}
    append(log, files)
    past = store.read(lambda db: updating.histories(db, [], restored))
    readable = disk.read(store, [path for path in disk.listing(store) if layout.id_in(path) in past])
    paths += (rewritten := updating.follow(store, past, []))
    try:
        commit = committing.commit_files(store, paths, "Recover project memory") if commits else None
    except StorageError:
        disk.write(store, {path: readable.get(path) for path in rewritten})
        for file in files.keys() - replaced.keys():
            (log / file).unlink()
        append(log, replaced)
        raise
    return Recovered(restored, paths, commit)


def rewritten(store: Store) -> list[Missing]:
    """Return the memories whose files, written by this clone, were since rewritten or emptied, unless dismissed."""
    dismissed = store.places.ids_in(_DISMISSED)
    return [each for each in _missing(store)[0] if each.damaged and not dismissed.issuperset(each.events)]


def dismiss(store: Store, *ids: str) -> list[Missing]:
    """Stop `resume` mentioning these. They can still be listed and recovered."""
    store.require_writable()
    found = missing(store)
    chosen = [pick(found, id) for id in ids]
    store.places.put_ids(_DISMISSED, [event for each in chosen for event in each.events])
    return chosen


def pick(found: Sequence[Missing], name: str) -> Missing:
    """Return the one that has `name` as its key or as a unique prefix of its id."""
    titles = {each.id: each.title for each in found}
    keyed = [keyed_id("project", name.strip())] if name.isprintable() else []
    id = naming.pick("missing memory", name, titles, "`mem recover` lists what is missing.", keyed)
    return next(each for each in found if each.id == id)


def written_files(store: Store) -> set[str]:
    """Return the files in the private copy, by name alone: every session's start asks, and cannot stat them all."""
    log = store.places.written_log
    months = [month.name for month in Path(log).glob("*") if month.is_dir()]
    return {f"{month}/{name}" for month in months for name in os.listdir(f"{log}/{month}") if name.endswith(".jsonl")}


def _missing(store: Store, *, only_notable: bool = False) -> tuple[list[Missing], dict[str, bytes]]:
    """Return what is missing, newest first, and the content of its files.

    With `only_notable`, which every session's start asks, only files that the log lacks or cannot read are read.
    """
    private = FolderLog(store.places.written_log)
    written = written_files(store)
    if store.commit or not written:
        return [], {}
    in_log, problems = store.read(lambda db: (queries.log_files(db), queries.problems(db)))
    suspects = {problem.file for problem in problems if problem.scope == "project"} if only_notable else in_log
    damaged = _damaged(private, store.log, written & suspects)
    wanted = dict.fromkeys((written - in_log) | damaged, "")
    lines = [line for line in parse(private.read(wanted)) if isinstance(line, Line)]
    if not lines:
        return [], {}

    memories = store.read(lambda db: queries.by_id_or_content(db, "project", {line.event.memory for line in lines}))
    logged = "SELECT event FROM counted WHERE scope = 'project' AND event IN $ids"
    present = set(store.read(lambda db: db.column(logged, ids=[line.event.id for line in lines])))
    here = {memory.id: memory for memory in memories}
    present -= {line.event.id for line in lines if line.file in damaged}
    present |= store.places.ids_in(_DISMISSED) if only_notable else set()
    by_memory, by_file = defaultdict(list), defaultdict(list)
    for line in lines:
        # A teammate's purge has not reached this clone's private copy, which must not bring the text back.
        if (memory := here.get(line.event.memory)) and memory.state == "purged":
            continue
        by_file[line.file].append(line.raw + b"\n")
        if line.event.id not in present and not (only_notable and line.event.kind == "verify"):
            by_memory[line.event.memory].append(line)
    found = [_described(id, its, here.get(id), damaged) for id, its in by_memory.items()]
    found.sort(key=lambda each: (each.time, each.id), reverse=True)
    return found, {file: b"".join(raws) for file, raws in by_file.items()}


def _damaged(private: FolderLog, log: Log, files: Collection[str]) -> set[str]:
    """Return those of these files that no longer have every line of their copy. Other line ends are no damage."""
    return {
        file
        for file, copy in private.read(dict.fromkeys(files, ""))
        for _, content in log.read({file: ""})
        if copy != content and isinstance(copy, bytes) and isinstance(content, bytes)
        if {line.raw for line in good_lines(copy)} - {line.raw for line in good_lines(content)}
    }


def _described(id: str, lines: Sequence[Line], here: Memory | None, damaged: set[str]) -> Missing:
    events = sorted((line.event for line in lines), key=chronological)
    if here:
        type, title = here.type, here.title
    elif folded := fold("project", events):
        type, title = folded.record["type"], folded.record["title"]
    else:
        type, title = "note", "(waits for its save)"
    last = events[-1]
    files = sorted({line.file for line in lines})
    ids, spoilt = [event.id for event in events], not damaged.isdisjoint(files)
    return Missing(id, type, title, here is None, last.time, last.source.branch, ids, files, damaged=spoilt)


def _located(store: Store, found: list[Missing]) -> list[Missing]:
    if not found or not store.has_git():
        return found
    holders = _holders(store, {f"{PROJECT_LOG}/{file}" for each in found for file in each.files})
    located = []
    for each in found:
        # A damaged file's name says nothing of what a branch has under it.
        having = [set() if each.damaged else holders[f"{PROJECT_LOG}/{file}"] for file in each.files]
        located.append(msgspec.structs.replace(each, found_on=sorted(set.intersection(*having)), lost=not all(having)))
    return located


def _holders(store: Store, paths: Collection[str]) -> dict[str, set[str]]:
    """Return the branches, local or remote, the stashes and the other worktrees that have each log file."""
    holders: dict[str, set[str]] = defaultdict(set)
    fields = "--format=%(tree) %(refname:lstrip=2) %(symref)"
    refs = (git.ask(store.root, "for-each-ref", fields, "refs/heads", "refs/remotes") or "").splitlines()
    trees = {words[1]: words[0] for words in map(str.split, refs) if len(words) == 2}

    # One process lists which of the files HEAD has, and then only how each branch differs from that.
    wanted = paths if len(paths) <= _MOST_PATHS else set(map(os.path.dirname, paths))
    empty = git.ask(store.root, "hash-object", "-t", "tree", "--stdin")
    head = git.ask(store.root, "rev-parse", "--verify", "--quiet", "HEAD^{tree}") or empty
    pairs = "".join([f"{empty} {head}\n", *{f"{head} {tree}\n" for tree in trees.values()}])
    options = ("--stdin", "-r", "--name-only", "--no-renames", "--diff-filter=AD", "--relative")
    toggled: dict[str, set[str]] = defaultdict(set)
    for row in os.fsdecode(git.run(store.root, "diff-tree", *options, "--", *wanted, stdin=pairs.encode())).split("\n"):
        if "/" not in row:
            pair = row
        elif row in paths:
            toggled[pair].add(row)
    for name, tree in trees.items():
        for path in toggled[f"{empty} {head}"] ^ toggled[f"{head} {tree}"]:
            holders[path].add(name)

    # A stash would add the files that its second parent has as staged, and its third as untracked.
    added = ("show", "--ignore-missing", "--format=", "--name-only", "--diff-filter=A", "--relative")
    for number, stash in enumerate(branches.stashes(store.root)[:_MOST_STASHES]):
        for path in (git.ask(store.root, *added, f"{stash}^2", f"{stash}^3", "--", *wanted) or "").split():
            holders[path].add(f"stash@{{{number}}}")
    for worktree in branches.worktrees(store.places)[1:]:
        for path in paths:
            if not holders[path] and Path(worktree.root, path).is_file():
                holders[path].add(f"worktree {worktree.top}")
    return holders
