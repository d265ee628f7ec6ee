"""Grouping a section's blocks into units, each of which can be read without the others."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memreplay.importing import commands, outline, wording
from memreplay.importing.outline import Block
from memreplay.values.fields import MAX_TEXT

_LABEL = re.compile(r"[^\w*`\n]{0,4}\*\*[^*\n]+\*\*:?(?:\n|$)")
_LONGEST_LEAD = 80
_MOST_LEADS = 3
_LAWS = re.compile(
    r"(?i)\b(?:rules?|guidelines|conventions|principles|practices|requirements|standards|constraints|style)\b"
    r"|规则|規則|规范|原则|ルール|規約|규칙|правила"
)
_STEPS = re.compile(r"(?i)\b(?:steps?|order|how to|set ?up|install\w*|workflow|process|procedure)\b|步骤|流程|手順")
_NEXT_STEP = re.compile(r"(?i)\W*(?:first|then|next|finally|afterwards|repeat)\b|[\s\S]*```")
# After these the items are alternatives, conditions or examples, and no one of them holds alone.
_ONE_WHOLE = re.compile(
    r"(?i)\b(?:one of|any of|either|unless|except|in (?:this|the following) order|such as|for example|examples?|e\.g"
    r"|like so)\b|\b(?:if|when)$"
)


class Unit(NamedTuple):
    """`leads` are the labels and lead-ins, outermost first, of the list that it was cut from."""

    blocks: list[Block]
    leads: tuple[str, ...] = ()


def units(blocks: Sequence[Block], heading: str) -> list[Unit]:
    found: list[list[Block]] = []
    blocks = [line for block in blocks for line in _lines(block)]
    for at, block in enumerate(blocks):
        last = found[-1] if found else []
        led = bool(last) and last[-1].kind == "paragraph" and _leads_on(last[-1].text)
        if led and block.kind == "paragraph" and wording.rule_type(block.text) and _LABEL.fullmatch(last[-1].text):
            if not wording.rule_type(last[-1].text) or wording.forbids(wording.first_sentence(last[-1].text)):
                block = block._replace(kind="bullet_list", items=[block])  # the one rule under a label
            else:
                led = False  # a rule in bold, and then another
        if block.items and led and _divides(block, last[-1].text, heading):
            found[-1:] = filter(None, [last[:-1], [last[-1], block._replace(kind="cut")]])
        elif block.items and not led and _stand_alone(block, heading):
            found += _items(block)
        elif last and (led or _continues(last, block, blocks[at + 1 : at + 2])):
            last.append(block)
        else:
            found.append([block])
    return [unit for each in found for unit in _cut(each, (), heading)]


def names_rules(lead: str) -> bool:
    return bool(_LAWS.search(lead))


def _cut(blocks: list[Block], leads: tuple[str, ...], heading: str) -> Iterator[Unit]:
    """Yield the items of a list that was marked to be cut, or that is nested in a bullet which only introduces it."""
    parts = blocks
    if len(blocks) == 1 and blocks[0].kind == "list_item" and len(leads) < _MOST_LEADS:
        inner = outline.inside(blocks[0])
        if [bool(each.items) for each in inner] == [False, True] and _is_parent(inner[0], inner[1], heading):
            parts = [inner[0], inner[1]._replace(kind="cut")]
    if parts[-1].kind != "cut":
        yield Unit(blocks, leads)
        return
    lead = wording.first_sentence(parts[0].text)
    for item in _items(parts[1]):
        yield from _cut(item, (*leads, lead), heading)


def _items(block: Block) -> list[list[Block]]:
    found: list[list[Block]] = []
    for item in block.items:
        if found and wording.refers_back(item.text):
            found[-1].append(item._replace(text="- " + item.text.replace("\n", "\n  ")))
        else:
            found.append([item])
    return found


def _lines(block: Block) -> list[Block]:
    """A paragraph with a rule on each line is a list without its bullets."""
    lines = block.text.split("\n") if block.kind == "paragraph" else []
    whole = all(re.search(r"\A[✅❌🚫⛔⚠]|[.!。]\**\Z", line) for line in lines)
    if len(lines) < 2 or not whole or not all(wording.rule_type(each) or each[0] in "✅❌🚫⛔" for each in lines[1:]):
        return [block]
    items = [Block("list_item", block.line + at, line) for at, line in enumerate(lines)]
    return [block._replace(kind="bullet_list", items=items)]


def _leads_on(paragraph: str) -> bool:
    return paragraph.rstrip("*_ ").endswith((":", "：")) or bool(_LABEL.fullmatch(paragraph))


def _is_parent(lead: Block, block: Block, heading: str) -> bool:
    """Whether a bullet only introduces those under it, or would hide one that is more binding than itself."""
    if lead.kind != "paragraph" or commands.in_line(lead.text).commands:
        return False
    type = wording.rule_type(lead.text)
    is_label = not type and (_leads_on(lead.text) or len(lead.text.split()) <= 3)
    hides = type != "constraint" and any(wording.rule_type(item.text) == "constraint" for item in block.items)
    is_stem = lead.text.rstrip("*_ :").lower().endswith((" to", "must", "should", "never", "always", " not"))
    return (is_label or hides or is_stem) and _divides(block, lead.text, heading)


def _divides(block: Block, lead: str, heading: str) -> bool:
    """Whether each item, with the lead-in before it, is a rule or a command of its own."""
    said = wording.without_stop(wording.opening(lead))
    if len(said) > _LONGEST_LEAD or len(wording.sentences(lead)) != 1 or "](" in lead or _ONE_WHOLE.search(said):
        return False
    texts = [item.text for item in block.items]
    if block.kind == "bullet_list" and sum(bool(commands.in_line(text).commands) for text in texts) * 2 > len(texts):
        return True
    if not _stand_alone(block, f"{heading} {said}", wording.rule_type(lead)):
        return False
    types = [wording.rule_type(text) for text in texts]
    are_rules = "constraint" in types or sum(map(bool, types)) * 2 >= len(types)
    return are_rules or bool(wording.rule_type(lead) or names_rules(said)) or wording.forbids(said)


def _stand_alone(block: Block, above: str, force: str | None = None) -> bool:
    texts = [item.text for item in block.items]
    if block.kind == "ordered_list":  # steps, unless they are numbered laws
        binding = [wording.rule_type(text) == "constraint" for text in texts]
        are_laws = force == "constraint" or sum(binding) * 2 >= len(texts) or names_rules(above)
        are_steps = _STEPS.search(above) or any(map(_NEXT_STEP.match, texts))
        return len(texts) > 1 and (all(binding) or bool(are_laws and not are_steps))
    entries = sum(wording.is_entry(text) and not _holds_rules(text) for text in texts)
    return entries * 2 <= len(texts) or sum(bool(commands.in_line(text).commands) for text in texts) * 3 >= len(texts)


def _holds_rules(item: str) -> bool:
    return any(map(wording.rule_type, re.findall(r"(?m)^[-*+] (.*)", item))) and item[0] != "`"


def _continues(unit: Sequence[Block], block: Block, following: Sequence[Block]) -> bool:
    if unit[-1].kind == "cut":
        return False
    if block.kind == "fence" and commands.in_line(unit[-1].text).commands:
        return not commands.in_fence(block.text, is_menu=False).commands
    if block.kind != "paragraph" or wording.refers_back(block.text):
        return True
    if unit[0].kind == "list_item" or _LABEL.match(block.text):
        return False
    # A rule should not be buried in a description, nor a description grow past what a memory holds.
    type = wording.rule_type(wording.first_sentence(block.text))
    return (
        not (type == "constraint" or (type and not (following and _leads_on(block.text))))
        and unit[-1].line - unit[0].line < 200
        and sum(len(each.text) for each in (*unit, block)) < MAX_TEXT * 0.9
    )
