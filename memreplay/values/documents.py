"""Markdown and JSON: a memory as a document or an object and back, and mem's marked blocks in a user's file.

A block is the lines from `<!-- mem:begin NAME -->` to `<!-- mem:end NAME -->`. Text is taken and returned with its own
line ends, and stripping a block that was just put in gives back the text as it was.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from eventlog.errors import InvalidInputError
from eventlog.events import SCOPES
from memreplay.values.choices import choose, suggestion
from projections.memory import FIELDS, Memory, default, stated

# The key that marks an export. Its value is the version of this layout.
MARK, VERSION = "memreplay", 1
# Characters of a note's own front matter that are worth parsing: YAML takes 20 s a megabyte.
MAX_OWN_HEADER = 20_000

HEADER_FIELDS = tuple(name for name in FIELDS if name != "body")
COMMA_LISTS = ("tags", "files")

_KEPT = ("key", "scope", "superseded_by", "deleted")
EXPORTED = (MARK, "id", *HEADER_FIELDS, *_KEPT, "created", "updated", "author")
_FRONT_MATTER = re.compile(r"(?:[ \t]*\n)*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_DIALECTS: tuple[list[str], ...] = (["table", "strikethrough"], [])  # a formatter may know only CommonMark
_MOST_NAME_BYTES = 60  # with the id, two of these leave room in Windows' 260 characters for the folder above
_SIGN = re.compile(r"[^\w ]|_")  # or a mark, which is part of its letter
# What every version of YAML reads as text without quotes.
_BARE = re.compile(r"(?i)(?!(?:[yn]|yes|no|true|false|on|off|null|\d[\d_]*(?:e\d+)?|0[box]\w+)\Z)(?:[^\W\d]|\d\w*\Z)")
_BLOCK_MARK = re.compile(
    r"^\ufeff?[ ]{0,3}(?:(?P<fence>`{3,}|~{3,})(?P<info>[^\r\n]*)"
    r"|(?P<mark><!-- mem:(?P<side>begin|end) (?P<name>[\w.-]+) -->)[ \t]*)\r?$",
    re.MULTILINE,
)


def split(text: str) -> tuple[str | None, str]:
    """Return the text between the `---` lines, or None without front matter, and the text after them.

    The second is the end of `text` once its line ends are newlines, so counting them gives its first line.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    match = _FRONT_MATTER.match(text)
    return (match[1], text[match.end() :]) if match else (None, text)


def load(header: str) -> dict[str, Any]:
    """Return front matter by lower-case key. Values are texts, or lists and mappings of them; an absent one is ""."""
    return {name: value for name, value, _ in _entries(header)}


def take(text: str, names: Collection[str]) -> tuple[dict[str, Any], str]:
    """Return these keys of the front matter, and the body. Other keys stay in the body, as they were typed."""
    header, body = split(text)
    entries = _entries(header or "")
    body = re.sub(r"\A\s*\n", "", body).rstrip()
    if others := "".join(typed for name, _, typed in entries if name not in names):
        body = f"---\n{others.rstrip()}\n---\n\n{body}".rstrip()
    return {name: value for name, value, _ in entries if name in names}, body


def refuse_slips(text: str, names: Collection[str], type: str, earlier: str = "") -> None:
    """A note may have keys of its own. Anywhere else, one that is no field, nor in the `earlier` body, is a slip."""
    for name in load(split(text)[0] or "") if type != "note" else ():
        if name not in names and not re.search(rf"(?im)^{re.escape(name)}\s*:", earlier):
            raise InvalidInputError(f"Unknown field {name[:40]!r}.", suggestion(name, HEADER_FIELDS))


def listed(text: str) -> list[str]:
    """Return the items of a list written with commas, as people often do. A comma inside braces belongs to a glob."""
    return [item.strip() for item in re.split(r",(?![^{}]{0,200}\})", text) if item.strip()]


def compose(header: Mapping[str, Any], body: str, reserved: Collection[str] = ()) -> str:
    """Return a document from which `take` gives back this body, when asked for the header's and `reserved` keys.

    A body's own front matter joins the header, so that the document has one block.
    """
    ours = "".join(f"{name}:{_yaml(value)}\n" for name, value in header.items())
    theirs, rest = split(body)
    if theirs and len(theirs) <= MAX_OWN_HEADER:
        joined = f"---\n{ours}{theirs}---\n{rest}".rstrip() + "\n"
        with suppress(InvalidInputError):
            if take(joined, {*header, *reserved}) == (load(ours), body):
                return joined
    return f"---\n{ours}---\n" + (f"\n{body}\n" if body else "")


