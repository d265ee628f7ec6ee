"""Ranked search: BM25 over the text, plus scores for shared files and for meaning.

It also finds what a person types or pastes besides whole words: an id, a key, a file's name, or half a word.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from eventlog.events import SCOPES, TYPES, keyed_id
from projections.cache import Snapshot
from projections.database import sql
from projections.memory import Hit
from projections.queries import Selection, cited_as, covering, frequencies, with_verifications
from projections.terms import LONG_TEXT, STOP_TERMS, passage, query_terms, snippet, stems

FILES_WEIGHT = 0.45
FILES_WEIGHT_HYBRID = 0.8  # the same share of a larger sum
MEANING_WEIGHT = 2.25
UNRELATED = 0.15  # the cosine below which two texts have nothing in common

_MOST_MATCHES = 40
_decode = msgspec.json.Decoder(Hit).decode
_MOST_WORDS = 6  # a longer text was pasted or written by an agent, and is whole
_FEW_WORDS = 3
_WORD = re.compile(r"(?<![^\W_])[^\W_]{2,40}(?![^\W_])")
_ID = re.compile(r"[0-9a-z]{4,10}")
_NAMED_SCORE = 10.0  # above any sum of signals


class Query(msgspec.Struct, frozen=True):
    """What to rank by: the terms of a text, the files being worked on, and in hybrid mode the text's meaning."""

    terms: Sequence[str]
    files: Sequence[str] = ()
    vector: Sequence[float] = ()
    shards: str = ""
    types: Sequence[str] = TYPES  # for `matching`

    @staticmethod
    def of(text: str, files: Sequence[str] = ()) -> "Query":
        return Query(query_terms(text), files)

    def signal(self, db: Snapshot) -> tuple[str, dict[str, Any]]:
        """Return the `WITH` clause that defines `signal`, and its parameters."""
        parts = [part for part, given in (("words", True), ("meaning", self.shards), ("files", self.files)) if given]
        parameters = {"terms": list(self.terms), "memories": db.manifest.memories, "covering": covering(db, self.files)}
        parameters |= {"vector": list(self.vector), "shards": self.shards}
        parameters |= {"meaning_weight": MEANING_WEIGHT, "unrelated": UNRELATED}
        parameters["files_weight"] = FILES_WEIGHT_HYBRID if self.shards else FILES_WEIGHT
        union = " UNION ALL ".join(f"FROM by_{part}" for part in parts)
        clauses = [*(sql(f"search.{part}") for part in parts), sql("search.signal").format(parts=union)]
        return "WITH " + ",".join(clauses), parameters


def search(db: Snapshot, query: Query, selection: Selection, limit: int) -> list[Hit]:
    """Return the best matches first. Any term will do; a limit of 0 is all."""
    if not db.manifest.memories:
        return []
    signal, parameters = query.signal(db)
    rows = selection.rows(db, signal + sql("search.ranked"), **parameters, limit=limit or None)
    return with_verifications(db, [as_hit(record, score, query) for record, score in rows])


def as_hit(record: str, score: float, query: Query) -> Hit:
    hit = _decode(record)
    body = passage(hit.body, query.terms) if len(hit.body) > LONG_TEXT else hit.body
    return msgspec.structs.replace(hit, score=score, body=body)


def with_snippet(hit: Hit, query: Query) -> Hit:
    """A snippet costs more than the rest of a hit, so only those that are shown get one."""
    texts = [hit.answer, hit.body, hit.why, hit.purpose, hit.outcome, hit.resume]
    return msgspec.structs.replace(hit, snippet=snippet(texts, query.terms))


class Candidate(msgspec.Struct, frozen=True):
    """`shared` has each of the task's terms that the memory has, with its weight there, from 0 to 1.

    `cosine` compares their meanings, and is 0 without a model. `recency` is 1 for the newest memory of the log.
    """

    hit: Hit
    shared: dict[str, float]
    cosine: float
    recency: float


def matching(db: Snapshot, query: Query) -> list[Candidate]:
    """Return the best matches of a search, whether or not they are any good."""
    signal, parameters = query.signal(db)
    rows = db.rows(signal + sql("search.matching"), **parameters, types=list(query.types), limit=_MOST_MATCHES)
    hits = with_verifications(db, [as_hit(record, 0, query) for record, *_ in rows])
    return [
        Candidate(hit, dict(shared or ()), float(meaning) and meaning / MEANING_WEIGHT + UNRELATED, recency)
        for hit, (_, shared, meaning, recency) in zip(hits, rows, strict=True)
    ]


def as_typed(db: Snapshot, query: Query, text: str, selection: Selection, limit: int) -> tuple[Query, list[Hit]]:
    """Return the query as it was understood, and its hits.

    A word that no memory has is the start of another. One that some have may be too, so those hits fill what is left.
    """
    if len(words := text.split()) > _MOST_WORDS:
        return query, search(db, query, selection, limit)
    files = cited_as(db, [word for word in words if "." in word.rstrip(".")])
    starts = list(dict.fromkeys(_WORD.findall(text.lower())))[-_MOST_WORDS:]
    known = frequencies(db, [*query.terms, *stems(starts)])
    halves = [word for word in starts if any(term in query.terms and term not in known for term in query_terms(word))]
    terms = dict.fromkeys([*query.terms, *_completions(db, halves, selection)])
    query = replace(query, terms=list(terms), files=list(dict.fromkeys([*query.files, *files])))
    hits = search(db, query, selection, limit)
    if len(words) > _FEW_WORDS or 0 < limit <= len(hits):
        return query, hits
    whole = [word for word in starts if word not in halves and word[2:] and stems([word])[0] not in STOP_TERMS]
    if longer := [term for term in _completions(db, whole, selection) if term not in terms]:
        rest = replace(selection, without=[*selection.without, *(hit.id for hit in hits)])
        share = hits[-1].score / 2 if hits else 1
        more = search(db, Query(longer), rest, limit and limit - len(hits))
        hits += [replace(hit, score=hit.score * share) for hit in more]
    return replace(query, terms=[*terms, *longer]), hits


def _completions(db: Snapshot, starts: Sequence[str], selection: Selection) -> list[str]:
    found = [word for start in starts for (word,) in selection.rows(db, sql("search.completions"), start=start)]
    return [term for term in dict.fromkeys(stems(found)) if term not in STOP_TERMS]


def named(db: Snapshot, query: Query, text: str, selection: Selection) -> tuple[Query, list[Hit]]:
    """Return the memories whose key is the text, or whose id starts with it, and what is left to search for.

    An id finds its memory though that is hidden. Its letters and digits are no words, so only the whole is left.
    """
    if len(text.split()) != 1:
        return query, []
    prefix = text.strip().strip("[],").lower()
    is_id = _ID.fullmatch(prefix) and not (prefix.isalpha() and len(prefix) < 7 and frequencies(db, query.terms))
    states = ("live", "superseded", "deleted") if "live" in selection.states else selection.states
    ids = [keyed_id(scope, text.strip()) for scope in SCOPES]
    rows = replace(selection, states=states).rows(db, sql("search.named"), ids=ids, prefix=prefix if is_id else None)
    hits = [as_hit(record, _NAMED_SCORE, Query(())) for (record,) in rows]
    if any(is_id and hit.id.startswith(prefix) for hit in hits):
        return Query(stems([prefix])), with_verifications(db, hits)
    return query, with_verifications(db, [hit for hit in hits if hit.state in selection.states])
