"""Comparing the project's memory at two revisions."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import Fields
from eventlog.logs import Log
from memreplay.store.store import Store
from projections import reads
from projections.cache import Cache, Snapshot
from projections.filters import Selection
from projections.memory import Memory

T = TypeVar("T")

_EVERY_STATE = Selection(states=("live", "superseded", "deleted", "purged"))
# What these two mean is told by the list that a memory is in.
_COMPARED = [field for field in Fields.__struct_fields__ if field not in ("deleted", "superseded_by")]


class FieldChange(msgspec.Struct, frozen=True):
    before: Any
    after: Any


class Changed(Memory, frozen=True, kw_only=True):
    """A memory as it is afterwards, with each field that differs."""

    changes: dict[str, FieldChange]


class Diff(msgspec.Struct, frozen=True):
    """`removed` has the memories whose events are gone, as after a revert; `restored` those that are live again."""

    added: list[Memory]
    changed: list[Changed]
    superseded: list[Memory]
    deleted: list[Memory]
    restored: list[Memory]
    purged: list[Memory]
    removed: list[Memory]


def diff(store: Store, revisions: str = "HEAD") -> Diff:
    """Compare `A..B`, `A...B` (from where B left A) or `A` with the working tree, as `git diff` does."""
    first, dots, second = revisions.partition("..." if "..." in revisions else "..")
    start = commit_named(store, first or "HEAD")
    end = commit_named(store, second or "HEAD") if dots else None
    if end and dots == "...":
        start = merge_base(store, start, end)
    before, after = (
        {memory.id: memory for memory in read_whole(each.tree.log, _all_memories)}
        for each in (store.at(start), store.at(end) if end else store)
    )
    found = Diff([], [], [], [], [], [], [memory for id, memory in before.items() if id not in after])
    for id, memory in after.items():
        old = before.get(id)
        if memory.state != "live":
            if old is None or (old.state, old.superseded_by) != (memory.state, memory.superseded_by):
                getattr(found, memory.state).append(memory)
                continue
        elif old is None or old.state != "live":
            (found.restored if old else found.added).append(memory)
            continue
        changes = {
            field: FieldChange(getattr(old, field), getattr(memory, field))
            for field in (*_COMPARED, "disputed")
            if getattr(old, field) != getattr(memory, field)
        }
        if changes:
            found.changed.append(Changed(**msgspec.structs.asdict(memory), changes=changes))
    return found


def commit_named(store: Store, revision: str) -> str:
    if not store.places.top:
        raise InvalidInputError(f"{store.root} is not in a git repository.", "Revisions need one: run `git init`.")
    return git.commit_of(store.root, revision)


def merge_base(store: Store, one: str, other: str) -> str:
    if base := git.ask(store.root, "merge-base", one, other):
        return base
    raise NotFoundError(
        f"{one[:10]} and {other[:10]} share no commit here.",
        "A shallow clone needs its history: `git fetch --unshallow`, or `fetch-depth: 0` in GitHub Actions.",
    )


def read_whole(log: Log, operation: Callable[[Snapshot], T]) -> T:
    """Read a project log from every byte and with no private scope, so that each clone gets the same answer."""
    cache = Cache(None, (("project", log),))
    try:
        return cache.read(operation)
    finally:
        cache.discard()


def _all_memories(db: Snapshot) -> list[Memory]:
    """Oldest first, which is the order that a reviewer reads in."""
    return reads.newest(db, _EVERY_STATE, 0)[::-1]
