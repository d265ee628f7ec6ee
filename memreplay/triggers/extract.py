"""A memory's phrases: those that its author declared, those of the one title form that forbids, and quoted errors."""

import re
from collections.abc import Iterator, Sequence

from memreplay.shell import parse, programs
from memreplay.triggers import match
from memreplay.triggers.match import CODE, COMMAND, OUTPUT, PLACES, Phrase
from projections.citations import is_glob, split_lines
from projections.memory import PITFALL_TYPES, Memory

_MOST_TEXT, _MOST_QUOTES, _LONGEST_QUOTE = 2000, 20, 200

_BAN = re.compile(
    r"(?i)[*_]*(?:never|don['’]t|do[ *_]+not)[ *_]+(run|use|call)[ *_:]+(`[^`]+`(?:[ ,/]*(?:(?:n?or|and) )?`[^`]+`)*)"
)
_SPAN = re.compile(r"`([^`\n]+)`")
_PLACE = re.compile(rf"(?i)({'|'.join(PLACES)}):(?!:)\s*(.*)")
_QUOTE = re.compile(
    r"""`([^`\n]*)`|"([^"\n]*)"|“([^”\n]{0,300})”|(?<!\w)'([^'\n]*)'(?!\w)"""
    r"|(?:Error|Exception|\berror|ERROR|\bpanic|\bfatal)(?:\[\w+\])?: ([^\n]{8,200}?)(?:[.\"`]\s|\.?$)",
    re.MULTILINE,
)
_PROGRAMS = {*programs.RUNNERS, *programs.TASK_LISTS}
_VARIES = re.compile(r"<[^<>]*>|\$\{?\w+\}?|(?<!\S)[XYN](?!\S)|(?<=:)\d+(?=:)|%[sdvq]|\{\w*\}")


def phrases_of(memory: Memory) -> list[Phrase]:
    """A title does not forbid where it only asks, proposes or was turned down."""
    declared = [(*_placed(text), True) for text in memory.forbids]
    if memory.type != "task_summary" and memory.status in (None, "decided") and (ban := _BAN.match(memory.title)):
        given = {text for _, text, _ in declared}
        place = COMMAND if ban[1].lower() == "run" else ""
        declared += [(place, text, True) for text in _SPAN.findall(ban[2]) if text not in given]
    declared += [(*_placed(text), False) for text in memory.triggers]
    found = [_phrase(memory, *each) for each in declared]
    if memory.type in PITFALL_TYPES:
        errors = list(dict.fromkeys(_errors(f"{memory.title}\n{memory.body}\n{memory.why}"[:_MOST_TEXT])))
        found += [Phrase(memory.id, text, False, [OUTPUT], [], [], [], quoted=True) for text in errors[:_MOST_QUOTES]]
    return found


def is_ban(title: str) -> bool:
    """Whether a title has the one form that forbids."""
    return bool(_BAN.match(title))


def _placed(text: str) -> tuple[str, str]:
    """Return the place that a phrase names, if any, and its words. Authors put those in backticks by habit."""
    place, words = (found[1].lower(), found[2]) if (found := _PLACE.fullmatch(text)) else ("", text)
    return place, span[1] if (span := _SPAN.fullmatch(words)) else words


def _phrase(memory: Memory, place: str, text: str, bans: bool) -> Phrase:
    """One word that names no place, on a memory that cites files, is about those files and not about a program."""
    files = list(dict.fromkeys(split_lines(file)[0] for file in memory.files))
    folders = [re.sub(r"/\*\*(?:/\*)?$", "", file) for file in files]
    if any(is_glob(each) or "." in each.rpartition("/")[2][1:] for each in folders):
        folders = []
    places = [place] if place else [COMMAND, CODE, OUTPUT]
    if not place and files and " " not in text:
        places = [COMMAND] * bool(folders or text[:1] == "-") + [CODE] + [OUTPUT] * (memory.type in PITFALL_TYPES)
    phrase = Phrase(
        memory.id, text, bans, [each for each in places if not (bans and each == OUTPUT)], files, folders, []
    )
    if bans:
        others = [span for span in _SPAN.findall(memory.title) if span not in banned(memory.title, memory.forbids)]
        offered = [span for span in others if match.in_command(phrase, parse.steps(span))]
        # Another way starts otherwise, or adds an option. With only another operand, it is an example of the ban.
        ban, ways = text.split(), {span: span.split() for span in offered}
        phrase.allowed = [span for span, way in ways.items() if way[0] != ban[0] or "".join(way[len(ban) :])[:1] == "-"]
    return phrase


def banned(title: str, forbids: Sequence[str]) -> set[str]:
    """Return the words of each ban that a title and a `forbids` list state."""
    opening = ban[2] if (ban := _BAN.match(title)) else ""
    return {_placed(each)[1] for each in forbids} | set(_SPAN.findall(opening))


def _errors(text: str) -> Iterator[str]:
    """A quote of three words or more is matched whole, but for the parts that vary. A quoted command is no error."""
    from memreplay.text import english
    from projections.terms import analyse

    for quote in map("".join, _QUOTE.findall(text)):
        words = quote.split()
        if len(words) < 3 or len(quote) > _LONGEST_QUOTE or (words[0] in _PROGRAMS and words[1][:3].lower() != "err"):
            continue
        if len(words) > 6:  # in a short message a number is a code, and in a long one a count
            quote = re.sub(r"\b\d[\d.]*\b", "…", quote)
        if sum(map(english.weight, analyse(quote.lower()).split())) >= english.SUBJECT:
            yield _VARIES.sub("…", quote)
