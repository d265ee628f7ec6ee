"""Results as text, the same for a terminal and for an agent."""

from memreplay.render.memories import cell, conflict, detail, entries, event, listing, saved, to_json
from projections.plain import clip, counted, for_model, one_line, plain

__all__ = [
    "cell",
    "clip",
    "conflict",
    "counted",
    "detail",
    "entries",
    "event",
    "for_model",
    "listing",
    "one_line",
    "plain",
    "saved",
    "to_json",
]
