"""A tool is about to be called. Whether to hold the call is decided and worded here, from the index alone."""

import os
from collections.abc import Iterator

from memreplay.clients.events import Before, Delegate, Edit, FileChange, MemCall, Reply
from memreplay.hooks.main import MOST_FILES, Hook
from memreplay.shell import effects
from memreplay.shell.parse import ShellStep
from memreplay.store import sessions, uses
from memreplay.store.places import text_in
from memreplay.store.sessions import DETAIL, TITLE, Reader, digest
from memreplay.triggers import index, match
from memreplay.triggers.match import Phrase, tokens

MOST_HOLDS = 6  # in one agent's turn, for bans and again for all else, so that a clone cannot stall an agent

_MOST_CHANGES = 200
_MOST_MEMORIES = 3  # in one reply
_HELD = (
    "This call was not made: project memory {}. If it is still right, make the same call again and it will go "
    "through.\n\n"
)


class Reason:
    """Why a memory stands in a call's way: it has a `phrase`, or else is a rule of the `file`."""

    def __init__(self, id: str, phrase: Phrase | None, file: str = "", *, if_unread: bool = False) -> None:
        self.id = id
        self.bans = bool(phrase and phrase.bans)
        self.phrase = phrase.text if phrase else ""
        self.file = file
        self.if_unread = if_unread

    def counts_for(self, reader: Reader) -> bool:
        """A ban counts whatever the agent has had. A file's rules came when it read that file."""
        has_read = self.if_unread and self.file in reader.files
        return self.bans or not (has_read or reader.has(self.id, DETAIL if self.phrase else TITLE))


def respond(hook: Hook, action: Before) -> Reply | None:
    match action:
        case MemCall():
            sessions.note_call(hook.places, action.id, hook.event.session, hook.event.agent)
            return None
        case Delegate():
            from memreplay.text.secrets import redact

            with hook.session() as session:  # a subagent's start does not say what it is for, so its task waits there
                session.delegate(redact(action.task[:4000])[0][:2000], action.kind)
            return None
        case Edit():
            changes, reasons = action.changes[:_MOST_CHANGES], []
            call = digest(*(text for each in action.changes for text in (each.path, each.old, each.new)))
        case _:
            changes, reasons = list(_changed_by(hook, action.steps)), list(_in_command(hook, action.steps))
            call = digest(action.command.strip(), hook.cwd)
    for change in changes:
        if path := hook.file(change.path):
            reasons += [*_in_change(hook, path, change), *_rules_of(hook, path, change)]
    return _decide(hook, call, reasons) if reasons else None


def _decide(hook: Hook, call: str, reasons: list[Reason]) -> Reply | None:
    from memreplay.text.sanitise import for_model, one_line

    session = hook.session_until_printed()
    reader = session.reader(hook.event.agent)
    is_repeat = call in reader.held
    is_fresh_in_mind = call in reader.awaited or reader.held.get(call)  # else it was held in an earlier turn
    if is_repeat:
        reader.held[call] = True
    reader.take_in_holds(certainly=is_repeat)
    hook.uses += uses.outcome(reader.awaited.pop(call, []), "repeated")
    first: dict[str, Reason] = {}
    for reason in sorted(reasons, key=lambda reason: (not reason.bans, not reason.phrase)):
        if reason.counts_for(reader) and not (is_fresh_in_mind and reader.has(reason.id, DETAIL)):
            first.setdefault(reason.id, reason)
    entries = [entry for entry in hook.index.entries(first) if entry.is_current(hook.places.root)][:_MOST_MEMORIES]
    if not (reasons := [first[entry.id] for entry in entries]):
        return None
    bans = reasons[0].bans
    about = f"`{for_model(one_line(reasons[0].phrase or reasons[0].file))}`"
    opening = _HELD.format(f"forbids {about}" if bans else f"has a warning about {about}")
    text, entries = index.worded(entries, hook.client.output_limit - len(opening))
    # A hold that could not be remembered would stop the call again.
    holds = not is_repeat and reader.holds[bans] < MOST_HOLDS and _may_hold(hook) and session.can_be_saved()
    rows: list[uses.Row] = [
        (entry.id, "call", "held" if holds else "detail", entry.version, reason.phrase, reason.file)
        for entry, reason in zip(entries, reasons, strict=False)
    ]
    if holds:
        reader.hold(call, bans, rows, {entry.id: [entry.version, entry.gist] for entry in entries})
    elif hook.event.heard:
        for entry in entries:
            reader.give(entry.id, entry.version, entry.gist, DETAIL)
    else:
        reader.due = [*reader.due, *rows][-MOST_FILES:]  # this client takes no context here, so the result brings it
        return None
    hook.uses += rows
    return Reply(opening + text if holds else text, holds=holds)


