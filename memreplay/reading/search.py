"""Finding memories: listed, searched for, chosen for a task, or as an index."""

from collections.abc import Sequence
from typing import Unpack

from msgspec.structs import replace

from eventlog.errors import InvalidInputError
from memreplay import semantic
from memreplay.context import packing, prompt_match
from memreplay.context.pack import RULES, UNLIMITED, Pack, Page, group_of
from memreplay.context.request import understand
from memreplay.reading import usage
from memreplay.repository.branches import with_git_state
from memreplay.staleness.anchors import rank_weight, with_staleness
from memreplay.store.config import MAX_BUDGET, MIN_BUDGET
from memreplay.store.locating import located, selected
from memreplay.store.sessions import DETAIL, TITLE
from memreplay.store.store import Store
from memreplay.text.lines import headline
from memreplay.values.choices import choose
from memreplay.values.fields import relative_path
from memreplay.values.filters import Filters, listed, valid_text
from projections import queries
from projections import search as ranking
from projections.cache import Snapshot
from projections.citations import split_lines
from projections.memory import Hit, Memory
from projections.queries import Selection, frequencies, standing_rules
from projections.terms import STOP_TERMS

MAX_QUERY = 100_000

_HAD = "You have had these in detail"
_SPARE = 5  # results beyond the limit, to take the place of those that turn out stale


def memories(
    store: Store, *, limit: int = 20, offset: int = 0, order: str = "updated", **filters: Unpack[Filters]
) -> list[Memory]:
    """Return the last `updated` or `created` first, or the `failing` commands. A limit of 0 is all."""
    selection = selected(store, filters)
    page = checked_limit(limit), checked_limit(offset), choose("order", order, queries.ORDERS)
    found = with_git_state(store, lambda db: queries.newest(db, selection, *page))
    return usage.found(store, with_staleness(store, found))


def search(
    store: Store,
    text: str,
    *,
    files: Sequence[str] = (),
    limit: int = 10,
    mode: str | None = None,
    rerank: bool | None = None,
    **filters: Unpack[Filters],
) -> list[Hit]:
    """Return the best matches first. `files` raise memories that cite them; the filter `file` admits only those.

    `mode` is keyword or hybrid. It and `rerank` default to the config.
    """
    selection = selected(store, filters)
    text, paths = checked_text(text), [split_lines(file)[0] for file in _citations(store, files)]
    query = semantic.with_meaning(store, ranking.Query.of(text, list(dict.fromkeys(paths))), text, mode)
    if not text.strip() and not query.files:
        raise InvalidInputError("The search text is blank.", "Give some words, or list memories instead.")
    reranking = store.config.rerank if rerank is None else rerank
    wanted = checked_limit(limit) and max(limit + _SPARE, semantic.RERANKED * reranking)

    def read(db: Snapshot) -> tuple[ranking.Query, list[Hit], list[Hit]]:
        rest, named = ranking.named(db, query, text, selection)
        whole, hits = ranking.as_typed(db, rest if named else _mended(db, rest, text), text, selection, wanted)
        return whole, named, hits

    query, named, hits = store.read(read)
    if reranking:
        hits = semantic.reranked(store, text, hits)
    hits = named + [hit for hit in hits if all(hit.id != each.id for each in named)]
    hits = [replace(hit, score=hit.score * rank_weight(hit)) for hit in with_staleness(store, hits)]
    hits.sort(key=lambda hit: -hit.score)
    return usage.found(store, [ranking.with_snippet(hit, query) for hit in hits[: limit or None]])


def _mended(db: Snapshot, query: ranking.Query, text: str) -> ranking.Query:
    meant = frequencies(db, set(prompt_match.slips(db, understand(text).plain).values()) - STOP_TERMS)
    return replace(query, terms=list(dict.fromkeys([*query.terms, *sorted(meant)])))


def add_context(page: Page, store: Store, task: str, files: Sequence[str], mode: str | None) -> None:
    """Add the standing rules, which with a task take at most half of the room, and then the task's memories.

    An agent gets only the title of what it has had in detail, and the detail of what it has had by title.
    """
    choice = prompt_match.for_task(store, checked_text(task), _citations(store, files), mode)
    with usage.of_caller(store) as reader:

        def has(memory: Memory, tier: int = DETAIL) -> bool:
            return reader.has(memory.id, tier) and reader.sent[memory.id][0] == memory.version

        offers = [replace(each, sure=each.sure or has(each.memory, TITLE)) for each in choice.offers]
        offers = [replace(each, sure=False, group=_HAD) if has(each.memory) else each for each in offers]
        packing.add_rules(page, store, page.budget // 2 if offers else UNLIMITED, has, choice)
        packing.add_choice(page, store, replace(choice, offers=offers))
        if reader.sent and not page.items:
            page.say("Nothing relevant is recorded beyond what you have had.")
        usage.give_page(reader, page)
        reader.set_task(choice.terms)


def index(store: Store, *, budget: int | None = None, **filters: Unpack[Filters]) -> Pack:
    """Return one line a memory, within `budget` tokens: the standing rules, then the newest."""
    selection = selected(store, filters)
    page = Page(checked_budget(store, budget), footer="{} more left out; list or search memory to see them.")

    def read(db: Snapshot) -> tuple[list[Memory], list[Memory], int]:
        rules = standing_rules(db) if selection == Selection() else []
        return rules, queries.newest(db, selection, page.budget // 10), queries.count(db, selection)

    rules, newest, total = store.read(read)
    for rule in rules:
        page.put(rule, headline(rule), RULES, "a standing rule", detail=False)
    for memory in newest:
        page.put(memory, headline(memory), group_of(memory), "recent", detail=False, listed=True)
    page.unseen = total - len(page.memories)
    return usage.packed(store, page.finish())


def checked_limit(limit: int) -> int:
    if not 0 <= limit < 2**31:
        raise InvalidInputError(f"The limit {limit} is out of range.", "Give a positive number, or 0 for all.")
    return limit


def checked_budget(store: Store, budget: int | None, least: int = MIN_BUDGET) -> int:
    if budget is not None and not least <= budget <= MAX_BUDGET:
        raise InvalidInputError(f"The budget {budget} is out of range.", f"Give {least:,} to {MAX_BUDGET:,} tokens.")
    return budget or store.config.budget


def checked_text(text: str) -> str:
    if len(text) > MAX_QUERY:
        raise InvalidInputError(f"The text has {len(text):,} characters; the limit is {MAX_QUERY:,}.", "Shorten it.")
    return valid_text(text)


def _citations(store: Store, files: Sequence[str]) -> list[str]:
    paths = (relative_path(store.places.root, file) for file in listed(located(store.places, files)))
    return list(filter(None, dict.fromkeys(paths)))
