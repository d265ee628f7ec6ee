"""The anchors to write when a memory is saved, edited or confirmed. anchors.py describes them."""

from collections.abc import Mapping, Sequence
from typing import Any

from eventlog import git
from memreplay.staleness import symbols, tasks
from memreplay.staleness.anchors import Watch, is_unsaid, watches_of
from memreplay.staleness.cited_files import CitedFiles
from memreplay.staleness.history import edited_lines, new_home
from memreplay.staleness.source_file import SOURCE
from memreplay.store.locating import absent, fixed_part
from memreplay.store.store import Store
from projections.citations import is_glob
from projections.memory import Memory


def anchors_after(store: Store, memory: Memory | None, values: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the `anchors` to write along with `values`. A new body describes the files as they are now.

    If it thereby follows cited lines to another place, `files` is returned too.
    """
    after = {field: values.get(field, getattr(memory, field, "")) for field in ("type", "folder", *symbols.TEXTS)}
    changed = {field for field, value in after.items() if value != getattr(memory, field, None)}
    if not (changed or "files" in values) or after["type"] == "task_summary":
        return {}
    files, text = CitedFiles(store), "\n".join(after[field] for field in symbols.TEXTS)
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
            watch.names = [symbols.still_mentioned(each + present, text) for each in watch.names]
        watches.append(watch)
    others = []
    if after["type"] == "verified_command":
        is_same = changed.isdisjoint(("type", "title", "folder"))
        recorded = [each for each in earlier if each.startswith(tasks.NEEDS)]
        others += recorded if is_same else _needs_texts(files, after["title"], after["folder"])
    if changed.isdisjoint(("title", "body")):  # once reworded, it no longer depends on the file that it came from
        others += [each for each in earlier if each.startswith(SOURCE)]
    written = _values(cited, watches, others)
    return {name: new for name, new in written.items() if name == "files" or {*new} != {*earlier}}


def confirmed(store: Store, memory: Memory) -> dict[str, list[str]]:
    """Return the values that record that the memory holds for the files as they are, under their present names."""
    files, before = CitedFiles(store), watches_of(memory)
    renamed = renamed_citations(files, [memory]).get(memory.id, {})
    watches = [followed(files, memory, before.get(each) or Watch(renamed.get(each, each))) for each in memory.files]
    needs = _needs_texts(files, memory.title, memory.folder) if memory.type == "verified_command" else []
    sources = [] if is_unsaid(files, memory) else [each for each in memory.anchors if each.startswith(SOURCE)]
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
            now = new_home(files, now, watch) or now
        watch = Watch(now + watch.citation.removeprefix(watch.path), watch.anchors)
    return _renewed(files, watch, symbols.text_of(memory))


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
    span = edited_lines(files, watch) if watch.anchors and watch.lines else None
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
