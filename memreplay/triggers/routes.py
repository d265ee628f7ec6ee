"""How a memory reaches an agent, in words, and what is wrong with that while its author can still mend it."""

import re
from collections.abc import Iterator

from eventlog import git
from memreplay.shell import programs
from memreplay.store.store import Store
from memreplay.text.sanitise import counted
from memreplay.triggers import match
from memreplay.triggers.extract import phrases_of
from memreplay.triggers.match import CODE, COMMAND, OUTPUT, Phrase
from projections.memory import PITFALL_TYPES, RULE_TYPES, Memory, is_current, is_standing, stated

_MANY_FILES = 10
_MOST_TRIED = 10
_PLACES = {COMMAND: "a command", CODE: "new code", OUTPUT: "output"}
_PATTERN = re.compile(r"\.[*+]|\\[bdsw.(]|^\^|\(\?|\w\|\w")
_EVERYTHING = {"*", "**", "**/*"}


def routes(memory: Memory) -> list[str]:
    """Return a phrase for each route but that of a fitting prompt, which every memory has."""
    if not is_current(memory):
        return []
    found = ["comes at the start of every session"] * is_standing(stated(memory))
    found += [f"comes with {', '.join(memory.files)}"] * bool(memory.files)
    return found + [_worded(phrase) for phrase in phrases_of(memory) if phrase.places]


def is_unrouted(memory: Memory) -> bool:
    """Whether it is there to prevent a mistake, and nothing that an agent does would bring it."""
    return memory.state == "live" and memory.type in (*RULE_TYPES, *PITFALL_TYPES) and not routes(memory)


def route_warnings(store: Store, memory: Memory) -> list[str]:
    declared = [phrase for phrase in phrases_of(memory) if not phrase.quoted] if memory.state == "live" else []
    if is_unrouted(memory) and not declared:
        return ["Only a match of its words brings it. Give it `files`, `triggers` or `forbids`."]
    found = [warning for phrase in declared[:_MOST_TRIED] for warning in _faults(store, phrase)]
    return found + [
        f"`{file}` is every file. Name a folder, or pin it." for file in memory.files if file in _EVERYTHING
    ]


def _worded(phrase: Phrase) -> str:
    limits = {COMMAND: phrase.folders, CODE: phrase.files, OUTPUT: []}
    places = [_PLACES[place] + (f" in {', '.join(limits[place])}" if limits[place] else "") for place in phrase.places]
    where = " or ".join(filter(None, [", ".join(places[:-1]), places[-1]]))
    if phrase.bans:
        return f"always holds {where} with `{phrase.text}`" + "".join(f", but not `{each}`" for each in phrase.allowed)
    holds = "" if phrase.places == [OUTPUT] else ", and holds that call once"
    return f"comes when {where} has `{phrase.text}`{holds}"


def _faults(store: Store, phrase: Phrase) -> Iterator[str]:
    text, pieces = f"`{phrase.text}`", phrase.pieces()
    if not phrase.places:
        yield f"{text} matches nothing: output cannot be forbidden. Make it a trigger."
    elif not pieces:
        yield f"{text} matches nothing, since it has no words."
    elif _PATTERN.search(phrase.text):
        yield f"{text} may match nothing: a phrase is plain words, not a pattern."
    elif COMMAND in phrase.places and len(pieces) == 1 and pieces[0] in {"git", *programs.TASK_LISTS}:
        yield f"{text} is wide: it holds every {pieces[0]} command. Add the words that make one wrong."
    elif CODE in phrase.places and (count := _files_with(store, phrase)) >= _MANY_FILES:
        fix = "If that is not meant, use more words or narrower `files`."
        yield f"{text} is wide: it is in {counted(count, 'file')}, so it may hold many edits. {fix}"


def _files_with(store: Store, phrase: Phrase) -> int:
    if store.commit or not store.places.top:
        return 0
    case = [] if phrase.bans else ["-i"]
    words = " ".join(phrase.pieces())
    whole = ["-w"] * words.replace("_", "").isalnum()
    found = git.ask_paths(store.root, "grep", "-lIF", *case, *whole, "-e", words)
    return sum(match.is_code(phrase, path) for path in found if not path.startswith(".mem/"))
