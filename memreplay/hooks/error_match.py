"""Whether a memory is about a command's error. Output is long and wordy, so sharing a few words proves little."""

import itertools
import re

from projections.memory import Memory
from projections.terms import STOP_TERMS, analyse

# What failures say whatever their cause.
_GENERIC = frozenset(
    analyse(
        "exit code error err fail failure pass test traceback most recent call last file line module warning exception "
        "command session start summary short info collected item not no found run assert py js ts src "
        "AssertionError AttributeError KeyError RuntimeError SyntaxError TypeError ValueError"
    ).split()
)
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"\w+[A-Z_]\w*")  # ECONNREFUSED, TS2307, pool_size
_SHORTEST_NAME = 6


class Error:
    def __init__(self, output: str) -> None:
        self._terms = _terms(output)
        self._phrases = set(itertools.pairwise(self._terms))
        names = (word for word in _WORD.findall(output) if len(word) >= _SHORTEST_NAME and _NAME.fullmatch(word))
        self._names = {name for name in names if _terms(name)}
        self.query = " ".join(word for word in output.split() if _terms(word))

    def matches(self, memory: Memory) -> bool:
        """It must quote a name or a phrase from the output, or have half of its title in it."""
        text = f"{memory.title} {memory.body} {memory.why}"
        title = set(_terms(memory.title))
        return (
            not self._names.isdisjoint(_WORD.findall(text))
            or not self._phrases.isdisjoint(itertools.pairwise(_terms(text)))
            or len(title.intersection(self._terms)) >= max(2, len(title) / 2)
        )


def _terms(text: str) -> list[str]:
    """Return a term for each telling word, in order. Small numbers are counts and line numbers."""
    words = (word.lower() for word in _WORD.findall(text) if len(word) > 2 or not word.isdigit())
    terms = ("".join(analyse(word.replace("_", "")).split()[-1:]) for word in words)
    return [term for term in terms if term and term not in _GENERIC and term not in STOP_TERMS]
