"""What a hook tells an agent at each moment. Nothing is told twice, and what stopped being true is taken back."""

import re
from collections.abc import Callable, Sequence

import msgspec

from eventlog.ids import content_id, keyed_id
from memreplay.hooks import path_index
from memreplay.hooks.error_match import Error
from memreplay.hooks.loaded_files import LoadedFiles
from memreplay.hooks.path_index import PathIndex
from memreplay.reading import search
from memreplay.repository.anchors import with_staleness
from memreplay.store.sessions import Reader, digest
from memreplay.store.store import Store
from projections import sessions
from projections.cache import Snapshot
from projections.filters import Selection
from projections.lines import entry
from projections.memory import Hit, Memory
from projections.pack import HEADER, Pack, build_pack
from projections.plain import for_model, one_line

_CUT = "(Cut short; search memory for the rest.)"
_CORRECTION_DETAIL = 300
_MOST_CORRECTIONS = 10
_MOST_FOR_A_FILE = 50
_LONGEST_QUERY = 4000
_PITFALLS = Selection(types=["bug_note", "failed_attempt"])


def index_paths(store: Store) -> PathIndex:
    """Return the index of cited paths, building it if it is out of date."""
    if index := path_index.load(store.places):
        return index
    stamp = path_index.stamp(store.places)
    return path_index.build(store.places, stamp, store.read(lambda db: sessions.citations(db, path_index.TYPES)))


