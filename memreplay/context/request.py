"""What a request is about: its words, each with how much it says, and the files and memories that it names."""

import re
import string
from typing import NamedTuple

from memreplay.text import english
from projections.terms import UNSPACED, analyse, query_terms, stems

_LONGEST = 4000
_MOST_NAMED = 50
_TERSE = 4
_MOST_MISSPELT = 12
_WHOLE_NAME, _ITS_PARTS = 1.2, 0.8  # `pool_size` says more than "pool" and "size" do

_PATH = re.compile(r"(?<![\w./:-])@?((?:[\w.@~\[\]-]*+/)*+[\w.\[\]-]++)")
_EXTENSION = re.compile(r"\w\.(?:[a-z]{1,4}|graphql|gradle|prisma|proto|svelte|swift|properties)$")
_FRAME = re.compile(
    r"""\s+(?:File ".*", line \d|at .*[:.]\w+:\d+|at \S+ ?\(|from \S+:\d+:in |\S+\.go:\d+|\d+: \S+::)"""
)
_NOISE = re.compile(
    r"https?://\S+|\b0x[0-9a-f]+\b|(?<![\w.])v?\d+(?:\.(?:\d+|x))+\w*|Traceback \(most recent call last\)"
)
_LIBRARY = re.compile(
    r"site-packages|dist-packages|node_modules|/lib/python|node:internal|<frozen|/vendor/|\.cargo/|/pkg/mod/"
)
_BETWEEN_SCRIPTS = f"(?<=[!-~])(?=[{UNSPACED}])|(?<=[{UNSPACED}])(?=[!-~])"  # slow to compile, and seldom needed
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|this|that|of|for|it|when|from|what|why|how)\b")
_NAME = re.compile(r"\b[0-9a-hjkmnp-tv-z]{10}\b|[^\W_]+(?:[-_:.][^\W_]+)+")


class Request(NamedTuple):
    """`weights` has each term that says anything, and `text` is as it was typed.

    So are `paths`. `names` could be ids or keys, and `plain` are the words that could be misspelt.
    A `foreign` request is not in English, so no list tells its small words from its subject.
    """

    text: str
    weights: dict[str, float]
    paths: list[str]
    names: list[str]
    plain: list[str]
    foreign: bool


def understand(text: str) -> Request:
    prose, frames = _without_frames(ends(text))
    prose = _NOISE.sub(" ", prose)
    paths = list(dict.fromkeys(word.rstrip(".") for word in _PATH.findall(f"{prose}\n{frames}")))
    paths = [word for word in paths if _EXTENSION.search(word) or "/" in word.strip("/") or word.endswith("/")]
    paths = [path for path in paths if not _LIBRARY.search(path)]
    # A path's folders and ending are shared by too many files to say anything.
    prose = _PATH.sub(lambda found: _file_stem(found[1]) if found[1].rstrip(".") in paths else found[0], prose)
    weights: dict[str, float] = {}
    spaced = prose if prose.isascii() else re.sub(_BETWEEN_SCRIPTS, " ", prose)
    for word in re.findall(r"[^\s/,;:()\[\]{}<>=|\"`]+", spaced):
        for term, weight in _weights(word).items():
            weights[term] = max(weight, weights.get(term, 0))
    # A key can be an ordinary word, so only a request of a few words is taken to have such a one.
    words = text.split() if len(text.split()) <= _TERSE else []
    names = [word for word in words if max(_weights(word).values(), default=0) >= english.SUBJECT]
    return Request(
        text,
        {term: weight for term, weight in weights.items() if weight},
        paths[:_MOST_NAMED],
        list(dict.fromkeys([*names, *_NAME.findall(ends(text))]))[:_MOST_NAMED],
        list(dict.fromkeys(re.findall(r"(?<![\w./`-])[a-z]{4,20}(?![\w/`(-]|\.\w)", prose.lower()))),
        any(char.isalpha() for char in prose if not char.isascii()) and not _ENGLISH.search(prose),
    )


def ends(text: str) -> str:
    """The middle of a long prompt or output is what was pasted or logged; its ends say what it is about."""
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"


def respellings(words: list[str]) -> dict[str, list[str]]:
    """Return, for each word's term, the terms that one slip of the fingers would explain.

    The shorter the word, the fewer slips are tried, and never in the first letter: they would give other real words.
    """
    found = {}
    for word in words[:_MOST_MISSPELT]:
        cuts = [(word[:at], word[at:]) for at in range(1, len(word))]
        meant = [left + right[1] + right[0] + right[2:] for left, right in cuts if right[1:] and len(word) > 4]
        meant += [left + right[1:] for left, right in cuts if len(word) > 6 or left[-1] == right[0]]
        meant += [left + letter + right for left, right in cuts if len(word) > 5 for letter in string.ascii_lowercase]
        meant += [left + left[-1] + right for left, right in cuts]
        vowels = [(left, right[1:]) for left, right in cuts if right[0] in "aeiou" and len(word) > 7]
        meant += [left + vowel + rest for left, rest in vowels for vowel in "aeiou"]
        found[stems([word])[0]] = sorted(set(stems(meant)))
    return found


def _weights(word: str) -> dict[str, float]:
    terms = query_terms(word) if not word.isascii() else list(dict.fromkeys(analyse(word).split()))
    if len(terms) < 2 or re.search(r"\+\+|#|^\.|\d\W*$", word):
        return {term: english.weight(term, word.strip(".?!'").lower()) for term in terms}
    if not re.search(r"[A-Za-z]", word):  # a script without spaces: each pair of characters is about half a word
        return dict.fromkeys(terms, english.COMMON)
    *parts, whole = terms
    return {part: _ITS_PARTS * english.weight(part) / len(parts) ** 0.5 for part in parts} | {whole: _WHOLE_NAME}


def _without_frames(text: str) -> tuple[str, str]:
    """Split off a traceback's frames, and the code that it quotes from libraries. What is left ends with the error."""
    prose, frames = [], []
    in_library = False
    for line in text.splitlines():
        if _FRAME.match(line):
            frames.append(line)
            in_library = _LIBRARY.search(line) is not None
        elif not (in_library and line.startswith("    ")):
            prose.append(line)
    return "\n".join(prose), "\n".join(frames)


def _file_stem(path: str) -> str:
    """Two words with a slash between them are more likely a choice than a folder, so both count."""
    parts = path.rstrip("./").split("/")
    return parts[-1].rpartition(".")[0] if _EXTENSION.search(parts[-1]) else " ".join(parts[-2:])
