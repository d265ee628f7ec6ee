"""mem's own memories as a source: the one way from a file in `.mem/memories` to the log, and mirroring a project."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec

from eventlog.errors import InvalidInputError, MemError
from eventlog.events import Problem
from memreplay.folder import disk, layout, updating
from memreplay.folder.survey import Proposal, survey
from memreplay.importing.sources import Record, SourceFile
from memreplay.repository import committing
from memreplay.repository.diff import Version
from memreplay.store.places import MARKER, Places
from memreplay.store.store import Store
from memreplay.writing import editing
from memreplay.writing.operation import Operation, rehearse
from memreplay.writing.saving import Saved, save_drafts
from projections import queries


class Taken(msgspec.Struct, frozen=True):
    """What became of each proposal, by its file. One of `problems` is still a proposal, and its file is untouched."""

    saved: dict[str, Saved]
    problems: list[Problem]
    redacted: list[str]


def named(store: Store, files: Collection[str]) -> list[Proposal]:
    """Return the proposals in these files and folders, given from the root."""
    if not disk.is_kept(store):
        fix = "Run `mem init`." if store.config.folder else "Turn the setting `folder` on."
        raise InvalidInputError(f"This project does not keep {layout.FOLDER}.", fix)
    waiting = updating.review(store).proposals
    return [each for each in waiting if any(f"{each.file}/".startswith(f"{file}/") for file in files)]


def take_up(store: Store, proposals: Sequence[Proposal], dry_run: bool = False) -> Taken:
    """Write one operation, and then each file as the log has it.

    It counts as a person's write and not an import's, which would give way to every earlier edit.
    """

    def plan(operation: Operation) -> tuple[Operation, Taken, layout.Events]:
        saved, problems = {}, []
        for proposal in proposals:
            try:
                saved[proposal.file] = _apply(operation, proposal)
            except MemError as error:
                problems.append(Problem(proposal.file, 0, str(error)))
        past = updating.histories(operation.db, operation.events["project"], [each.id for each in saved.values()])
        return operation, Taken(saved, problems, sorted(operation.cleaner.redacted)), past

    if not proposals:
        return Taken({}, [], [])
    operation, taken, past = rehearse(store, plan, via="manual")
    if not dry_run:
        if events := operation.events["project"]:
            operation.commit()
        updating.follow(store, past, events, taken.saved)
    return taken


def take_up_committed(store: Store, paths: Collection[str], in_part: Collection[str] = ()) -> None:
    """Take up the proposals among what is being committed, and say so. Those committed `in_part` are only named."""
    if not disk.is_kept(store):
        return
    version = Version(store)
    taken = take_up(store, survey(store, version.events, paths, committing.memories_in(version, paths)).proposals)
    for file, saved in taken.saved.items():
        store.warn(f"Took up {file}: {saved.status if saved.state == 'live' else saved.state} {saved.id}.")
    if taken.redacted:
        store.warn(f"Redacted: {', '.join(taken.redacted)}.")
    waiting = survey(store, version.events, in_part).proposals if in_part else []
    for problem in taken.problems + [Problem(each.file, 0, "Only a part of it is staged.") for each in waiting]:
        store.warn(f"{problem.file} is still only a proposal, and is not redacted. {problem.cause}")


def _apply(operation: Operation, proposal: Proposal) -> Saved:
    if proposal.problem:
        raise InvalidInputError(proposal.problem)
    if not proposal.id:
        draft = editing.draft(operation, proposal.fields)
        if any(event.memory == draft.first_id() for event in operation.events["project"]):
            return Saved(draft.first_id(), "duplicate", "project")
        [saved] = save_drafts(operation, [draft])
        return saved if saved.status == "duplicate" else msgspec.structs.replace(saved, op=operation.id)
    if proposal.change == "deleted":
        return editing.delete(operation, proposal.id)[0]
    fields = {name: "" if value is None else value for name, value in proposal.fields.items()}
    return editing.update(operation, proposal.id, fields)


def project_named(path: Path) -> Path | None:
    """Return the root of the project that a path names: by its root, its `.mem`, or a folder in that."""
    root = path.parent if path.name == MARKER else path.parent.parent if path.parent.name == MARKER else path
    return root if path.is_dir() and (root / MARKER / "log").is_dir() else None


def mirror(store: Store, root: Path, topic: str, tags: Collection[str]) -> SourceFile:
    """Read the memories that have the topic and the tags, and what became of those mirrored before. Ids stay."""
    source = SourceFile(store.root, root / MARKER)
    version = Version(Store(Places(str(root)), store.caller, store.warn))
    source.problems = [Problem(f"{source.shown}/log/{bad.file}", bad.line, bad.cause) for bad in version.problems]
    records = layout.records(version.events)
    if not version.problems:  # what a revert took from there goes from here, but a bad line may be its save
        for memory in store.read(lambda db: queries.imported_from(db, [source.name])):
            records.setdefault(memory.id, {"state": "deleted"})
    here = {memory.id: memory for memory in store.read(lambda db: queries.by_id_or_content(db, "project", records))}
    for id, record in records.items():
        mine = here.get(id)
        has_tags = set(map(str.lower, tags)) <= set(map(str.lower, record.get("tags", ())))
        is_chosen = layout.has_file(record) and has_tags and topic.lower() in ("", record.get("topic", "").lower())
        if mine and not mine.origin.endswith(f"/{MARKER}"):
            if is_chosen and mine.title != record["title"]:
                source.report(0, f"{id} is another memory here, which stays.")
        elif mine and not layout.has_file(record):
            fields: dict[str, Any] = {"type": mine.type, "title": mine.title}
            source.records.append(Record(0, fields, scope="project", id=id, state={"deleted": True}))
            if record.get("state") == "purged" and mine.state != "purged":
                store.warn(f"{id} was purged in {source.shown}. `mem purge {id}` erases it here too.")
        elif mine or is_chosen:
            fields = {name: layout.value(record, name) for name in layout.SHOWN} | {"origin": source.name}
            source.records.append(Record(0, fields, record.get("key"), record["created"], scope="project", id=id))
    return source
