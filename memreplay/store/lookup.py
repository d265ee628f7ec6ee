"""Finding what a caller names."""

from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import SCOPES
from eventlog.ids import keyed_id
from memreplay.values.choices import suggestion
from projections import reads
from projections.cache import Snapshot
from projections.filters import Selection
from projections.memory import Memory
from projections.plain import clip, one_line

_MOST_SUGGESTED = 10


def find_memory(db: Snapshot, name: str) -> Memory:
    """Return the memory, in any state, that has `name` as its key or as a unique prefix of its id."""
    prefix = name.strip().strip("[]").lower()
    if not prefix or not name.isprintable():
        raise InvalidInputError("The id is blank or not text.", "Give an id from a search, a list or a pack.")
    keyed = [keyed_id(scope, name.strip()) for scope in SCOPES]
    found = reads.by_prefix(db, prefix, keyed)
    found = [memory for memory in found if memory.id in (prefix, *keyed)] or found
    if not found:
        raise NotFoundError(f"No memory has the id {name[:60]!r}.", "Search or list memories to find it.")
    if len(found) > 1:
        candidates = "; ".join(f"{memory.id} ({clip(one_line(memory.title), 40)})" for memory in found[:5])
        more = "; and more" * (len(found) > 5)
        raise InvalidInputError(f"{name!r} is ambiguous.", f"Give more of the id: {candidates}{more}.")
    return found[0]


def unknown_topic(db: Snapshot, topic: str) -> NotFoundError:
    """Return the error for a topic that no memory has, with the nearest that some do."""
    import difflib

    names = [each.name for each in reads.topics(db, Selection())]
    near = difflib.get_close_matches(topic[:100], names, _MOST_SUGGESTED, cutoff=0)
    return NotFoundError(
        f"No memory has the topic {topic[:100]!r}.", suggestion(topic, near) if near else "There are no topics yet."
    )
