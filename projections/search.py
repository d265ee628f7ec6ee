"""Ranked search: BM25 over the text, plus scores for shared files and for meaning."""

from collections.abc import Sequence
from typing import Any

import msgspec

from projections.cache import Snapshot
from projections.citations import with_folders
from projections.database import sql
from projections.filters import Selection
from projections.memory import Hit
from projections.passages import LONG_TEXT, passage, snippet
from projections.reads import no_limit, with_verifications
from projections.terms import query_terms

FILES_WEIGHT = 0.45
FILES_WEIGHT_HYBRID = 0.8  # the same share of a larger sum
MEANING_WEIGHT = 2.25
UNRELATED = 0.15  # the cosine below which two texts have nothing in common

_decode = msgspec.json.Decoder(Hit).decode


class Query(msgspec.Struct, frozen=True):
    """What to rank by: the terms of a text, the files being worked on, and in hybrid mode the text's meaning."""

    terms: Sequence[str]
    files: Sequence[str] = ()
    vector: Sequence[float] = ()
    shards: Sequence[str] = ()

    @staticmethod
    def of(text: str, files: Sequence[str] = ()) -> "Query":
        return Query(query_terms(text), files)

    def signal(self, db: Snapshot) -> tuple[str, dict[str, Any]]:
        """Return the `WITH` clause that defines `signal`, and its parameters."""
        parts = ["words"]
        parameters: dict[str, Any] = {"terms": list(self.terms), "memories": db.manifest.memories}
        if self.shards:
            parts.append("meaning")
            parameters |= {"vector": list(self.vector), "shards": list(self.shards)}
            parameters |= {"meaning_weight": MEANING_WEIGHT, "unrelated": UNRELATED}
        if self.files:
            parts.append("files")
            paths = {path for file in self.files for path in with_folders(file)}
            weight = FILES_WEIGHT_HYBRID if self.shards else FILES_WEIGHT
            parameters |= {"files": list(self.files), "paths": sorted(paths), "files_weight": weight}
        union = " UNION ALL ".join(f"FROM by_{part}" for part in parts)
        signal = sql("search.signal").format(parts=union) if len(parts) > 1 else sql("search.words_alone")
        clauses = [*(sql(f"search.{part}") for part in parts), signal]
        return "WITH " + ",".join(clauses), parameters


def search(db: Snapshot, query: Query, selection: Selection, limit: int) -> list[Hit]:
    """Return the best matches first. Any term will do; a limit of 0 is all."""
    if not db.manifest.memories:
        return []
    signal, parameters = query.signal(db)
    where, filters = selection.where()
    rows = db.run(signal + sql("search.ranked").format(where=where), parameters | filters | {"limit": no_limit(limit)})
    return with_verifications(db, [as_hit(record, score, query) for record, score in rows])


def as_hit(record: str, score: float, query: Query) -> Hit:
    hit = _decode(record)
    body = passage(hit.body, query.terms) if len(hit.body) > LONG_TEXT else hit.body
    return msgspec.structs.replace(hit, score=score, body=body)


def with_snippet(hit: Hit, query: Query) -> Hit:
    """A snippet costs more than the rest of a hit, so only those that are shown get one."""
    texts = [hit.answer, hit.body, hit.why, hit.purpose, hit.outcome, hit.resume]
    return msgspec.structs.replace(hit, snippet=snippet(texts, query.terms))
