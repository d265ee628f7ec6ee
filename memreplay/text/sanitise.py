"""Making recorded text safe to show to a terminal or a model, and measuring it in tokens."""

import math
import re
from collections.abc import Sequence

# A control sequence, a string for the terminal such as a title or a link, or a change of character set.
ESCAPE = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b[\]P^_X][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\)|\x1b[()][0-~]"
# Controls, and characters that take no room: zero-width, direction, variation, filler and tag characters.
INVISIBLE = (
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# What spelling and emoji need of those, with the character before it. Each is too short to hide a message in.
_SPELLING = (
    r"\S[\u200c\u200d]|[#*0-9]\ufe0f"
    r"|[^\s!-~](?:[\u034f\u180b-\u180f\u200b\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef][\u200c\u200d]?|[\u200c\u200d]{2})"
    r"|\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"  # the flags of England, Scotland and Wales
)
_DIRECTION_MARKS = ("\u061c", "\u200e", "\u200f")
_RIGHT_TO_LEFT = "[\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3]"
_QUOTED_OR_SPACE = r"""('[^'\n]*+'|"[^"\n]*+"|`[^`\n]*+`)|\s++"""

# Clients wrap what they give a model in tags. Markup, generics and redirections have the same shape, so a tag is told
# by its name: one of those in use, or one made as they are, of who speaks and what is said.
_TAG = r"<(?P<gap>\s*+(?P<closing>/)?\s*+)(?P<name>[A-Za-z][\w:-]{0,80}+)(?!\.\w|/[^>])|<[|｜][\w▁]{2,40}+[|｜]>"
_ROLE = "system|user|human|assistant|instructions?|invoke|thinking|reminder"
_SPEAKER = (
    "user|human|assistant|developer|(?:sub)?agent|teammate|tool|function|hook|task|(?:local.?)?command|bash|shell"
    "|session|environment|additional|persisted|loaded|global|project|extension|editor|mcp"
)
_SAID = (
    "context|notification|message|prompt|query|request|input|calls?|use|results?|response|output|error|stdout|stderr"
    "|caveat|details|info|rules|hook"
)
_CLIENT_NAME = (
    rf"(?:{_SPEAKER})(?:[-_][a-z]+)*[-_]?(?:{_SAID})|system(?:[-_](?!out$|err$).+|{_SAID})|.+(?:reminders?|instructions)"
    r"|(?:antml:|untrusted|ide_|available_skills|user_shell_|turn_aborted).*|(?:start|end)_of_turn|command-(?:name|args)"
    r"|state_snapshot|current_datetime|collaboration_mode"
)
_REST_OF_TAG = r"(?:\s++[\w:-]++)*+\s*+(?:/?>|=(?!=)|\Z(?<=[\s\S]{200}))"  # or attributes too long to see the end of

# What a tokeniser is sure to keep whole, or nearly: a few letters, two digits, one other character.
_PIECE = re.compile(r"\b(?=[a-z]*[0-9])[0-9a-z]{7,}\b|[A-Za-z][a-z]{0,4}|[0-9]|[^ ]|  ")


def plain(text: str) -> str:
    """Return `text` without terminal escapes or hidden characters. Its line ends become newlines."""
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        text = re.sub(ESCAPE, "", text)
        # A direction mark does no more than a letter of these scripts does. An override reorders anything.
        marks = _DIRECTION_MARKS if re.search(_RIGHT_TO_LEFT, text) else ()
        text = re.sub(f"{INVISIBLE}++", lambda run: run[0] if run[0] in marks or _spells(run) else "", text)
    return "\n".join(text.splitlines())


def _spells(run: re.Match[str]) -> bool:
    return run.start() > 0 and re.fullmatch(_SPELLING, run.string[run.start() - 1 : run.end()]) is not None


def one_line(text: str) -> str:
    """Return `text` as a plain single line, which therefore cannot start a heading or an entry of its own.

    Spaces between quotes stay as they are, since in a command they count.
    """
    text = plain(text).strip()
    if text.isprintable() and "  " not in text:
        return text
    return re.sub(_QUOTED_OR_SPACE, lambda match: match[1] or " ", text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def first_few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def for_model(text: str) -> str:
    """Return `text` with anything that could pass for a client's own tag disarmed."""
    if "<" not in text:
        return text
    seen = re.sub(INVISIBLE, "", text)  # a joiner inside a name does not keep a model from reading it
    tags = {match.start() for match in re.finditer(_TAG, seen) if _is_clients(match)}
    places = (match.start() for match in re.finditer("<", seen))
    return re.sub("<", lambda _: "‹" if next(places) in tags else "<", text) if tags else text


def _is_clients(tag: re.Match[str]) -> bool:
    name, (start, end) = tag["name"], tag.span()
    before, after = tag.string[max(0, start - 1) : start], tag.string[end : end + 200]
    if not name:
        return True  # a model's own token, such as <|im_start|>
    if after.startswith(" instructions>"):
        name += "_instructions"
    if re.fullmatch("(?:[A-Z][a-z]+)+", name) and (before.isalnum() or not re.match("System|Human|Assis|Instr", name)):
        return False  # a type or a component: List<User>, <ToolCall />
    whole = re.match(_REST_OF_TAG, after) is not None
    if tag["gap"] not in ("", "/") or before == "<":  # a < b, <<END
        whole = after.lstrip().startswith(">") and (before != "<" or after.startswith(">"))
    elif not after.strip() and re.fullmatch(_CLIENT_NAME, name.lower()):
        return True  # the next field could finish it
    if name.lower() == "user" and not tag["closing"] and after.startswith(">"):  # also a blank, as in ssh <user>@host
        return after[1:2].isalnum() or (before in "\n" and not after.startswith((">@", ">:", ">/")))
    return whole and re.fullmatch(f"{_ROLE}|{_CLIENT_NAME}", name.lower()) is not None


def clip(text: str, size: int) -> str:
    """Return at most `size` characters, cut at a word if one is near."""
    if len(text) <= size:
        return text
    space = text.rfind(" ", max(0, size - 30), size)
    return text[: space if space > 0 else size - 1].rstrip(" ,;:") + "…"


def shortened(text: str, size: int) -> str:
    """Clip a title. Code is kept whole or left out, since the start of a command is another command."""
    short = clip(text, size)
    before = short.rpartition("`")[0].rstrip(" ,;:")
    return f"{before}…" if short != text and short.count("`") % 2 and before else short


def tokens(text: str) -> int:
    """Estimate from above what `text` costs a model, with no tokeniser to load."""
    count = sum(len(piece) * 0.8 if len(piece) > 6 else 1 for piece in _PIECE.findall(text))  # hashes split finely
    if not text.isascii():  # a tokeniser may spell a rare character out in bytes
        count += sum(1 if char <= "\uffff" else 3 for char in text if char >= "\u0800")
    return math.ceil(max(count, len(text) / 4))
