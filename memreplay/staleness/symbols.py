"""The names in code: the lines that define one, in any language, and those that a memory mentions and a file has.

Of those, `+name` is one that the file defines, and `name` one that it uses. An ordinary word is a name only where the
file defines it. A comment neither has a name nor keeps one.
"""

import functools
import re
from collections.abc import Sequence

from projections.memory import Memory

Span = tuple[int, int]  # the first and last line, counted from 1
TEXTS = ("title", "body", "why", "purpose", "answer")
LARGEST_FILE = 2 * 2**20  # a larger one is data

_MOST_TEXT, _MOST_NAMES, _LONGEST_NAME = 10_000, 40, 100
_TOKEN = re.compile(r"(?<![\w-])--[a-z][\w-]*\w|(?<!\w)[^\W\d]\w*+(?:(?:\.|::|#)[^\W\d]\w*+)*")
_CODE = re.compile(r"--|\w*(?:_|[a-z][A-Z])|\w{2,}\.\w{2}")
_SET_APART = re.compile(r"`(\w{3,})`|(?<!\w)(\w{3,})\(")
_COMMENT = re.compile(r"\n[ \t]*+(?:# |//)[^\n]*")
_KEYWORDS = (
    "def|defp|defmodule|class|fn|func|fun|function|sub|type|struct|union|enum|interface|trait|impl|object|module|mod|"
    "namespace|record|const|static|let|var|val|define|macro_rules!|table|view|message|service|resource"
)
# From the surest way to define a name to the least sure. The last takes in methods and C's functions.
_DEFINITIONS = (
    rf"\s*#?(?:[\w()]+ +){{0,4}}(?i:{_KEYWORDS})\*?(?:<[^>]*>)? +(?:\([^)]*\) *|self\.|\w+ for )?NAME(?![\w$])",
    r"""\s*(?:[\w.]+\.|["'])?NAME["']?\s*(?::(?!:)|=(?!=))""",
    r"#{1,6} +NAME\s*$|\[+NAME\]",
    r"\s*(?!return |await |new |if |else )(?:[\w<>\[\],*&:]+ +){0,6}[*&]*(?:\w+::)?NAME *(?:<[^>]*>)?\([^;]*$",
)
# With no name to go by, only what cannot be prose, a call or a local variable counts.
_MODIFIERS = (
    r"(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|"
    r"override|open|data|sealed|suspend|unsafe|local|const(?= fn)) )*+"
)
_SURE_DEFINITION = re.compile(
    rf"\n(?P<indent>[ \t]*+){_MODIFIERS}(?:"
    r"(?:defp?|defmodule|class|fn|func?|function\*?|sub|struct|enum|interface|trait|impl|module|type) "
    r"(?:\(\w+ \*?(?P<receiver>\w+)[^)\n]{0,40}\) |[\w.]+\.)?(?P<keyword>\w++)"
    r"(?=[?!]? ?[(:<{=\[;\n]| (?:extends|implements|struct|interface|do)\b)"
    r"|(?:(?:const|let|var) )?(?P<function>\w++)(?:: [^=\n]{1,80})? ?[=:] (?:async )?"
    r"(?:function\b|(?:\([^()]{0,300}\)(?:: [^=\n]{1,80})?|\w+) =>)"
    r"|(?:(?<![ \t])|(?<=export ))(?:(?:const|let|var|#define) (?P<variable>\w++)|(?P<constant>[A-Z][A-Z\d_]++) ?[:=])"
    r"|(?!(?:if|else|for|while|switch|catch|return|new|await|match|with)\b)(?:[\w<>\[\],*&:?]++ ){0,5}[*&]*+"
    r"(?:(?P<owner>\w++)::)?(?P<method>\w++)\([^;(){}]{0,400}+\)[^;(){}=\n]{0,80}+"
    r"\s{0,40}+\{[ \t]*+(?=\n|[^\n]{0,200}\}\n))"
)
_NAME_GROUPS = ("keyword", "function", "variable", "constant", "method")
_LONGEST_LINE = 400
_CONTINUES = re.compile(r"\s*(?:[)\]{]|where\b|$)")
_ASIDE = re.compile(r"\s*(?:#|//|/?\*|--)")  # a comment, or a line for the preprocessor
_DECORATOR = re.compile(r"\s*(?:@|#\[|\[[A-Z].*\]\s*$)")
_LONG_TEXT = re.compile(
    r"""(\"{3}|'{3}|`)|<<[-~<]?["']?([A-Z_]{2,})\b"""
)  # a string's quotes, or a here-document's word
_CLOSES = re.compile(r"\s*(?:\}|end\b)")


