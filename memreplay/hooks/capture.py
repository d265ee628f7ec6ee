"""What hooks write down by themselves: the commands that ran, and a summary of a session that left none."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from eventlog import git
from eventlog.events import Fields, Scope, content_id, keyed_id
from memreplay.hooks.lookup import summary_key
from memreplay.store.sessions import SessionState
from memreplay.store.store import Store
from memreplay.text.sanitise import clip, first_few, one_line
from memreplay.text.secrets import redact
from memreplay.writing import editing
from memreplay.writing.operation import Operation, write
from memreplay.writing.saving import save_drafts
from projections import queries
from projections.database import sql
from projections.memory import Memory

_FRESH = timedelta(days=1)  # one more pass within this time says nothing new
_CONFIDENCE = 0.3
_MOST_FILES, _NAMED_FILES, _MOST_COMMANDS = 20, 3, 5
_OUTCOME = 300


def record_runs(store: Store, runs: Sequence[tuple[str, str, int]]) -> None:
    """Record in local scope each outcome that is news, of checks that `may_keep`. Only `mem share` publishes one."""

    def plan(operation: Operation) -> None:
        for command, folder, exit_code in runs:
            _plan_run(operation, command, folder, exit_code)

    write(store, plan)


def _plan_run(operation: Operation, command: str, folder: str, exit_code: int) -> None:
    draft = editing.draft(operation, {"type": "verified_command", "title": command, "folder": folder}, "local")
    shared, private = (_command(operation, scope, content_id(scope, draft.values)) for scope in ("project", "local"))
    known = next((memory for memory in (shared, private) if memory and memory.state == "live"), None)
    if known is None:
        if exit_code == 0 and not shared and not private:  # one that was deleted stays so
            operation.add("local", "verify", save_drafts(operation, [draft])[0].id, exit_code=0)
        return
    aged = exit_code == 0 and (not known.verified or datetime.now(UTC) - known.verified > _FRESH)
    if aged or known.exit_code is None or bool(known.exit_code) != bool(exit_code):
        id = private.id if private else draft.first_id()
        if not private:  # a run needs a local memory to belong to; hidden, it leaves the command listed once
            hidden = Fields(type="verified_command", title=known.title, folder=known.folder, deleted=True)
            operation.add("local", "save", id, set=hidden)
        operation.add("local", "verify", id, exit_code=exit_code)


def _command(operation: Operation, scope: Scope, id: str) -> Memory | None:
    found = queries.by_id_or_content(operation.db, scope, [id])
    return max(found, key=lambda memory: memory.state == "live", default=None)


def keep_summary(store: Store, session: SessionState, outcome: str) -> None:
    """Keep the session's summary current, or drop it for the agent's own."""
    files = list(dict.fromkeys([*session.files, *_changed_by_shell(store, session)]))
    id = store.caller.session or ""
    started = datetime.fromtimestamp(session.started, UTC)

    def plan(operation: Operation) -> None:
        key = summary_key(id)
        if "task_summary" in operation.db.column(sql("reads.saved_types"), session=id, started=started):
            for own in queries.by_ids(operation.db, [keyed_id("local", key)]).values():
                if all(event.source.via == "hook" for event in operation.history(own)):
                    operation.change(own, {"deleted": True})
            session.summarised = False
        elif files and session.unsummarised and store.config.capture_summaries:
            save_drafts(operation, [editing.draft(operation, _summary(session, files, outcome), "local", key)])
            session.summarised = True

    write(store, plan)


def _summary(session: SessionState, files: Sequence[str], outcome: str) -> dict[str, object]:
    names = first_few([clip(file.rpartition("/")[2], 60) for file in files], _NAMED_FILES)
    commands = [f"{text} (failed)" if code else text for text, _, code in session.commands]
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", " ", redact(outcome[:10_000])[0])  # a code block is likely raw output
    return {
        "type": "task_summary",
        "title": f"Changed {names}",
        "task": session.reader("").task,
        "outcome": clip(one_line(prose), _OUTCOME) or None,
        "files_changed": files[:_MOST_FILES],
        "commands_run": commands[-_MOST_COMMANDS:],
        "confidence": _CONFIDENCE,
    }


def _changed_by_shell(store: Store, session: SessionState) -> list[str]:
    """No event names the files that a shell command writes, so take the uncommitted ones that are new enough."""
    if not session.shell_wrote or not store.places.top:
        return []
    changed = []
    for path in git.ask_paths(store.root, "ls-files", "--modified", "--others", "--exclude-standard"):
        with suppress(OSError):
            status = os.lstat(store.root / path)
            if status.st_mtime >= session.started and path.isprintable() and not path.startswith(".mem/"):
                changed.append(path)
    return [path for path in changed if not path.endswith("/")]
