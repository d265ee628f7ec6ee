"""The conventions to follow before writing: recorded constraints and preferences, and the repository's rule files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

import msgspec

from eventlog.errors import InvalidInputError
from memreplay.clients.instruction_files import EVERY_FILE, applies_to, instruction_file
from memreplay.context.pack import UNLIMITED, Pack, Page
from memreplay.reading import search, usage
from memreplay.staleness.anchors import with_staleness
from memreplay.staleness.cited_files import CitedFiles
from memreplay.staleness.source_file import origin_file, still_says
from memreplay.store.naming import unknown_topic
from memreplay.store.store import Store
from memreplay.text.lines import entry
from memreplay.text.sanitise import first_few, for_model, one_line, plain, tokens
from memreplay.values import blocks, documents
from memreplay.values.fields import MAX_TEXT
from memreplay.values.filters import valid_text
from projections import queries
from projections.cache import Snapshot
from projections.memory import RULE_TYPES, Memory
from projections.queries import Selection, standing_rules

_FOOTER = "{} more recorded rules are left out; raise the budget to see them."
_ONLY_IMPORTS = re.compile(r"(?:@(?:\./)?(?:agents|claude|gemini)\.md\s*)*", re.IGNORECASE)
_MOST_NAMED = 20


class RuleFile(msgspec.Struct, frozen=True):
    """A rule file, without its front matter and mem's own blocks. `path` is from the root."""

    path: str
    text: str


class Rules(msgspec.Struct, frozen=True):
    """`text` is what an agent gets. `other_files` are rule files for other parts of the repository."""

    text: str
    memories: list[Memory]
    files: list[RuleFile]
    other_files: list[str]


def rules(store: Store, topic: str = "", *, budget: int | None = None) -> Rules:
    """Return the standing rules, the topic's constraints and preferences (without one, all), and the rule files.

    A rule file counts if it is about the whole repository, is named after the topic or in a folder that is, or sits
    above a file that the topic's rules cite. With `budget`, the text says what did not fit.
    """
    page = Page(UNLIMITED if budget is None else search.checked_budget(store, budget), "", _FOOTER)
    found = _add_rules(page, store, topic, UNLIMITED)
    return msgspec.structs.replace(found, text=usage.packed(store, page.finish()).text)


def context(
    store: Store,
    task: str = "",
    *,
    files: Sequence[str] = (),
    budget: int | None = None,
    mode: str | None = None,
    rules: str = "",
) -> Pack:
    """Return the standing rules and what matters for the task, within `budget` tokens.

    `rules` is a topic or `*`: the text then opens with those conventions and the rule files, and has no memory twice.
    """
    budget, is_asked = search.checked_budget(store, budget), task.strip() or files
    page = Page(budget, "", _FOOTER) if rules else Page(budget)
    if rules:
        _add_rules(page, store, "" if rules.strip() == "*" else rules, budget // 2 if is_asked else UNLIMITED)
    if is_asked or not rules:
        search.add_context(page, store, task, files, mode)
    return usage.packed(store, page.finish())


def _add_rules(page: Page, store: Store, topic: str, ceiling: int) -> Rules:
    topic = valid_text(topic).strip()

    def read(db: Snapshot) -> tuple[list[Memory], list[Memory]]:
        if topic and not queries.count(db, Selection(topic=topic)):
            store.warn(str(unknown_topic(db, topic)))
        return standing_rules(db), queries.newest(db, Selection(types=RULE_TYPES, topic=topic), 0)

    standing, own = store.read(read)
    own.sort(key=lambda memory: (memory.type, memory.severity != "high", memory.created, memory.id))
    files, others = _rule_files(store, topic, {file for memory in own for file in memory.files} if topic else set())
    said = {file.path for file in files}
    memories = [m for m in {m.id: m for m in [*standing, *own]}.values() if not _repeats(store, m, said)]
    memories = with_staleness(store, memories)
    # What is missing must be said, so room is kept for the longest way to say it.
    notes = tokens("\n\n".join(_notes([file.path for file in files], others)))
    ceiling = min(ceiling, page.budget - notes)
    for memory in memories:
        if not page.put(memory, entry(memory, MAX_TEXT), "Recorded rules", "a rule", detail=True, ceiling=ceiling):
            page.omit(memory, "the budget had no room for it", belongs=True)
    unread = [file.path for file in files if not page.say(_quoted(file), for_model(one_line(file.path)), ceiling)]
    for note in _notes(unread, others):
        page.say(note)
    return Rules("", memories, files, others)


def _repeats(store: Store, memory: Memory, said: set[str]) -> bool:
    """Whether it was imported from one of these files, and says nothing that the file does not."""
    file = origin_file(memory.origin)
    return file in said and bool(still_says(store.places.root, file, memory.anchors)) and not memory.why


def _rule_files(store: Store, topic: str, cited: set[str]) -> tuple[list[RuleFile], list[str]]:
    reader = CitedFiles(store)  # it follows no link out of the project
    paths = sorted(set(filter(instruction_file, store.tree.files())), key=lambda path: (path.count("/"), path))
    reader.fetch(set(paths))
    by_text: dict[str, str] = {}  # CLAUDE.md is often a copy of AGENTS.md, or a link to it
    others = []
    for path in paths:
        try:
            whole = (reader.read(path) or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            store.warn(f"{one_line(path)} is not UTF-8 text, so its rules are left out. Save it as UTF-8.")
            continue
        body = documents.split(whole)[1]
        with suppress(InvalidInputError):  # with a mark that has no partner, all of the text is the user's
            body = blocks.strip(body)
        text = plain(body).strip()
        if _ONLY_IMPORTS.fullmatch(text):
            continue
        found = instruction_file(path)
        is_general = found and not found.folder and applies_to(found.kind, whole) == EVERY_FILE
        if is_general or (topic and _is_about(path, topic, cited)):
            by_text.setdefault(text, path)
        else:
            others.append(path)
    return [RuleFile(path, text) for text, path in by_text.items()], others


def _is_about(path: str, topic: str, cited: set[str]) -> bool:
    file = PurePosixPath(path)
    names = [*file.parent.parts, re.split(r"\.|规则|規則", file.name)[0]]
    return topic.casefold() in map(str.casefold, names) or any(
        f"{each}/".startswith(f"{file.parent}/") for each in cited
    )


def _quoted(file: RuleFile) -> str:
    """Quoted, so that a file's own text cannot pass for a heading or an entry of ours."""
    return for_model("\n".join(f"> {line}".rstrip() for line in file.text.split("\n")))


def _notes(unread: list[str], others: list[str]) -> list[str]:
    notes = {"Too long to give whole, so read": unread, "Rule files for other parts of the repository": others}
    return [f"{note}: {for_model(one_line(first_few(paths, _MOST_NAMED)))}" for note, paths in notes.items() if paths]
