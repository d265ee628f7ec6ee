"""`mem check`: what is wrong with the project's log, and what a change to the code should take note of."""

import functools
import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from eventlog import git
from eventlog.errors import InvalidInputError
from eventlog.events import Fields, Line, Problem
from eventlog.logs import PROJECT_LOG
from eventlog.progress import tracked
from memreplay.folder import disk, layout
from memreplay.folder.survey import TAKE_UP, survey
from memreplay.repository.diff import Changed, Comparison, Concern, Version, commit_named, concerns, merge_base
from memreplay.shell import parse
from memreplay.staleness.anchors import with_staleness
from memreplay.store.config import SHARED
from memreplay.store.locating import fixed_part
from memreplay.store.places import MARKER
from memreplay.store.store import Store
from memreplay.text.secrets import redact
from memreplay.triggers.extract import is_ban, phrases_of
from memreplay.triggers.match import in_change, in_command, keys_of, tokens
from projections.citations import covers, split_lines
from projections.memory import Memory

Kind = Literal["bad line", "secret", "conflict", "purged text", "altered", "dropped", "setting", "folder", "review"]

_CHECKED_BY_FORMAT = ("id", "op", "time", "kind", "memory", "replaces")
_APPROVE = "Have it approved; only --strict fails on it."
_OBJECT = msgspec.json.Decoder(dict[str, Any], float_hook=str)
_RIVAL = "another line has the same event id and different content; the bytewise smaller one counts"
# Files whose lines a shell runs, and what stands before the command on such a line.
_RUNS_LINES = re.compile(r"(?i)(?:makefile|justfile|dockerfile|\.mk|\.ya?ml)\Z")
_LEAD_IN = re.compile(r"\A\s*(?:- +)?(?:run: +|RUN +|[@-]+(?=\w))?")


class Failure(msgspec.Struct, frozen=True):
    """`file` is from the project's root, and line 0 is all of it. Nothing here quotes the log."""

    kind: Kind
    file: str
    line: int
    id: str | None
    problem: str
    fix: str


class Forbidden(msgspec.Struct, frozen=True):
    """A phrase that a file has gained, and the memory that forbids it. Line 0 is the whole file."""

    file: str
    line: int
    phrase: str
    id: str
    title: str


class Check(msgspec.Struct, frozen=True):
    """Given a base, `review` has what deserves a reviewer's eye, `applies` the constraints and decisions on the changed
    files, and `stale` the memories that the change makes stale. `gone` are the memories that lose events, as by a
    revert, and `forbidden` the phrases that the change adds against a memory. A secret in any of them is redacted."""

    ok: bool
    failures: list[Failure]
    applies: list[Memory] = []
    stale: list[Memory] = []
    review: list[Concern] = []
    gone: list[Changed] = []
    forbidden: list[Forbidden] = []


def check(store: Store, base: str | None = None, *, strict: bool = False) -> Check:
    """Check the working tree's log or, given `base`, only what it has introduced since it left that revision.

    With `strict`, whatever deserves review is a failure too.
    """
    if strict and base is None:
        raise InvalidInputError("A strict check needs a base to compare with.", "Add --base, such as --base main.")
    now = Version(store)
    if base is None:
        failures = [*_failures(now, now.events, now.lines).values(), *_folder(now, None, ())]
        return Check(not failures, failures)
    tip = commit_named(store, base)
    fork = merge_base(store, tip, store.commit or commit_named(store, "HEAD"))
    then = Version(store.at(fork), like=now)
    comparison = Comparison(then, now)
    touched, changed = comparison.touched, store.changed_since(fork)
    inherited = {line.raw for line in then.lines}
    found = _failures(now, touched, [line for line in now.lines if line.raw not in inherited])
    # After a squash merge the base's tip has part of this branch, and so may have its faults.
    for commit in dict.fromkeys([fork, tip]):
        if found:
            version = then if commit == fork else Version(store.at(tip), like=then)
            old = _failures(version, touched, [line for line in version.lines if ("secret", line.raw) in found])
            found = {identity: failure for identity, failure in found.items() if identity not in old}
    unstaged = git.paths(store.root, "ls-files", "--others", "--exclude-standard", "--", layout.FOLDER)
    failures = [*found.values(), *_not_kept(then, now, fork), *_folder(now, [*changed, *unstaged], touched)]
    to_review = concerns(comparison)
    lost = {line.event.memory for id, line in then.counted.items() if id not in now.counted} - _purged(now)
    gone = [comparison.changed(id) for id in comparison.before if id in lost]
    for concern in to_review if strict else ():
        version = now if concern.memory.id in now.events else then
        latest = version.counted[max(event.id for event in version.events[concern.memory.id])]
        failures.append(_failure("review", latest, f"{concern.label}: {concern.memory.id}.", _APPROVE))
    code = [path for path in changed if path.isprintable() and path.split("/")[0] != MARKER]
    applies, stale = _bearing_on_change(comparison, code)
    added = list(_forbidden(then, now, fork, code))
    for each in added if strict else ():
        failures.append(Failure("review", each.file, each.line, each.id, f"{each.id} forbids this.", _APPROVE))
    # CI logs are read by more people than the repository is, and outlive a purge.
    quoted = _redacted(msgspec.to_builtins(Check(not failures, [], applies, stale, to_review, gone, added)))
    return replace(msgspec.convert(quoted, Check), failures=failures)


