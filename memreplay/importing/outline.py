"""A Markdown file as front matter and sections, whose texts are slices of it as typed, and the titles they give."""

import re
import textwrap
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.tree import SyntaxTreeNode

from eventlog.errors import InvalidInputError
from memreplay.importing.sources import SourceFile
from memreplay.text.sanitise import shortened
from memreplay.text.secrets import redact
from memreplay.values import documents

_ENTRY = re.compile(r"^([A-Za-z_][\w -]*):(.*(?:\n(?![A-Za-z_]).*)*)\n?", re.MULTILINE)
_OWN_FILE = "<!-- Written by `mem setup`."
_REFERENCE = re.compile(r"(`[^`]*`)|(?<![\w\]])\[([^\[\]]+)\]\[[^\[\]]*\]")  # code, or a link as [text][label]
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])[ \t]?")

_ROOM = 120  # for further sentences; the first may be longer, since a rule that is cut short may say the opposite
_LONGEST = 200
_STOPS = ".:：。 "
_FIRST_PARAGRAPH = re.compile(r".*?(?=\n\s*(?:\n|[-*+] |\d+[.)] |```|~~~|\|)|\Z)", re.DOTALL)
# Code is matched so that it is passed over. A stop after a lone letter or before a small one ends no sentence.
_SENTENCE_END = re.compile(r"`[^`]*`|((?<!\b\w)[.!?][*_]*(?=\s+[^a-z\s])|[。！？][*_]*)")


class Markdown(NamedTuple):
    """`body` is the text after the front matter, without mem's own blocks. It starts on `line`."""

    header: dict[str, Any]
    body: str
    line: int
    entries: dict[str, str]  # the front matter, as typed

    def text(self, *names: str) -> str:
        """Return the first of these values that is there and is text."""
        return next((v.strip() for name in names if isinstance(v := self.header.get(name), str) and v.strip()), "")

    def listed(self, name: str) -> list[str]:
        """Return a list, also one written with commas or a line an item."""
        value = self.header.get(name) or []
        items = documents.listed(value.strip("[] ").replace("\n", ",")) if isinstance(value, str) else value
        return [text for item in items if isinstance(item, str) and (text := item.strip("\"' "))]

    def others(self, used: Collection[str]) -> str:
        """Return the front matter that no field takes, as a block to put above a body."""
        typed = "\n".join(entry for name, entry in self.entries.items() if name not in used)
        return f"---\n{typed}\n---\n\n" if typed else ""


class Block(NamedTuple):
    """`kind` is markdown-it's: paragraph, bullet_list, ordered_list, list_item, fence, table and so on."""

    kind: str
    line: int
    text: str
    items: Sequence["Block"] = ()

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.text.count("\n") + 1)


class Section(NamedTuple):
    """A heading with the blocks up to the next one. What comes before any heading has the level 0."""

    heading: str
    level: int
    line: int
    parents: Sequence[str]
    blocks: list[Block]

    @property
    def text(self) -> str:
        return joined(self.blocks)

    @property
    def with_heading(self) -> str:
        return f"{'#' * self.level} {self.heading}\n\n{self.text}".strip()


def page(source: SourceFile) -> Markdown:
    """Front matter is read a key at a time, since the tools that write it accept some that is not valid YAML."""
    text = source.text
    for block in reversed(documents.blocks_in(text)):  # blank lines in its place keep the line numbers
        text = text[: block.start] + "\n" * text.count("\n", block.start, block.end) + text[block.end :]
    header, body = documents.split(text)
    header = (header or "").replace("\xa0", " ")
    entries = {match[1].strip().lower(): match for match in _ENTRY.finditer(header)}
    if header.strip() and not entries:  # two horizontal rules
        body = text
    if body.lstrip().startswith(_OWN_FILE):
        return Markdown({}, "", 1, {})
    values = {name: _value(name, match) for name, match in entries.items()}
    typed = {name: match[0].rstrip() for name, match in entries.items()}
    return Markdown(values, body, text.count("\n") - body.count("\n") + 1, typed)


