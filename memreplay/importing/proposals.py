"""Taking up proposals: the one way from a file in `.mem/memories` to the log."""

from collections.abc import Collection, Sequence

import msgspec

from eventlog.errors import InvalidInputError, MemError
from eventlog.events import Problem
from memreplay.folder import disk, layout, updating
from memreplay.folder.survey import Proposal, survey
from memreplay.repository import committing
from memreplay.repository.diff import Version
from memreplay.store.store import Store
from memreplay.writing import editing
from memreplay.writing.operation import Operation, rehearse
from memreplay.writing.saving import Saved, save_drafts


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
