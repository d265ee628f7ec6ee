"""What a person types or pastes into a search, besides whole words: an id, a key, a file's name, or half a word."""

import re

from msgspec.structs import replace

from eventlog.events import SCOPES
from eventlog.ids import keyed_id
from projections.cache import Snapshot
from projections.candidates import cited_as
from projections.database import sql
from projections.filters import Selection
from projections.memory import Hit
from projections.reads import with_verifications
from projections.search import Query, as_hit
from projections.terms import query_terms

_MOST_WORDS = 6  # a longer text was pasted or written by an agent, and is whole
_LAST_WORD = re.compile(r"(?<![^\W_])[^\W_]{2,40}\Z")
# A short run of letters is far more often a word.
_ID = re.compile(r"(?=[a-z]*\d)[0-9a-z]{4,10}|[a-z]{7,10}")
_NAMED_SCORE = 10.0  # above any sum of signals


def completed(db: Snapshot, query: Query, text: str, selection: Selection) -> Query:
    """Add the files that have a name in the text and, if no memory has its last word, the words that start so."""
    words = text.split()
    if len(words) > _MOST_WORDS:
        return query
    files = cited_as(db, [word for word in words if "." in word.rstrip(".")])
    terms = list(query.terms)
    if (last := _LAST_WORD.search(text)) and not all(db.rows("search.posted", term=t) for t in query_terms(last[0])):
        where, parameters = selection.where()
        found = db.run(sql("search.completions").format(where=where), parameters | {"start": last[0].lower()})
        terms += query_terms(" ".join(word for (word,) in found))
    return replace(query, terms=list(dict.fromkeys(terms)), files=list(dict.fromkeys([*query.files, *files])))


def named(db: Snapshot, text: str, selection: Selection) -> list[Hit]:
    """Return the memories whose key is the text, or whose id starts with it."""
    if len(text.split()) != 1:
        return []
    prefix = text.strip().strip("[],").lower()
    where, parameters = selection.where()
    parameters["ids"] = [keyed_id(scope, text.strip()) for scope in SCOPES]
    parameters["prefix"] = prefix if _ID.fullmatch(prefix) else None
    rows = db.run(sql("search.named").format(where=where), parameters)
    return with_verifications(db, [as_hit(record, _NAMED_SCORE, Query(())) for (record,) in rows])
