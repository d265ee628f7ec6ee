"""Markdown that cannot run or load anything: no raw HTML, no image, and links only to the web or to mail."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

# Parsing takes seconds a megabyte, so a longer text is shown as it was written.
MOST_RENDERED = 200_000


def is_web_address(url: str) -> bool:
    return re.match(r"https?://|mailto:", url, re.IGNORECASE) is not None


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


def _fit_for_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):  # the page has its own h1 and h2
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        if style := token.attrs.pop("style", None):  # a column's alignment; the policy allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")
        if token.children:
            token.children = [part for child in token.children for part in _image_as_link(child)]


def _image_as_link(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    return [
        Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}),
        Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]"),
        Token("link_close", "a", -1),
    ]


_parser = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_parser.core.ruler.push("fit_for_page", _fit_for_page)


def markdown(text: str) -> Markup:
    if len(text) > MOST_RENDERED:
        return Markup("<pre>{}</pre>").format(text)
    return Markup(_parser.render(text))


def excerpt(text: str) -> str:
    """Return the start of a text as one plain line, without the marks of headings, code, bold and tables."""
    return " ".join(re.sub(r"(?m)^#+ |^```.*|^[|: -]+$|^\| | \|$|`|\*\*", "", text[:400]).split())
