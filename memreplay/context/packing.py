"""Putting chosen memories on a page: the standing rules, a task's memories and the list of titles."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from eventlog import git
from memreplay.context.pack import RULES, UNLIMITED, Offer, Page, group_of
from memreplay.context.prompt_match import Choice
from memreplay.repository import branches
from memreplay.staleness.anchors import is_unsaid, with_staleness
from memreplay.staleness.cited_files import CitedFiles
from memreplay.store.store import Store
from memreplay.text.lines import bare_title
from memreplay.text.sanitise import clip, counted, for_model, one_line, tokens
from projections import queries
from projections.memory import PITFALL_TYPES, RULE_TYPES, Memory
from projections.queries import Selection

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
    page.offer(_labelled(store, choice.offers), terms=choice.terms, files=choice.files)
    for memory, reason in choice.omitted:
        page.omit(memory, reason)
    if choice.offers:
        page.unseen += choice.more


def _labelled(store: Store, offers: Sequence[Offer]) -> list[Offer]:
    """Say which were written on another branch, whose work is not here. Private memories are seen from all of them."""
    written_on = {offer.memory.source.branch for offer in offers if offer.memory.scope != "global"}
    if not store.places.top or not (written_on := written_on - {None, store.branch()}):
        return list(offers)
    others = written_on & branches.features(store.root, store.config.default_branch)
    return [
        replace(offer, labels=[for_model(f"from unmerged branch {clip(one_line(branch), 60)}")])
        if (branch := offer.memory.source.branch) and branch in others and _is_elsewhere(store, offer.memory, branch)
        else offer
        for offer in offers
    ]


def _is_elsewhere(store: Store, memory: Memory, branch: str) -> bool:
    """A branch that has no commit of its own, or none since it was merged, may still have work in progress."""
    unmerged = git.ask(store.root, "rev-list", "-1", f"HEAD..refs/heads/{branch}", "--")
    checked_out = git.ask(store.root, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
    return memory.scope != "global" and bool(unmerged or (checked_out and memory.scope == "local"))


def add_titles(page: Page, store: Store, has: Has, *, quietly: bool) -> None:
    """A session starts with a whole list of some kind, or none. A sample would only look like one.

    A reader who has been greeted before gets them `quietly`: only what is new, and no word of the rest.
    """
    room = int(_SHARE * store.config.budget)
    page.budget += room
    files = CitedFiles(store)
    most = room // _SHORTEST_TITLE
    for types, unrouted in _LISTS:
        found = store.read(partial(queries.listed, types=types, unrouted=unrouted, limit=most + 1))
        if len(found) <= most and _add_whole(page, [each for each in found if _is_sound(files, each)], has, room):
            if not unrouted:
                return
            break
    if not quietly:
        total = store.read(lambda db: queries.count(db, Selection()))
        page.say(f"This project has {counted(total, 'memory', 'memories')}. get_context gives those for a task.")


def _is_sound(files: CitedFiles, memory: Memory) -> bool:
    return (memory.type != "verified_command" or memory.exit_code == 0) and not is_unsaid(files, memory)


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
