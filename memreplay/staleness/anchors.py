"""Anchors record what a cited file held, so that a memory can be checked against the code.

An anchor is `HASH:BYTES CITATION`. The hash starts git's blob id of the cited file or lines, with LF line ends.
For `path::Name` it is of the lines that define the name, and has `=` for the colon. With `+`, as it was first
written, it is of the *bare* definition: without decorators, and only up to its first unindented line.

`names:A,+B, CITATION` has the names that the memory mentions and the file had, and `needs:NEED` one thing that a
command needs and the project had. With `needs:` alone, it had none. Without these two, git is asked.
source_file.py describes `source:`.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from eventlog import git
from memreplay.staleness import source_file, tasks
from memreplay.staleness.cited_files import CitedFiles, edited_lines, new_home
from memreplay.staleness.symbols import (
    TEXTS,
    Code,
    Span,
    defined_names,
    span_of,
    spelled,
    still_mentioned,
    text_of,
)
from memreplay.store.locating import absent, fixed_part
from memreplay.store.store import Store, blob_id
from projections.citations import cited_name, is_glob, split_lines
from projections.memory import M, Memory, Staleness

_ANCHOR = re.compile(r"([0-9a-f]{12})([:+=])(\d{1,9}) (.+)")
_NAMES = re.compile(r"names:(\S*) (.+)")
_STALE_WEIGHT = 0.5


class Anchor(NamedTuple):
    hash: str
    size: int
    bare: bool = False


class Watch:
    """A citation, its anchors and its lists of names. There are several after concurrent saves, and any may hold."""

    def __init__(self, citation: str, anchors: Sequence[Anchor] = (), names: Sequence[list[str]] = ()) -> None:
        self.citation, self.anchors, self.names = citation, list(anchors), list(names)
        self.path, self.lines = split_lines(citation)
        self.name = cited_name(citation)
        self.is_whole = self.path == citation

    def texts(self) -> list[str]:
        """A comma ends the last name too, or `mem check` would read `--token cli.py:12` as a flag and its secret."""
        sign = "=" if self.name else ":"
        anchors = [f"{each.hash}{'+' if each.bare else sign}{each.size}" for each in self.anchors]
        names = ["names:" + "".join(f"{name}," for name in dict.fromkeys(each)) for each in self.names]
        return [f"{text} {self.citation}" for text in anchors + names]

    def anchor_in(self, content: bytes, bare: bool = False) -> Anchor:
        """Return the anchor of what is now at the cited place."""
        if not self.is_whole:
            first, last = self._place(content, bare) or (1, 0)
            content = b"".join(content.splitlines(keepends=True)[first - 1 : last])
        return Anchor(blob_id(content)[:12], len(content), bare)

    def holding(self, content: bytes) -> list[Anchor]:
        """Return the anchors that match the file's content. Cited lines may be anywhere in it."""
        return [
            each
            for each in self.anchors
            if each == self.anchor_in(content, each.bare) or (self.lines and _found(each, content))
        ]

    def found_in(self, content: bytes) -> Span | None:
        """Return where the cited lines are now, unchanged."""
        return next(filter(None, (_found(each, content) for each in self.anchors if self.lines)), None)

    def span(self, files: CitedFiles) -> Span | None:
        """Return the lines that it stands for in today's file, or None if it is of the whole."""
        content = b"" if self.is_whole else files.read_for(self.citation, self.path)
        return self.found_in(content) or self._place(content)

    def lacks_name(self, content: bytes) -> bool:
        """Another class's method of the same name, or a call, is not the definition."""
        if not self.name:
            return False
        parts, defined = re.findall(r"\w+", self.name)[-2:], defined_names(content.decode(errors="replace"))
        is_elsewhere = len(parts) == 2 and parts[1] in defined and ".".join(parts) not in defined
        return is_elsewhere or self._place(content) is None

    def whereabouts(self, files: CitedFiles) -> str | None:
        """Return the present path of its file."""
        if files.read(self.path) is not None:
            return self.path
        copies = (copy for anchor in self.anchors for copy in files.possible_copies(self.path, anchor.hash))
        same = (copy for copy in copies if self.holding(files.read_for(self.citation, copy)))
        return files.renamed_to(self.path) or next(same, None)

    def _place(self, content: bytes, bare: bool = False) -> Span | None:
        return span_of(self.name, content.decode(errors="replace").split("\n"), bare) if self.name else self.lines


