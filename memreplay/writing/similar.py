"""Naming the existing memories that say much the same as a new one. No model is involved."""

import re

from memreplay.writing.saving import Draft, Similar
from projections.cache import Snapshot
from projections.filters import Selection
from projections.search import Query, search
from projections.terms import STOP_TERMS, analyse

_MOST = 3
_ALIKE = 0.5


def similar_to(db: Snapshot, draft: Draft, own_id: str) -> list[Similar]:
    title, body = draft.fields.title or "", (draft.fields.body or "")[:500]
    hits = search(db, Query.of(f"{title} {body[:200]}"), Selection(scope=draft.scope), 2 * _MOST)
    return [
        Similar(hit.id, hit.type, hit.title)
        for hit in hits
        if hit.id != own_id
        and max(_overlap(title, hit.title), _overlap(f"{title} {body}", f"{hit.title} {hit.body[:500]}")) >= _ALIKE
    ][:_MOST]


def _overlap(one: str, other: str) -> float:
    """Dice's coefficient of the two texts' terms, without regard to case so that `BullMQ` is one word."""
    ours, theirs = (set(analyse(re.sub(r"[-_.]", " ", text.lower())).split()) - STOP_TERMS for text in (one, other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
