"""Comparing the project's memory at two revisions."""

from typing import Any

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import Fields
from memreplay.repository.versions import Version
from memreplay.store.store import Store
from projections import reads
from projections.filters import Selection
from projections.memory import Memory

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
    now = Version(store.at(end) if end else store)
    then = Version(store.at(start), like=now)
    ids = now.differing(then)
    before, after = _memories(then, ids), _memories(now, ids)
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


def _memories(version: Version, ids: set[str]) -> dict[str, Memory]:
    """Oldest first, which is the order that a reviewer reads in."""
    found = version.read(ids, lambda db: reads.newest(db, _EVERY_STATE, 0)) if ids else []
    return {memory.id: memory for memory in reversed(found) if memory.id in ids}