def _in_command(hook: Hook, steps: list[ShellStep]) -> Iterator[Reason]:
    for phrase in hook.index.phrases(match.command_tokens(steps)) if steps else ():
        if not match.in_command(phrase, steps):
            continue
        is_global = hook.index.entries([phrase.id])[0].scope == "global"
        folders = {folder: _applies(hook, phrase, folder, is_global) for folder in {step.works_in for step in steps}}
        if match.in_command(phrase, [step for step in steps if folders[step.works_in] or _names(hook, phrase, step)]):
            yield Reason(phrase.id, phrase)


def _applies(hook: Hook, phrase: Phrase, folder: str, is_global: bool) -> bool:
    """A rule of one repository or folder does not hold in another."""
    if phrase.folders:
        return any(f"{hook.relative(folder or '.')}/".startswith(f"{each}/") for each in phrase.folders)
    its = hook.project_of(folder)
    return is_global or (its is not None and its.clone_folder == hook.places.clone_folder)


def _names(hook: Hook, phrase: Phrase, step: ShellStep) -> bool:
    """Whether a step reaches into one of the phrase's folders, as `rm -r web/dist` does."""
    words = (word.rpartition("=")[2] for word in step.words[1:MOST_FILES] if phrase.folders)
    paths = (os.path.join(step.folder, word) for word in words if word and word[0] != "-")
    return any(_applies(hook, phrase, path, False) for path in paths)


def _changed_by(hook: Hook, steps: list[ShellStep]) -> Iterator[FileChange]:
    """A shell's path can be a pattern, which stands for the files that it matches."""
    for change in effects.changes(steps)[:_MOST_CHANGES]:
        paths = [change.path]
        if "*" in change.path:
            import glob

            paths = glob.glob(change.path, root_dir=hook.cwd)[:MOST_FILES]
        yield from (FileChange(path, change.old, change.new, whole=change.whole, gone=change.gone) for path in paths)


def _in_change(hook: Hook, path: str, change: FileChange) -> Iterator[Reason]:
    """The whole file is compared where that can be done, since only it shows what is inside a comment."""
    if not (phrases := hook.index.phrases(tokens(change.new)) if change.new else []):
        return
    before = hook.text(change.path)
    if change.whole:
        after = change.new
    elif change.old and change.old in before:
        after = before.replace(change.old, change.new)
    else:
        before, after = change.old, change.new
    for phrase in phrases:
        if any(match.in_change(phrase, name, before, after) for name in hook.index.names_of(path)):
            yield Reason(phrase.id, phrase, path)


def _rules_of(hook: Hook, path: str, change: FileChange) -> Iterator[Reason]:
    """Yield the rules that must be known first.

    No one reads a file before making or deleting it. An edit waits only for a high rule or one of that very file.
    Where more rules apply than a hold can give, it would give an arbitrary few, so only the high ones hold.
    """
    file = os.path.join(hook.cwd, change.path)
    exists, is_folder = os.path.lexists(file), os.path.isdir(file)
    if change.gone and not exists:
        return
    rules = {
        id: (binding, its_own)
        for name in hook.index.names_of(path)
        for id, binding, its_own in hook.index.covering(name, inside=is_folder and change.gone)
        if binding != index.REMARK
    }
    is_edit, are_few = exists and not change.gone and not is_folder, len(rules) <= _MOST_MEMORIES
    for id, (binding, its_own) in rules.items():
        is_high = binding == index.HIGH_RULE
        if (are_few and (is_high or its_own)) if is_edit else (are_few or is_high):
            yield Reason(id, None, path, if_unread=is_edit)


def _may_hold(hook: Hook) -> bool:
    """Reading the settings properly would triple a hold's time, so first see whether they mention it."""
    texts = (text_in("", path) or "" for path in (hook.places.project_config, hook.index.user_config))
    if "MEM_HOLD" not in os.environ and not any("hold" in text for text in texts):
        return True
    from memreplay.store.config import Settings

    return Settings(hook.places).config.hold
