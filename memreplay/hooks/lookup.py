"""What a hook has looked up in the cache. Nothing is told twice, and what stopped being true is taken back."""

import functools
import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from eventlog.errors import StorageError
from eventlog.events import TYPES, keyed_id
from memreplay.clients import known
from memreplay.clients.instruction_files import EVERY_FILE, applies_to, instruction_file
from memreplay.context import file_match, pack, prompt_match
from memreplay.context.file_match import cites
from memreplay.context.pack import HEADER, Choice, Offer, Page
from memreplay.hooks.main import Ask
from memreplay.reading import usage
from memreplay.semantic import IF_READY
from memreplay.staleness.anchors import newly_stale, with_staleness
from memreplay.staleness.source_file import MAX_BYTES, origin_file, says
from memreplay.store.naming import shared_twin
from memreplay.store.places import text_in
from memreplay.store.sessions import DETAIL, LISTED, TITLE, Reader, digest
from memreplay.store.store import Store
from memreplay.store.uses import Row
from memreplay.text.lines import entry, staleness, title_line
from memreplay.text.sanitise import clip, for_model, one_line
from memreplay.text.secrets import redact
from memreplay.triggers import index
from projections import queries
from projections.citations import covers, split_lines
from projections.memory import Memory
from projections.queries import Selection
from projections.terms import analyse

_FOOTER = "{} more: get_context with the task and its files gives them."
_CORRECTED = "Corrected since you were given them"
_OUTGROWN = "You changed what these are about. If one is now false, correct it with update_memory"
_CORRECTION_DETAIL = 300
_MOST_FOR_A_FILE, _MOST_SURE_FOR_A_FILE = 3, 2
_MOST_FOR_A_GLIMPSE = 1
_MOST_BY_ID = 10
_RULES_SHARE = 0.6  # of the greeting, so that many rules leave room for where work stands
_LONGEST_TASK = 160
_NEARLY_EMPTY = 5
_OFFERED = "seeding-offered"
_SEED = (
    "This project's memory is nearly empty. At a good moment, offer the user to fill it: `mem seed` prints a brief "
    "from the repository's history to work from."
)

_PERSONAL = ".../.claude/CLAUDE.md"  # the origin of the user's own file, which is outside every project


def look_up(store: Store, reader: Reader, ask: Ask) -> tuple[str, list[Row]]:
    """Return what to tell one reader, with its rows for the record of use, and note in `reader` what that holds."""
    lookup = _Lookup(store, reader, ask)
    parts = (
        (lookup.add_warnings, ask.limit and reader.due),
        (lookup.add_corrections, ask.limit),
        (lookup.add_greeting, ask.limit and reader.owed),
        (lookup.add_for_prompt, ask.prompt),  # also where it cannot be heard, since files are judged by the task
        (lookup.add_outgrown, ask.watched),
        (lookup.add_for_output, ask.triggered or ask.error),
        (lookup.add_for_files, ask.files),
        (lambda: lookup.page.say(ask.nudge), ask.nudge and store.config.ask_to_save),
    )
    for add, is_due in parts:
        if is_due:
            lookup.page.allow(store.config.hook_budget)
            add()
    return lookup.deliver()


def summary_key(session: str) -> str:
    """The key of the summary that hooks keep of a session."""
    return f"session-{digest(session)}"