def watches_of(memory: Memory) -> dict[str, Watch]:
    """Return the citations that have an anchor."""
    found: dict[str, Watch] = {}
    for match in filter(None, map(_ANCHOR.fullmatch, memory.anchors)):
        if match[4] in memory.files:
            found.setdefault(match[4], Watch(match[4])).anchors.append(Anchor(match[1], int(match[3]), match[2] == "+"))
    for match in filter(None, map(_NAMES.fullmatch, memory.anchors)):
        if match[2] in found:
            found[match[2]].names.append([name for name in match[1].split(",") if name])
    return found


def with_staleness(store: Store, memories: Sequence[M], every_edit: bool = False) -> list[M]:
    """Return the memories with `stale` filled in. With `every_edit`, any change to a cited file counts."""
    files = CitedFiles(store)
    files.fetch({split_lines(file)[0] for memory in memories if memory.anchors for file in memory.files})
    found = ((memory, [*_staleness(files, memory, every_edit), *_needs_lost(files, memory)]) for memory in memories)
    return [msgspec.structs.replace(memory, stale=stale) if stale else memory for memory, stale in found]


def newly_stale(store: Store, memories: Sequence[Memory]) -> list[Memory]:
    """Return those that are stale now and were not at that commit. One that was written since cannot have been."""
    stale = [each for each in with_staleness(store, [each for each in memories if each.state == "live"]) if each.stale]
    if not stale or not (head := store.head()):
        return stale
    committed = datetime.fromtimestamp(int(git.ask(store.root, "show", "-s", "--format=%ct", head) or 0) + 1, UTC)
    older = [each for each in memories if each.updated < committed and any(each.id == other.id for other in stale)]
    already = {each.id for each in with_staleness(store.at(head), older) if each.stale}
    return [each for each in stale if each.id not in already]


def is_unsaid(files: CitedFiles, memory: Memory) -> bool:
    """Whether it was imported from a file that no longer says it."""
    content = files.read(source_file.origin_file(memory.origin)) if memory.anchors and memory.origin else None
    return content is not None and source_file.says(content.decode(errors="replace"), memory.anchors) is False


def rank_weight(memory: Memory) -> float:
    return _STALE_WEIGHT if memory.stale else 1.0


def _staleness(files: CitedFiles, memory: Memory, every_edit: bool) -> Iterator[Staleness]:
    if is_unsaid(files, memory):
        yield Staleness(source_file.origin_file(memory.origin), "source changed")
    places = {watch: watch.whereabouts(files) for watch in watches_of(memory).values()}
    for watch, now in places.items():
        if now is None:
            yield Staleness(watch.citation, "missing")
            continue
        moved, content = None if now == watch.path else now, files.read_for(watch.citation, now)
        holds = watch.holding(content)
        # An edit may have added the names of a later content.
        if holds and watch.is_whole and (memory.updated == memory.created or not watch.names):
            continue
        # A name that went from one cited file to another is still where the memory says.
        sources = [files.source(path) for path in (now, *places.values()) if path]
        names = watch.names or _names_in_git(files, memory, watch)
        lacking = ([name for name in each if not any(source.has(name) for source in sources)] for each in names)
        lost = [still_mentioned(each, text_of(memory)) for each in lacking]
        if not holds and watch.lacks_name(content):
            yield Staleness(watch.citation, "name gone", moved, [watch.name])
        elif not holds and not watch.is_whole:
            yield Staleness(watch.citation, "lines changed", moved)
        elif lost and all(lost):
            yield Staleness(watch.citation, "name gone", moved, spelled(lost[0]))
        elif not holds and every_edit:
            yield Staleness(watch.citation, "file changed", moved)