def _folder(now: Version, paths: Collection[str] | None, ids: Collection[str]) -> Iterator[Failure]:
    """What a reviewer reads must be what agents get. A file's name is from its title, so it may hold a secret."""
    store = now.store
    if store.config.folder and (link := disk.link(store)):
        yield Failure("folder", link, 0, None, "It is a symbolic link.", "Remove it, and run `mem status --fix`.")
    elif disk.is_lacking(store) and (disk.listing(store) or disk.KEEP in (paths or ())):
        yield Failure("folder", disk.KEEP, 0, None, "Without it the folder is not kept.", "Run `mem status --fix`.")
    proposals, outdated = survey(store, now.events, paths, ids)
    for each in proposals:
        problem = f"It was {each.change} by hand, and the log does not have that."
        yield Failure("folder", redact(each.file)[0], 0, each.id, problem, redact(each.problem)[0] or f"Run {TAKE_UP}.")
    for path in outdated:
        id, is_missing = layout.id_in(path), not disk.read(store, [path])
        fix = f"Run `mem replay`, or `mem delete {id}` if it was meant to go." if is_missing else "Run `mem replay`."
        yield Failure("folder", redact(path)[0], 0, id, f"It is {'missing' if is_missing else 'behind the log'}.", fix)


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    return redact(value)[0] if isinstance(value, str) else value


def _bearing_on_change(comparison: Comparison, changed: list[str]) -> tuple[list[Memory], list[Memory]]:
    """Return the constraints and decisions on the changed files, and the memories that are newly stale."""
    then, now = comparison.then, comparison.now
    # What is not a file here is a folder, a glob, or a file that may have moved to one that changed.
    unaffected = {*now.store.files()}.difference(changed)

    def is_near(fields: Fields) -> bool:
        """A command cites no file, but any may have been its script."""
        cited = {split_lines(citation)[0] for citation in fields.files or ()}
        return fields.type == "verified_command" or not cited <= unaffected

    @functools.cache
    def is_changed(citation: str) -> bool:
        start = fixed_part(citation)
        return any(path.startswith(start) and covers(citation, path) for path in changed)

    near = {memory.id: memory for memory in (now.live(is_near) if changed else ())} | comparison.after
    checked = with_staleness(now.store, [memory for memory in near.values() if memory.state == "live"])
    rules = [m for m in checked if m.type in ("constraint", "decision") and any(map(is_changed, m.files))]
    stale = [memory for memory in checked if memory.stale]
    earlier = then.memories({memory.id for memory in stale}).values()
    before = with_staleness(then.store, [memory for memory in earlier if memory.state == "live"])
    were_stale = {(m.id, each.file, each.change, *each.names) for m in before for each in m.stale}
    newly = [m for m in stale if any((m.id, each.file, each.change, *each.names) not in were_stale for each in m.stale)]
    return sorted(rules, key=lambda memory: (memory.type, memory.id)), newly


def _forbidden(then: Version, now: Version, fork: str, changed: Sequence[str]) -> Iterator[Forbidden]:
    """Yield the forbidden phrases that the change adds, matched as a hook matches an agent's call."""
    memories = now.live(lambda fields: fields.forbids or is_ban(fields.title or "")) if changed else []
    bans = [(phrase, keys_of(phrase), memory) for memory in memories for phrase in phrases_of(memory) if phrase.bans]
    if not bans:
        return
    renames = git.renames(now.store.root, "diff", fork, now.store.commit or "--cached")
    was = {new: old for old, new in renames.items()}
    olds = then.store.contents([was.get(path, path) for path in changed])
    for path, old, new in zip(changed, olds, now.store.contents(changed), strict=True):
        before, after = ((content or b"").decode(errors="replace") for content in (old, new))
        known, words = set(before.splitlines()), {"", *tokens(after)}
        added = [(number, line) for number, line in enumerate(after.splitlines(), start=1) if line not in known]
        for phrase, keys, memory in bans if "\0" not in after else ():
            if keys & words:
                applies = not phrase.folders or any(covers(folder, path) for folder in phrase.folders)
                run = added if applies and _RUNS_LINES.search(path) else []
                lines = [number for number, line in run if in_command(phrase, parse.steps(_LEAD_IN.sub("", line)))]
                if not lines and in_change(phrase, path, before, after):
                    lines = [number for number, line in added if in_change(phrase, path, "", line)] or [0]
                yield from (Forbidden(path, line, phrase.text, memory.id, memory.title) for line in lines[:1])


