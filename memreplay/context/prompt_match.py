"""Choosing the memories for a task: those that it names, those that fit its words, and those of its files.

1. Each word of the request weighs what it says in English, times how rare it is in the log.
2. A memory's *evidence* is the weight of the words that it shares: all of it in the title, less in a long text. Two
   that stand together in both add to that, and so does a close meaning if there is a model. Having all of the words is
   enough by itself, however long the text.
3. Its *fit* is the evidence over the square root of the request's whole weight, since a longer request has more
   chances to share words. Words that a large log has never seen mean another subject, and weigh more.
"""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from eventlog.errors import InvalidInputError
from eventlog.events import SCOPES, keyed_id
from memreplay import semantic
from memreplay.context import file_match
from memreplay.context.file_match import LARGE, cites, rarities
from memreplay.context.pack import Choice, Offer
from memreplay.context.request import Request, ends, respellings, understand
from memreplay.staleness.anchors import rank_weight, with_staleness
from memreplay.store.store import Store
from memreplay.text import english
from memreplay.triggers.extract import phrases_of
from memreplay.values.fields import relative_path, valid_text
from projections import queries
from projections.cache import Snapshot
from projections.citations import split_lines
from projections.memory import PITFALL_TYPES, Memory
from projections.search import UNRELATED, Candidate, Query, matching
from projections.terms import analyse, stems

_MOST, _MOST_SURE = 5, 3
_NEAR_THE_BEST, _SURE_NEAR_THE_BEST = 0.35, 0.8
_MOST_FOR_GIVEN_FILES, _MOST_FOR_MENTIONED_FILES = 5, 2
_MOST_OMITTED, _MOST_FOR_AN_ERROR = 10, 2
_IN_ANY_FAILURE = re.compile(r"(?i)\b(?:\w*(?:error|exception)|fail\w*|tests?|__\w+|exit (?:code|status))\b")

PLAUSIBLE, SURE = 0.4, 0.85

_FEW = 50  # memories. Among fewer, a shared word is ever less likely to be chance.
_IN_THE_TITLE = 0.55  # the weight of a term that stands once in a title of the usual length
_PAIR = 0.3
_BY_CHANCE = 0.6
_FOREIGN = 0.25  # of the words that the log lacks, the share that names a subject
_RESPELT = 0.8
_MEANING = 1.6  # what each step of the cosine above that of unrelated texts adds to the fit
_CITING = 1.25
_WORTH_SAYING = 0.06  # how far from 1 a factor is before the reason names it
_TYPES = {"constraint": 1.1, "failed_attempt": 1.05, "decision": 1.05, "task_summary": 0.85}


class Fit(msgspec.Struct, frozen=True):
    """`how` puts the score in words, and `terms` are those that the memory shares."""

    memory: Memory
    score: float
    how: str
    terms: list[str]


def for_task(
    store: Store, task: str, files: Sequence[str] = (), mode: str | None = None, *, deliberate: bool = False
) -> Choice:
    """What a reader has had plays no part, so asking again gives no more."""
    request = understand(valid_text(task))
    query = semantic.with_meaning(store, Query(list(request.weights)), valid_text(ends(task)), mode)
    given = [split_lines(file) for file in files]
    mentioned: list[str] = []
    for path in request.paths:
        with suppress(InvalidInputError):  # it is outside the project
            mentioned += filter(None, [relative_path(store.places.root, path)])
    ids = [*request.names, *(keyed_id(scope, name) for name in request.names for scope in SCOPES)]

    def read(db: Snapshot) -> tuple[dict[str, Memory], list[Fit], list[str], list[Memory]]:
        paths = list(dict.fromkeys([*dict(given), *mentioned, *queries.cited_as(db, mentioned)]))
        fits = nearest(db, request, query, paths, deliberate=deliberate)
        return queries.by_ids(db, ids), fits, paths, queries.citing(db, paths)

    found, fits, paths, citing = store.read(read)
    named = [Offer(found[id], "the task names it", True) for id in ids if id in found and found[id].state == "live"]
    terms = list(dict.fromkeys(term for fit in fits for term in fit.terms))
    places = given + [(path, None) for path in paths if path not in dict(given)]
    most, most_sure = (_MOST_FOR_GIVEN_FILES, _MOST_SURE) if given else (_MOST_FOR_MENTIONED_FILES, 0)
    of_files, rest = file_match.choose(store, citing, places, terms if task.strip() else None, most, most_sure)
    least = max(PLAUSIBLE, _NEAR_THE_BEST * fits[0].score if fits else 0)
    offers: dict[str, Offer] = {}
    for offer in [*named, *_best(store, fits, least), *of_files]:
        if (id := offer.memory.id) not in offers or offer.sure > offers[id].sure:
            offers[id] = offer
    misses = [fit for fit in fits if fit.memory.id not in offers]
    crowded = [memory for memory in rest if memory.id not in offers]
    omitted = [
        (fit.memory, f"too weak a match: {fit.how}" if fit.score < least else f"not among the best: {fit.how}")
        for fit in misses[:_MOST_OMITTED]
    ]
    omitted += [(memory, f"cites the file, but is not among the best {most}") for memory in crowded[:_MOST_OMITTED]]
    more = len(crowded) + sum(fit.score >= least for fit in misses)
    return Choice(list(offers.values()), omitted, more, terms, paths)