def sections(page: Markdown) -> list[Section]:
    # Text pasted from a web page has no-break spaces, after which Markdown sees no heading or bullet.
    lines = [line.replace("\xa0", " ").rstrip() for line in page.body.split("\n")]
    found = [Section("", 0, page.line, (), [])]
    above: list[Section] = []
    for node in SyntaxTreeNode(_parser.parse("\n".join(lines))).children:
        start, end = node.map or (0, 0)
        if node.type == "html_block":
            if after := node.content.partition("-->")[2].strip():  # a comment is for people, and clients drop it
                found[-1].blocks.append(Block("paragraph", page.line + end - 1, after))
        elif node.type == "heading":
            level = int(node.tag[1])
            above = [section for section in above if section.level < level]
            heading = re.sub(r"<!--[^<>]*-->", "", node.children[0].content).strip()
            found.append(Section(heading, level, page.line + start, [each.heading for each in above], []))
            above.append(found[-1])
        elif node.type != "hr":
            items = [_item(each, lines, page.line) for each in node.children if each.type == "list_item"]
            found[-1].blocks.append(Block(node.type, page.line + start, "\n".join(lines[start:end]).rstrip(), items))
    return found


def inside(item: Block) -> list[Block]:
    """Return the blocks that a list's item is made of."""
    found = sections(Markdown({}, item.text, item.line, {})) if "\n" in item.text else []
    return found[0].blocks if len(found) == 1 and found[0].blocks else [item._replace(kind="paragraph")]


def joined(parts: Sequence[Block]) -> str:
    return "\n\n".join(block.text for block in parts)


def bullets(section: Section) -> list[str]:
    return [item.text for block in section.blocks for item in block.items]


def plain(markdown: str) -> str:
    """Return one line without emphasis and link targets. Code keeps its backticks."""
    pieces = []
    for token in _inline.parseInline(" ".join(markdown[:2000].split()))[0].children or ():
        if token.type == "code_inline":
            pieces.append(f"`{token.content}`")
        elif token.markup == "__":  # more often Python's than emphasis
            pieces.append("__")
        elif token.type in ("text", "image"):
            pieces.append(token.content)
    return _REFERENCE.sub(lambda match: match[1] or match[2], "".join(pieces)).strip()


def _item(node: SyntaxTreeNode, lines: Sequence[str], offset: int) -> Block:
    start, end = node.map or (0, 0)
    first, *rest = lines[start:end]
    text = _MARKER.sub("", first, count=1).strip() + "\n" + textwrap.dedent("\n".join(rest))
    return Block("list_item", offset + start, text.strip())


def _value(name: str, entry: re.Match[str]) -> Any:
    try:
        return documents.load(entry[0]).get(name, "")
    except InvalidInputError:
        first, *rest = (line.strip() for line in entry[2].rstrip().split("\n"))
        if not first and all(line.startswith("-") for line in rest):
            return [line[1:].strip() for line in rest]
        return " ".join([first, *rest]).strip()


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only a comment is HTML here: a tag such as <rules> would swallow the headings and lists under it."""
    return state.src.startswith("<!--", state.bMarks[start] + state.tShift[start]) and html_block(
        state, start, end, silent
    )


def divide(markdown: str, room: int = _ROOM) -> tuple[str, str]:
    """Return the opening sentences as a line, and the rest. Where the line loses a link or words, the rest is all."""
    markdown = redact(markdown)[0]  # first, since half of a secret is not recognised
    paragraph = _FIRST_PARAGRAPH.findall(markdown[:2000])[0]
    ends = [*(match.end() for match in _SENTENCE_END.finditer(paragraph) if match[1]), len(paragraph)]
    end = max(each for each in ends if each == ends[0] or len(plain(paragraph[:each])) <= room)
    said = plain(re.sub(r"(?m)^(?:> ?(?:\[![A-Z]+\]|[-*+] )?|\[[ xX]\] )", "", paragraph[:end])).rstrip(_STOPS)
    is_whole = len(said) <= _LONGEST and not re.search(r"\][(\[]", paragraph[:end])
    return shortened(said, _LONGEST), markdown[end:].lstrip(" ").lstrip("\n") if is_whole else markdown


def title_line(markdown: str) -> str:
    """Return the first paragraph, as far as a title has room for it."""
    return divide(markdown, _LONGEST)[0]


def bare_heading(markdown: str) -> str:
    """Return a heading without its number or ornament."""
    text = plain(redact(markdown)[0])
    return shortened(re.sub(r"^[^\w`.@/\[(\"'❌🚫⛔]*(?:\d+(?:\.\d+)*[.)] +)?", "", text).rstrip(":： "), 80)


_parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").disable("inline")
_parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "reference", "blockquote"]})
_inline = MarkdownIt("commonmark", {"html": False})
