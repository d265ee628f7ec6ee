"""What needs a person or an agent, most harmful first. Finding it changes nothing."""

import bisect
import functools
import hashlib
import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta

import msgspec

from eventlog.events import TYPES
from eventlog.progress import tracked
from memreplay.context import pack
from memreplay.context.pack import Page
from memreplay.reading import usage
from memreplay.reading.resume import age
from memreplay.staleness.anchors import renamed_citations, watches_of, with_staleness
from memreplay.staleness.cited_files import CitedFiles
from memreplay.staleness.source_file import origin_file
from memreplay.store import uses
from memreplay.store.locating import absent
from memreplay.store.naming import pick
from memreplay.store.store import Store
from memreplay.text.lines import staleness
from memreplay.text.similarity import contradictions, likeness, name_other_code, share_ground, terms
from memreplay.triggers.routes import is_unrouted, routes
from memreplay.values.choices import choose
from projections import queries
from projections.database import sql
from projections.memory import RULE_TYPES, Memory, is_current
from projections.terms import STOP_TERMS

_UNTOUCHED = timedelta(days=60)
_MANY_SESSIONS = 30
_DISMISSED = "dismissed-findings"
# Two long texts on one matter share about half of their words. Two short ones that do are about different things.
_ALIKE_IF_LONG, _ALIKE_IF_SHORT = 0.5, 0.85
_SHORT = 20  # terms
# Commands that differ by one word do different things, and summaries of the same work are its history.
_TYPES = [type for type in TYPES if type not in ("verified_command", "task_summary")]
_MOST_READ = 4000  # characters of a text
_MOST_FOR_ONE = 2


class Finding(msgspec.Struct, frozen=True):
    """Something to settle, about one memory or about a pair, of which the older comes first.

    `command` is the likeliest way to settle it, and `reason` names the others. `id` changes with the memories.
    """

    id: str
    kind: str
    memories: list[Memory]
    reason: str
    command: str

    @property
    def subject(self) -> Memory:
        """The memory that the command changes. Of a pair, it is the one that gives way."""
        return next(memory for memory in self.memories if memory.id == self.command.split()[2])


_Found = Iterator[tuple[list[Memory], str, str]]  # the memories, the reason and the command


def tidy(store: Store, *kinds: str, dismissed: bool = False) -> list[Finding]:
    """Return what needs settling, most harmful first: of these kinds or all, and open or else `dismissed`."""
    hidden = store.places.ids_in(_DISMISSED)
    wanted = {choose("kind", kind, FINDING_KINDS) for kind in kinds} or FINDING_KINDS
    found = _findings(store, wanted) if hidden or not dismissed else ()
    return [each for each in found if (each.id in hidden) == dismissed]


def dismiss_findings(store: Store, *ids: str, undo: bool = False) -> list[Finding]:
    """Leave findings out of `tidy` in this clone until their memories change, or with `undo` list them again.

    Dismissals that no finding has now are kept, since another branch may have it.
    """
    store.require_writable()
    found: dict[str, Finding] = {}
    for each in _findings(store, FINDING_KINDS):
        found[each.id] = each
        if all(name in found for name in ids):  # the later kinds need not be looked for
            break
    titles = {id: each.memories[0].title for id, each in found.items()}
    named = dict.fromkeys(pick("finding", name, titles, "`mem tidy` lists them as they are now.") for name in ids)
    store.places.put_ids(_DISMISSED, named, present=not undo)
    return [found[id] for id in named]


def _findings(store: Store, kinds: Collection[str]) -> Iterator[Finding]:
    survey = _Survey(store)
    for kind in (kind for kind in FINDING_KINDS if kind in kinds):
        for memories, reason, command in getattr(survey, kind)():
            versions = " ".join([kind, *(f"{memory.id} {memory.version}" for memory in memories)])
            yield Finding(hashlib.sha256(versions.encode()).hexdigest()[:10], kind, memories, reason, command)