def for_error(store: Store, output: str) -> Choice:
    """Match a failure as a prompt is matched, but among pitfalls alone, and by the lines that may say what failed."""
    lines = ends(output).splitlines()
    near = {at + after for at, line in enumerate(lines) if _IN_ANY_FAILURE.search(line) for after in range(3)}
    said = "\n".join(line for at, line in enumerate(lines) if at in near or at >= len(lines) - 5)
    request = understand(_IN_ANY_FAILURE.sub(" ", said))
    fits = store.read(lambda db: nearest(db, request, Query((), types=PITFALL_TYPES), (), deliberate=False))
    # Errors have many words in common, so one that quotes another error must have a word of this one in its title.
    quoting = {fit.memory.id for fit in fits if any(phrase.quoted for phrase in phrases_of(fit.memory))}
    fits = [fit for fit in fits if fit.memory.id not in quoting or {*fit.terms} & {*analyse(fit.memory.title).split()}]
    offers = [replace(each, sure=each.sure and each.memory.id not in quoting) for each in _best(store, fits, PLAUSIBLE)]
    return Choice(offers[:_MOST_FOR_AN_ERROR], terms=list(request.weights))


def _best(store: Store, fits: Sequence[Fit], least: float) -> list[Offer]:
    """Of those that fit well enough, a few are sure and a few more plausible. A stale one comes later, and says so."""
    close = [fit for fit in fits[: 2 * _MOST] if fit.score >= least]
    checked = zip(close, with_staleness(store, [fit.memory for fit in close]), strict=True)
    ranked = sorted(checked, key=lambda pair: -pair[0].score * rank_weight(pair[1]))
    return [
        Offer(memory, fit.how, place < _MOST_SURE and fit.score >= max(SURE, _SURE_NEAR_THE_BEST * close[0].score))
        for place, (fit, memory) in enumerate(ranked[:_MOST])
    ]