def read_alike(one: str, other: str) -> bool:
    """Whether two texts differ only as a formatter would have them: in wrapping, markers, escapes and quotes."""
    if one == other or any(_rendered(one, rules) == _rendered(other, rules) for rules in _DIALECTS):
        return True
    (header, body), (other_header, other_body) = split(one), split(other)
    with suppress(InvalidInputError):
        return bool(header) and load(header or "") == load(other_header or "") and read_alike(body, other_body)
    return False


def file_name(memory: Mapping[str, Any]) -> str:
    """The id keeps it apart from every other name, and from Windows' devices."""
    return f"{slug(memory['title']) or memory['type']}-{memory['id']}.md"


def slug(text: str) -> str:
    """Keep the letters and digits of any script, in one case and one Unicode form, with hyphens between the words."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).upper().casefold())
    words = _SIGN.sub(lambda sign: sign[0] if unicodedata.category(sign[0])[0] == "M" else " ", folded).split()
    start = "-".join([*words, ""]).encode()[: _MOST_NAME_BYTES + 1]
    # It ends with a whole word, unless that costs half of it: some scripts have no spaces.
    end = start.rfind(b"-") if len(start) <= _MOST_NAME_BYTES else start.rfind(b"-", _MOST_NAME_BYTES // 2)
    return start[:end].decode(errors="ignore")


def to_object(memory: Memory) -> dict[str, Any]:
    """Return what an export says of a memory. A field at its default is left out."""
    said = stated(memory) | {name: value for name in _KEPT if (value := getattr(memory, name)) != default(name)}
    dates = msgspec.to_builtins({"created": memory.created, "updated": memory.updated})
    author = {"author": memory.source.author} if memory.source.author else {}
    return {MARK: VERSION, "id": memory.id, **said, **dates, **author}


def to_markdown(memory: Memory) -> str:
    header = to_object(memory)
    return compose(header, header.pop("body", ""), EXPORTED)


def is_export(text: str) -> bool:
    """Whether `to_markdown` wrote this, even if an edit has since broken it."""
    return bool(re.search(rf"^{MARK}[ \t]*:", split(text)[0] or "", re.MULTILINE | re.IGNORECASE))


def from_markdown(text: str) -> dict[str, Any]:
    header, body = take(text, EXPORTED)
    return from_object(header | {"body": body})


def from_object(given: Mapping[str, Any]) -> dict[str, Any]:
    """Read what `to_object` returned, perhaps edited since. Its fields are checked when they are saved."""
    if str(given.get(MARK)) != str(VERSION):
        raise InvalidInputError("This export has a layout that this version cannot read.", "Upgrade mem.")
    texts = {name: given.get(name) or None for name in ("id", "key", "created", "superseded_by")}
    for name, value in texts.items():
        if value and not isinstance(value, str):
            raise InvalidInputError(f"{name} must be text.", f"It was given as {type(value).__name__}.")
        if value and name in ("id", "superseded_by") and not re.fullmatch(r"[0-9a-z]{10}", value):
            raise InvalidInputError(f"The {name} {value[:40]!r} is not a memory's id.", "Correct it or remove it.")
    scope = choose("scope", given.get("scope") or "project", SCOPES)
    return typed(given) | texts | {"scope": scope, "deleted": _truth(given.get("deleted")) is True}


def typed(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Give the fields that are not text their types. What does not convert is left for the checks on saving."""
    values = dict(fields)
    for name in values.keys() & FIELDS:
        if FIELDS[name].shape == "switch":
            values[name] = _truth(values[name])
        elif name in COMMA_LISTS and isinstance(values[name], str):
            values[name] = listed(values[name])
        elif FIELDS[name].shape == "number" and isinstance(values[name], str):
            with suppress(ValueError):
                values[name] = float(values[name])
    return values


def _yaml(value: Any, indent: str = "  ") -> str:
    """Return what follows a key's colon. These bytes are committed, so no library's version may decide them."""
    if isinstance(value, list):
        return "".join(f"\n{indent}-{_yaml(item, indent + '  ')}" for item in value) or " []"
    if not isinstance(value, str):
        return f" {msgspec.json.encode(value).decode()}"
    if value.isprintable():
        is_bare = _BARE.match(value) and not (": " in value or " #" in value or value.endswith((":", " ")))
        return f" {value}" if is_bare else " '" + value.replace("'", "''") + "'"
    if value.replace("\n", "").isprintable() and value == value.strip() and " \n" not in value:
        return " |-" + "".join(f"\n{line and indent}{line}" for line in value.split("\n"))
    # Only double quotes keep every character: YAML takes U+0085 and U+2028 for line ends.
    escaped = (
        char if char.isprintable() and char != "\\" else char.encode("unicode_escape").decode() for char in value
    )
    return ' "' + "".join(escaped).replace('"', '\\"') + '"'


