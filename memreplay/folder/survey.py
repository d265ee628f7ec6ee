"""Comparing the folder with the log. A file is right, or out of date, or a proposal.

A field of a file is out of date if an event gave the memory that value, and is proposed if none did. The log alone
cannot tell a file that was put back from one left behind, so git is asked for its last change.
"""

import os
import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, MemError, StorageError
from eventlog.events import UNITED, Event
from eventlog.logs import PROJECT_LOG, all_files
from memreplay.folder import disk, layout
from memreplay.folder.layout import Events, Texts, Values
from memreplay.store.store import Store
from memreplay.text.sanitise import first_few, one_line
from memreplay.text.secrets import redact
from memreplay.values import documents
from projections.fold import chronological
from projections.memory import default, is_standing
from projections.vectors import text_hash

TAKE_UP = f"`mem import {layout.FOLDER}`"


_RAW = ("--raw", "--no-abbrev", "--no-renames", "--relative")
_BOTH = ("--", layout.FOLDER, PROJECT_LOG)


class Proposal(msgspec.Struct, frozen=True):
    """A file that was edited by hand. `fields` has the values that it proposes, neither checked nor redacted yet.

    `id` is None for a new memory. `problem` says why the file cannot be read, if it cannot.
    """

    file: str
    change: Literal["added", "changed", "deleted"]
    id: str | None = None
    fields: dict[str, Any] = {}
    problem: str = ""


class Survey(NamedTuple):
    """`outdated` has the right text of each file that is behind the log, or None for one that should go."""

    proposals: list[Proposal]
    outdated: dict[str, str | None]


class Previous(NamedTuple):
    """A memory's file before its last change, committed or not, and the events that the log has gained since."""

    path: str
    text: str
    since: list[Event]
    removed: bool


def survey(store: Store, events: Events, paths: Collection[str] | None = None, ids: Collection[str] = ()) -> Survey:
    """Compare the folder with the project's events: all of it, or what concerns these paths and memories."""
    if not disk.is_kept(store):
        return Survey([], {})
    if paths is None:
        return compare(store, events, disk.read(store, disk.listing(store)))
    paths, only = set(paths), {*ids, *filter(None, map(layout.id_in, paths))}
    present = [path for path in disk.listing(store) if path in paths or layout.id_in(path) in only]
    return compare(store, events, disk.read(store, present), only=only)


def compare(
    store: Store, events: Events, texts: Texts, *, only: Collection[str] | None = None, owed: Collection[str] = ()
) -> Survey:
    """Compare the files with these memories, or `only` some. One that is `owed` a file has not lost it by hand."""
    folded = layout.records(events, only)
    # After a revert or a cherry-pick, events may wait for their save. A file that git kept is then nobody's edit.
    records = {id: folded.get(id, {"state": "purged"}) for id in events if events[id] and (only is None or id in only)}
    files = _by_memory(texts, records)
    found = Survey([_added(path, text, events) for path, text in files.pop("", {}).items()], {})
    pages = ((id, dict([layout.page(record)] if layout.has_file(record) else [])) for id, record in records.items())
    wanted = {id: page for id, page in pages if files[id] != page and not _agree(files[id], page)}
    unexplained = {id for id in wanted if files[id] or id not in owed}
    history = _before_last_change(store, events, unexplained)
    written = store.places.ever_in(disk.NOTES) if unexplained else {}
    strays = _strays(events) if history else set()
    for id in sorted(wanted):
        record, before = records[id], history.get(id)
        readable = {} if record.get("state") == "purged" else files[id]
        edits = filter(None, (_edited(path, text, record, events, before) for path, text in readable.items()))
        proposals = [each for each in edits if not _is_stray(each, strays) or _is_being_edited(store, each.file)]
        # If git has seen the file, it must have seen it go with no event. If not, this clone must have written it.
        is_lost = before.removed and not before.since if before else id not in history
        if not files[id] and id in unexplained and is_lost:
            [(path, text)] = wanted[id].items()
            proposals = [Proposal(path, "deleted", id)] if written.get(text_hash(text), bool(before)) else []
        for proposal in proposals:
            is_copy = "title" in proposal.fields and wanted[id].keys() & files[id].keys() - {proposal.file}
            found.proposals.append(_added(proposal.file, texts[proposal.file], events) if is_copy else proposal)
        if not proposals:
            found.outdated.update(dict.fromkeys(files[id]) | wanted[id])
    found.proposals.sort(key=lambda each: each.file)
    return found


def summary(proposals: Sequence[Proposal]) -> str:
    """Name the first few, for someone who has not asked."""
    named = [f"{one_line(redact(each.file)[0])} ({each.change})" for each in proposals]
    return f"Proposed by hand, and not in memory until {TAKE_UP}: {first_few(named)}."


def _strays(events: Events) -> set[tuple[str, str]]:
    """Return the prose that edits gave to memories that are gone. Git carries it into a file that looks like theirs."""
    edited = [id for id in events if any(event.kind == "update" for event in events[id])]
    folded = layout.records(events, edited)
    gone = (id for id in edited if "state" in folded.get(id, {"state": "waiting"}))
    edits = (event.set for id in gone for event in events[id] if event.kind == "update")
    return {(name, text) for edit in edits for name in layout.PROSE if (text := getattr(edit, name))}


