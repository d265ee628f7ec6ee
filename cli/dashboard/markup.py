"""Markdown that cannot run or load anything: no raw HTML, no image, and no link but to the web, mail or the project."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote, urlencode

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

# Parsing takes seconds a megabyte, so a longer text is shown as it was written.
MOST_RENDERED = 200_000
# A heading's id has a prefix, so that no text can take an id that the page or its script uses.
_HEADING = "text-"
# Brackets belong to an address only in pairs, and the sentence keeps its own last mark.
_BARE_URL = re.compile(r"""\b(https?://(?:[^\s<>()"]|\([^\s<>()"]*\))*(?:[\w/=#-]|\([^\s<>()"]*\)))""")


def is_web_address(url: str) -> bool:
    return re.match(r"https?://|mailto:", url, re.IGNORECASE) is not None


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url) or not re.match(r"[a-z][a-z0-9+-]*:|//", url, re.IGNORECASE)


def _fit_for_page(state: StateCore) -> None:
    slugs: Counter[str] = Counter()
    for at, token in enumerate(state.tokens):
        if token.type == "heading_open":
            parts = (t.content for t in state.tokens[at + 1].children or () if t.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", "".join(parts).lower()).replace(" ", "-")  # links expect a code host's
            token.attrs = {"id": _HEADING + slug + (f"-{slugs[slug]}" if slugs[slug] else ""), "class": token.tag}
            slugs[slug] += 1
        if token.type in ("heading_open", "heading_close"):  # the page has its own h1 and h2
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        if style := token.attrs.pop("style", None):  # a column's alignment; the policy allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")
        if token.children:
            if at >= 2 and state.tokens[at - 2].type == "list_item_open":
                _mark_task(state.tokens[at - 2], token)
            token.children = list(_with_links(token.children, state.env["base"], state.env["origin"]))


def _mark_task(item: Token, line: Token) -> None:
    if line.children and (box := re.match(r"\[([ xX])\] ", line.content)) and line.children[0].type == "text":
        item.attrs["class"] = "task"
        state = 'aria-label="To do"' if box[1] == " " else 'aria-label="Done" checked'
        line.children[0].content = line.children[0].content.removeprefix(box[0])
        line.children.insert(0, Token("html_inline", "", 0, content=f'<input type="checkbox" disabled {state}>'))


def _with_links(tokens: list[Token], base: str, origin: str) -> Iterator[Token]:
    linked = False
    for token in tokens:
        if token.type in ("link_open", "link_close"):
            linked = token.type == "link_open"
            if linked:
                token.attrs["href"] = _address(str(token.attrs["href"]), base, origin)
            yield token
        elif token.type == "image":
            words, source = f"[image: {token.content or token.attrs['src']}]", str(token.attrs["src"])
            yield from [_text(words)] if linked else _link(_address(source, base, origin), words)
        elif token.type == "text" and not linked:
            for at, part in enumerate(_BARE_URL.split(token.content)):
                yield from _link(part, part) if at % 2 else [_text(part)]
        else:
            yield token


def _address(url: str, base: str, origin: str) -> str:
    """A path is that of a file in the project, from the file that the text was imported from."""
    if is_web_address(url):
        return url
    path, _, anchor = url.partition("#")
    anchor = f"#{_HEADING}{unquote(anchor).lower()}" if anchor else ""
    if not path:
        return anchor
    file = posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(path.partition("?")[0])))
    return f"{base}/file?{urlencode({'path': file.lstrip('/')})}{anchor}"


def _link(address: str, words: str) -> list[Token]:
    return [Token("link_open", "a", 1, attrs={"href": address}), _text(words), Token("link_close", "a", -1)]


def _text(words: str) -> Token:
    return Token("text", "", 0, content=words)


_parser = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_parser.core.ruler.push("fit_for_page", _fit_for_page)


def markdown(text: str, base: str = "", origin: str = "") -> Markup:
    """`base` is the address of the project's pages, and `origin` the file that the text came from."""
    if len(text) > MOST_RENDERED:
        return Markup("<pre>{}</pre>").format(text)
    return Markup(_parser.render(text, {"base": base, "origin": origin}))


def coded(text: str) -> Markup:
    """Return one of mem's own messages, with what it has in backticks as code."""
    return Markup().join(Markup("<code>{}</code>").format(s) if at % 2 else s for at, s in enumerate(text.split("`")))


def excerpt(text: str) -> str:
    """Return the start of a text as one plain line, without the marks of links, headings, code, bold and tables."""
    words = re.sub(r"!?\[([^\]]*)\]\([^)]*\)?", r"\1", text[:400])
    return " ".join(re.sub(r"(?m)^#+ |^```.*|^[|: -]+$|^\| | \|$|`|\*\*", "", words).split())