def nearest(db: Snapshot, request: Request, query: Query, paths: Collection[str], *, deliberate: bool) -> list[Fit]:
    """Return the nearest memories, the best first.

    A `deliberate` request was put to the memory itself, so it has a subject however ordinary its words are.
    """
    weights = _spelt_right(db, request)
    if max(weights.values(), default=0) <= english.ROUTINE:
        return _quoted(db, request, query)
    size = db.manifest.memories
    rarity = rarities(db, weights)
    unseen = 0.5 + 3 * size / (size + LARGE) * size / (size + LARGE)
    unseen *= _FOREIGN if request.foreign else 1
    whole = math.sqrt(max(1, sum(weight * rarity.get(term, unseen) for term, weight in weights.items())))
    chance = 1 - (1 - _BY_CHANCE) * min(1, size / _FEW)
    asked = {term for term, weight in weights.items() if weight > english.ROUTINE}
    is_specific = deliberate or max(weights.values()) >= english.SUBJECT
    found, pairs = [], _pairs(ends(request.text))
    for each in matching(db, replace(query, terms=list(weights), files=())):
        shares = {term: weights[term] * rarity[term] * min(1, at / _IN_THE_TITLE) for term, at in each.shared.items()}
        # A request such as "run the tests" has only ordinary words, and still asks for the command with that purpose.
        command = f"{each.hit.title} {each.hit.purpose}" if each.hit.type == "verified_command" else ""
        has_all = asked <= each.shared.keys() and (is_specific or asked <= set(analyse(command).split()))
        telling = sorted(shares, key=lambda term: (-shares[term], term))[:5]
        signals = {
            f"has {_spelt(telling, each.hit)}": sum(shares.values()) / whole,
            "has two of them side by side": _PAIR * len(pairs & _pairs(each.hit.title)) / whole,
            "is close in meaning": _MEANING * max(0, each.cosine - UNRELATED),
            "has all that was asked": (SURE if len(asked) > 1 else PLAUSIBLE) if has_all else 0,
        }
        factors = {
            "its type": _TYPES.get(each.hit.type, 1),
            "its low confidence": 0.6 + 0.4 * each.hit.confidence,
            "its age": 0.9 + 0.1 * each.recency,
            "citing a file of the task": _CITING if any(cites(each.hit, path) for path in paths) else 1,
            "sharing only one word": chance if _could_be_chance(each, weights) else 1,
        }
        how = "it " + " and ".join(name for name, value in signals.items() if value)
        for name, factor in factors.items():
            if abs(factor - 1) > _WORTH_SAYING:
                how += f"; {'raised' if factor > 1 else 'lowered'} for {name}"
        found.append(Fit(each.hit, round(sum(signals.values()) * math.prod(factors.values()), 6), how, sorted(shares)))
    return sorted(found, key=lambda fit: -fit.score)


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(filter(english.weight, stems(re.findall(r"[^\W_]+", text.lower())))))


def _spelt(terms: Sequence[str], memory: Memory) -> str:
    """A term is a stem, such as "cach", so give the memory's own word for it."""
    words = re.findall(r"\w+", f"{memory.title} {memory.body[:1000]} {memory.why} {memory.purpose}".lower())[::-1]
    spellings = dict(zip(stems(words), words, strict=True))
    return ", ".join(f"“{spellings.get(term, term)}”" for term in terms)


def _quoted(db: Snapshot, request: Request, query: Query) -> list[Fit]:
    """Return the memories whose titles have the whole request. Three words of routine can name a rule about routine."""
    words = analyse(request.text).split()
    if len(words) < 3 or len(query.terms) < 2:
        return []
    hits = (each.hit for each in matching(db, query))
    quoting = [hit for hit in hits if f" {' '.join(words)} " in f" {' '.join(analyse(hit.title).split())} "]
    return [Fit(hit, SURE, "its title has these very words", []) for hit in quoting]


def _could_be_chance(candidate: Candidate, weights: dict[str, float]) -> bool:
    """One word is a subject only if it is a name, or stands where the memory gives its own, or the meaning is close."""
    memory, shared = candidate.hit, {term for term in candidate.shared if weights[term] > english.ROUTINE}
    if len(shared) > 1 or any(weights[term] > english.SUBJECT for term in shared) or candidate.cosine > 2 * UNRELATED:
        return False
    headed = " ".join([memory.title, memory.purpose, memory.topic, memory.key or "", *memory.tags, *memory.files])
    return shared.isdisjoint(analyse(headed).split())


def _spelt_right(db: Snapshot, request: Request) -> dict[str, float]:
    """Return the request's weights, with its slips mended."""
    weights = dict(request.weights)
    for term, meant in slips(db, request.plain).items():
        weights.pop(term, None)
        if english.weight(meant):
            weights.setdefault(meant, _RESPELT * english.weight(meant))
    return weights


def slips(db: Snapshot, words: list[str]) -> dict[str, str]:
    """Return, by the term of each word that seems misspelt, the term that was meant."""
    known = queries.frequencies(db, stems(words))
    unknown = [word for word, term in zip(words, stems(words), strict=True) if term not in known]
    guesses = respellings([word for word in unknown if english.weight(stems([word])[0]) == english.SUBJECT])
    found = queries.frequencies(db, {guess for each in guesses.values() for guess in each})
    mended = {}
    for term, each in guesses.items():
        if meant := [guess for guess in each if guess in found or english.weight(guess) < english.SUBJECT]:
            mended[term] = max(meant, key=lambda guess: found.get(guess, 0))
    return mended
