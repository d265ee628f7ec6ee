"""How memories compare, from their words alone: the one measure of how alike two texts are, and which are rivals.

Rivals have titles that are the same but for a negation or a setting's number. A false alarm casts doubt on a good rule,
so any other contradiction is left to the agent that reads them.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from projections.citations import covers, split_lines
from projections.memory import RULE_TYPES, Memory
from projections.terms import STOP_TERMS, analyse, stems

_CODE = re.compile(r"`[^`]+`|(?<!\S)--?\w[\w-]*")
CLAIMING = (*RULE_TYPES, "decision", "project_fact")
NEGATION = re.compile(r"\b(?:never|not|no(?![-\w])|cannot|dont|avoid)\b|n['’]t\b")

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d]\w*(?:\+\+|#)?")
# A number that is a setting's value or a release. That of "step 2" or "the end of 2025" is a name.
_VALUE = re.compile(
    r"(?i)(?:\b(?:is|are|be|at most|at least|under|than|within|on port|(?:uses?|requires?) (?-i:[A-Z])\S*)"
    r"|^(?:set|limit|cap|pin) .* to|=) ?v?(\d+(?:\.\d+)*)"
    r"|\b(\d+(?:\.\d+)*) ?(?:%|(?:[kmg]b|m?s|times|spaces|characters|seconds|minutes|hours|days|retries)\b)"
)
_IGNORED = STOP_TERMS | {"alway", "ever", "longer", "must", "shall", "ca", "wo"}  # as stems
_MOST_COMPARED = 3  # for each, so that time grows only with the number of memories


def likeness(one: str, other: str) -> float:
    """Return Dice's coefficient of their terms: 0 if they share none, and 1 if they share all."""
    ours, theirs = terms(one), terms(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def name_other_code(*texts: str) -> bool:
    """Whether each of two has code or a flag that the other lacks. Two bans share most words, and `-d` is not `-D`."""
    one, other = (set(" ".join(_CODE.findall(text)).replace("`", " ").split()) for text in texts)
    return bool(one - other and other - one)


@functools.lru_cache(4096)
def terms(text: str) -> frozenset[str]:
    """Letter case is dropped first, so that `BullMQ` is one word."""
    return frozenset(analyse(re.sub(r"[-_.]", " ", text.lower())).split()) - STOP_TERMS


class Claim(NamedTuple):
    """`frame` is the title's terms in order, without its negations and `values`, and then its flags as typed."""

    frame: tuple[str, ...]
    denied: bool
    values: tuple[str, ...]


def contradict(one: Memory, other: Memory) -> bool:
    """Two bans can both be kept, whatever their numbers."""
    ours, theirs = claim_of(one), claim_of(other)
    if not (ours and theirs and ours.frame == theirs.frame and share_ground(one, other)):
        return False
    return ours.denied != theirs.denied if ours.values == theirs.values else not (ours.denied or theirs.denied)


def contradictions(memories: Sequence[Memory]) -> list[tuple[Memory, Memory]]:
    """Return the pairs that `contradict`, each in the order given."""
    frames: dict[tuple[str, ...], list[Memory]] = defaultdict(list)
    found = []
    for memory in memories:
        if claim := claim_of(memory):
            found += [(each, memory) for each in frames[claim.frame][-_MOST_COMPARED:] if contradict(each, memory)]
            frames[claim.frame].append(memory)
    return found


def differ_only_in_numbers(one: Memory, other: Memory) -> bool:
    return one.status == other.status and re.sub(r"[\d.]", "", one.title) == re.sub(r"[\d.]", "", other.title)


def claim_of(memory: Memory) -> Claim | None:
    """Return what the memory lays down. An open decision lays down nothing, and a rejected one the opposite."""
    if memory.type not in CLAIMING or memory.status in ("open", "deferred"):
        return None
    return _claim(memory.title, memory.status == "rejected")


def seniority(memory: Memory, rival: Memory) -> str:
    """Say how `rival` stands to `memory` in time. An edit may have changed what it says, or only pinned it."""
    saved_later, edited_later = rival.created > memory.created, rival.updated > memory.updated
    if rival.created == memory.created:
        return "was saved at the same time"
    if saved_later == edited_later:
        return "is newer" if saved_later else "is older"
    return "is newer, though this one was edited since" if saved_later else "is older, but was edited since"


@functools.lru_cache(4096)
def _claim(title: str, rejected: bool) -> Claim | None:
    values = tuple(match[1] or match[2] for match in _VALUE.finditer(title))
    bare, negations = NEGATION.subn(" ", title.lower())
    terms = [term for term in stems(_WORD.findall(bare)) if term not in _IGNORED and term not in values]
    flags = re.findall(r"(?<![\w-])-\w+", title)  # `-d` is not `-D`
    return Claim((*terms, *flags), bool(negations % 2) != rejected, values) if terms else None


def share_ground(one: Memory, other: Memory) -> bool:
    """Rules for different parts of the code may differ."""
    ours, theirs = ([split_lines(file)[0] for file in memory.files] for memory in (one, other))
    return not (ours and theirs) or any(a == b or covers(a, b) or covers(b, a) for a in ours for b in theirs)
