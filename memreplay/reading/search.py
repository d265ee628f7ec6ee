"""Finding memories: listed, searched for, chosen for a task, as an index, or as the rules to follow with rule files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Unpack

import msgspec
from msgspec.structs import replace

from eventlog.errors import InvalidInputError
from memreplay import semantic
from memreplay.clients.instruction_files import EVERY_FILE, applies_to, instruction_file
from memreplay.context import pack, prompt_match
from memreplay.context.pack import RULES, UNLIMITED, Pack, Page, group_of
from memreplay.context.request import understand
from memreplay.reading import usage
from memreplay.repository.branches import with_git_state
from memreplay.staleness.anchors import rank_weight, with_staleness
from memreplay.staleness.cited_files import CitedFiles
from memreplay.staleness.source_file import origin_file, still_says
from memreplay.store.config import MAX_BUDGET, MIN_BUDGET
from memreplay.store.locating import located, selected
from memreplay.store.naming import unknown_topic
from memreplay.store.sessions import DETAIL, TITLE
from memreplay.store.store import Store
from memreplay.text.lines import entry, headline
from memreplay.text.sanitise import first_few, for_model, one_line, plain, tokens
from memreplay.values import documents
from memreplay.values.choices import choose
from memreplay.values.fields import MAX_TEXT, Filters, listed, relative_path, valid_text
from projections import queries
from projections import search as ranking
from projections.cache import Snapshot
from projections.citations import split_lines
from projections.memory import RULE_TYPES, Hit, Memory
from projections.queries import Selection, frequencies, standing_rules
from projections.terms import STOP_TERMS

MAX_QUERY = 100_000

_HAD = "You have had these in detail"
_SPARE = 5  # results beyond the limit, to take the place of those that turn out stale
_RULES_FOOTER = "{} more recorded rules are left out; raise the budget to see them."
_ONLY_IMPORTS = re.compile(r"(?:@(?:\./)?(?:agents|claude|gemini)\.md\s*)*", re.IGNORECASE)
_MOST_NAMED = 20


def memories(
    store: Store, *, limit: int = 20, offset: int = 0, order: str = "updated", **filters: Unpack[Filters]
) -> list[Memory]:
    """Return the last `updated` or `created` first, or the `failing` commands. A limit of 0 is all."""
    selection = selected(store, filters)
    page = checked_limit(limit), checked_limit(offset), choose("order", order, queries.ORDERS)
    found = with_git_state(store, lambda db: queries.newest(db, selection, *page))
    return usage.given(store, with_staleness(store, found))


def search(
    store: Store,
    text: str,
    *,
    files: Sequence[str] = (),
    limit: int = 10,
    mode: str | None = None,
    rerank: bool | None = None,
    **filters: Unpack[Filters],
) -> list[Hit]:
    """Return the best matches first. `files` raise memories that cite them; the filter `file` admits only those.

    `mode` is keyword or hybrid. It and `rerank` default to the config.
    """
    selection = selected(store, filters)
    text, paths = checked_text(text), [split_lines(file)[0] for file in _citations(store, files)]
    query = semantic.with_meaning(store, ranking.Query.of(text, list(dict.fromkeys(paths))), text, mode)
    if not text.strip() and not query.files:
        raise InvalidInputError("The search text is blank.", "Give some words, or list memories instead.")
    reranking = store.config.rerank if rerank is None else rerank
    wanted = checked_limit(limit) and max(limit + _SPARE, semantic.RERANKED * reranking)

    def read(db: Snapshot) -> tuple[ranking.Query, list[Hit], list[Hit]]:
        rest, named = ranking.named(db, query, text, selection)
        slips = {} if named else prompt_match.slips(db, understand(text).plain)
        meant = frequencies(db, set(slips.values()) - STOP_TERMS)
        rest = replace(rest, terms=list(dict.fromkeys([*rest.terms, *sorted(meant)])))
        whole, hits = ranking.as_typed(db, rest, text, selection, wanted)
        return whole, named, hits

    query, named, hits = store.read(read)
    if reranking:
        hits = semantic.reranked(store, text, hits)
    hits = named + [hit for hit in hits if all(hit.id != each.id for each in named)]
    hits = [replace(hit, score=hit.score * rank_weight(hit)) for hit in with_staleness(store, hits)]
    hits.sort(key=lambda hit: -hit.score)
    return usage.given(store, [ranking.with_snippet(hit, query) for hit in hits[: limit or None]])


def _add_context(page: Page, store: Store, task: str, files: Sequence[str], mode: str | None) -> None:
    """Add the standing rules, which with a task take at most half of the room, and then the task's memories.

    An agent gets only the title of what it has had in detail, and the detail of what it has had by title.
    """
    choice = prompt_match.for_task(store, checked_text(task), _citations(store, files), mode)
    with usage.of_caller(store) as reader:

        def has(memory: Memory, tier: int = DETAIL) -> bool:
            return reader.has(memory.id, tier) and reader.sent[memory.id][0] == memory.version

        offers = [replace(each, sure=each.sure or has(each.memory, TITLE)) for each in choice.offers]
        offers = [replace(each, sure=False, group=_HAD) if has(each.memory) else each for each in offers]
        pack.add_rules(page, store, page.budget // 2 if offers else UNLIMITED, has, choice)
        pack.add_choice(page, store, replace(choice, offers=offers))
        if reader.sent and not page.items:
            page.say("Nothing relevant is recorded beyond what you have had.")
        usage.give_page(reader, page)
        reader.set_task(choice.terms)


def index(store: Store, *, budget: int | None = None, **filters: Unpack[Filters]) -> Pack:
    """Return one line a memory, within `budget` tokens: the standing rules, then the newest."""
    selection = selected(store, filters)
    page = Page(checked_budget(store, budget), footer="{} more left out; list or search memory to see them.")

    def read(db: Snapshot) -> tuple[list[Memory], list[Memory], int]:
        rules = standing_rules(db) if selection == Selection() else []
        return rules, queries.newest(db, selection, page.budget // 10), queries.count(db, selection)

    rules, newest, total = store.read(read)
    for rule in rules:
        page.put(rule, headline(rule), RULES, "a standing rule", detail=False)
    for memory in newest:
        page.put(memory, headline(memory), group_of(memory), "recent", detail=False, listed=True)
    page.unseen = total - len(page.memories)
    return usage.packed(store, page.finish())


def checked_limit(limit: int) -> int:
    if not 0 <= limit < 2**31:
        raise InvalidInputError(
            f"The limit or offset {limit} is out of range.", "Give a positive number, or 0 for all."
        )
    return limit


def checked_budget(store: Store, budget: int | None, least: int = MIN_BUDGET) -> int:
    if budget is not None and not least <= budget <= MAX_BUDGET:
        raise InvalidInputError(f"The budget {budget} is out of range.", f"Give {least:,} to {MAX_BUDGET:,} tokens.")
    return budget or store.config.budget


def checked_text(text: str) -> str:
    if len(text) > MAX_QUERY:
        raise InvalidInputError(f"The text has {len(text):,} characters; the limit is {MAX_QUERY:,}.", "Shorten it.")
    return valid_text(text)


def _citations(store: Store, files: Sequence[str]) -> list[str]:
    paths = (relative_path(store.places.root, file) for file in listed(located(store.places, files)))
    return list(filter(None, dict.fromkeys(paths)))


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
    page = Page(UNLIMITED if budget is None else checked_budget(store, budget), "", _RULES_FOOTER)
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
    budget, is_asked = checked_budget(store, budget), task.strip() or files
    page = Page(budget, "", _RULES_FOOTER) if rules else Page(budget)
    if rules:
        _add_rules(page, store, "" if rules.strip() == "*" else rules, budget // 2 if is_asked else UNLIMITED)
    if is_asked or not rules:
        _add_context(page, store, task, files, mode)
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
    # One that was imported from a file that is given, and says nothing more than that file, is left out.
    theirs = (m for m in [*standing, *own] if not m.why and origin_file(m.origin) in {file.path for file in files})
    repeats = {m.id for m in theirs if still_says(store.places.root, m.origin, m.anchors)}
    memories = with_staleness(store, list({m.id: m for m in [*standing, *own] if m.id not in repeats}.values()))
    # What is missing must be said, so room is kept for the longest way to say it.
    notes = tokens("\n\n".join(_notes([file.path for file in files], others)))
    ceiling = min(ceiling, page.budget - notes)
    for memory in memories:
        if not page.put(memory, entry(memory, MAX_TEXT), "Recorded rules", "a rule", detail=True, ceiling=ceiling):
            page.omit(memory, "the budget had no room for it", belongs=True)
    # Quoted, so that a file's own text cannot pass for a heading or an entry of ours.
    quoted = {file.path: "\n".join(f"> {line}".rstrip() for line in file.text.split("\n")) for file in files}
    unread = [path for path in quoted if not page.say(for_model(quoted[path]), for_model(one_line(path)), ceiling)]
    for note in _notes(unread, others):
        page.say(note)
    return Rules("", memories, files, others)


def _rule_files(store: Store, topic: str, cited: set[str]) -> tuple[list[RuleFile], list[str]]:
    reader = CitedFiles(store)  # it follows no link out of the project
    paths = sorted(set(filter(instruction_file, store.files())), key=lambda path: (path.count("/"), path))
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
            body = documents.without_blocks(body)
        text = plain(body).strip()
        if _ONLY_IMPORTS.fullmatch(text):
            continue
        found = instruction_file(path)
        is_general = found and not found.folder and applies_to(found.kind, whole) == EVERY_FILE
        file = PurePosixPath(path)
        names = map(str.casefold, [*file.parent.parts, re.split(r"\.|规则|規則", file.name)[0]])
        is_above = any(f"{each}/".startswith(f"{file.parent}/") for each in cited)
        if is_general or (topic and (topic.casefold() in names or is_above)):
            by_text.setdefault(text, path)
        else:
            others.append(path)
    return [RuleFile(path, text) for text, path in by_text.items()], others


def _notes(unread: list[str], others: list[str]) -> list[str]:
    notes = {"Too long to give whole, so read": unread, "Rule files for other parts of the repository": others}
    return [f"{note}: {for_model(one_line(first_few(paths, _MOST_NAMED)))}" for note, paths in notes.items() if paths]
