"""A tool has returned: what it did is noted for the turn's end, and the memories of its files and its errors come."""

import re

from memreplay.clients.events import After, Edit, FileChange, Read, Reply, Run
from memreplay.hooks import turn_end
from memreplay.hooks.main import MOST_FILES, Ask, Hook
from memreplay.shell import effects, programs
from memreplay.shell.parse import ShellStep
from memreplay.store.sessions import DETAIL, SessionState, digest
from memreplay.triggers import index, match
from memreplay.triggers.match import tokens

_MOST_TEXT = 10_000  # of each end of a prompt or an output
_MOST_HITS = 5000  # characters of a search's output
# For a command whose exit code was lost in a pipe. A test named `test_ValueError` is no error.
_FAILURE = (
    r"(?<![\w.])(?:[\w.]*(?:Error|Exception)[:\[]|error(?:[:\[]| [A-Z]{2})|Error\b|ERR|FAIL|panic|fatal|not ok)|denied"
)
_MOST_EDITED = 200
_MOST_COMMANDS = 50
_REAL_EFFORT = 2  # failures of one check
_MOST_NUDGES = 5  # in one session
_FIXED = (
    "mem: that check passes after failing {} times. If the cause or a dead end would catch a later session too, "
    "save it with save_memory, quoting the error."
)


def respond(hook: Hook, after: After) -> Reply | None:
    ask, changes = Ask(), []
    match action := after.action:
        case Read():
            reads = [action]
        case Edit():
            changes = action.changes
            reads = [Read(each.path, _lines_of(hook, each)) for each in changes[:MOST_FILES] if not each.gone]
        case _:
            changes, reads = effects.changes(action.steps), effects.reads(action.steps)
            _note_command(hook, action, after.exit_code, wrote=bool(changes))
            sought = hook.index.phrases(tokens(action.command[:_MOST_TEXT]))
            ask.triggered = {each.id: each.text for each in sought if match.in_search(each, action.steps)}
            _read_output(hook, ask, action.steps, after)
            if after.exit_code is not None or after.output:  # else it may be running still
                ask.nudge = _note_outcome(hook, action, failed=bool(after.exit_code or ask.error))
            if not (reads := [*reads, *(Read(each.path) for each in changes if not each.gone)]):
                reads = _hits(action.steps, after.output)
                ask.glimpsed = bool(reads)
    changed = [path for change in changes[:MOST_FILES] if (path := hook.file(change.path))]
    if changed and isinstance(action, Edit):
        with hook.session() as session:
            new = [path for path in dict.fromkeys(changed) if path not in session.files and not _holds_secret(path)]
            session.files, session.unsummarised = [*session.files, *new][:_MOST_EDITED], True
    ask.watched = [id for path in changed for id in hook.index.watching(path)]
    paths = [(path, read.lines) for read in reads[:MOST_FILES] if (path := hook.file(read.path))]
    ask.files = [(name, lines) for path, lines in paths for name in hook.index.names_of(path)]
    return whatever_is_due(hook, ask)


def whatever_is_due(hook: Hook, ask: Ask) -> Reply | None:
    """Most calls end here, having found from the session and the index that there is nothing to look up."""
    stamp, candidates, ask.files = hook.index.stamp, ask.files, []
    with hook.session() as session:
        reader = session.reader(hook.event.agent)
        reader.take_in_holds(certainly=True)
        is_current = not reader.sent or reader.checked == stamp
        for path, lines in candidates:
            unseen = any(not reader.has(id, DETAIL) for id, *_ in hook.index.covering(path))
            if unseen and not (is_current and digest(path, str(lines)) in reader.answered):
                ask.files.append((path, lines))
            if not (ask.glimpsed or path in reader.files) and not _holds_secret(path):
                reader.files = [*reader.files, path][-5 * MOST_FILES :]
        ask.triggered = {id: phrase for id, phrase in ask.triggered.items() if not reader.has(id, DETAIL)}
        ask.watched = [id for id in ask.watched if id not in reader.outgrown]
    if hook.event.heard and (due := hook.index.entries(dict.fromkeys(id for id, *_ in reader.due))):
        hook.fallback = Reply(index.worded(due, hook.client.output_limit)[0])
    is_due = hook.fallback or reader.owed or not is_current
    has_news = ask.files or ask.error or ask.triggered or ask.watched or ask.nudge
    return hook.look_up(ask) if ask.prompt or (hook.event.heard and (is_due or has_news)) else None


