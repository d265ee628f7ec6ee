"""Cutting a file of instructions into rules, commands and passages, each of which can be read alone."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from memreplay.importing import wording
from memreplay.importing.outline import Block, Section, joined
from memreplay.importing.records import Record, hashed_key
from memreplay.values.fields import MAX_TEXT

# What says nothing about the project: the line that `claude /init` writes, and tags that only wrap other text.
_FILLER = re.compile(
    r"This file provides guidance to [^\n]* when working with code in this repository\.|(?:\s*</?[\w-]+>)+"
)
_EDGE_TAG = re.compile(r"\A<[a-z_-]+>\n|\n</[a-z_-]+>\Z")
_CITATION = re.compile(r"(?i)\A(?:source|see|docs?|reference):[^\n]*https?://\S+\s*")  # says where, not what
_LABEL = re.compile(r"\*\*[^*\n]+\*\*:?(?:\n|$)")
_SHELL_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})(?:bash|sh|shell|zsh|console)?[ \t]*\n(.*)\n\s*[`~]{3,}", re.DOTALL)
_FORBIDDING = re.compile(r"(?i)(?:don['’]?ts?|do not|never|avoid|forbidden|anti-?patterns?|what not to do)\b")


def rules(sections: Sequence[Section], files: Sequence[str], topic: str = "", facts: bool = True) -> Iterator[Record]:
    """`topic` is for what has no telling heading. Without `facts`, whatever is said is taken as a preference."""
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
        is_leaf = at + 1 == len(sections) or sections[at + 1].level <= section.level
        if not section.blocks and is_leaf and section.level > 1 and wording.rule_type(section.heading):
            blocks, context = [Block("paragraph", section.line, section.heading)], ""  # the heading is the rule
        for unit in _units(blocks):
            commands = [] if _FORBIDDING.match(context) else _commands(unit, context)
            for fields in commands:
                yield Record(unit[0].line, place | fields)
            if not commands:
                key = hashed_key("rule", *files, context, joined(unit))
                yield Record(unit[0].line, place | _prose(unit, context, facts), key)
                yield from (Record(line, place | fields) for line, fields in _commands_of_steps(unit, context))


def _fallback_topic(headings: Sequence[str]) -> str:
    return "" if ".md" in headings[-1].lower() else headings[-1]


def _untagged(block: Block) -> Block:
    """Drop half of a pair of tags, which wraps more than this block."""
    halved = len(_EDGE_TAG.findall(block.text)) == 1 and block.kind != "fence"
    text = _EDGE_TAG.sub("", block.text) if halved else block.text
    return block._replace(text=text, items=[_untagged(item) for item in block.items])


def _units(blocks: Sequence[Block]) -> list[list[Block]]:
    """Group a section's blocks. A list is cut into its items only where they owe nothing to what leads into it."""
    units: list[list[Block]] = []
    for at, block in enumerate(blocks):
        last = units[-1] if units else []
        led = bool(last) and last[-1].kind == "paragraph" and _leads_on(last[-1].text)
        if block.kind == "bullet_list" and led and len(last) == 1 and _are_commands(block, last[0]):
            lead = units.pop()[0]
            units += [[lead._replace(kind="label", line=item.line), item] for item in block.items]
        elif block.items and not led and _stand_alone(block):
            for number, item in enumerate(block.items):
                if number and wording.refers_back(item.text) and units[-1][0].kind == "list_item":
                    units[-1].append(item._replace(text="- " + item.text.replace("\n", "\n  ")))
                else:
                    units.append([item])
        elif last and (led or _continues(last, block, blocks[at + 1 : at + 2])):
            last.append(block)
        else:
            units.append([block])
    return units


def _leads_on(paragraph: str) -> bool:
    return paragraph.rstrip("*_ ").endswith((":", "：")) or bool(_LABEL.fullmatch(paragraph))


def _are_commands(block: Block, lead: Block) -> bool:
    is_label = len(wording.opening(lead.text)) < 60 and wording.rule_type(lead.text) != "constraint"
    return is_label and sum(bool(wording.command_in(item.text)) for item in block.items) * 2 > len(block.items)


def _stand_alone(block: Block) -> bool:
    texts = [item.text for item in block.items]
    if block.kind == "ordered_list":  # steps, unless they are numbered laws
        return len(texts) > 1 and all(wording.rule_type(text) == "constraint" for text in texts)
    entries = sum(wording.is_entry(text) for text in texts)
    return entries * 2 <= len(texts) or sum(bool(wording.command_in(text)) for text in texts) * 3 >= len(texts)


