"""Text to search terms, and the part of a text that best matches some. The index and queries use this one analysis."""

import functools
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import Stemmer

# Scripts written without spaces between words: Thai, kana, Han and Hangul. They are indexed by pairs of characters.
UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\x00-`{-\x7f])|[A-Z]?[^-_.A-Z0-9]+|[0-9]+")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|d|m|re|ve|ll)\b")
_ACCENT = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not take apart into a plain one and a mark.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øØłŁđĐðÐıħĦŧŦ", "oOlLdDdDihHtT", strict=True))
    | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "ß": "ss"}
)
_SYMBOL_NAME = re.compile(r"(?<![\w+#])(?:c\+\+|[cf]#(?!\w{3}))|(?:(?<![\w.])|(?<=asp)|(?<=vb))\.net\b", re.I | re.A)
_SYMBOL_NAMES = {"c++": "cpp", "c#": "csharp", "f#": "fsharp", ".net": "dotnet"}
_LONGEST_TERM = 80
_MOST_REMEMBERED = 500_000

_STOP_WORDS = (
    "a about all also am an and any are as at be been being but by can could did didn do does doesn don for from had "
    "has have he her here his how i if in into is isn it its just let me my of on or our please she should so some "
    "than that the their them then there these they this those to us was we were what when where which while who why "
    "will with would you your"
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()  # a stemmer keeps state between calls

LONG_TEXT = 4000
PASSAGE = 600
SNIPPET = 160

_CHUNK = re.compile(r"[!-~]{1,80}|\S{1,24}")  # bounded, since some scripts have no spaces
_SENTENCE_START = re.compile(r"(?:[.!?]\s+|[。！？\n]\s*)(?=\S)")


@functools.lru_cache(_MOST_REMEMBERED)
def _terms(chunk: str) -> str:
    """Return the terms of a run of non-space characters. Text repeats its words, so most are remembered."""
    return " ".join(stems(_words(chunk)))


@functools.cache
def _names(ascii_only: bool) -> re.Pattern[str]:
    """A wide range of characters takes milliseconds to compile, which a hook should pay only if its text has any."""
    unspaced = UNSPACED[0] if ascii_only else UNSPACED
    letter = f"[^\\x00-/:-@\\[-`{{-\\x7f{unspaced}]"
    return re.compile(f"([{unspaced}]+)|{letter}+(?:[-_.]+{letter}+)*")


def _words(chunk: str) -> list[str]:
    if chunk.isascii() and chunk.isalpha() and chunk[1:].islower():
        return [chunk.lower()[:_LONGEST_TERM]]
    words = [_SYMBOL_NAMES[name.lower()] for name in _SYMBOL_NAME.findall(chunk)]
    chunk = _CONTRACTION.sub("", chunk)
    if not chunk.isascii():
        bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", chunk)))
        bare = bare.translate(_PLAIN_LETTERS)
        chunk = "".join(char if char.isascii() or unicodedata.category(char)[0] in "LMN" else " " for char in bare)
    for match in _names(chunk.isascii()).finditer(chunk):
        name = match.group()
        if match.group(1):
            words += name
            words += [name[start : start + 2] for start in range(len(name) - 1)]
            continue
        # The parts run together are the whole name, so `userId`, `user_id` and `user-id` find each other.
        parts = _PART.findall(name)
        pieces = re.split(r"[-_.]+", name)
        pieces += [piece.rstrip("0123456789") for piece in pieces]  # OAuth2 is also OAuth
        segments = [re.sub(r"[-_]+", "", segment) for segment in name.split(".")]
        words += dict.fromkeys(
            word.casefold()[:_LONGEST_TERM] for word in [*parts, *pieces, *segments, "".join(parts)] if word
        )
    return words


def analyse(text: str) -> str:
    """Return the terms of `text`, separated by one or more spaces."""
    return " ".join(map(_terms, text.split()))


def stems(words: list[str]) -> list[str]:
    """Return the term of each plain lower-case word."""
    with _stemming:
        return list(_stemmer.stemWords(words))


STOP_TERMS = frozenset(analyse(_STOP_WORDS).split())


def query_terms(text: str) -> list[str]:
    """Return the distinct terms to search for. Stop words count only when there is nothing else."""
    terms = dict.fromkeys(analyse(text).split())
    in_pairs = {char for term in terms if len(term) == 2 and re.match(f"[{UNSPACED}]", term) for char in term}
    return [term for term in terms if term not in STOP_TERMS and term not in in_pairs] or list(terms)


def snippet(texts: Iterable[str], terms: Sequence[str]) -> str:
    """Return one short line from the texts."""
    return " ".join(passage(" · ".join(filter(None, texts)), terms, SNIPPET).split())


def passage(text: str, terms: Sequence[str], size: int = PASSAGE) -> str:
    """Return about `size` characters of `text` that hold the most of `terms`, with an ellipsis where it is cut."""
    if len(text) <= size:
        return text
    first, last = _densest(text, frozenset(terms), size * 3 // 4)
    earliest = max(0, last - size)
    if earliest == 0:
        start = 0
    elif sentences := [match.end() for match in _SENTENCE_START.finditer(text, earliest, first + 1)]:
        start = sentences[-1]
    else:
        lead = max(earliest, first - size // 4)
        start = text.find(" ", lead, first) + 1 or lead
    end = start + size
    if end < len(text) and (space := text.rfind(" ", max(last, end - 30), end)) > 0:
        end = space
    return ("…" if start else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _densest(text: str, terms: frozenset[str], width: int) -> tuple[int, int]:
    """Return the first span of at most `width` characters with the most distinct terms."""
    matches = [
        (chunk.start(), chunk.end(), found)
        for chunk in (_CHUNK.finditer(text) if terms else ())
        if (found := terms.intersection(analyse(chunk.group()).split()))
    ]
    best, span = 0, (0, 0)
    inside: Counter[str] = Counter()
    oldest = 0
    for _, end, found in matches:
        inside.update(found)
        while end - matches[oldest][0] > width:
            inside -= Counter(matches[oldest][2])
            oldest += 1
        if len(inside) > best:
            best, span = len(inside), (matches[oldest][0], end)
    return span
