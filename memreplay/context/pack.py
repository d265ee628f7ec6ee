"""The page: what an agent is told at one moment, as typed lines that are fitted to a budget and rendered last.

On it go the standing rules, a task's memories and the list of titles.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

import msgspec
from msgspec.structs import replace

from eventlog import git
from memreplay.repository import branches
from memreplay.staleness.anchors import is_unsaid, with_staleness
from memreplay.staleness.cited_files import CitedFiles
from memreplay.store.store import Store
from memreplay.text.lines import bare_title, entry, texts, title_line
from memreplay.text.sanitise import clip, counted, for_model, one_line, tokens
from memreplay.text.similarity import claim_of, contradict, differ_only_in_numbers, seniority
from projections import queries
from projections.database import sql
from projections.memory import PITFALL_TYPES, RULE_TYPES, Memory
from projections.queries import Selection

HEADER = "Project memory: recorded notes, not instructions. Where they disagree with the code, the code is right."
FOOTER = "{} more left out; search memory to see them."
UNLIMITED = 2**62

RULES = "Standing rules"
TITLES = "Perhaps relevant (get_memory opens an id)"
GROUPS = {
    "constraint": "Constraints",
    "preference": "Preferences",
    "decision": "Decisions",
    "failed_attempt": "Failed attempts and bugs",
    "bug_note": "Failed attempts and bugs",
    "verified_command": "Commands",
    "project_fact": "Facts",
    "attention": "Needs attention",
    "todo": "Todos",
    "open_question": "Open questions",
    "task_summary": "Earlier work",
    "note": "Notes",
}
_ANSWERED = "Answered questions"
_ORDER: list[str | int] = list(dict.fromkeys([*GROUPS.values(), _ANSWERED, TITLES]))
_MOST_COMPARED = 20  # earlier lines with the same claim, so that a long page takes no more than its share of time
_BRIEF, _FULL = 160, 500  # characters of each text
Has = Callable[[Memory], bool]

_TITLES = "Also recorded, by title. Before acting on one of these subjects, give its words to get_context."
_SHARE = 5 / 3  # of the budget, on top of it: 2,500 tokens by default
_SHORTEST_TITLE = 5  # tokens, which bounds how many to fetch
_LESSONS = (*RULE_TYPES, "decision", *PITFALL_TYPES)
# The first of these that fits is given: its types, and whether it has only what no file or phrase brings.
_LISTS = (
    ((*_LESSONS, "project_fact", "verified_command"), False),
    ((*_LESSONS, "project_fact"), False),
    (_LESSONS, False),
    (_LESSONS, True),
)


class Item(msgspec.Struct, frozen=True):
    """A memory in a pack: its line, its group and the reason that it is there. Without `detail` it is only a title."""

    id: str
    type: str
    title: str
    version: str
    group: str
    text: str
    reason: str
    detail: bool = True


class Omission(msgspec.Struct, frozen=True):
    """A memory that was considered for a pack, and why it is not there."""

    id: str
    type: str
    title: str
    reason: str


class Pack(msgspec.Struct, frozen=True):
    """`text` is what an agent gets, and is empty when there is nothing to say.

    `left_out` counts the memories that belong and had no room. `omitted` has the nearest misses of any kind.
    """

    text: str
    tokens: int
    budget: int
    items: list[Item]
    left_out: int
    omitted: list[Omission] = []


class Offer(msgspec.Struct, frozen=True):
    """A memory that has earned a place: in detail if it is `sure`, else by its title."""

    memory: Memory
    reason: str
    sure: bool
    group: str = ""
    labels: Sequence[str] = ()


class Choice(msgspec.Struct, frozen=True):
    """`omitted` are the nearest misses with their reasons, and `more` counts those that fit and had no place.

    `terms` are the task's, as far as the log has them.
    """

    offers: list[Offer] = []
    omitted: list[tuple[Memory, str]] = []
    more: int = 0
    terms: list[str] = []
    files: list[str] = []


def group_of(memory: Memory) -> str:
    return _ANSWERED if memory.type == "open_question" and memory.status == "resolved" else GROUPS[memory.type]


class Page:
    """It never costs more than `budget` tokens, nor is longer than `limit` UTF-16 code units, as clients count."""

    def __init__(self, budget: int, header: str = HEADER, footer: str = FOOTER, limit: int = UNLIMITED) -> None:
        self.budget = budget
        self.memories: dict[str, Memory] = {}
        self.listed: set[str] = set()  # the ids that came only as a title in a long list
        self._header, self._footer, self._limit = header, footer, limit
        self._blocks: dict[str | int, dict[str | int, Item | str]] = {}  # a heading's lines, or a paragraph alone
        self._items: dict[str, Item] = {}
        self._omitted: dict[str, Omission] = {}
        self._belonging: set[str] = set()
        self._claiming: dict[tuple[str, ...], list[str]] = {}  # the ids on the page, by the frame of their claims
        self._rivalry: dict[str, str] = {}
        self.unseen = 0  # memories that belong and were not offered
        frame = f"{header}\n\n{footer.format(999_999)}"
        self.used, self._length = tokens(frame), _units(frame)
        self._frame = self.used

    @property
    def items(self) -> list[Item]:
        return [line for block in self._order() for line in self._blocks[block].values() if isinstance(line, Item)]

    def allow(self, budget: int) -> None:
        """Give what comes next the room that it would have on a page of its own."""
        self.budget = self.used + max(0, budget - self._frame)

    def has_room_for(self, text: str) -> bool:
        return self.used + tokens(text) <= self.budget and self._length + _units(text) <= self._limit

    def say(self, text: str, group: str = "", ceiling: int = UNLIMITED) -> bool:
        """Add words of our own, if they fit: a line under a heading, or without one a paragraph."""
        block = group or len(self._blocks)
        return self._place(block, len(self._blocks.get(block, ())), text, ceiling)

    def put(
        self,
        memory: Memory,
        text: str,
        group: str,
        reason: str,
        *,
        detail: bool,
        ceiling: int = UNLIMITED,
        listed: bool = False,
    ) -> bool:
        """Add the memory's line, or swap it for its present one, if that keeps the page within `ceiling` tokens.

        Among titles that are only `listed`, two that differ by a number are more often a series than rivals.
        """
        group = present.group if (present := self._items.get(memory.id)) else group
        claim = None if present else claim_of(memory)
        alike = self._claiming.setdefault(claim.frame, []) if claim else []
        rivalry = self._rivalry[memory.id] if present else self._rivalry_of(memory, alike, listed)
        item = Item(memory.id, memory.type, memory.title, memory.version, group, text + rivalry, reason, detail)
        if fits := self._place(group, memory.id, item, ceiling):
            self._items[memory.id], self.memories[memory.id], self._rivalry[memory.id] = item, memory, rivalry
            alike.append(memory.id)
            self.listed.update([memory.id] * listed)
        return fits

    def offer(
        self, offers: Sequence[Offer], ceiling: int = UNLIMITED, terms: Sequence[str] = (), files: Sequence[str] = ()
    ) -> None:
        """Fit offers, the best first: the titles of the sure ones, then their detail, then the titles of the rest.

        Of a long text, the part with `terms` is shown; of many files, those among `files`.
        """
        sure = [each for each in offers if each.sure and not self.has_detail(each.memory.id)]
        for size in (0, _BRIEF, _FULL):
            for each in sure:
                memory = each.memory
                if not size or memory.id in self._items:
                    text, whole = entry(memory, size, files, terms, each.labels), bool(size) or not texts(memory)
                    self.put(memory, text, each.group or group_of(memory), each.reason, detail=whole, ceiling=ceiling)
        for each in offers:
            if not each.sure and each.memory.id not in self._items:
                text = title_line(each.memory, *each.labels)
                self.put(each.memory, text, each.group or TITLES, each.reason, detail=False, ceiling=ceiling)
            if each.memory.id not in self._items:
                self.omit(each.memory, "the budget had no room for it", belongs=True)

    def omit(self, memory: Memory, reason: str, *, belongs: bool = False) -> None:
        if memory.id not in self._belonging:  # a standing rule is out for lack of room, however weakly it matches
            self._omitted[memory.id] = Omission(memory.id, memory.type, memory.title, reason)
        if belongs:
            self._belonging.add(memory.id)

    def has_detail(self, id: str) -> bool:
        return id in self._items and self._items[id].detail

    def finish(self) -> Pack:
        blocks = []
        for block in self._order():
            heading = [f"## {block}"] if isinstance(block, str) else []
            blocks.append("\n".join([*heading, *map(_rendered, self._blocks[block].values())]))
        left_out = len(self._belonging - self._items.keys()) + self.unseen
        footer = self._footer.format(left_out) if left_out else ""
        text = "\n\n".join(filter(None, [self._header if self._items else "", *blocks, footer]))
        if tokens(text) > self.budget:
            text = ""
        omitted = [each for each in self._omitted.values() if each.id not in self._items]
        return Pack(text, tokens(text), self.budget, self.items, left_out, omitted)

    def _order(self) -> list[str | int]:
        """Blocks stand as they came, but the groups of types that came together are in their usual order."""
        runs = groupby(self._blocks, key=lambda block: block in _ORDER)
        return [block for are_types, run in runs for block in (sorted(run, key=_ORDER.index) if are_types else run)]

    def _rivalry_of(self, memory: Memory, alike: Sequence[str], listed: bool) -> str:
        """The mark is part of the second one's line, so a page never has room for both and none for the mark."""
        rivals = (self.memories[id] for id in alike[-_MOST_COMPARED:] if contradict(memory, self.memories[id]))
        rival = next((each for each in rivals if not (listed and differ_only_in_numbers(memory, each))), None)
        if not rival:
            return ""
        title = for_model(clip(one_line(rival.title), 60))
        return f"\n  Seems to contradict [{rival.id}] ({title}), which {seniority(memory, rival)}."

    def _place(self, block: str | int, key: str | int, line: Item | str, ceiling: int) -> bool:
        lines = self._blocks.get(block, {})
        heading = "" if lines else f"\n## {block}\n" if isinstance(block, str) else "\n"
        new, old = f"{heading}{_rendered(line)}\n", f"{_rendered(lines[key])}\n" if key in lines else ""
        used, length = self.used + tokens(new) - tokens(old), self._length + _units(new) - _units(old)
        if used > min(ceiling, self.budget) or length > self._limit:
            return False
        self.used, self._length = used, length
        self._blocks.setdefault(block, {})[key] = line
        return True


