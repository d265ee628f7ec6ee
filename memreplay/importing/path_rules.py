"""Cursor's and Claude Code's rule files, whose front matter says which paths they apply to."""

import re
from collections.abc import Iterator

from memreplay.importing import outline, wording
from memreplay.importing.records import Record
from memreplay.importing.rules import rules
from memreplay.importing.sources import Source


def read(source: Source) -> Iterator[Record]:
    page = outline.page(source)
    globs = [] if page.text("alwaysapply").lower() == "true" else [*page.listed("globs"), *page.listed("paths")]
    # Rules in a nested `.cursor` folder are about the folder that holds it.
    nested = re.match(r"(.+?)/\.(?:cursor|claude)/rules/", source.name) if source.inside else None
    files = [glob.removeprefix("./").lstrip("/") for glob in globs if glob not in ("null", "~")]
    if nested:
        files = [_under(nested[1], glob) for glob in files] or [nested[1]]
    description = page.text("description")
    topic = wording.heading_text(source.path.stem.replace("-", " ").replace("_", " "))
    sections = outline.sections(page)
    if description and not any(section.blocks for section in sections):
        sections[0].blocks.append(outline.Block("paragraph", 1, description))
        description = ""
    for record in rules(sections, files, topic, facts=False):
        yield Record(record.line, record.fields | {"why": description}, record.key)


def _under(folder: str, glob: str) -> str:
    return glob if glob.startswith(f"{folder}/") else f"{folder}/{'' if '/' in glob else '**/'}{glob}"
