"""Turning a file of instructions into rules, commands and passages, each of which can be read alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from memreplay.importing import commands, outline, titles, wording
from memreplay.importing.commands import Listed
from memreplay.importing.outline import Block, Section, joined
from memreplay.importing.records import Record, hashed_key
from memreplay.importing.units import Unit, names_rules, units

# What says nothing about the project: the line that `claude /init` writes, and tags that only wrap other text.
_FILLER = re.compile(
    r"This file provides guidance to [^\n]* when working with code in this repository\.|(?:\s*</?[\w-]+>)+"
)
_EDGE_TAG = re.compile(r"\A<[a-z_-]+>\n|\n</[a-z_-]+>\Z")
_CITATION = re.compile(r"(?i)\A(?:source|see|docs?|reference):[^\n]*https?://\S+\s*")  # says where, not what
_MENU = re.compile(r"(?i)(?:\S+ ){0,3}(?:commands|scripts)")
_OCCASION = re.compile(r"(?i)(?:before|after|when|whenever)\b")
_SENTENCES = ("paragraph", "list_item", "blockquote")


def rules(
    sections: Sequence[Section], files: Sequence[str], topic: str = "", facts: bool = True, bullets: bool = True
) -> Iterator[Record]:
    """`topic` is for what has no telling heading.

    Without `facts`, whatever is said is taken as a preference. With `bullets`, so is a bullet that states nothing.
    """
    tops = [wording.heading_text(section.heading) for section in sections if section.level == 1]
    document_title = tops if len(tops) == 1 else []
    for at, section in enumerate(sections):
        headings = [wording.heading_text(heading) for heading in (*section.parents, section.heading)]
        telling = [heading for heading in headings if not wording.is_generic(heading)]
        context = telling[-1] if telling else topic
        above = [heading for heading in telling[:-1] if heading not in document_title]
        if above and len(context.split()) <= 3:  # such as "Options", which may be under several headings
            context = f"{above[0]} / {context}"
        place = {"topic": telling[-1] if telling else topic or _fallback_topic(headings), "files": list(files)}
        blocks = [_untagged(block) for block in section.blocks if not _FILLER.fullmatch(block.text)]
        found = units(blocks, headings[-1])
        is_leaf = at + 1 == len(sections) or sections[at + 1].level <= section.level
        # A heading that is a rule gets a memory, unless it is short enough to lead the titles under it.
        is_long = len(headings[-1]) > titles.LONGEST_HEADING and not wording.forbids(headings[-1])
        is_said = wording.rule_type(section.heading) or (not blocks and section.heading.endswith((".", "。")))
        if is_said and (is_long and section.level > 1 if blocks else is_leaf):
            explained = found.pop(0).blocks if found and _explains(found[0]) else []
            rule = Unit([Block("paragraph", section.line, section.heading), *explained])
            key = hashed_key("rule", *files, context if explained else "", joined(explained or rule.blocks))
            yield Record(section.line, place | _prose(rule, "", "project_fact" if facts else "preference"), key)
        for unit in found:
            first = unit.blocks[0]
            line = first.line
            listed = _commands(unit, context)
            if not listed.whole:
                key = hashed_key("rule", *files, context, *unit.leads, joined(unit.blocks))
                is_advice = bullets and first.kind == "list_item" and not wording.is_statement(first.text)
                otherwise = "preference" if is_advice or not facts else "project_fact"
                yield Record(line, place | _prose(unit, context, otherwise), key)
            body = _remarks(unit) if listed.whole else ""
            for command in listed.commands:
                fields = {"type": "verified_command", "title": command.text, "purpose": command.purpose}
                fields |= {"body": body, "folder": command.folder}
                yield Record(line, place | fields)


def _fallback_topic(headings: Sequence[str]) -> str:
    return "" if ".md" in headings[-1].lower() else headings[-1]


def _untagged(block: Block) -> Block:
    """Drop half of a pair of tags, which wraps more than this block."""
    halved = len(_EDGE_TAG.findall(block.text)) == 1 and block.kind != "fence"
    text = _EDGE_TAG.sub("", block.text) if halved else block.text
    return block._replace(text=text, items=[_untagged(item) for item in block.items])


def _explains(unit: Unit) -> bool:
    first = unit.blocks[0]
    return first.kind != "list_item" and not (first.kind == "paragraph" and wording.rule_type(first.text))


def _is_forbidden(unit: Unit, context: str) -> bool:
    return any(map(wording.forbids, (context.rpartition(" / ")[2], *unit.leads)))


def _commands(unit: Unit, context: str) -> Listed:
    """Return a unit's commands with their full purposes. A rule or a procedure that has some is also kept whole."""
    first, *others = unit.blocks
    if _is_forbidden(unit, context):
        return Listed([], False)
    label = ": ".join(unit.leads) or context
    if first.kind == "list_item" and (listed := commands.in_line(first.text)).commands:
        is_rule = wording.rule_type(titles.led(": ".join(unit.leads), wording.opening(first.text))) == "constraint"
        return _labelled(label, Listed(listed.commands, not is_rule))
    found: list[commands.Command] = []
    whole = len(others) <= 1 and first.kind != "list_item"
    lead = ""
    for block, following in zip_longest(unit.blocks, others):
        said = wording.without_stop(wording.opening(lead))
        is_warned = wording.rule_type(lead) == "constraint" or wording.forbids(said) or wording.is_crossed_out(said)
        if is_warned or (following and _introduces(block, following)):
            listed = Listed([], False)
        else:
            listed = _in_block(block, said if 0 < len(said) <= 80 else label)
        found += listed.commands
        whole = whole and (listed.whole or (block is first and block.kind == "paragraph" and bool(others)))
        lead = block.text if block.kind in _SENTENCES else ""
    return Listed(found, whole and bool(found))