class _Lookup:
    def __init__(self, store: Store, reader: Reader, ask: Ask) -> None:
        self.store, self.reader, self.ask = store, reader, ask
        self.page = Page(0, index.HEADER if reader.sent else HEADER, _FOOTER, ask.limit)
        self._text = functools.cache(self._read)
        self._own_summary = keyed_id("local", summary_key(store.caller.session or ""))
        self._routes: dict[str, tuple[str, str, str]] = {}  # by id: the route, the phrase and the file

    def add_warnings(self) -> None:
        """These are of a call that has been made, so they come even to a reader who has had them."""
        due, self.reader.due = self.reader.due, []
        self.page.offer(self._offers([id for id, *_ in due], "it warns of this call"))
        self._routes |= {id: (route, phrase, file) for id, route, _, _, phrase, file in due}

    def add_greeting(self) -> None:
        """The standing rules; then for a subagent what suits its task, and for any other where work stands."""
        from memreplay.reading import resume

        page, reader = self.page, self.reader
        page.allow(self.store.config.budget)
        if not (reader.greeted or self.ask.is_subagent):
            self._add_notices()
        ceiling = page.used + int(_RULES_SHARE * (page.budget - page.used))
        pack.add_rules(page, self.store, ceiling, self._has)
        if self.ask.is_subagent and reader.task:
            self._add_for_task(reader.task)
        else:
            if not self.ask.is_subagent:
                found = resume.gathered(self.store, own_todos=True)  # its client tells it of the branch
                resume.add_open(page, found, lambda memory: self._has(memory, TITLE))
            pack.add_rules(page, self.store, has=self._has)
            pack.add_titles(page, self.store, lambda memory: self._has(memory, LISTED), quietly=reader.greeted)
        reader.greeted, reader.owed = True, False
        self._routes = dict.fromkeys(page.memories, ("start", "", "")) | self._routes

    def _add_notices(self) -> None:
        from memreplay.setup.status import session_warnings

        store = self.store
        for notice in session_warnings(store.places, self.ask.client):
            self.page.say(f"mem warning, for the user: {for_model(one_line(notice))}")
        # Commands do not count, since hooks and an import bring them with no one having thought.
        lessons = Selection(scope="project", types=[type for type in TYPES if type != "verified_command"])
        is_due = not store.places.ids_in(_OFFERED) and store.read(lambda db: queries.count(db, lessons)) < _NEARLY_EMPTY
        if is_due and self.page.say(_SEED, ceiling=self.page.budget // 4) and store.caller.session:  # else a preview
            with suppress(StorageError):
                store.places.put_ids(_OFFERED, ["seed"])

    def add_for_prompt(self) -> None:
        """A summary keeps the start of the first prompt's first line."""
        if not self.reader.task and self.store.config.capture_summaries:
            first_line = redact(self.ask.prompt[:10_000])[0].strip().partition("\n")[0]
            self.reader.task = clip(one_line(first_line), _LONGEST_TASK)
        self._add_for_task(self.ask.prompt)

    def _add_for_task(self, task: str) -> None:
        choice = prompt_match.for_task(self.store, task, mode=IF_READY)
        self.reader.set_task(choice.terms)
        self._add(replace(choice, more=0), "prompt")

    def add_for_files(self) -> None:
        reader = self.reader
        places = [(path, lines and (lines[0], lines[1])) for path, lines in self.ask.files]  # JSON has no tuples
        paths = [path for path, _ in places]
        unseen = []
        for memory in self.store.read(lambda db: queries.citing(db, paths)):
            is_own = any(cites(memory, path) for path in paths)
            if self._is_loaded(memory, for_its_file=True):
                usage.give(reader, memory, DETAIL)  # so that the next call need not open the cache to find that out
            elif not self._has(memory) and (is_own or not self.ask.glimpsed):  # a folder's can wait for a real read
                unseen.append(memory)
        terms = [*reader.first_terms, *reader.terms]
        revisited = [path for path in paths if digest(path) in reader.answered]
        most, most_sure = (_MOST_FOR_A_GLIMPSE, 0) if self.ask.glimpsed else (_MOST_FOR_A_FILE, _MOST_SURE_FOR_A_FILE)
        offers, rest = file_match.choose(self.store, unseen, places, terms, most, most_sure, revisited)
        reader.answered += [digest(path, str(lines)) for path, lines in places]
        reader.answered += [] if self.ask.glimpsed else map(digest, paths)
        more = 0 if self.ask.glimpsed else sum(not self._has(memory, TITLE) for memory in rest)
        self._add(Choice(offers, more=more, terms=terms, files=paths), "file")
        for memory in (offer.memory for offer in offers):
            cited = (path for path in paths if any(covers(file, path) for file in memory.files))
            self._routes[memory.id] = "file", "", next(cited, "")

    def add_outgrown(self) -> None:
        """Each is named once, right after the change that left it behind."""
        watched = self.store.read(lambda db: queries.by_ids(db, self.ask.watched)).values()
        for memory in newly_stale(self.store, list(watched)):
            how = for_model(one_line("; ".join(map(staleness, memory.stale))))
            line = f"{title_line(replace(memory, stale=[]))} ({clip(how, 200)})"
            if self.page.put(memory, line, _OUTGROWN, "a change made it stale", detail=False):
                self.reader.outgrown.append(memory.id)
                self._routes[memory.id] = "file", "", split_lines(memory.stale[0].file)[0]

    def add_for_output(self) -> None:
        """Whatever has its phrase there comes. Only without that are the pitfalls that fit a failure looked for."""
        offers = self._offers(list(self.ask.triggered), "the output has its phrase")
        quoted = Choice(offers, terms=analyse(" ".join(self.ask.triggered.values())).split())
        self._add(quoted if offers else prompt_match.for_error(self.store, self.ask.error), "output")
        self._routes |= {id: ("output", phrase, "") for id, phrase in self.ask.triggered.items()}

    def add_corrections(self) -> None:
        """A memory that is only absent, as after a change of branch, was not corrected."""
        reader, stamp = self.reader, index.stamp(self.store.places)
        if stamp and reader.checked == stamp:
            return
        self._add_new_rules()
        sent = self.store.read(lambda db: queries.by_ids(db, reader.sent)) if reader.sent else {}
        changed = [each for id, each in sent.items() if each.version != reader.sent[id][0] and id != self._own_summary]
        fitted = [self._correct(memory) for memory in changed]
        reader.checked, reader.answered = stamp if all(fitted) else "", []  # the next hook brings the rest

    def _correct(self, memory: Memory) -> bool:
        """Tell of a new version if it says anything other than what the reader has. Return False for lack of room."""
        reader, (_, had, tier) = self.reader, self.reader.sent[memory.id]
        if memory.state != "live":
            successor = f" by {memory.superseded_by}" if memory.state == "superseded" else ""
            known_as = f" ({for_model(one_line(memory.title))})" if tier == LISTED else ""
            said = f"- [{memory.id}]{known_as} was {memory.state}{successor}, and no longer holds."
            if done := bool(self.store.read(lambda db: shared_twin(db, memory))) or self.page.say(said, _CORRECTED):
                del reader.sent[memory.id]
            return done
        if usage.said(memory, tier) == had:
            usage.give(reader, memory, tier)
            return True
        line = entry(memory, _CORRECTION_DETAIL) if tier == DETAIL else title_line(memory)
        return self.page.put(memory, line, _CORRECTED, "it changed", detail=tier == DETAIL)

    def _add_new_rules(self) -> None:
        """A pull, a change of branch or a pin can bring a standing rule after the greeting."""
        reader, rules = self.reader, self.store.read(queries.standing_rules)
        new = {rule.id for rule in rules if not self._has(rule)}.difference(reader.standing)
        reader.standing = [rule.id for rule in rules]
        if new and reader.greeted:
            pack.add_rules(self.page, self.store, has=lambda rule: rule.id not in new)
            self._routes |= dict.fromkeys(new, ("start", "", ""))

    def deliver(self) -> tuple[str, list[Row]]:
        usage.give_page(self.reader, self.page)
        shown = [
            (item.id, route, "detail" if item.detail else "title", item.version, phrase, file)
            for item in self.page.items
            if item.id in self._routes
            for route, phrase, file in [self._routes[item.id]]
        ]
        return self.page.finish().text if self.ask.limit else "", shown

    def _add(self, choice: Choice, route: str) -> None:
        offers = [each for each in choice.offers if not self._has(each.memory, DETAIL if each.sure else TITLE)]
        offers = [each for each in offers if each.memory.id != self._own_summary]
        self._routes |= {offer.memory.id: (route, "", "") for offer in offers}
        pack.add_choice(self.page, self.store, replace(choice, offers=offers))

    def _offers(self, ids: Sequence[str], reason: str) -> list[Offer]:
        found = self.store.read(lambda db: queries.by_ids(db, ids[:100])) if ids else {}
        memories = sorted((found[id] for id in dict.fromkeys(ids) if id in found), key=lambda m: m.severity != "high")
        return [Offer(memory, reason, True) for memory in with_staleness(self.store, memories[:_MOST_BY_ID])]

    def _has(self, memory: Memory, tier: int = DETAIL) -> bool:
        return self.reader.has(memory.id, tier) or self.page.has_detail(memory.id) or self._is_loaded(memory)

    def _is_loaded(self, memory: Memory, *, for_its_file: bool = False) -> bool:
        """Whether the client has it from the file that it was imported from. People trim those, so that is read."""
        file = origin_file(memory.origin)
        return bool(memory.anchors and self._loads(file, for_its_file) and says(self._text(file), memory.anchors))

    def _loads(self, file: str, for_its_file: bool) -> bool:
        client, found = known.CLIENTS[self.ask.client], instruction_file(file)
        if not found or found.kind.name not in client.loads:
            return False
        if file.startswith(".../"):
            return file == _PERSONAL and client.name == "claude"
        if found.kind.scoped:
            is_read = not found.folder and (found.kind.name != ".cursor/rules" or file.endswith(".mdc"))
            globs = applies_to(found.kind, self._text(file)) if is_read else []
            return globs == EVERY_FILE or bool(globs and for_its_file)
        exact = file.endswith(found.kind.name)  # a client reads no other spelling
        if not exact or client.hides(found.kind.name, lambda name: self._text(found.folder + name)):
            return False
        worked_in = [self.ask.folder, *(path for path, _ in self.ask.files)]
        return not found.folder or (client.loads_nested and any(f"{p}/".startswith(found.folder) for p in worked_in))

    def _read(self, file: str) -> str:
        where = ("", os.path.expanduser("~/.claude/CLAUDE.md")) if file == _PERSONAL else (self.store.places.root, file)
        return text_in(*where, MAX_BYTES) or ""