def _rendered(text: str, rules: list[str]) -> str:
    """Return the HTML, without the white space and the paragraph tags that only the layout decides."""
    from markdown_it import MarkdownIt

    html = re.sub("</?p>", "\n", MarkdownIt().enable(rules).render(text))
    spacing = r"(?s)(<pre>.*?</pre>)|\s*+(</?(?:li|[ou]l|h\d|blockquote)>)\s*|\s+"
    return re.sub(spacing, lambda found: found[1] or found[2] or " ", html).strip()


def _entries(header: str) -> list[tuple[str, Any, str]]:
    """Return each key with its value and the text that it was typed as."""
    import yaml  # it takes a while to import, and a save only writes

    try:
        loader = yaml.BaseLoader(header)  # every value is text: `title: 1.10` and `tags: [no]` stay as typed
        node = loader.get_single_node()
        if node is None:
            return []
        if not isinstance(node, yaml.MappingNode):
            raise InvalidInputError("The front matter is not `name: value` lines.", "Correct it or remove it.")
        starts = [0, *(key.start_mark.index for key, _ in node.value[1:]), len(header)]
        return [
            (str(key.value).strip().lower(), loader.construct_object(value, deep=True), header[start:end])
            for (key, value), start, end in zip(node.value, starts, starts[1:], strict=False)
        ]
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}: {getattr(error, 'problem', '')}" if mark else ""
        raise InvalidInputError(
            f"The front matter is not valid YAML{where}.", "Put quotes around a value with `: ` or `*` in it."
        ) from None


def _truth(value: Any) -> Any:
    return _TRUTHS.get(value.strip().lower(), value) if isinstance(value, str) else value


class Marked(NamedTuple):
    """`start` and `end` are offsets that take in both marks. `body` is what is between them, with plain line ends."""

    start: int
    end: int
    body: str


def blocks_in(text: str, name: str | None = None) -> list[Marked]:
    """Return the blocks of that name, or all. Marks that do not pair up raise InvalidInputError."""
    blocks, begin, fence = [], None, ""
    for line in _BLOCK_MARK.finditer(text):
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


def with_block(text: str, name: str, body: str) -> str:
    """Return `text` with one block of that name: where it was, or else at the end."""
    body = body.replace("\r\n", "\n").strip("\n").replace("<!-- mem:", "<!-- mem :")
    marked = f"<!-- mem:begin {name} -->\n{body}\n<!-- mem:end {name} -->"
    if not (found := blocks_in(text, name)):
        if not blocks_in(longer := with_paragraph(text, marked), name):
            raise InvalidInputError("A code fence is never closed.", "Close it, so that text can follow.")
        return longer
    first, *copies = found
    for copy in reversed(copies):
        text = without_paragraph(text, copy.start, copy.end)
    if read_alike(first.body, body):
        return text
    return text[: first.start] + marked.replace("\n", line_end(text)) + text[first.end :]


def without_blocks(text: str, name: str | None = None) -> str:
    """Return `text` without the blocks of that name, or without any."""
    for block in reversed(blocks_in(text, name)):
        text = without_paragraph(text, block.start, block.end)
    return text


def with_paragraph(text: str, paragraph: str) -> str:
    """Add a paragraph after a blank line. A text without a last line end stays so, so that this can be undone."""
    end = line_end(text)
    paragraph = paragraph.replace("\n", end)
    if not text:
        return paragraph + end
    return text + end + paragraph + end if text.endswith("\n") else text + end + end + paragraph


def without_paragraph(text: str, start: int, end: int) -> str:
    """Take out a paragraph with the line ends that `with_paragraph` put around it."""
    before, after = text[:start], text[end:]
    if before.endswith(("\n\n", "\n\r\n")) or before in ("\n", "\r\n"):
        if not after:
            return re.sub(r"(?:\r?\n){1,2}\Z", "", before)
        if re.match(r"\r?\n(\r?\n|\Z)", after):
            before = before.removesuffix("\n").removesuffix("\r")
    return before + after.removeprefix("\r").removeprefix("\n")


def line_end(text: str) -> str:
    """Return the line end that the first line has."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def _unpaired(text: str, mark: re.Match[str]) -> InvalidInputError:
    line = text.count("\n", 0, mark.start()) + 1
    return InvalidInputError(f"The mark {mark['mark']} on line {line} has no partner.", "Add it, or delete this one.")