def _failures(version: Version, contested: Collection[str], scanned: Sequence[Line]) -> dict[Hashable, Failure]:
    """Return each failure under an identity that it keeps from one version to the next.

    Conflicts are looked for among the `contested` memories, and secrets in the `scanned` lines.
    """
    found: dict[Hashable, Failure] = {
        fault: Failure("setting", SHARED, 0, None, fault.problem, fault.fix)
        for fault in version.store.settings.faults
        if fault.where == SHARED
    }
    rivals = (line for line in version.lines if line.raw != version.counted[line.event.id].raw)
    problems = [*version.problems, *(Problem(line.file, line.number, _RIVAL) for line in rivals)]
    rows = {
        file: content.split(b"\n")
        for file in {problem.file for problem in problems}
        if isinstance(content := version.contents[file], bytes)
    }
    for bad in sorted(problems, key=lambda each: (each.file, each.line)):
        text = rows[bad.file][bad.line - 1].strip() if bad.line else None
        found[bad.file.partition(".")[0], text] = Failure(
            "bad line", f"{PROJECT_LOG}/{bad.file}", bad.line, None, f"{bad.cause}.", "Correct or remove it."
        )
    purged = _purged(version)
    for line in version.lines:
        if (id := line.event.memory) in purged and line.event.set is not None:
            problem = f"{id} was purged, but its text is here."
            found["purged", line.raw] = _failure("purged text", line, problem, f"Run `mem purge {id}` again.")
    kinds_in = functools.lru_cache(maxsize=4096)(lambda text: redact(text)[1])  # names, tags and paths recur
    for line in tracked("Looking for secrets", scanned):
        if ("purged", line.raw) not in found and (kinds := set().union(*map(kinds_in, _texts_in(line)))):
            id = line.event.memory
            problem = f"{id} holds a secret ({', '.join(sorted(kinds))})."
            found["secret", line.raw] = _failure("secret", line, problem, f"Revoke it, and run `mem purge {id}`.")
    for dispute in version.conflicts(contested):
        problem = f"{dispute.id} has an open conflict on {dispute.field}."
        sides = frozenset(side.event for side in dispute.sides)
        shown = version.counted[dispute.sides[0].event]
        found[dispute.field, sides] = _failure("conflict", shown, problem, "Settle it with `mem conflicts`.")
    return found


def _purged(version: Version) -> set[str]:
    return {line.event.memory for line in version.counted.values() if line.event.kind == "purge"}


def _not_kept(then: Version, now: Version, commit: str) -> Iterator[Failure]:
    """Yield the base's events that are gone or differ. A revert takes away whole files, and a purge a memory."""
    purged = _purged(now)
    for id, line in then.counted.items():
        if (kept := now.counted.get(id)) and kept.raw == line.raw:
            continue
        memory = line.event.memory
        fix = f"Run `git checkout {commit[:10]} -- {PROJECT_LOG}/{line.file}`; take back a change with `mem undo`."
        if kept:
            yield _failure("altered", kept, f"An event of {memory} differs from the base's.", fix)
        elif line.event.kind == "purge" or (memory not in purged and line.file in now.contents):
            yield _failure("dropped", line, f"An event of {memory} that the base has is gone.", fix)


def _failure(kind: Kind, line: Line, problem: str, fix: str) -> Failure:
    return Failure(kind, f"{PROJECT_LOG}/{line.file}", line.number, line.event.memory, problem, fix)


def _texts_in(line: Line) -> Iterator[str]:
    """Yield every text in the line, those of fields that this version does not know included."""
    try:
        waiting = [value for key, value in _OBJECT.decode(line.raw).items() if key not in _CHECKED_BY_FORMAT]
    except (ValueError, RecursionError):  # readers skip an unknown field without decoding it, so it may be anything
        waiting = [line.raw.decode()]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