def _introduces(block: Block, following: Block) -> bool:
    """In "To run one test with `pytest`:" the command is the one that follows."""
    is_lead = block.kind == "paragraph" and block.text.endswith(":")
    return is_lead and bool(commands.in_fence(following.text, is_menu=False).commands)


def _in_block(block: Block, label: str) -> Listed:
    if block.kind == "fence":
        return _labelled(label, commands.in_fence(block.text, bool(_MENU.fullmatch(label.rpartition(" / ")[2]))))
    if block.kind == "table":
        return _labelled(label, commands.in_table(block.text))
    if block.kind == "paragraph":
        return _labelled(label, Listed(commands.in_line(block.text).commands, False))
    found = []
    for step in block.items:  # a step that is just a labelled command is also worth having alone
        parts = outline.inside(step)
        if [part.kind for part in parts] in (["paragraph", "fence"], ["paragraph"]):
            listed = _commands(Unit(parts), label)
            found += listed.commands if listed.whole or len(parts) == 1 else []
    return Listed(found, False)


def _labelled(label: str, listed: Listed) -> Listed:
    found = [each._replace(purpose=": ".join(filter(None, [label, each.purpose]))) for each in listed.commands]
    return Listed(found, listed.whole)


def _remarks(unit: Unit) -> str:
    """Return what a unit of commands says besides them and their purposes."""
    first, text = unit.blocks[0], joined(unit.blocks)
    if first.kind == "paragraph":
        return first.text if len(wording.opening(first.text)) > 80 or "](" in first.text else ""
    if first.kind != "list_item":
        return ""
    if not commands.in_line(first.text).whole and len(wording.sentences(first.text)) == 1:
        return text  # one of its alternatives cannot be run as it stands
    rest = titles.rest(wording.first_sentence(first.text), text)
    shown = commands.in_fence(rest, is_menu=True)
    is_repeated = shown.commands and all(f"`{each.text}`" in first.text for each in shown.commands)
    return "" if shown.whole and is_repeated else rest


def _prose(unit: Unit, context: str, otherwise: str) -> dict[str, Any]:
    """`otherwise` is the type of a text that has no word to make it a rule."""
    first, text = unit.blocks[0], joined(unit.blocks)
    is_sentence = first.kind in _SENTENCES
    parts = [*outline.inside(first), *unit.blocks[1:]] if first.kind == "list_item" else unit.blocks
    said = titles.gist(_CITATION.sub("", first.text) if context else first.text) if is_sentence else ""
    # A sentence that only announces a list or a script needs the start of that.
    announces = len(wording.sentences(first.text)) == 1 and parts[0].text.rstrip("*_ ").endswith((":", "：", "**"))
    listed = parts[1:2] if is_sentence and parts[1:] and announces else [] if is_sentence else [first]
    items = [item.text for block in listed for item in block.items]
    script = [f"`{each.text}`" for block in listed for each in commands.in_fence(block.text, is_menu=True).commands]
    if len(said) < 100:
        said = titles.led(said, titles.listing(items or script))
    if not said and not context:  # code or a table under no heading
        context = wording.first_sentence(re.sub(r"\A\s*[`~]{3}.*\n", "", text)) or "Instructions"
    for lead in reversed(unit.leads):
        said = titles.led(lead, said)
    title = titles.titled(context, said)
    body = titles.rest(title, text) if is_sentence else text
    return {"type": _force(unit, context, items) or otherwise, "title": title, "body": body}


def _force(unit: Unit, context: str, items: Sequence[str]) -> str | None:
    """A rule has its force from its own words, from what leads into it, or from the items that it leads into."""
    first = unit.blocks[0]
    if _is_forbidden(unit, context) or (first.kind == "list_item" and wording.is_crossed_out(first.text)):
        return "constraint"
    types = [wording.rule_type(text) for text in (*unit.leads, first.text if first.kind in _SENTENCES else "")]
    below = [wording.rule_type(item) for item in items if not wording.is_entry(item)]
    if sum(map(bool, below)) * 2 >= len(items):
        types += below
    if any(map(names_rules, unit.leads)) or (items and _OCCASION.match(wording.opening(first.text))):
        types.append("preference")
    if re.match(r"(?i)(?:always|must)\b", context.rpartition(" / ")[2]):
        types.append("constraint")
    return wording.strongest(types)
