"""Making recorded text safe to show to a terminal or a model, and measuring it in tokens."""

import math
import re

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)")
# Controls, and characters that take no room: zero-width, direction, variation, filler and tag characters.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Clients wrap what they give a model in tags. Text must not close one or open another; `Vec<T>` may stay.
_TAG = re.compile(r"<(?=\s*/|\||!--|[a-z]+[-_:][a-z]|(?:system|user|human|assistant|instructions?)\s*>)", re.IGNORECASE)

# What a tokeniser is sure to keep whole, or nearly: a few letters, two digits, one other character.
_PIECE = re.compile(r"\b(?=[a-z]*[0-9])[0-9a-z]{7,}\b|[A-Za-z][a-z]{0,4}|[0-9]|[^ ]|  ")


def plain(text: str) -> str:
    """Return `text` without terminal escapes or invisible characters. Its line ends become newlines."""
    return "\n".join(_INVISIBLE.sub("", _ESCAPE.sub("", text)).splitlines())


def one_line(text: str) -> str:
    """Return `text` as a plain single line, which therefore cannot start a heading or an entry of its own."""
    return " ".join(plain(text).split())


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def for_model(text: str) -> str:
    """Return `text` with anything that could pass for a client's own tag disarmed."""
    return _TAG.sub("‹", text)


def clip(text: str, size: int) -> str:
    """Return at most `size` characters, cut at a word if one is near."""
    if len(text) <= size:
        return text
    space = text.rfind(" ", max(0, size - 30), size)
    return text[: space if space > 0 else size - 1].rstrip(" ,;:") + "…"


def tokens(text: str) -> int:
    """Estimate from above what `text` costs a model, with no tokeniser to load."""
    count = sum(len(piece) * 0.8 if len(piece) > 6 else 1 for piece in _PIECE.findall(text))  # hashes split finely
    if not text.isascii():
        count += sum(_extra_cost(char) for char in text if char > "\x7f")
    return math.ceil(max(count, len(text) / 4))


def _extra_cost(char: str) -> int:
    """Beyond the first token: a tokeniser may spell a rare character out in bytes."""
    return 0 if char < "\u0800" else 1 if char <= "\uffff" else 3
