"""Files of instructions and rules, cut into memories by structure alone. What words mean is for an agent to judge.

A passage is a bullet, or a paragraph with the code, tables and numbered steps that follow it. A lead-in is one sentence
that ends in a colon, or a label in bold; its words go to each bullet or command under it.
"""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memreplay.clients.instruction_files import EVERY_FILE, applies_to, instruction_file
from memreplay.importing import outline
from memreplay.importing.outline import Block, Section, joined
from memreplay.importing.sources import Record, SourceFile, hashed_key
from memreplay.text.sanitise import shortened
from memreplay.text.similarity import NEGATION
from memreplay.triggers.extract import is_ban
from memreplay.values.fields import MAX_TITLE

_INCLUDES = re.compile(r"(?:\s*+@\S+\.md(?!\S))++", re.IGNORECASE)

# What says nothing about the project: the line that `claude /init` writes, and tags that only wrap other text.
_FILLER = re.compile(
    r"This file provides guidance to [^\n]* when working with code in this repository\.|(?:\s*</?[\w-]+>)+"
)
_EDGE_TAG = re.compile(r"\A<[a-z_-]+>\n|\n</[a-z_-]+>\Z")
_LABEL = re.compile(r"[^\w*`\n]{0,4}\*\*[^*\n]+(?<![.!])\*\*")
_SHELL_FENCE = re.compile(r"\s*[`~]{3,} ?(?:bash|sh|shell|zsh|console)\b[^\n]*\n(.*)\n\s*[`~]{3,}", re.DOTALL)
# A line that the next ones depend on, or that cannot be run as it stands.
_SCRIPT = re.compile(r"(?:cd|pushd|export|source|for|if|while|case)\b(?!.*&&)|\w+=\S*$|.*(?:<[\w<]|[{(|&]$|[^/]\.\.\.)")
_LONGEST_LEAD = 100
_MOST_LEADS = 3


def read_instructions(source: SourceFile) -> Iterator[Record]:
    """Such as CLAUDE.md and AGENTS.md, with the files that they include."""
    sections = outline.sections(outline.page(source))
    for section in sections:
        _take_includes(source, section.blocks)
    found = instruction_file(source.path.name)
    if not found or found.kind.name.startswith("*"):  # such as `tone.rules.md`, which is about its subject
        return cut(sections, [], topic="" if source.folder == source.root else source.group)
    # A nested file applies to its folder. One in `.claude` or the like applies to the folder that holds that.
    folders = source.place.split("/")[:-1] if source.inside else source.group.split("/")
    folder = "/".join(itertools.takewhile(lambda name: not name.startswith("."), folders))
    return cut(sections, [folder] if folder else [])


def _take_includes(source: SourceFile, blocks: list[outline.Block]) -> None:
    """Remove each paragraph of `@other.md` lines, and include those files in its place."""
    top = source.root if source.inside else source.folder or source.path.parent
    for block in [each for each in blocks if each.kind == "paragraph" and _INCLUDES.fullmatch(each.text)]:
        blocks.remove(block)
        for name in (word.removeprefix("@") for word in block.text.split()):
            included = source.beside(name)
            if name.startswith("~") or not Path(os.path.realpath(included.path)).is_relative_to(top):
                cause = f"It includes {name}, which is outside {top.name}. Name that file to import it."
                source.report(block.line, cause)
            elif not os.path.isfile(included.path):
                source.report(block.line, f"It includes {name}, which is missing. Correct the name.")
            else:
                source.includes.append(included)


def read_path_rules(source: SourceFile) -> Iterator[Record]:
    """A rule that its client gives to every session is pinned, which does the same here."""
    page = outline.page(source)
    found = instruction_file(source.place)
    files = applies_to(found and found.kind, source.text)
    # One that lies where no client reads it, as a sample does, is no standing rule.
    always = files == EVERY_FILE and bool(found or source.folder != source.root)
    files = [] if files == EVERY_FILE else files
    if found and found.folder and source.inside:  # a nested `.cursor` is about the folder that holds it
        folder, always = found.folder.rstrip("/"), False
        globs = (glob.removeprefix(f"{folder}/") if "/" in glob else f"**/{glob}" for glob in files)
        files = [f"{folder}/{glob}" for glob in globs] or [folder]
    description = page.text("description")
    sections = outline.sections(page)
    if description and not any(section.blocks for section in sections):
        sections[0].blocks.append(outline.Block("paragraph", 1, description))
        description = ""
    topic = re.sub(r"[-_]", " ", source.path.stem.removesuffix(".instructions"))
    for record in cut(sections, files, topic):
        fields = record.fields | {"why": description}
        if record.key:  # a command is no rule
            fields |= {"pinned": always, "type": "constraint" if fields["type"] == "constraint" else "preference"}
        yield replace(record, fields=fields, lines=[*range(1, page.line), *record.lines])


def cut(sections: Sequence[Section], files: Sequence[str], topic: str = "") -> Iterator[Record]:
    """`topic` is for what has no heading, or one that only names its file."""
    for at, section in enumerate(sections):
        heading = outline.bare_heading(section.heading)
        heading = "" if re.match(r"(?i)\S+\.md\b", heading) else heading
        blocks = [_untagged(block) for block in section.blocks if not _FILLER.fullmatch(block.text)]
        is_leaf = at + 1 == len(sections) or sections[at + 1].level <= section.level
        is_statement = section.heading.endswith((".", "。")) or (section.level > 1 and len(heading.split()) > 2)
        if is_ban(heading) or (is_statement and is_leaf and not blocks):  # the heading is itself the rule
            own = Block("paragraph", section.line, section.heading)
            yield _prose([own], (), "", {"topic": topic, "files": list(files)})
        for passage, leads in _passages(blocks, ()):
            place = {"topic": heading or topic, "files": list(files)}
            yield from _commands(passage, leads, heading, place) or [_prose(passage, leads, heading, place)]


