"""Comparing the project's memory at two revisions, and finding what in that deserves a reviewer's eye.

A *version* is read from every byte of the log and has no private scope, so that all clones agree. Parsing a log takes a
small part of a replay, so review parses all of it, and folds only the memories in question.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from operator import itemgetter
from typing import Any, Literal, get_args

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import Event, Fields, Line, Problem, Severity
from eventlog.logs import all_files, parse
from memreplay.folder.layout import records
from memreplay.store.store import Store, blob_id
from memreplay.text.similarity import CLAIMING, claim_of, contradict, contradictions
from memreplay.triggers.extract import phrases_of
from projections.fold import chronological, counted_lines, live_writes, successors, with_successors
from projections.memory import Conflict, Memory, Side, from_record, is_standing, stated

_OPEN_WHILE = {"deleted": ("deleted",), "superseded": ("deleted", "superseded_by")}  # as in the view open_dispute

LISTS = ("added", "changed", "superseded", "deleted", "restored", "purged", "removed")
Subject = Literal["standing rule", "high constraint", "trigger", "contradiction"]
Change = Literal["removed", "weakened", "added", "changed"]

_FILING = {"anchors", "tags", "links", "topic", "origin", "key"}  # these alter nothing that a rule asks for
_SEVERITIES = (None, *get_args(Severity))
# What these two mean is told by a memory's state.
_COMPARED = [field for field in Fields.__struct_fields__ if field not in ("deleted", "superseded_by")]


class Version:
    """Given `like`, the files that a commit has in common with that version are not read again."""

    def __init__(self, store: Store, like: "Version | None" = None) -> None:
        self.store = store
        stamps = dict(sorted(all_files(store.log).items()))
        same = {file for file, stamp in stamps.items() if like and _is_blob(like.contents.get(file), stamp)}
        new = {file: stamp for file, stamp in stamps.items() if file not in same}
        self.contents: dict[str, bytes | Problem] = dict(store.log.read(new))
        parsed = list(parse(self.contents.items()))
        self.lines: list[Line] = [item for item in parsed if isinstance(item, Line)]
        self.problems: list[Problem] = [item for item in parsed if isinstance(item, Problem)]
        if like:
            self.contents |= {file: like.contents[file] for file in same}
            self.lines += [line for line in like.lines if line.file in same]
            self.problems += [problem for problem in like.problems if problem.file in same]
        self.counted = counted_lines(self.lines)
        self.events: dict[str, list[Event]] = defaultdict(list)
        for line in self.counted.values():
            self.events[line.event.memory].append(line.event)

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        """Return these memories in any state, oldest first, which is the order that a reviewer reads in."""
        found = [record for id, record in records(self.events, ids).items() if id in ids]
        for record in found:
            for run in sorted(self.events[record["id"]], key=chronological):
                if run.kind == "verify" and record["type"] == "verified_command":
                    record["exit_code"] = run.exit_code
                    record["verified"] = run.time if run.exit_code == 0 else record.get("verified")
        return {each["id"]: from_record(each) for each in sorted(found, key=itemgetter("updated", "id"))}

    def live(self, wanted: Callable[[Fields], object]) -> list[Memory]:
        """Return the live memories to which any event gave fields that are `wanted`."""
        ids = {line.event.memory for line in self.counted.values() if line.event.set and wanted(line.event.set)}
        return [memory for memory in self.memories(ids).values() if memory.state == "live"]

    def conflicts(self, ids: Collection[str]) -> Iterator[Conflict]:
        """Yield the open conflicts of these memories. Of one that is hidden, only a dispute about that is open."""
        edited = {id for id, its in self.events.items() if id in ids and (len(its) > 1 or successors(its))}
        for id, record in sorted(records(self.events, edited).items()):
            for field in record.get("disputed", ()) if id in edited else ():
                if "state" not in record or field in _OPEN_WHILE[record["state"]]:
                    writes = live_writes(self.events[id])[field][::-1]
                    sides = [Side(value, e.id, e.time, e.source.author, e.source.branch) for e, value in writes]
                    yield Conflict(id, "project", record["title"], field, sides)


def _is_blob(content: bytes | Problem | None, stamp: str) -> bool:
    """Whether a commit's plain file, given by its mode and hash, has this content, but for a checkout's line ends."""
    mode, _, name = stamp.partition(" ")
    if not isinstance(content, bytes) or not mode.startswith("100"):
        return False
    return blob_id(content.replace(b"\r\n", b"\n"), "sha1" if len(name) == 40 else "sha256") == name


class FieldChange(msgspec.Struct, frozen=True):
    before: Any
    after: Any


class Changed(Memory, frozen=True, kw_only=True):
    """A memory as it is afterwards, with each field that differs."""

    changes: dict[str, FieldChange]


class Concern(msgspec.Struct, frozen=True):
    """A change to what every agent is told, or may do.

    `how` says what happened, in a few phrases. For a contradiction, `rival` is the other memory.
    """

    subject: Subject
    change: Change
    memory: Changed
    how: list[str]
    rival: Memory | None = None

    @property
    def label(self) -> str:
        is_reworded = (self.subject, self.change) == ("trigger", "changed") and len(self.how) == 1
        return f"{'Memory with a trigger' if is_reworded else self.subject.capitalize()} {self.change}"


class Diff(msgspec.Struct, frozen=True):
    """`removed` has the memories whose events are gone, as after a revert; `restored` those that are live again.

    `review` has what deserves a reviewer's eye, and `conflicts` the open ones of all these memories.
    """

    added: list[Memory]
    changed: list[Changed]
    superseded: list[Changed]
    deleted: list[Changed]
    restored: list[Memory]
    purged: list[Memory]
    removed: list[Memory]
    review: list[Concern] = []
    conflicts: list[Conflict] = []


class Comparison:
    """The memories whose state may differ between two versions, as they were `before` and are `after`."""

    def __init__(self, then: Version, now: Version) -> None:
        self.then, self.now = then, now
        ids = {
            line.event.memory
            for one, another in ((then, now), (now, then))
            for id, line in one.counted.items()
            if (twin := another.counted.get(id)) is None or twin.raw != line.raw
        }
        self.touched = {*with_successors(ids, lambda _: then.events), *with_successors(ids, lambda _: now.events)}
        self.before, self.after = then.memories(self.touched), now.memories(self.touched)

    def changed(self, id: str) -> Changed:
        """What a purge took away is not brought back. A memory whose events are gone is given as it was."""
        old, new = self.before.get(id), self.after.get(id) or self.before[id]
        changes = {
            field: FieldChange(getattr(old, field), getattr(new, field))
            for field in (*_COMPARED, "disputed")
            if old and "purged" not in (old.state, new.state) and getattr(old, field) != getattr(new, field)
        }
        return Changed(**msgspec.structs.asdict(new), changes=changes)


def diff(store: Store, revisions: str = "HEAD") -> Diff:
    """Compare `A..B`, `A...B` (from where B left A) or `A` with the working tree, as `git diff` does."""
    first, dots, second = revisions.partition("..." if "..." in revisions else "..")
    start = commit_named(store, first or "HEAD")
    end = commit_named(store, second or "HEAD") if dots else None
    if end and dots == "...":
        start = merge_base(store, start, end)
    now = Version(store.at(end) if end else store)
    comparison = Comparison(Version(store.at(start), like=now), now)
    removed = [memory for id, memory in comparison.before.items() if id not in comparison.after]
    found = Diff([], [], [], [], [], [], removed, concerns(comparison), list(now.conflicts(comparison.touched)))
    for id, memory in comparison.after.items():
        old, changed = comparison.before.get(id), comparison.changed(id)
        if old and old.state == memory.state and (old.state == "live" or old.superseded_by == memory.superseded_by):
            found.changed.extend([changed] if changed.changes else [])
        elif memory.state == "live":
            (found.restored if old else found.added).append(memory)
        else:
            getattr(found, memory.state).append(memory if memory.state == "purged" else changed)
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


def concerns(comparison: Comparison) -> list[Concern]:
    """Return at most one for each memory, the gravest first, and then each pair that newly seems to disagree."""
    found = [each for id in comparison.before | comparison.after if (each := _concern(comparison, id))]
    found.sort(key=lambda each: (get_args(Subject).index(each.subject), get_args(Change).index(each.change)))
    return [*found, *_contradictions(comparison)]


def _concern(comparison: Comparison, id: str) -> Concern | None:
    old, new = _live(comparison.before.get(id)), _live(comparison.after.get(id))
    had, has = _triggers(old), _triggers(new)
    was, subject = _subject(old, had), _subject(new, has)
    graver = min(filter(None, (was, subject)), key=get_args(Subject).index, default=None)
    if not graver:
        return None
    memory = comparison.changed(id)
    gained = [each for each in has if each not in had]
    lost = [f"no longer {each}" for each in had if each not in has]
    if not new:
        fate = f"superseded by {memory.superseded_by}" if memory.state == "superseded" else memory.state
        how = [fate if id in comparison.after else "its events are gone"]
        return Concern(graver, "removed", memory, how if memory.state == "purged" else how + lost)
    if not old or was != graver:
        return Concern(graver, "added", memory, lost + gained)
    if (weakenings := [*_weakenings(old, new), *lost]) or subject != graver:
        is_gone = graver == "trigger" and not has
        return Concern(graver, "removed" if is_gone else "weakened", memory, weakenings + gained)
    fields = [field for field in memory.changes if field not in _FILING]
    return Concern(graver, "changed", memory, [f"in {', '.join(fields)}", *gained]) if fields else None


def _live(memory: Memory | None) -> Memory | None:
    return memory if memory and memory.state == "live" else None


def _subject(memory: Memory | None, triggers: list[str]) -> Subject | None:
    if memory and is_standing(stated(memory)):
        return "standing rule"
    if memory and memory.type == "constraint" and memory.severity == "high":
        return "high constraint"
    return "trigger" if triggers else None


def _triggers(memory: Memory | None) -> list[str]:
    """Return the phrases that can hold an agent's call."""
    phrases = [phrase for phrase in phrases_of(memory) if not phrase.quoted] if memory else []
    return list(dict.fromkeys(f'{"forbids" if each.bans else "triggered by"} "{each.text}"' for each in phrases))


