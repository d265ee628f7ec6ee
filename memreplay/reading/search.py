"""The ranked reads: search, context packs and the index."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from eventlog.errors import InvalidInputError
from memreplay.reading import semantic
from memreplay.repository.anchors import rank_weight, with_staleness
from memreplay.store.config import MAX_BUDGET, MIN_BUDGET
from memreplay.store.store import Store
from memreplay.values.fields import relative_path
from memreplay.values.filters import listed, valid_text
from projections import reads
from projections import search as ranking
from projections.cache import Snapshot
from projections.candidates import Candidate, candidates, standing_rules
from projections.citations import split_lines
from projections.filters import Selection
from projections.memory import Hit, Memory
from projections.pack import Pack, build_index, build_pack

MAX_QUERY = 100_000

_SPARE = 5  # results beyond the limit, to take the place of those that turn out stale
_TOKENS_PER_LINE = 25  # no line of a pack costs much less, which bounds how many to fetch
_MENTION = re.compile(r"(?<![\w./@:-])(?:[\w.@\[\]-]*+/)*+[\w.\[\]-]++")
_MOST_MENTIONS = 50


def search(
    store: Store,
    text: str,
    files: Sequence[str],
    selection: Selection,
    limit: int,
    mode: str | None = None,
    rerank: bool | None = None,
) -> list[Hit]:
    query = _query(store, text, files, mode)
    if not text.strip() and not query.files:
        raise InvalidInputError("The search text is blank.", "Give some words, or list memories instead.")
    reranking = store.config.rerank if rerank is None else rerank
    wanted = checked_limit(limit) and max(limit + _SPARE, semantic.RERANKED * reranking)
    hits = store.read(lambda db: ranking.search(db, query, selection, wanted))
    if reranking:
        hits = semantic.reranked(store, valid_text(text), hits)
    hits = [replace(hit, score=hit.score * rank_weight(hit)) for hit in with_staleness(store, hits)]
    return [ranking.with_snippet(hit, query) for hit in sorted(hits, key=lambda hit: -hit.score)[: limit or None]]


def context(
    store: Store,
    task: str,
    files: Sequence[str],
    budget: int | None,
    selection: Selection,
    skip: Callable[[Memory], bool] | None = None,
    mode: str | None = "keyword",
    with_rules: bool = True,
) -> Pack:
    """`skip` names memories that the reader has already; they are neither sent nor counted as left out.

    No model is loaded unless `mode` is given, or is None for the configured one.
    """
    budget = checked_budget(store, budget)
    query = _query(store, task, [*listed(files), *_mentioned(store, task[:MAX_QUERY])], mode)
    limit = budget // _TOKENS_PER_LINE + _SPARE
    rules, (found, total) = store.read(
        lambda db: (standing_rules(db) if with_rules else [], candidates(db, query, selection, limit))
    )
    wanted = [each for each in found if not (skip and skip(each.hit))]
    checked = with_staleness(store, [*(each.hit for each in wanted), *(r for r in rules if not (skip and skip(r)))])
    scored = [
        (each.hit.score * rank_weight(memory), memory, _reason(each, memory))
        for each, memory in zip(wanted, checked, strict=False)
    ]
    matches = [(memory, reason) for _, memory, reason in sorted(scored, key=lambda triple: -triple[0])]
    has_task = bool(task.strip() or query.files)
    return build_pack(checked[len(wanted) :], matches, total - len(found), budget, query.files if has_task else None)


def index(store: Store, budget: int | None, selection: Selection) -> Pack:
    tokens = checked_budget(store, budget)

    def read(db: Snapshot) -> Pack:
        rules = standing_rules(db) if selection == Selection() else []
        return build_index(rules, reads.newest(db, selection, tokens // 10), reads.count(db, selection), tokens)

    return store.read(read)


def checked_limit(limit: int) -> int:
    if not 0 <= limit < 2**31:
        raise InvalidInputError(f"The limit {limit} is out of range.", "Give a positive number, or 0 for all.")
    return limit


def checked_budget(store: Store, budget: int | None) -> int:
    if budget is not None and not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise InvalidInputError(f"The budget {budget} is out of range.", f"Give {MIN_BUDGET} to {MAX_BUDGET:,} tokens.")
    return budget or store.config.budget


def _query(store: Store, text: str, files: Sequence[str], mode: str | None) -> ranking.Query:
    if len(text) > MAX_QUERY:
        raise InvalidInputError(f"The text has {len(text):,} characters; the limit is {MAX_QUERY:,}.", "Shorten it.")
    paths = dict.fromkeys(split_lines(relative_path(store.places.root, file))[0] for file in listed(files))
    query = ranking.Query.of(valid_text(text), [path for path in paths if path])
    return semantic.with_meaning(store, query, valid_text(text), mode)


def _mentioned(store: Store, task: str) -> list[str]:
    """Return the words of the task that look like paths in the project."""
    paths = []
    for word in dict.fromkeys(match.rstrip(".") for match in _MENTION.findall(task)):
        if "/" in word or re.search(r"\w\.[A-Za-z]\w{0,9}$", word):
            with suppress(InvalidInputError):
                paths.append(relative_path(store.places.root, word))
    return paths[:_MOST_MENTIONS]


def _reason(candidate: Candidate, memory: Memory) -> str:
    signals = " + ".join(f"{name} {value:.2f}" for name, value in candidate.signals.items() if value)
    weights = candidate.weights | {"stale": rank_weight(memory)}
    factors = "".join(f" × {name} {value:.2f}" for name, value in weights.items() if round(value, 2) != 1)
    return f"{candidate.hit.score * weights['stale']:.2f} = ({signals}){factors}"