def _untagged(block: Block) -> Block:
    """Drop half of a pair of tags, which wraps more than this block."""
    halved = len(_EDGE_TAG.findall(block.text)) == 1 and block.kind != "fence"
    text = _EDGE_TAG.sub("", block.text) if halved else block.text
    return block._replace(text=text, items=[_untagged(item) for item in block.items])


def _passages(blocks: Sequence[Block], leads: tuple[Block, ...]) -> Iterator[tuple[list[Block], tuple[Block, ...]]]:
    """Yield each passage with its lead-ins, the outermost first."""
    waiting: list[Block] = []
    above = leads
    for block in blocks:
        is_list = block.kind == "bullet_list" or any(is_ban(outline.title_line(item.text)) for item in block.items)
        if not is_list and block.kind != "paragraph" and not (_script(block) and len(waiting) != 1):
            waiting.append(block)
            continue
        if len(waiting) == 1 and _is_lead(waiting[0]) and len(above) < _MOST_LEADS:
            above = (*above, *waiting)
        else:
            yield from [(waiting, above)] if waiting else ()
            above = leads
        for item in block.items if is_list else ():
            inner = outline.inside(item)
            is_parent = [each.kind for each in inner] == ["paragraph", "bullet_list"] and _is_lead(inner[0])
            yield from _passages(inner, above) if is_parent else [([item], above)]
        waiting, above = ([], leads) if is_list else ([block], above)
    yield from [(waiting, above)] if waiting else ()


def _is_lead(block: Block) -> bool:
    said, rest = outline.divide(block.text, room=0)
    opens = block.text.rstrip("*_ ").endswith((":", "：")) or _LABEL.fullmatch(block.text)
    return block.kind == "paragraph" and bool(opens) and not rest and len(said) <= _LONGEST_LEAD


def _prose(passage: Sequence[Block], leads: Sequence[Block], heading: str, place: dict[str, Any]) -> Record:
    first, text = passage[0], joined(passage)
    if first.kind in ("paragraph", "list_item", "blockquote"):
        said, body = outline.divide(text)
    else:
        opening = first.items[0].text if first.items else re.sub(r"\A\s*[`~]{3}.*\n", "", text)
        said, body = outline.title_line(opening), text
    above = [outline.title_line(lead.text) for lead in leads]
    title = _ban(said, above[-1] if above else heading)
    if title:  # it has no room for the words above it, which may say when it holds
        body = "\n\n".join(filter(None, [*(each.text for each in leads if not _ban("`x`", each.text)), body]))
    else:
        context = [each for each in (heading, *above) if each and not said.lower().startswith(each.lower())]
        whole = ": ".join(filter(None, [*context, said])) or "Instructions"
        title = shortened(whole, MAX_TITLE)
        body = body if title == whole else joined([*leads, *passage])
    type = "constraint" if is_ban(title) else "preference" if first.kind == "list_item" else "project_fact"
    key = hashed_key("rule", *place["files"], heading, *above, text)
    lines = [number for block in (*leads, *passage) for number in block.lines]
    return Record(first.line, place | {"type": type, "title": title, "body": body}, key, lines=lines)


def _ban(said: str, above: str) -> str | None:
    """Return the title in the form that holds a call, if the words have that form alone or with those above them."""
    above = above.rstrip(":")
    return next(filter(is_ban, [said, f"{above} {said}", f"{above} use {said}"]), None)


def _script(block: Block) -> list[tuple[int, str, str]]:
    """Return the line, text and comment of each command in a shell block, if each can be run alone."""
    match = _SHELL_FENCE.fullmatch(block.text) if block.kind == "fence" else None
    found, comment, number = [], "", block.line + 1
    for typed in re.split(r"(?<!\\)\n", match[1]) if match else ():
        line = " ".join(part.strip() for part in typed.split("\\\n"))
        if line.startswith("#") or not line:
            comment = f"{comment} {line.lstrip('# ')}".strip()
        elif _SCRIPT.match(line.removeprefix("$ ")) or ("\n$ " in block.text and not line.startswith("$ ")):
            return []
        else:
            command, *remark = re.split(r"(?<!\s)\s+# +(?=[^\"]*$)", line.removeprefix("$ "), maxsplit=1)
            found.append((number, command, ": ".join(filter(None, [comment, *remark]))))
            comment = ""
        number += typed.count("\n") + 1
    return [] if comment else found


def _commands(passage: Sequence[Block], leads: Sequence[Block], heading: str, place: dict[str, Any]) -> list[Record]:
    """Return the commands of a passage that is only a shell block and its lead-in. One that is warned of stays text."""
    *before, fence = passage
    if not all(map(_is_lead, before)):
        return []
    leads = [*leads, *before]
    above = [each for each in (heading, *(outline.title_line(lead.text) for lead in leads)) if each]
    found = []
    for number, command, comment in _script(fence):
        if above and _ban(f"`{command}`", above[-1]):
            found.append(_prose([Block("list_item", number, f"`{command}` {comment}")], leads, heading, place))
            continue
        purpose = ": ".join(filter(None, [*above, comment]))
        if NEGATION.search(purpose.lower()):
            return []
        fields = place | {"type": "verified_command", "title": command, "purpose": purpose}
        found.append(Record(number, fields, lines=[number, *(line for lead in leads for line in lead.lines)]))
    return found