def _is_stray(proposal: Proposal, strays: set[tuple[str, str]]) -> bool:
    return not proposal.problem and all((name, str(new)) in strays for name, new in proposal.fields.items())


def _by_memory(texts: Texts, records: Collection[str]) -> dict[str, dict[str, str | None]]:
    """A file's name says whose it is. Its `id` line does only if it was renamed, since a copy has that line too."""
    files: dict[str, dict[str, str | None]] = defaultdict(dict)
    named = set(map(layout.id_in, texts))
    for path, text in texts.items():
        if (id := layout.id_in(path)) not in records:
            line = re.search(r"(?m)^id: *['\"]?(\w+)", documents.split(text or "")[0] or "")
            id = line[1] if line and line[1] in records and line[1] not in named else ""
        files[id or ""][path] = text
    return files


def _agree(present: Texts, wanted: Mapping[str, str]) -> bool:
    """macOS may list a name in another Unicode form, and an ASCII locale as bytes."""
    spelled = ((path.encode(errors="surrogateescape").decode(errors="replace"), text) for path, text in present.items())
    named = {unicodedata.normalize("NFC", path): text for path, text in spelled}
    return named.keys() == wanted.keys() and all(
        documents.read_alike(named[path] or "", wanted[path]) for path in named
    )


def _added(path: str, text: str | None, events: Events) -> Proposal:
    always = layout.is_always(path)
    try:
        values = _read(text, events, "constraint" if always else "note")
    except MemError as error:
        return Proposal(path, "added", problem=str(error))
    return Proposal(path, "added", fields=values | ({"pinned": True} if always and not is_standing(values) else {}))


def _edited(path: str, text: str | None, record: Values, events: Events, before: Previous | None) -> Proposal | None:
    """Return None if the file says nothing that the log has not."""
    id, now = record["id"], layout.shown(record)
    if text and _is_left_behind(text, id, events):
        return None
    try:
        said = _read(text, events, record["type"], now.get("body", ""))
    except MemError as error:
        return Proposal(path, "changed", id, problem=str(error))
    fields = _news(said, events[id]) | (_put_back(said, before) if before else {})
    fields = {name: new for name, new in fields.items() if not layout.same(name, new, layout.value(now, name))}
    always = layout.is_always(path)
    was_moved = not before.since and layout.is_always(before.path) != always if before else len(events[id]) == 1
    if was_moved and is_standing(said) == is_standing(now) != always:
        fields |= {"pinned": always} | ({"severity": "normal"} if is_standing(said | {"pinned": False}) else {})
    return Proposal(path, "changed", id, fields) if fields else None


def _is_left_behind(text: str, id: str, events: Events) -> bool:
    """Whether a file that git or a formatter has mangled has only what mem wrote."""
    # Git may have taken another memory's file for this one, renamed. The text then names that memory.
    named = {"".join(found) for found in re.findall(r"(?m)^id: (\w{10})$|^[<>]{7}.*-(\w{10})\.md$", text)} - {id}
    sides, lines = layout.sides(text), layout.tangled(text)
    if sides or named or lines:
        gone = {other for other in named if not any(event.kind == "save" for event in events.get(other, ()))}
        if gone and (sides or gone <= events.keys()):
            return True  # what was purged or reverted is not proposed anew
        if lines:
            return lines <= {
                line for each in (id, *named) for page in _pages(each, events) for line in page.split("\n")
            }
        involved = [event for each in (id, *named) for event in events.get(each, ())]
        with suppress(MemError):
            return not any(_news(layout.read(side, events), involved) for side in sides or [text])
    elif documents.split(text)[0] is None:  # a formatter that knows no front matter has made a heading of it
        return any(documents.read_alike(text, page) for page in _pages(id, events))
    return False


def _pages(id: str, events: Events) -> list[str]:
    """Return the memory's text after each of its events."""
    ordered = sorted(events.get(id, ()), key=chronological)
    earlier = (layout.records({id: ordered[: count + 1]}).get(id) for count in range(len(ordered)))
    return [layout.page(record)[1] for record in earlier if record]


def _put_back(said: Values, before: Previous) -> Values:
    """Return the fields that changed in the file with no event to explain it, if only to a value from the past."""
    with suppress(MemError):
        was, news = layout.read(before.text, {}), _news(said, before.since)
        return {name: new for name, new in news.items() if not layout.same(name, new, layout.value(was, name))}
    return {}


def _read(text: str | None, events: Events, type: str, earlier: str = "") -> Values:
    """`type` is for a file that names none, and `earlier` the body that its memory has."""
    if text is None:
        raise InvalidInputError("It is not a plain file of UTF-8 text.", "Save it as one, or delete it.")
    if layout.sides(text):
        raise InvalidInputError("It has conflict markers, and an edit by hand.", "Keep the text that you want.")
    values = {"type": type} | layout.read(text, events)
    documents.refuse_slips(text, documents.EXPORTED, values["type"], earlier)
    return values