def ends(text: str) -> str:
    return text if len(text) <= 2 * _MOST_TEXT else f"{text[:_MOST_TEXT]}\n{text[-_MOST_TEXT:]}"


def _read_output(hook: Hook, ask: Ask, steps: list[ShellStep], result: After) -> None:
    """Code that is being looked at has the words of errors in it, and a log that is looked at has errors."""
    shows_log = any(re.search(r"\.log(?:\.\d+)?$", word) for step in steps for word in step.words[1:] if "log" in word)
    if all(programs.only_looks(step.words) for step in steps) and not shows_log:
        return
    if not (output := ends(result.output).strip()):
        return
    output = re.sub(r"\x1b\[[0-9;]*m", "", output) if "\x1b" in output else output
    ask.error = output if result.exit_code or re.search(_FAILURE, output) else ""
    ask.triggered |= {
        each.id: each.text for each in hook.index.phrases(tokens(output)) if match.in_output(each, output)
    }


def _hits(steps: list[ShellStep], output: str) -> list[Read]:
    """Return the first lines that a search has printed. Given one file, it does not print that file's name."""
    search = next((step for step in steps if programs.searches(step.words)), None)
    if not search:
        return []
    return [
        Read(f"{search.folder or '.'}/{path or search.words[-1]}" if path[:1] != "/" else path, (int(line), int(line)))
        for path, line in re.findall(r"(?m)^(?:([^\s:]+):)?(\d{1,9}):", output[:_MOST_HITS])
    ]


def _lines_of(hook: Hook, change: FileChange) -> tuple[int, int] | None:
    """Return the first and last line that an edit wrote, if they can be found."""
    if change.whole or not change.new or (at := (content := hook.text(change.path)).find(change.new)) < 0:
        return None
    first = content.count("\n", 0, at) + 1
    return first, first + change.new.rstrip("\n").count("\n")


def _note_command(hook: Hook, run: Run, exit_code: int | None, *, wrote: bool) -> None:
    """Its exit code is None unless the client has proved it. Recording needs the cache, so the turn's end does it."""
    proved = [] if exit_code is None or hook.trial else effects.checks_in(run.steps, exit_code == 0, hook.cwd)
    if not (wrote := wrote or effects.may_write(run.steps)) and not proved:
        return
    with hook.session() as session:
        if wrote:
            session.shell_wrote = session.unsummarised = True
        if digest(run.command.strip(), hook.cwd) in session.reader(hook.event.agent).held:
            return  # what a memory warns of is nothing to recommend
        for text, place in proved:
            if (folder := hook.relative(place)) is not None:
                _note(session, text, folder, exit_code or 0)
    if proved:
        turn_end.expect_commands(hook)


def _note_outcome(hook: Hook, run: Run, *, failed: bool) -> str:
    """Return the line that suggests a save, if a check has passed after real effort."""
    if len(names := list(filter(None, map(effects.check_of, run.steps)))) != 1:
        return ""
    with hook.session() as session:
        count = session.failures.pop(name := digest(*names), 0)
        if failed:
            session.failures[name] = count + 1
        elif count >= _REAL_EFFORT and session.nudges < _MOST_NUDGES:
            session.nudges += 1
            return _FIXED.format(count)
    return ""


def _holds_secret(text: str) -> bool:
    """The rules take long to compile, and none matches a short or plain path."""
    if not re.search(r"[\s=:]|[\w-]{16}", text):
        return False
    from memreplay.text.secrets import redact

    return bool(redact(text)[1])


def _note(session: SessionState, text: str, folder: str, exit_code: int) -> None:
    """A command with a secret is of no use without it, so is not kept."""
    others = [run for run in session.commands if (run[0], run[1]) != (text, folder)]
    if len(others) == len(session.commands):
        from memreplay.shell.safe_to_keep import may_keep

        if not may_keep(text) or _holds_secret(folder):
            return
    session.commands = [*others, (text, folder, exit_code)][-_MOST_COMMANDS:]