def _continues(unit: Sequence[Block], block: Block, following: Sequence[Block]) -> bool:
    if block.kind == "fence" and wording.command_in(unit[-1].text) and _script(block.text):
        return False
    if block.kind != "paragraph" or wording.refers_back(block.text):
        return True
    if unit[0].kind in ("list_item", "label") or _LABEL.match(block.text):
        return False
    if _leads_on(block.text) and following and following[0].items and _are_commands(following[0], block):
        return False
    # A rule should not be buried in a description, nor a description grow past what a memory holds.
    is_rule = wording.rule_type(wording.first_sentence(block.text)) == "constraint"
    return (
        not is_rule
        and unit[-1].line - unit[0].line < 200
        and sum(len(each.text) for each in (*unit, block)) < MAX_TEXT * 0.9
    )


def _commands(unit: Sequence[Block], context: str) -> list[dict[str, Any]]:
    """Return the commands that a unit consists of, or none if it says more."""
    if unit[0].kind == "list_item" and unit[1:] and (alone := _commands(unit[:1], context)):
        return [alone[0] | {"body": joined(unit)}]
    *lead, last = unit
    if len(lead) > 1 or (lead and lead[0].kind not in ("label", "paragraph")):
        return []
    label = wording.opening(lead[0].text).rstrip(":.： ") if lead else context
    found: list[tuple[str, str]] = []
    body = ""
    if last.kind == "list_item" and (command := wording.command_in(last.text)):
        found = [command]
        body = last.text if re.search(r"\n\s*(?:\n|[-*+] |\d+[.)] |```)|\]\(", last.text) else ""
    elif last.kind == "fence" and not (lead and wording.rule_type(lead[0].text) == "constraint"):
        found = _script(last.text)
        if len(label) > 80:
            label, body = context, lead[0].text
    return [
        {"type": "verified_command", "title": command, "purpose": ": ".join(filter(None, [label, what])), "body": body}
        for command, what in found
    ]


def _commands_of_steps(unit: Sequence[Block], context: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """A procedure stays whole, and a step that is just a labelled command is also worth having alone."""
    for step in (item for block in unit if block.kind == "ordered_list" for item in block.items):
        label, _, fence = step.text.partition("\n")
        if _leads_on(label) and not _FORBIDDING.match(context):
            parts = [step._replace(kind="paragraph", text=label), step._replace(kind="fence", text=fence)]
            yield from ((step.line, fields) for fields in _commands(parts, context))


def _script(fence: str) -> list[tuple[str, str]]:
    """Return the commands of a shell block if it has just one, or each has its own comment. Steps stay together."""
    match = _SHELL_FENCE.fullmatch(fence)
    found, comments = [], []
    for line in filter(None, map(str.strip, match[1].split("\n"))) if match else ():
        if line.startswith("#"):
            comments.append(line.lstrip("# "))
            continue
        command, *remark = re.split(r"\s+# +(?=[^\"']*$)", line.removeprefix("$ "), maxsplit=1)
        if not wording.starts_a_program(command) or not wording.is_runnable(command) or command.endswith("\\"):
            return []
        found.append((command, ": ".join([*comments, *remark])))
        comments = []
    explained = len(found) == 1 or all(purpose for _, purpose in found)
    return found if explained and not comments else []


def _prose(unit: Sequence[Block], context: str, facts: bool) -> dict[str, Any]:
    if unit[0].kind == "label":
        context, unit = wording.opening(unit[0].text).rstrip(":.： "), unit[1:]
    first, text = unit[0], joined(unit)
    is_sentence = first.kind in ("paragraph", "list_item", "blockquote")
    said_first = _CITATION.sub("", first.text) if context else first.text
    sentence = wording.first_sentence(said_first) if is_sentence else ""
    if first.kind == "bullet_list" or (first.items and not context):
        sentence = wording.terms([item.text for item in first.items])
    if not sentence and not context:  # code or a table under no heading
        context = wording.first_sentence(re.sub(r"\A\s*[`~]{3}.*\n", "", text)) or "Instructions"
    title = wording.titled(context, sentence)
    type = wording.rule_type(first.text) if is_sentence else None
    if _FORBIDDING.match(context):
        type = "constraint"
    elif not type and (not facts or (first.kind == "list_item" and not wording.is_statement(first.text))):
        type = "preference"
    said = title.endswith(" ".join(text.split()).rstrip(".。"))
    return {"type": type or "project_fact", "title": title, "body": "" if said else text}
