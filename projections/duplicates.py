"""Which memories say much the same, from their words alone. No model is involved."""

from collections.abc import Mapping

from eventlog.events import TYPES
from projections import upkeep
from projections.cache import Snapshot
from projections.memory import Memory

_ALIKE = 0.6
# Commands that differ by one word do different things, and summaries of the same work are its history.
_TYPES = [type for type in TYPES if type not in ("verified_command", "task_summary")]


def duplicates(db: Snapshot, memories: Mapping[str, Memory]) -> list[tuple[Memory, Memory]]:
    """Return the pairs among `memories`, the likeliest first."""
    pairs = upkeep.alike(db, _TYPES, _ALIKE)
    return [(memories[one], memories[other]) for one, other, _ in pairs if one in memories and other in memories]