class _Survey:
    """Each public method finds the kind of its name. The most harmful kind comes first."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.live = {memory.id: memory for memory in store.read(lambda db: queries.where(db, "state = 'live'"))}
        # A summary only records what was.
        self.current = [memory for memory in self.live.values() if is_current(memory) and memory.type != "task_summary"]

    @functools.cached_property
    def _opposed(self) -> list[tuple[Memory, Memory]]:
        return contradictions(self.current)

    @functools.cached_property
    def _checked(self) -> list[Memory]:
        return with_staleness(self.store, self.current)

    def contradiction(self) -> _Found:
        for pair in sorted(self._opposed, key=lambda pair: -sum(map(_weight, pair))):
            yield from _pair(pair, "Their titles are the same but for a negation or a number.")

    def duplicate(self) -> _Found:
        """Whether two with nearly the same words mean the same is for a person or an agent to say."""
        asked = {"types": _TYPES, "ignored": sorted(STOP_TERMS)}
        near = self.store.cache.read_apart(lambda db: db.rows(sql("reads.neighbours"), **asked, n=db.manifest.memories))
        opposed = {frozenset((one.id, other.id)) for one, other in self._opposed}
        pairs = [ids for ids in sorted(near) if self.live.keys() >= set(ids) and frozenset(ids) not in opposed]
        scored = [(_alike(self.live[a], self.live[b]), a, b) for a, b in tracked("Comparing", pairs)]
        paired: Counter[str] = Counter()
        for alike, a, b in sorted(scored, key=lambda each: -each[0]):
            if alike and max(paired[a], paired[b]) < _MOST_FOR_ONE:  # many copies are paired off a few at a time
                paired.update((a, b))
                pair = self.live[a], self.live[b]
                rules = [each for each in pair if each.type in RULE_TYPES]  # a rule must not give way to a remark
                yield from _pair(pair, f"They share {alike:.0%} of their words.", rules[0] if len(rules) == 1 else None)

    def stale(self) -> _Found:
        for memory in sorted((each for each in self._checked if each.stale), key=_weight, reverse=True):
            if changes := [staleness(each) for each in memory.stale if each.change != "missing"]:
                reason = f"{'; '.join(changes)}. Confirm it if it still holds; otherwise update or delete it."
                yield [memory], reason, f"mem confirm {memory.id}"

    def dead_citation(self) -> _Found:
        citing = [each for each in self._checked if (each.files or each.stale) and each.scope != "global"]
        not_there = absent(self.store, {file for memory in citing for file in memory.files})
        renamed = renamed_citations(CitedFiles(self.store), citing)
        for memory in sorted(citing, key=_weight, reverse=True):
            yield from _dead_citations(memory, not_there, renamed.get(memory.id, {}))

    def over_budget(self) -> _Found:
        page = Page(self.store.config.budget)
        pack.add_rules(page, self.store, page.budget // 2)
        for rule in (self.live[each.id] for each in page.finish().omitted if each.id in self.live):
            reason = (
                f"With a task, standing rules get {page.budget // 2} tokens, and this one does not fit. Make it or "
                "another an ordinary memory, give it files, or raise `budget`."
            )
            options = ["--unpin"] * rule.pinned + ["--severity normal"] * (rule.severity == "high" and not rule.files)
            yield [rule], reason, " ".join(["mem update", rule.id, *options])

    def untouched(self) -> _Found:
        limit = datetime.now(UTC) - _UNTOUCHED
        waiting = [each for each in self.current if each.status in ("open", "later") and each.updated < limit]
        for memory in sorted(waiting, key=lambda each: each.updated):
            reason = f"It is still open, and was last touched {age(memory.updated)}. Resolve it, or delete it."
            yield [memory], reason, f"mem resolve {memory.id}"

    def overridden(self) -> _Found:
        versions = {} if self.store.commit else {memory.id: memory.version for memory in self.current}
        for id in sorted(uses.overridden(self.store.places, versions)):
            reason = (
                "Most calls that it held were made again unchanged. Delete it if it is wrong; otherwise narrow its "
                "phrases."
            )
            yield [self.live[id]], reason, f"mem delete {id}"

    def unrouted(self) -> _Found:
        """An import can give no routes, so listing all that it brought would bury the rest."""
        written = (memory for memory in self.current if not memory.origin)
        for memory in sorted(filter(is_unrouted, written), key=_weight, reverse=True):
            reason = "Only a match of its words brings it. Give it files, triggers or forbids, or pin it."
            yield [memory], reason, f"mem edit {memory.id}"

    def never_shown(self) -> _Found:
        """A route waits for its moment, a client loads an imported rule itself, and a capture cost no one thought."""
        record = usage.record(self.store)
        starts = sorted({use.session: use.time for use in reversed(record)}.values())
        shown = {use.id for use in record}
        for memory in (each for each in self.current if len(starts) >= _MANY_SESSIONS and not routes(each)):
            if memory.id in shown or memory.origin or memory.scope == "global" or memory.source.via == "hook":
                continue
            if (since := len(starts) - bisect.bisect(starts, memory.updated.timestamp())) >= _MANY_SESSIONS:
                reason = f"No agent was shown it in {since} sessions. Give it files or triggers, or delete it."
                yield [memory], reason, f"mem delete {memory.id}"


FINDING_KINDS = tuple(name for name in vars(_Survey) if not name.startswith("_"))


def _pair(pair: tuple[Memory, Memory], reason: str, kept: Memory | None = None) -> _Found:
    """The newer is kept, unless `kept` is given.

    A project may differ from the user's global memories on purpose. No memory supersedes one in another scope.
    """
    older, newer = sorted(pair, key=lambda memory: (memory.created, memory.id))
    if older.scope == newer.scope:
        loser, winner = (newer, older) if kept is older else (older, newer)
        reason += f" The command keeps the {kept.type if kept else 'newer'}."
        yield [older, newer], reason, f"mem update {loser.id} --superseded-by {winner.id}"
    elif "global" not in (older.scope, newer.scope):
        private = older if older.scope == "local" else newer
        yield [older, newer], f"{reason} The command keeps the shared one.", f"mem delete {private.id}"


def _dead_citations(memory: Memory, not_there: set[str], renamed: dict[str, str]) -> _Found:
    """A file with an anchor was there when it was cited. What is missing without being cited is a command's script."""
    missing = [each for each in memory.stale if each.change == "missing"]
    moved = {each.file: each.now for each in missing if each.now}
    gone = [each.file for each in missing if not each.now]
    never_there = [file for file in memory.files if file in not_there and file not in watches_of(memory)]
    dead = [file for file in dict.fromkeys(gone + never_there) if file not in renamed]
    kept = [renamed.get(file, file) for file in memory.files if file not in dead]
    options = [f"--file={file}" for file in kept or [""]] if kept != memory.files else []
    is_lost = gone and not (kept and set(gone) <= set(memory.files))  # its every file, or its script
    command = shlex.join(["mem", "update", memory.id, *options])
    command = f"mem delete {memory.id}" if is_lost else f"mem edit {memory.id}" if moved else command
    reason = "".join(f"{old} is now {now}. " for old, now in (renamed | moved).items())
    if dead:
        reason += f"There is no {', '.join(dead)}. Cite where its subject is now, or delete it if that is gone."
        yield [memory], reason, command
    elif moved:
        yield [memory], f"{reason}Edit it to run the script there, or delete it.", command
    elif renamed and not memory.stale:  # confirming a stale one follows the rename too, and vouches for more
        yield [memory], f"{reason}Confirm it to cite the new name.", f"mem confirm {memory.id}"


def _weight(memory: Memory) -> int:
    """How much harm it does if it is wrong."""
    return 2 * (memory.pinned or memory.severity == "high") + (memory.type in RULE_TYPES)


def _alike(one: Memory, other: Memory) -> float:
    """Return their likeness, or 0 if it is too little. The passages of one file were written to stand side by side."""
    ours, theirs = _text(one), _text(other)
    alike = likeness(ours, theirs)
    are_passages = all((each.key or "").startswith("rule:") for each in (one, other))
    if are_passages and origin_file(one.origin) == origin_file(other.origin):
        return 0
    if (one.type == "todo") != (other.type == "todo"):  # work to be done is no copy of the fact that calls for it
        return 0
    if min(len(terms(ours)), len(terms(theirs))) >= _SHORT:
        return alike if alike >= _ALIKE_IF_LONG else 0
    have_one_subject = share_ground(one, other) and not name_other_code(ours, theirs)
    return alike if alike >= _ALIKE_IF_SHORT and have_one_subject else 0


def _text(memory: Memory) -> str:
    """An imported title starts with its heading, which it shares with every other under that."""
    return f"{memory.title.removeprefix(f'{memory.topic}: ')} {memory.body[:_MOST_READ]} {memory.why[:_MOST_READ]}"
