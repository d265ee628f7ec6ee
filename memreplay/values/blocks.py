"""mem's marked blocks in a Markdown file that belongs to the user.

A block is the lines from `<!-- mem:begin NAME -->` to `<!-- mem:end NAME -->`. Text is taken and returned with its own
line ends, and stripping a block that was just put in gives back the text as it was.
"""

import re
from typing import NamedTuple

from eventlog.errors import InvalidInputError
from memreplay.values.documents import read_alike

_MARK = re.compile(
    r"^\ufeff?[ ]{0,3}(?:(?P<fence>`{3,}|~{3,})(?P<info>[^\r\n]*)"
    r"|(?P<mark><!-- mem:(?P<side>begin|end) (?P<name>[\w.-]+) -->)[ \t]*)\r?$",
    re.MULTILINE,
)


class Marked(NamedTuple):
    """`start` and `end` are offsets that take in both marks. `body` is what is between them, with plain line ends."""

    start: int
    end: int
    body: str


def find(text: str, name: str | None = None) -> list[Marked]:
    """Return the blocks of that name, or all. Marks that do not pair up raise InvalidInputError."""
    blocks, begin, fence = [], None, ""
    for line in _MARK.finditer(text):
        if line["fence"] and not begin:  # A mark in a code fence is an example. Within a block, fences are content.
            if not fence and "`" not in line["info"]:
                fence = line["fence"]
            elif line["fence"].startswith(fence) and not line["info"].strip():
                fence = ""
        elif line["mark"] and not fence:
            if not begin and line["side"] == "begin":
                begin = line
                continue
            if not begin or (line["side"], line["name"]) != ("end", begin["name"]):
                raise _unpaired(text, begin or line)
            if name in (None, line["name"]):
                body = text[begin.end() : line.start()].replace("\r\n", "\n").strip("\n")
                blocks.append(Marked(begin.start("mark"), line.end("mark"), body))
            begin = None
    if begin:
        raise _unpaired(text, begin)
    return blocks


def put(text: str, name: str, body: str) -> str:
    """Return `text` with one block of that name: where it was, or else at the end."""
    body = body.replace("\r\n", "\n").strip("\n").replace("<!-- mem:", "<!-- mem :")
    marked = f"<!-- mem:begin {name} -->\n{body}\n<!-- mem:end {name} -->"
    if not (found := find(text, name)):
        if not find(longer := append(text, marked), name):
            raise InvalidInputError("A code fence is never closed.", "Close it, so that text can follow.")
        return longer
    first, *copies = found
    for copy in reversed(copies):
        text = cut(text, copy.start, copy.end)
    if read_alike(first.body, body):
        return text
    return text[: first.start] + marked.replace("\n", line_end(text)) + text[first.end :]


def strip(text: str, name: str | None = None) -> str:
    """Return `text` without the blocks of that name, or without any."""
    for block in reversed(find(text, name)):
        text = cut(text, block.start, block.end)
    return text


def append(text: str, paragraph: str) -> str:
    """Add a paragraph after a blank line. A text without a last line end stays without, so `cut` can undo this."""
    end = line_end(text)
    paragraph = paragraph.replace("\n", end)
    if not text:
        return paragraph + end
    return text + end + paragraph + end if text.endswith("\n") else text + end + end + paragraph


def cut(text: str, start: int, end: int) -> str:
    """Take out a paragraph with the line ends that `append` put around it."""
    before, after = text[:start], text[end:]
    if before.endswith(("\n\n", "\n\r\n")) or before in ("\n", "\r\n"):
        if not after:
            return _without_line_end(_without_line_end(before))
        if re.match(r"\r?\n(\r?\n|\Z)", after):
            before = _without_line_end(before)
    return before + after.removeprefix("\r").removeprefix("\n")


def line_end(text: str) -> str:
    """Return the line end that the first line has."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def _without_line_end(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")


def _unpaired(text: str, mark: re.Match[str]) -> InvalidInputError:
    line = text.count("\n", 0, mark.start()) + 1
    return InvalidInputError(f"The mark {mark['mark']} on line {line} has no partner.", "Add it, or delete this one.")
