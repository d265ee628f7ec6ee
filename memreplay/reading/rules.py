"""The conventions to follow before writing: recorded constraints and preferences, and the repository's rule files."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError
from memreplay.reading import search
from memreplay.repository.anchors import with_staleness
from memreplay.repository.cited_files import CitedFiles
from memreplay.store.config import MIN_BUDGET
from memreplay.store.lookup import unknown_topic
from memreplay.store.store import Store
from memreplay.values import blocks, documents
from memreplay.values.fields import MAX_TEXT
from memreplay.values.filters import valid_text
from projections import reads
from projections.cache import Snapshot
from projections.candidates import standing_rules
from projections.filters import Selection
from projections.lines import entry
from projections.memory import Memory
from projections.plain import for_model, one_line, plain, tokens

_RULE_NAME = re.compile(r"(?:agents|claude|gemini)(?:\.local)?\.md|.*(?:\.rules|规则|規則)\.md", re.IGNORECASE)
_CLIENT_RULE = re.compile(r"(?:^|/)\.(?:cursor|claude)/rules/.*\.mdc?$", re.IGNORECASE)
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


def rules(store: Store, topic: str = "", budget: int | None = None) -> Rules:
    """Return the standing rules, the topic's constraints and preferences (without one, all), and the rule files.

    A rule file counts if it is about the whole repository, is named after the topic or in a folder that is, or sits
    above a file that the topic's rules cite. With `budget`, the text says what did not fit.
    """
    topic = valid_text(topic).strip()
    if budget is not None:
        search.checked_budget(store, budget)

    def read(db: Snapshot) -> tuple[list[Memory], list[Memory]]:
        if topic and not reads.count(db, Selection(topic=topic)):
            store.warn(str(unknown_topic(db, topic)))
        return standing_rules(db), reads.newest(db, Selection(types=("constraint", "preference"), topic=topic), 0)

    standing, own = store.read(read)
    own.sort(key=lambda memory: (memory.type, memory.severity != "high", memory.created, memory.id))
    files, others = _rule_files(store, topic, {file for memory in own for file in memory.files} if topic else set())
    said = {file.path: file.text for file in files}
    memories = [m for m in {m.id: m for m in [*standing, *own]}.values() if not _repeats(m, said)]
    memories = with_staleness(store, memories)
    return Rules(_text(memories, files, others, budget), memories, files, others)


def rules_and_context(store: Store, topic: str, task: str, files: Sequence[str], budget: int | None) -> str:
    """Return the rules and then, if there is a task or files, their pack: both within one budget, no memory twice."""
    budget = search.checked_budget(store, budget)
    if not (task.strip() or files) or budget < 2 * MIN_BUDGET:
        return rules(store, topic, budget).text
    first = rules(store, topic, max(MIN_BUDGET, budget // 2))
    given = {memory.id for memory in first.memories if f"\n- [{memory.id}" in first.text}
    rest = max(MIN_BUDGET, budget - tokens(f"{first.text}\n\n"))
    pack = search.context(store, task, files, rest, Selection(), skip=lambda memory: memory.id in given, mode=None)
    return f"{first.text}\n\n{pack.text}".strip()


def _repeats(memory: Memory, said: dict[str, str]) -> bool:
    """Whether it was imported from one of these files, and still says nothing more."""
    text = said.get(memory.origin.rpartition(":")[0])
    return text is not None and memory.title in text and memory.body in text and not memory.why


def _rule_files(store: Store, topic: str, cited: set[str]) -> tuple[list[RuleFile], list[str]]:
    reader = CitedFiles(store)  # it follows no link out of the project
    paths = sorted(set(filter(_is_rule_file, _paths(store))), key=lambda path: (path.count("/"), path))
    reader.fetch(set(paths))
    by_text: dict[str, str] = {}  # CLAUDE.md is often a copy of AGENTS.md, or a link to it
    others = []
    for path in paths:
        try:
            whole = (reader.read(path) or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            store.warn(f"{one_line(path)} is not UTF-8 text, so its rules are left out. Save it as UTF-8.")
            continue
        header, body = documents.split(whole)
        with suppress(InvalidInputError):  # with a mark that has no partner, all of the text is the user's
            body = blocks.strip(body)
        text = plain(body).strip()
        if _ONLY_IMPORTS.fullmatch(text):
            continue
        if _is_general(path, header) or (topic and _is_about(path, topic, cited)):
            by_text.setdefault(text, path)
        else:
            others.append(path)
    return [RuleFile(path, text) for text, path in by_text.items()], others


def _is_rule_file(path: str) -> bool:
    return bool(_RULE_NAME.fullmatch(path.rpartition("/")[2]) or _CLIENT_RULE.search(path))


def _is_general(path: str, header: str | None) -> bool:
    if not _CLIENT_RULE.match(path):
        return path.rpartition("/")[0] in ("", ".claude")
    with suppress(InvalidInputError):  # a bare `globs: *.rs` is not YAML, and is about some files only
        settings = documents.load(header or "")
        if path.lower().startswith(".cursor"):
            return str(settings.get("alwaysapply")).lower() == "true"
        return not settings.get("paths")
    return bool(re.search(r"^alwaysApply:\s*true", header or "", re.MULTILINE | re.IGNORECASE))


def _is_about(path: str, topic: str, cited: set[str]) -> bool:
    file = PurePosixPath(path)
    names = [*file.parent.parts, re.split(r"\.|规则|規則", file.name)[0]]
    return topic.casefold() in map(str.casefold, names) or any(
        f"{each}/".startswith(f"{file.parent}/") for each in cited
    )


def _paths(store: Store) -> Iterator[str]:
    if store.commit:
        yield from git.paths(store.root, "ls-tree", "-r", "--name-only", store.commit)
    elif store.places.top:
        listed = git.paths(store.root, "ls-files", "--cached", "--others", "--exclude-standard")
        yield from listed
        # A personal AGENTS.local.md is ignored by git, and sits at the top or beside a shared rule file.
        for folder in {".", *(str(PurePosixPath(path).parent) for path in listed if _is_rule_file(path))}:
            with suppress(OSError):
                yield from (PurePosixPath(folder, name).as_posix() for name in os.listdir(store.root / folder))
    else:
        for folder, inner, names in os.walk(store.root):
            inner[:] = [n for n in inner if n in (".claude", ".cursor") or not (n[0] == "." or n == "node_modules")]
            yield from (Path(folder, name).relative_to(store.root).as_posix() for name in names)


def _text(memories: list[Memory], files: list[RuleFile], others: list[str], budget: int | None) -> str:
    def fitting(lines: list[str], room: float) -> list[str]:
        for count, line in enumerate(lines):
            if (room := room - tokens(f"{line}\n")) < 0:
                return lines[:count]
        return lines

    def footer(left_out: int, unread: list[str]) -> list[str]:
        return [
            *[f"{left_out} more recorded rules are left out; raise the budget to see them."] * bool(left_out),
            *[f"Too long to give whole, so read: {_named(unread)}"] * bool(unread),
            *[f"Rule files for other parts of the repository: {_named(others)}"] * bool(others),
        ]

    # The footer says what is missing, so its longest form is paid for first.
    limit = float("inf") if budget is None else budget
    room = limit - tokens("\n".join(["", "", *footer(len(memories), [file.path for file in files])]))
    recorded = fitting(["## Recorded rules", *(f"- {entry(memory, MAX_TEXT)}" for memory in memories)], room)
    lines = [*recorded, ""] if recorded[1:] else []
    unread = []
    for file in files:
        # Quoted, so that a file's own text cannot pass for a heading or an entry of ours.
        whole = [f"## {one_line(file.path)}", *(f"> {line}".rstrip() for line in file.text.split("\n")), ""]
        whole = [for_model(line) for line in whole]
        if fitting([*lines, *whole], room) == [*lines, *whole]:
            lines += whole
        else:
            unread.append(file.path)
    return "\n".join(fitting([*lines, *footer(len(memories) - len(recorded[1:]), unread)], limit)).strip()


def _named(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" * (len(paths) > _MOST_NAMED)
    return for_model(", ".join(map(one_line, paths[:_MOST_NAMED]))) + more
