"""Whether a memory is about an error that it does not quote whole. A few shared words prove little."""

import itertools
import re

from memreplay.context.pack import Offer
from memreplay.context.request import LIBRARY, ends
from memreplay.store.store import Store
from memreplay.text import english
from memreplay.triggers.extract import phrases_of
from projections.memory import PITFALL_TYPES, Memory
from projections.search import Query, matching
from projections.terms import analyse

# What failures say whatever their cause.
_GENERIC = frozenset(
    analyse(
        "exit code error err fail failure pass test traceback call file line module warning exception command session "
        "short summary info collected item run assert expected actual got py js ts src lib main panic fatal object "
        "type value check assertionerror attributeerror keyerror runtimeerror syntaxerror typeerror valueerror"
    ).split()
)
_MOST = 2
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"(?!__)\w+[A-Z_]\w*")  # ECONNREFUSED, TS2307, pool_size; every Python class has an __init__
_SHORTEST_NAME = 6
_FRAME = re.compile(r"\s*(?:File \"|at )|.*(?:PASSED|\.\.\. ok)\b")
_SAYS_WHY = re.compile(r"(?i)error|errno|exception|fail|panic|fatal|denied|refused|cannot|unable|warning|^E |not found")


class Error:
    def __init__(self, output: str) -> None:
        """The lines that report the error count, each with the next two; without any, the last few."""
        lines = [line for line in ends(output).splitlines() if not (_FRAME.match(line) or LIBRARY.search(line))]
        reports = {near for at, line in enumerate(lines) if _SAYS_WHY.search(line) for near in range(at, at + 3)}
        said = [line for at, line in enumerate(lines) if at in reports] or lines[-5:]
        self._terms = {term for line in said for term in _terms(line)}
        self._phrases = {phrase for line in said for phrase in _phrases(line)}
        names = (word for word in _WORD.findall("\n".join(said)) if len(word) >= _SHORTEST_NAME)
        self._names = {name for name in names if _NAME.fullmatch(name) and _terms(name)}
        self.terms = sorted(self._terms | {term for name in self._names for term in analyse(name).split()})

    def near_misses(self, store: Store) -> list[Offer]:
        """Offer the pitfalls with the most signs. One that quotes another error is only perhaps about this one."""
        found = store.read(lambda db: matching(db, Query(self.terms), PITFALL_TYPES)) if self.terms else []
        signs = [self._signs(each.hit) for each in found]
        best = [each.hit for each, count in zip(found, signs, strict=True) if count and count == max(signs)][:_MOST]
        return [Offer(hit, "it is about this error", not any(p.quoted for p in phrases_of(hit))) for hit in best]

    def _signs(self, memory: Memory) -> int:
        """Count the signs: a name from the output, a phrase from it, and half of the title's words in it."""
        text = f"{memory.title} . {memory.body} . {memory.why}"
        title = set(_terms(memory.title))
        return (
            (not self._names.isdisjoint(_WORD.findall(text)))
            + (not self._phrases.isdisjoint(_phrases(text)))
            + (len(title & self._terms) >= max(2, len(title) / 2))
        )


def _terms(text: str) -> list[str]:
    """Return a term for each telling word, in order."""
    words = (word.lower() for word in _WORD.findall(text) if not word.startswith("__"))
    terms = ("".join(analyse(word.replace("_", "")).split()[:1]) for word in words)
    return [term for term in terms if term and term not in _GENERIC and english.weight(term)]


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Two telling words in a row, of which one is not ordinary; or any three."""
    terms = _terms(text)
    pairs = itertools.pairwise(terms)
    threes = zip(terms, terms[1:], terms[2:], strict=False)
    return {pair for pair in pairs if english.SUBJECT in map(english.weight, pair)} | set(threes)