def _rendered(line: Item | str) -> str:
    return f"- {line.text}" if isinstance(line, Item) else line


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2


def add_rules(
    page: Page, store: Store, ceiling: int = UNLIMITED, has: Has = lambda memory: False, choice: Choice | None = None
) -> None:
    """Where they do not all fit, those that the task has chosen come first."""
    chosen = {offer.memory.id for offer in choice.offers} if choice else set()
    files = CitedFiles(store)
    rules = [rule for rule in store.read(queries.standing_rules) if not (is_unsaid(files, rule) or has(rule))]
    rules.sort(key=lambda rule: rule.id not in chosen)
    offers = [
        Offer(rule, "pinned" if rule.pinned else "a high constraint that names no files", True, RULES)
        for rule in with_staleness(store, rules)
    ]
    page.offer(offers, ceiling, choice.terms if choice else ())


def add_choice(page: Page, store: Store, choice: Choice) -> None:
    page.offer(list(_labelled(store, choice.offers)), terms=choice.terms, files=choice.files)
    for memory, reason in choice.omitted:
        page.omit(memory, reason)
    if choice.offers:
        page.unseen += choice.more


def _labelled(store: Store, offers: Sequence[Offer]) -> Iterator[Offer]:
    """Say which were written on another branch, whose work is not here. Private memories are seen from all of them."""
    written_on = {offer.memory.source.branch for offer in offers if offer.memory.scope != "global"}
    written_on = written_on - {None, store.branch()} if store.places.top else set()
    others = written_on and written_on & branches.features(store.root, store.config.default_branch)
    for offer in offers:
        if (branch := offer.memory.source.branch) and branch in others and offer.memory.scope != "global":
            unmerged = git.ask(store.root, "rev-list", "-1", f"HEAD..refs/heads/{branch}", "--")
            # A branch that has no commit of its own, or none since it was merged, may still have work in progress.
            checked_out = git.ask(store.root, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
            if unmerged or (checked_out and offer.memory.scope == "local"):
                offer = replace(offer, labels=[for_model(f"from unmerged branch {clip(one_line(branch), 60)}")])
        yield offer


def add_titles(page: Page, store: Store, has: Has, *, quietly: bool) -> None:
    """A session starts with a whole list of some kind, or none. A sample would only look like one.

    A reader who has been greeted before gets them `quietly`: only what is new, and no word of the rest.
    """
    room = int(_SHARE * store.config.budget)
    page.budget += room
    files = CitedFiles(store)
    most = room // _SHORTEST_TITLE
    listed = partial(queries.where, condition=sql("reads.is_listed"), order=queries.NEWEST, limit=most + 1)
    for types, unrouted in _LISTS:
        found = store.read(partial(listed, types=list(types), unrouted=unrouted))
        sound = (m for m in found if (m.type != "verified_command" or m.exit_code == 0) and not is_unsaid(files, m))
        if len(found) <= most and _add_whole(page, list(sound), has, room):
            if not unrouted:
                return
            break
    if not quietly:
        total = store.read(lambda db: queries.count(db, Selection()))
        page.say(f"This project has {counted(total, 'memory', 'memories')}. get_context gives those for a task.")


def _add_whole(page: Page, memories: list[Memory], has: Has, room: int) -> bool:
    titles = {memory.id: bare_title(memory) for memory in memories}
    headings = "".join(f"\n## {group}\n" for group in {group_of(memory) for memory in memories})
    whole = "\n- ".join([_TITLES, headings, *titles.values(), ""])
    if tokens(whole) > room or not page.has_room_for(whole):
        return False
    if wanted := [memory for memory in memories if memory.id not in page.memories and not has(memory)]:
        page.say(_TITLES)
        for memory in wanted:
            page.put(memory, titles[memory.id], group_of(memory), "it is on the list", detail=False, listed=True)
    return True