def _names_in_git(files: CitedFiles, memory: Memory, watch: Watch) -> list[list[str]]:
    """Return the names that the file had, for a memory that does not record them."""
    seen = (watch.is_whole and files.past(watch.anchors[-1].hash)) or _at_save(files, memory, watch.path)
    # The commit of the first save says nothing of what a later confirmation saw.
    if seen and (memory.updated == memory.created or watch.holding(seen)):
        return [Code(seen).mentioned_in(text_of(memory))]
    return []


def _needs_lost(files: CitedFiles, memory: Memory) -> Iterator[Staleness]:
    """Yield the scripts and tasks that a command had when it was saved, and now lacks."""
    if memory.type != "verified_command" or memory.scope == "global":
        return
    recorded = [each.removeprefix(tasks.NEEDS) for each in memory.anchors if each.startswith(tasks.NEEDS)]
    needs = {need: need.partition("::")[2] or need for need in tasks.needs(memory.title, memory.folder)}
    met = {name for need, name in needs.items() if tasks.is_met(need, files.read)}  # in any of its runner's files
    for need in (need for need, name in needs.items() if name not in met):
        if need in recorded or (not recorded and tasks.is_met(need, lambda path: _at_save(files, memory, path))):
            path, _, task = need.partition("::")
            if files.read(path) is None:
                yield Staleness(path, "missing", files.renamed_to(path))
            else:
                yield Staleness(path, "task gone", None, [task])


def _at_save(files: CitedFiles, memory: Memory, path: str) -> bytes | None:
    """Return the file as it is in the commit that was checked out at the first save."""
    is_hash = re.fullmatch("[0-9a-f]{7,64}", memory.source.commit or "")
    return files.past(f"{memory.source.commit}:./{path}") if is_hash and not path.startswith("/") else None


def _found(anchor: Anchor, content: bytes) -> Span | None:
    offsets = [0, *itertools.accumulate(map(len, content.splitlines(keepends=True)))]
    line_at = {offset: number for number, offset in enumerate(offsets, start=1)}
    for start in offsets:
        if (end := start + anchor.size) in line_at and blob_id(content[start:end]).startswith(anchor.hash):
            return line_at[start], line_at[end] - 1
    return None