def _news(said: Values, events: Sequence[Event]) -> Values:
    """Return the fields to which none of these events gave the value that `said` has."""
    past: dict[str, list[Any]] = defaultdict(list)
    for event in events:
        written = msgspec.to_builtins(event.set) or {}
        values = layout.shown(written | {"type": said.get("type")}) | {"type": written.get("type")}
        for name in layout.SHOWN if event.kind == "save" else written.keys() & layout.SHOWN:
            past[name].append(values.get(name, default(name, said.get("type"))))
    news = {}
    for name in layout.SHOWN:
        value = layout.value(said, name)
        if name in UNITED and isinstance(value, list):  # a merge unites the lists of some of the events
            parts = [each for each in past[name] if all(item in value for item in each)]
            past[name] += [[item for each in parts for item in each]] if parts else []
        if not any(layout.same(name, value, each) for each in past[name]):
            news[name] = value
    return news


def _before_last_change(store: Store, events: layout.Events, ids: Collection[str]) -> dict[str, Previous | None]:
    """Return an entry for each of these memories whose file git has seen: None if the change was no edit of it."""
    last: dict[str, Previous | None] = {}
    if not (ids and store.places.top):
        return last
    log = sorted(all_files(store.log)) or [""]

    def file_of(event: Event) -> str:
        """A file is named for its first event, which an operation's later ones follow in order."""
        return f"{PROJECT_LOG}/{log[bisect(log, f'{event.time:%Y-%m}/{event.id}~') - 1]}"

    with suppress(StorageError):  # no commit yet, or a partial clone: the log alone decides
        last = dict.fromkeys(_in_conflict(store).intersection(ids))
        found: dict[str, tuple[str, str, bool]] = {}
        changes = list(_changes(store))
        filed = {layout.id_in(path) for _, entries in changes for _, path in entries}
        past = (event for id in events.keys() & filed for event in events[id])
        hiding = (e for e in past if e.kind == "purge" or (e.set and (e.set.deleted or e.set.superseded_by)))
        hides = {file_of(event): event.memory for event in hiding}
        for base, entries in changes:
            its = [(id, status, path) for status, path in entries if (id := layout.id_in(path))]
            # A change that hides a memory and leaves its file alone may have met a like one, which git took for it.
            strayed = {hides[path] for _, path in entries if path in hides} - {id for id, _, _ in its}
            by_git = strayed or any(status == "D" and path.startswith(PROJECT_LOG) for status, path in entries)
            stay = {id for id, status, _ in its if status != "D"}
            its = [each for each in its if each[0] in ids and each[0] not in last]
            last |= dict.fromkeys(id for id, _, _ in its)
            found |= {id: (base, path, id not in stay) for id, status, path in its if status != "A" and not by_git}
        names = {f"{base}:./{path}" for base, path, _ in found.values()}
        names |= {f"{base}:./{file_of(event)}" for id, (base, _, _) in found.items() for event in events[id]}
        wanted = sorted(name for name in names if name.isprintable())
        blobs = dict(zip(wanted, git.blobs(store.root, wanted, git.OFFLINE), strict=True))
        for id, (base, path, removed) in found.items():
            since = [event for event in events[id] if event.set and not blobs[f"{base}:./{file_of(event)}"]]
            if blob := blobs.get(f"{base}:./{path}"):
                last[id] = Previous(path, blob.decode(errors="replace"), since, removed)
    return last


def _is_being_edited(store: Store, path: str) -> bool:
    """Whether the file has a change that is not committed, and that is not part of a merge."""
    is_merging = any(Path(store.places.git_folder or store.root, name).exists() for name in ("MERGE_MSG", "SQUASH_MSG"))
    return not is_merging and bool(git.ask(store.root, "status", "--porcelain", "--", path))


def _in_conflict(store: Store) -> set[str]:
    """Return the memories at whose files git has stopped. However a person settles those, it is not an edit."""
    with suppress(OSError):
        message = Path(store.places.git_folder or store.root, "MERGE_MSG").read_text("utf-8", errors="replace")
        return set(re.findall(r"(?m)^\W\t.*-(\w{10})\.md$", message))
    return set()


def _changes(store: Store) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yield the uncommitted change and then each commit: what it started from, and each file's status and path."""
    pending = git.paths(store.root, "diff", *_RAW, "HEAD", *_BOTH, env=git.OFFLINE)
    yield "HEAD", [(status[-1], path) for status, path in zip(pending[::2], pending[1::2], strict=True)]
    log = git.run(store.root, "log", "-z", "--topo-order", "--format=%x00/%H", *_RAW, *_BOTH, env=git.OFFLINE)
    for entry in os.fsdecode(log).split("\0/")[1:]:
        commit, *fields = entry.split("\0")
        yield f"{commit}^", [(status[-1], path) for status, path in zip(fields[::2], fields[1::2], strict=False)]
