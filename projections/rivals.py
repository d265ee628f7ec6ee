"""Whether two memories seem to contradict each other, from their titles alone. No model is involved.

A false alarm in a pack casts doubt on a good rule, so the two must say nearly the same and differ in one telling way.
"""

import functools
import re
from typing import NamedTuple

from projections.citations import covers, split_lines
from projections.memory import Memory
from projections.terms import STOP_TERMS, stems

CLAIMING = ("constraint", "preference", "decision", "project_fact")

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d]\w*(?:\+\+|#)?")
_NOT = re.compile(r"\b(?:never|not|no(?![-\w])|cannot|dont|avoid|stop(?= \w+ing)|forbidden|banned|skip)\b|n['’]t\b")
_CLAUSE_END = re.compile(r"[;:.] | [—–-]+ |,? (?:because|since|so|but) |\(|\)")
_CONTRAST = re.compile(
    r"(?:, (?:and )?(?:not|never)| instead of| rather than|(?<=\w) over(?= \S+(?: for | in |$))) "
    r"(.+?)(?=,| for | in | when |$)"
)
_CHOICE = re.compile(r"(?:we |always )*(?:use|prefer|adopt|choose|chose|switch to) (\S+) (?:for|as|in|to) \w")
_EMPTY = "always ever longer must shall ca wo use using run prefer every each allowed needs adopt choose chose"
_CONDITIONS = "without unless except only before after until"
_OPPOSITE_WORDS = (
    "enable/disable allow/forbid allow/deny include/exclude before/after true/false required/optional sync/async "
    "tabs/spaces single/double public/private uppercase/lowercase relative/absolute rebase/merge utc/local "
    "camelcase/snake_case ascending/descending accept/reject"
)
_IGNORED = STOP_TERMS | frozenset(stems(_EMPTY.split()))
_CONDITION_TERMS = frozenset(stems(_CONDITIONS.split()))
_OPPOSITES = {frozenset(stems(pair.split("/"))) for pair in _OPPOSITE_WORDS.split()}


class Claim(NamedTuple):
    """One clause. `instead` is what it turns down, as in "cents, not floats"; `chosen` is X in "use X for Y"."""

    terms: frozenset[str]
    order: tuple[str, ...]
    denied: bool
    instead: frozenset[str]
    chosen: frozenset[str]


def contradict(one: Memory, other: Memory) -> bool:
    """Whether two memories seem to say opposite things of the same subject and the same files."""
    ours, theirs = claims(one), claims(other)
    opposed = any(_opposed(a, b) or _opposed(b, a) for a in ours if a not in theirs for b in theirs if b not in ours)
    return opposed and _share_ground(one, other)


def claims(memory: Memory) -> tuple[Claim, ...]:
    """Return what the memory lays down. An open decision lays down nothing, and a rejected one the opposite."""
    if memory.type not in CLAIMING or memory.status in ("open", "deferred"):
        return ()
    return _claims(memory.title, memory.status == "rejected")


def seniority(memory: Memory, rival: Memory) -> str:
    """Say how `rival` stands to `memory` in time. An edit may have changed what it says, or only pinned it."""
    saved_later, edited_later = rival.created > memory.created, rival.updated > memory.updated
    if rival.created == memory.created:
        return "was saved at the same time"
    if saved_later == edited_later:
        return "is newer" if saved_later else "is older"
    return "is newer, though this one was edited since" if saved_later else "is older, but was edited since"


@functools.lru_cache(4096)
def _claims(title: str, rejected: bool) -> tuple[Claim, ...]:
    found = []
    for clause in _CLAUSE_END.split(title.lower().rstrip(".")):
        contrast, choice = _CONTRAST.search(clause), _CHOICE.match(clause)
        main = _CONTRAST.sub("", clause) if contrast else clause
        bare, negations = _NOT.subn(" ", main)
        instead = _terms(contrast[1]) if contrast and not negations and not rejected else ()
        if order := _terms(bare):
            chosen = frozenset(_terms(choice[1]) if choice else ())
            found.append(Claim(frozenset(order), order, bool(negations % 2) != rejected, frozenset(instead), chosen))
    # A lone word beside other clauses is a label or an aside, as in "Tests: ...".
    labels = [claim for claim in found if len(claim.terms) == 1 and not (claim.denied or claim.instead)]
    return tuple([claim for claim in found if claim not in labels] or found)


def _terms(text: str) -> tuple[str, ...]:
    return tuple(term for term in stems(_WORD.findall(text)) if term not in _IGNORED)


def _opposed(one: Claim, other: Claim) -> bool:
    ours, theirs = one.terms - other.terms, other.terms - one.terms
    shared = len(one.terms) - len(ours)
    if one.denied != other.denied:  # a ban covers a narrower case of what it bans, but not one under a condition
        narrower = len(theirs) < shared and theirs.isdisjoint(_CONDITION_TERMS)
        return one.denied and not ours and narrower and _in_same_order(one, other)
    if one.denied:  # two bans can both be kept
        return False
    if one.instead and ours and theirs == one.instead:
        return True
    if not (shared and ours and theirs):
        return False
    return ours | theirs in _OPPOSITES or (ours, theirs) == (one.chosen, other.chosen) or _other_value(one, other)


def _in_same_order(one: Claim, other: Claim) -> bool:
    """That core never imports plugins agrees with plugins importing core."""
    return len(one.terms) < 3 or [*dict.fromkeys(one.order)] == [
        term for term in dict.fromkeys(other.order) if term in one.terms
    ]


def _other_value(one: Claim, other: Claim) -> bool:
    """Whether one number is all that differs. One that follows the first word names a thing, as in "step 2"."""
    if len(one.order) != len(other.order):
        return False
    differing = [(at, a, b) for at, (a, b) in enumerate(zip(one.order, other.order, strict=True)) if a != b]
    at, ours, theirs = differing[0]
    names_a_thing = at == 1 and len(one.order) > 3
    return len(differing) == 1 and ours[0].isdigit() and theirs[0].isdigit() and not names_a_thing


def _share_ground(one: Memory, other: Memory) -> bool:
    """Rules for different parts of the code may differ."""
    ours, theirs = ([split_lines(file)[0] for file in memory.files] for memory in (one, other))
    return not (ours and theirs) or any(a == b or covers(a, b) or covers(b, a) for a in ours for b in theirs)
