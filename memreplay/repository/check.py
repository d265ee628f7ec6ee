"""`mem check`: what is wrong with the project's log, and what a change to the code should take note of."""

from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any, Literal

import msgspec

from eventlog.codec import Line
from eventlog.logs import PROJECT_LOG, all_files, parse
from memreplay.repository.anchors import with_staleness
from memreplay.repository.diff import commit_named, merge_base, read_whole
from memreplay.store.config import SHARED
from memreplay.store.places import MARKER
from memreplay.store.store import Store
from memreplay.values.secrets import redact
from projections import reads, review
from projections.cache import Snapshot
from projections.fold import counted_lines
from projections.memory import Conflict, Memory

Kind = Literal["bad line", "secret", "conflict", "purged text", "altered", "dropped", "setting"]

_CHECKED_BY_FORMAT = ("id", "op", "time", "kind", "memory", "replaces")
_OBJECT = msgspec.json.Decoder(dict[str, Any], float_hook=str)


class Failure(msgspec.Struct, frozen=True):
    """`file` is from the project's root, and line 0 is all of it. Nothing here quotes the log."""

    kind: Kind
    file: str
    line: int
    id: str | None
    problem: str
    fix: str


class Check(msgspec.Struct, frozen=True):
    """Given a base, `applies` has the constraints and decisions on the changed files, and `stale` the memories that
    the change makes stale. Neither is a failure."""

    ok: bool
    failures: list[Failure]
    applies: list[Memory] = []
    stale: list[Memory] = []


def check(store: Store, base: str | None = None) -> Check:
    """Check the working tree's log or, given `base`, only what it has introduced since it left that revision."""
    if base is None:
        failures = list(_Version(store).failures().values())
        return Check(not failures, failures)
    tip = commit_named(store, base)
    fork = merge_base(store, tip, store.commit or commit_named(store, "HEAD"))
    changed = [path for path in store.tree.changed_since(fork) if path.isprintable() and path.split("/")[0] != MARKER]
    now, then = _Version(store, changed), _Version(store.at(fork))
    # After a squash merge the base's tip has part of this branch, and so may have its faults.
    bases = [then] if tip == fork else [then, _Version(store.at(tip))]
    old = {identity for version in bases for identity in version.failures(secrets=False)}
    inherited = {line.raw for version in bases for line in version.lines}
    failures = [failure for identity, failure in now.failures(unscanned=inherited).items() if identity not in old]
    failures += _not_kept(then, now, fork)

    were_stale = {(m.id, s.file, s.change) for m in with_staleness(store.at(fork), then.anchored) for s in m.stale}
    stale = [
        memory
        for memory in with_staleness(store, now.anchored)
        if any((memory.id, each.file, each.change) not in were_stale for each in memory.stale)
    ]
    return Check(not failures, failures, with_staleness(store, now.governing), stale)


class _Version:
    """The project's log in one commit, or in the working tree."""

    def __init__(self, store: Store, changed: Sequence[str] = ()) -> None:
        log = store.tree.log
        self.settings = [fault for fault in store.settings.faults if fault.where == SHARED]

        def read(db: Snapshot) -> tuple[list[reads.LogProblem], list[Conflict], list[Memory], list[Memory]]:
            return reads.problems(db), reads.conflicts(db), review.anchored(db), review.governing(db, changed)

        self.problems, self.conflicts, self.anchored, self.governing = read_whole(log, read)
        contents = dict(log.read(all_files(log)))
        self.lines = [line for line in parse(contents.items()) if isinstance(line, Line)]
        self.events = counted_lines(self.lines)
        self.purged = {line.event.memory for line in self.events.values() if line.event.kind == "purge"}
        self._bad_files = {
            file: content.split(b"\n")
            for file in {problem.file for problem in self.problems}
            if isinstance(content := contents.get(file), bytes)
        }

    def failures(self, *, secrets: bool = True, unscanned: Container[bytes] = ()) -> dict[Hashable, Failure]:
        """Return each failure under an identity that it keeps from one version to the next."""
        found: dict[Hashable, Failure] = {
            fault: Failure("setting", SHARED, 0, None, fault.problem, fault.fix) for fault in self.settings
        }
        for bad in self.problems:
            text = self._bad_files[bad.file][bad.line - 1].strip() if bad.line else None
            fix = "Correct or remove it."
            found[bad.file.partition(".")[0], text] = Failure(
                "bad line", f"{PROJECT_LOG}/{bad.file}", bad.line, None, f"{bad.cause}.", fix
            )
        for line in self.lines:
            id = line.event.memory
            if id in self.purged and line.event.set is not None:
                problem = f"{id} was purged, but its text is here."
                found["purged", line.raw] = _failure("purged text", line, problem, f"Run `mem purge {id}` again.")
            elif secrets and line.raw not in unscanned and (kinds := _secrets_in(line)):
                problem = f"{id} holds a secret ({', '.join(sorted(kinds))})."
                found["secret", line.raw] = _failure("secret", line, problem, f"Revoke it, and run `mem purge {id}`.")
        for dispute in self.conflicts:
            problem = f"{dispute.id} has an open conflict on {dispute.field}."
            sides = frozenset(side.event for side in dispute.sides)
            shown = self.events[dispute.sides[0].event]
            found[dispute.field, sides] = _failure("conflict", shown, problem, "Settle it with `mem conflicts`.")
        return found


def _not_kept(then: _Version, now: _Version, commit: str) -> Iterator[Failure]:
    """Yield the base's events that are gone or differ. Only a purge may take any away."""
    for id, line in then.events.items():
        memory = line.event.memory
        fix = f"Run `git checkout {commit[:10]} -- {PROJECT_LOG}/{line.file}`; take back a change with `mem undo`."
        if id in now.events:
            if now.events[id].raw != line.raw:
                yield _failure("altered", now.events[id], f"An event of {memory} differs from the base's.", fix)
        elif memory not in now.purged or line.event.kind == "purge":
            yield _failure("dropped", line, f"An event of {memory} that the base has is gone.", fix)


def _failure(kind: Kind, line: Line, problem: str, fix: str) -> Failure:
    return Failure(kind, f"{PROJECT_LOG}/{line.file}", line.number, line.event.memory, problem, fix)


def _secrets_in(line: Line) -> set[str]:
    """Look at every text in the line, those of fields that this version does not know included."""
    kinds: set[str] = set()
    try:
        waiting = [value for key, value in _OBJECT.decode(line.raw).items() if key not in _CHECKED_BY_FORMAT]
    except (ValueError, RecursionError):  # readers skip an unknown field without decoding it, so it may be anything
        waiting = [line.raw.decode()]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            kinds |= redact(value)[1]
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return kinds