class Code:
    """One content of a file, which is searched at most once for what it defines."""

    def __init__(self, content: bytes) -> None:
        self._text = content.decode(errors="replace") if len(content) <= LARGEST_FILE else None

    def mentioned_in(self, text: str) -> list[str]:
        """Return the names here that `text` mentions, in its order."""
        if not self._text:
            return []
        text = text[:_MOST_TEXT]
        set_apart = set(map("".join, _SET_APART.findall(text)))
        found: list[str] = []
        for token in dict.fromkeys(token for token in _TOKEN.findall(text) if len(token) <= _LONGEST_NAME):
            parts = re.split(r"\.|::|#", token)
            defined = [name for name in dict.fromkeys([".".join(parts[-2:]), *parts]) if name in self._defined]
            used = (name for name in (token, parts[-1]) if (_CODE.match(name) or name in set_apart) and self.has(name))
            found += [f"+{name}" for name in defined] or list(used)[-1:]
        return list(dict.fromkeys(found))[:_MOST_NAMES]

    def has(self, name: str) -> bool:
        if self._text is None:
            return True
        if name.startswith("+"):
            return name[1:] in self._defined
        word = re.escape(name)  # it comes first, so that the search can skip ahead to it
        return name in self._text and re.search(rf"{word}(?<!\w{word})(?!\w)", self._code) is not None

    @functools.cached_property
    def _code(self) -> str:
        return _COMMENT.sub("", f"\n{self._text}")

    @functools.cached_property
    def _defined(self) -> set[str]:
        return defined_names(self._text or "")


def text_of(memory: Memory) -> str:
    return "\n".join(getattr(memory, field) for field in TEXTS)


def spelled(names: list[str]) -> list[str]:
    """Return the names as a person writes them. `Pool.take` speaks for `take`."""
    bare = [name.lstrip("+") for name in names]
    return [name for name in bare if not any(other.endswith(f".{name}") for other in bare)]


def still_mentioned(names: list[str], text: str) -> list[str]:
    words = set(re.findall(r"\w+", text[:_MOST_TEXT])) if names else set()
    return [name for name in names if words.issuperset(re.findall(r"\w+", name))]


def span_of(name: str, lines: Sequence[str], bare: bool = False) -> Span | None:
    """Find a definition by keywords and indentation. `Pool.acquire` is looked for inside `Pool`, then anywhere.

    `bare` is the span that older anchors describe, which has no decorators and ends at any unindented line.
    """
    *outer, inner = re.split(r"\.|::|#", name.removesuffix("()"))
    whole = (1, len(lines))
    around = (outer and _within(outer[-1], lines, whole, bare)) or whole
    tries = ((inner, around), (inner, whole), (name, whole))
    return next(filter(None, (_within(each, lines, span, bare) for each, span in tries)), None)


def defined_names(text: str) -> set[str]:
    """Return the functions, types and constants that a file defines. A method is there as `Pool.acquire` too."""
    names = set()
    around: list[tuple[int, str]] = []
    for match in _SURE_DEFINITION.finditer(f"\n{text}"):
        name, indent = next(filter(None, match.group(*_NAME_GROUPS))), len(match["indent"])
        while around and around[-1][0] >= indent:
            around.pop()
        owner = match["receiver"] or match["owner"] or (around and around[-1][1])
        names |= {name, f"{owner}.{name}"} if owner else {name}
        around.append((indent, name))
    return names


def _within(name: str, lines: Sequence[str], span: Span, bare: bool) -> Span | None:
    mentions = [at for at in range(span[0] - 1, span[1]) if name and name in lines[at]]
    for definition in _DEFINITIONS if mentions else ():
        defines = re.compile(definition.replace("NAME", re.escape(name))).match
        if found := [at for at in mentions if defines(lines[at][:_LONGEST_LINE])]:
            first = min(found, key=lambda at: _indent(lines[at]))
            last = _end(first, lines, bare)
            for overload in (at for at in found if at > first and _indent(lines[at]) == _indent(lines[first])):
                if not any(line.strip() and line.strip()[0] != "@" for line in lines[last:overload]):
                    last = _end(overload, lines, bare)
            return (first if bare else _start(first, lines)) + 1, last
    return None


def _start(first: int, lines: Sequence[str]) -> int:
    """Return the line of the topmost decorator. One may run over several lines, or have a comment below it."""
    start, depth = first, _indent(lines[first])
    for at in reversed(range(0 if lines[first][0] not in "#[" else first, first)):
        line = lines[at]
        if _indent(line) == depth and _DECORATOR.match(line):
            start = at
        elif not line.strip() or not (_indent(line) > depth or _ASIDE.match(line) or line.lstrip()[0] in ")]}"):
            break
    return start


def _end(first: int, lines: Sequence[str], bare: bool) -> int:
    heading = re.match(r"#{1,6} ", lines[first])
    ends = (
        re.compile(rf"#{{1,{len(heading[0]) - 1}}} " if heading else r"\[")
        if heading or lines[first][0] == "["
        else None
    )
    last = first if bare or ends else _past_text(first, lines)
    for at in range(first + 1, len(lines)):
        line = lines[at]
        if at <= last or (not (bare or ends) and _indent(line) <= _indent(lines[first]) and _ASIDE.match(line)):
            continue
        if ends.match(line) if ends else _indent(line) <= _indent(lines[first]) and not _CONTINUES.match(line):
            return at + 1 if not ends and _CLOSES.match(line) and _indent(line) == _indent(lines[first]) else last + 1
        if line.strip():
            last = at if bare or ends or _ASIDE.match(line) else _past_text(at, lines)
    return last + 1


def _past_text(at: int, lines: Sequence[str]) -> int:
    """Return the line on which a long text that this line opens is closed, since its indentation means nothing."""
    for match in _LONG_TEXT.finditer(lines[at][:_LONGEST_LINE]):
        if lines[at].count(mark := match[1] or match[2]) % 2:
            return next((end for end in range(at + 1, len(lines)) if lines[end].count(mark) % 2), at)
    return at


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