def _weakenings(old: Memory, new: Memory) -> Iterator[str]:
    if old.pinned and not new.pinned:
        yield "unpinned"
    if old.type == "constraint" and new.type != "constraint":
        yield "no longer a constraint"
    elif _SEVERITIES.index(new.severity) < _SEVERITIES.index(old.severity):
        yield f"severity lowered to {new.severity}"
    if new.confidence < old.confidence:
        yield f"confidence lowered to {new.confidence:g}"
    if new.status and old.status != new.status and (old.status == "decided" or new.status in ("later", "resolved")):
        yield f"now {new.status}"
    if new.files and not old.files:
        yield f"limited to {', '.join(new.files)}"
    elif new.files and set(new.files) < set(old.files):
        yield f"no longer covers {', '.join(file for file in old.files if file not in new.files)}"


def _contradictions(comparison: Comparison) -> Iterator[Concern]:
    before, after = comparison.before, comparison.after
    fresh = [memory for memory in reversed(after.values()) if _live(memory) and claim_of(memory)]
    claiming = comparison.now.live(lambda fields: fields.type in CLAIMING) if fresh else []
    for one, other in contradictions([*fresh, *(memory for memory in claiming if memory.id not in after)]):
        if one.id in after:
            was, rival_was = _live(before.get(one.id)), _live(before.get(other.id)) if other.id in after else other
            if not (was and rival_was and contradict(was, rival_was)):
                yield Concern("contradiction", "added", comparison.changed(one.id), [], other)