def anchors_after(store: Store, memory: Memory | None, values: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the `anchors` to write along with `values`. A new body describes the files as they are now.

    If it thereby follows cited lines to another place, `files` is returned too.
    """
    after = {field: values.get(field, getattr(memory, field, "")) for field in ("type", "folder", *TEXTS)}
    changed = {field for field, value in after.items() if value != getattr(memory, field, None)}
    if not (changed or "files" in values) or after["type"] == "task_summary":
        return {}
    files, text = CitedFiles(store), "\n".join(after[field] for field in TEXTS)
    before = watches_of(memory) if memory else {}
    cited, earlier = values.get("files", memory.files if memory else []), memory.anchors if memory else []
    # A citation that is given under its file's new name still watches what it did, wherever those lines are now.
    renamed = renamed_citations(files, [memory]).get(memory.id, {}) if memory and {*memory.files} - {*cited} else {}
    for old in renamed.keys() & before.keys():
        before.setdefault(renamed[old], Watch(renamed[old], before[old].anchors, before[old].names))
    watches = []
    for citation in cited:
        watch = before.get(citation) or Watch(citation)
        vouched_for = "body" in changed or ("files" in values and not watch.anchors)
        if vouched_for and (renewed := _renewed(files, watch, text, as_given="files" in values)).anchors:
            watch = renewed
        elif watch.names:
            present = files.source(watch.path).mentioned_in(text) if changed else []
            watch.names = [still_mentioned(each + present, text) for each in watch.names]
        watches.append(watch)
    others = []
    if after["type"] == "verified_command":
        is_same = changed.isdisjoint(("type", "title", "folder"))
        recorded = [each for each in earlier if each.startswith(tasks.NEEDS)]
        others += recorded if is_same else _needs_texts(files, after["title"], after["folder"])
    if changed.isdisjoint(("title", "body")):  # once reworded, it no longer depends on the file that it came from
        others += [each for each in earlier if each.startswith(source_file.SOURCE)]
    written = _values(cited, watches, others)
    return {name: new for name, new in written.items() if name == "files" or {*new} != {*earlier}}


def confirmed(store: Store, memory: Memory) -> dict[str, list[str]]:
    """Return the values that record that the memory holds for the files as they are, under their present names."""
    files, before = CitedFiles(store), watches_of(memory)
    renamed = renamed_citations(files, [memory]).get(memory.id, {})
    watches = [followed(files, memory, before.get(each) or Watch(renamed.get(each, each))) for each in memory.files]
    needs = _needs_texts(files, memory.title, memory.folder) if memory.type == "verified_command" else []
    sources = (
        [] if is_unsaid(files, memory) else [each for each in memory.anchors if each.startswith(source_file.SOURCE)]
    )
    return _values(memory.files, watches, needs + sources)


def renamed_citations(files: CitedFiles, memories: Sequence[Memory]) -> dict[str, dict[str, str]]:
    """Return, by id, what each citation would be under the present name of a file or folder that has moved."""
    memories = [memory for memory in memories if memory.scope != "global"]
    gone = absent(files.store, {citation for memory in memories for citation in memory.files})
    moves = files.moves({fixed_part(citation) for citation in gone})
    found: dict[str, dict[str, str]] = {}
    for memory in memories:
        for citation in filter(gone.__contains__, memory.files):
            path, watch = fixed_part(citation), watches_of(memory).get(citation)
            now = moves.get(path) or (watch and watch.whereabouts(files))
            if now and now != path:
                found.setdefault(memory.id, {})[citation] = now + citation.removeprefix(path)
    return found


def followed(files: CitedFiles, memory: Memory, watch: Watch) -> Watch:
    """Return what confirming makes of a citation. It may search the project and its history."""
    if watch.anchors:
        now = watch.whereabouts(files) or watch.path
        if watch.lacks_name(files.read_for(watch.citation, now)):
            now = new_home(files, now, watch.name, watch.holding) or now
        watch = Watch(now + watch.citation.removeprefix(watch.path), watch.anchors)
    return _renewed(files, watch, text_of(memory))


def _renewed(files: CitedFiles, watch: Watch, text: str, as_given: bool = False) -> Watch:
    """Return it with anchors that hold, and with the names in its file that `text` mentions.

    Edited lines are followed, and if they are lost the whole file is cited instead. A citation that the writer has
    just given keeps its wording.
    """
    path, place = watch.path, watch.citation
    if is_glob(path) or files.read(path) is None:
        return Watch(place)
    content, names = files.read_for(place, path), [files.source(path).mentioned_in(text)]
    if holding := [anchor for anchor in watch.holding(content) if not anchor.bare]:
        return Watch(place, holding, names)
    span = edited_lines(files, path, watch.found_in) if watch.anchors and watch.lines else None
    if span and span != watch.lines:
        place = f"{path}:{span[0]}" + (f"-{span[1]}" if span[1] > span[0] else "")
    elif not span and watch.anchors and not as_given and (watch.lines or watch.lacks_name(content)):
        place = path
    anchor = Watch(place).anchor_in(files.read_for(place, path))
    return Watch(watch.citation if as_given else place, [anchor], names) if anchor.size else Watch(watch.citation)


def _values(cited: Sequence[str], watches: Sequence[Watch], others: Sequence[str]) -> dict[str, list[str]]:
    """Return `anchors`, and `files` if they are no longer as `cited`."""
    citations = [watch.citation for watch in watches]
    anchors = list(dict.fromkeys([*(text for watch in watches for text in watch.texts()), *others]))
    return {"anchors": anchors} | ({"files": list(dict.fromkeys(citations))} if citations != list(cited) else {})


def _needs_texts(files: CitedFiles, command: str, folder: str) -> list[str]:
    """What git ignores, such as a built program, is absent from a fresh clone without being gone."""
    needs = tasks.needs(command, folder)
    met = [need for need in needs if tasks.is_met(need, files.read)]
    paths = [need.partition("::")[0] for need in met]
    ignored = (paths and git.ask(files.store.root, "ls-files", "-z", "-oi", "--exclude-standard", "--", *paths)) or ""
    texts = [tasks.NEEDS + need for need, path in zip(met, paths, strict=True) if path not in ignored.split("\0")]
    return texts or ([tasks.NEEDS] if needs else [])
