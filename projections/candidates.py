"""Which memories are relevant to a task, and how much: the part of a context pack that is SQL."""

import msgspec

from projections.cache import Snapshot
from projections.database import sql
from projections.filters import Selection
from projections.memory import Hit, Memory
from projections.reads import decoded, with_verifications
from projections.search import MEANING_WEIGHT, UNRELATED, Query, as_hit
from projections.terms import STOP_TERMS, analyse

# Words that most requests have, whatever they are about. They help to rank, but never make a match.
_FILLER = STOP_TERMS | frozenset(
    analyse(
        "add again ahead any better change check continue create fix get give go good great help implement know like "
        "look make more need new no not now ok okay one out right see show sure take tell thanks thing think try up "
        "update use want way work write yes src lib"
    ).split()
)

_PRIOR = 300
_CLOSE_IN_MEANING = 0.55  # a cosine


class Candidate(msgspec.Struct, frozen=True):
    """A match, with the signals that were added and the weights that they were multiplied by."""

    hit: Hit
    signals: dict[str, float]
    weights: dict[str, float]


def standing_rules(db: Snapshot) -> list[Memory]:
    """Return the pinned memories and the high constraints that name no files."""
    return decoded(db, db.rows("pack.standing"))


def candidates(db: Snapshot, query: Query, selection: Selection, limit: int) -> tuple[list[Candidate], int]:
    """Return the best matches, and how many there are in all."""
    telling = [term for term in query.terms if term not in _FILLER]
    if not telling and not query.files:
        return [], 0
    signal, parameters = query.signal(db)
    where, filters = selection.where()
    close = MEANING_WEIGHT * (_CLOSE_IN_MEANING - UNRELATED)
    gates = {"telling": telling, "prior": _PRIOR, "close_in_meaning": close, "limit": limit}
    rows = db.run(signal + sql("pack.candidates").format(where=where), parameters | filters | gates)
    hits = with_verifications(db, [as_hit(record, score, query) for record, score, *_ in rows])
    found = [
        Candidate(
            hit,
            dict(zip(("words", "files", "meaning"), map(float, row[3:6]), strict=True)),
            dict(zip(("type", "confidence", "recency"), row[6:], strict=True)),
        )
        for hit, row in zip(hits, rows, strict=True)
    ]
    return found, rows[0][2] if rows else 0