class Briefing:
    """One hook's answer to one reader, who works in `paths`. Add to it, then `deliver` it."""

    def __init__(self, store: Store, reader: Reader, paths: Sequence[str], limit: int) -> None:
        self.store = store
        self.limit = limit
        self.reader = reader
        self._loaded = LoadedFiles(store, paths)
        self._own_summary = keyed_id("local", summary_key(store.caller.session or ""))
        self._blocks: list[str] = []
        self._offered: dict[str, Memory] = {}
        self._seen: dict[str, Memory] = {}
        self._stamp = path_index.stamp(store.places)
        self._add_corrections()

    def add_warnings(self, warnings: Sequence[str]) -> None:
        self._blocks += [f"mem warning, for the user: {for_model(one_line(warning))}" for warning in warnings]

    def add_greeting(self) -> None:
        """The standing rules, and where work stands."""
        from memreplay.reading.resume import resume

        found = resume(self.store)
        self._add_pack(search.context(self.store, "", (), None, Selection(), self._has))
        listed = [*filter(None, [found.handoff]), *found.attention, *found.todos, *found.decisions, *found.questions]
        new = [memory for memory in listed if not self._has(memory)]
        # An entry is a line that starts with its id, and the indented lines under it.
        text = found.text
        for id in {memory.id for memory in listed} - {memory.id for memory in new}:
            text = re.sub(rf"\n- \[{id}\b.*(?:\n  .*)*", "", text)
        if new or not self.reader.greeted:
            self._blocks.append(re.sub(r"(?m)^## .*(?:\n\n|\Z)", "", text).strip())
        self._offered |= {memory.id: memory for memory in new}
        self.reader.greeted, self.reader.owed = True, False

    def add_for_prompt(self, prompt: str) -> None:
        self._add_matches(_ends(prompt), Selection(), lambda memory: True)

    def add_for_error(self, output: str) -> None:
        error = Error(_ends(output))
        self._add_matches(error.query, _PITFALLS, error.matches)

    def add_for_file(self, path: str) -> None:
        """One pack a file: if more is recorded for it than fits, the pack says so."""
        if digest(path) in self.reader.answered:
            return
        self.reader.answered.append(digest(path))
        ids = [id for id in index_paths(self.store).covering(path) if id not in self.reader.sent]
        if not ids:
            return
        found = self.store.read(lambda db: sessions.by_ids(db, ids[:_MOST_FOR_A_FILE]))
        memories = [found[id] for id in ids if id in found]
        for memory in memories:
            if self._loaded.hold(memory, for_its_file=True):
                self._mark(memory)  # so that the next call need not open the cache to find that out
        new = sorted((m for m in memories if not self._has(m)), key=lambda memory: memory.severity != "high")
        matches = [(memory, "cites the file") for memory in with_staleness(self.store, new)]
        self._add_pack(build_pack([], matches, len(ids) - len(found), self.store.config.hook_budget, [path]))

    def deliver(self) -> str:
        """Return the text, and count the memories in it as sent."""
        text = "\n\n".join(block for block in self._blocks if block)
        if self._offered:
            text = f"{HEADER}\n\n{text}"
        if len(units := text.encode("utf-16-le")) > 2 * self.limit:
            kept = units[: 2 * (self.limit - len(_CUT) - 1)].decode("utf-16-le", errors="ignore")
            text = "\n".join([kept.rpartition("\n")[0], _CUT])
        for memory in self._offered.values():
            if f"\n- [{memory.id}" in text:
                self._mark(memory)
        return text

    def _has(self, memory: Memory) -> bool:
        self._seen[memory.id] = memory
        return memory.id in self.reader.sent or memory.id in self._offered or self._loaded.hold(memory)

    def _mark(self, memory: Memory) -> None:
        self.reader.sent[memory.id] = [memory.version, _gist(memory)]

    def _add_matches(self, text: str, selection: Selection, fits: Callable[[Memory], bool]) -> None:
        def skip(memory: Memory) -> bool:
            """A standing rule that the greeting had no room for comes only when it matches."""
            return (
                not isinstance(memory, Hit) or memory.id == self._own_summary or not fits(memory) or self._has(memory)
            )

        self._add_pack(search.context(self.store, text, (), self.store.config.hook_budget, selection, skip))

    def _add_pack(self, pack: Pack) -> None:
        if pack.items:
            self._blocks.append(pack.text.removeprefix(HEADER).strip())
            self._offered |= {item.id: self._seen[item.id] for item in pack.items}

    def _add_corrections(self) -> None:
        """A memory that is only absent, as after a change of branch, was not corrected."""
        reader = self.reader
        if self._stamp and reader.checked == self._stamp:
            return
        changed = self.store.read(self._changed) if reader.sent else []
        lines: list[str] = []
        for memory, matters in changed:
            if matters and len(lines) == _MOST_CORRECTIONS:
                self._stamp = ""  # the next hook brings the rest
            elif memory.state != "live":
                del reader.sent[memory.id]
                successor = f" by {memory.superseded_by}" * (memory.state == "superseded")
                lines += [f"- [{memory.id}] was {memory.state}{successor}, and no longer holds."] * matters
            elif matters:
                self._offered[memory.id] = memory
                lines.append(f"- {entry(memory, _CORRECTION_DETAIL)}")
            else:
                self._mark(memory)
        if lines:
            self._blocks.append("\n".join(["## Corrected since you were given them", *lines]))
        reader.checked, reader.answered = self._stamp, []

    def _changed(self, db: Snapshot) -> list[tuple[Memory, bool]]:
        """Return each memory that has a new version, and whether it says anything different."""
        sent = self.reader.sent
        return [
            (memory, _gist(memory) != sent[id][1] if memory.state == "live" else not _was_shared(db, memory))
            for id, memory in sessions.by_ids(db, sent).items()
            if memory.version != sent[id][0] and id != self._own_summary
        ]


def summary_key(session: str) -> str:
    """The key of the summary that hooks keep of a session."""
    return f"session-{digest(session)}"


def _ends(text: str) -> str:
    """The middle of a long prompt or output is what was pasted or logged; its ends say what it is about."""
    half = _LONGEST_QUERY // 2
    return text if len(text) <= _LONGEST_QUERY else f"{text[:half]} {text[-half:]}"


def _gist(memory: Memory) -> str:
    """A long note's body is left out, because a match holds only a passage of it."""
    fields = ("type", "title", "why", "files", "status", "severity", "alternatives", "answer", "resume", "outcome")
    body = memory.version if memory.type == "note" else memory.body
    return digest(body, memory.purpose, *(str(getattr(memory, field)) for field in fields))


def _was_shared(db: Snapshot, memory: Memory) -> bool:
    """Sharing deletes the private memory, though it holds as before."""
    id = keyed_id("project", memory.key) if memory.key else content_id("project", msgspec.structs.asdict(memory))
    return memory.scope != "project" and any(twin.state == "live" for twin in sessions.by_ids(db, [id]).values())
