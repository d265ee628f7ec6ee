"""Comments in which the code's authors warn whoever comes next."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from memreplay.reading.seeding.files import is_code, texts
from memreplay.reading.seeding.quoting import named, quoted, varied
from memreplay.store.store import Store

MOST_BYTES = 8 * 2**20
MOST_FILES = 5000
_LARGEST_FILE = 2**19
_MOST_GENERATORS = 4
_HEAD = 600  # characters in which a file says that it is generated


def _run_of(mark: str) -> str:
    """Whole lines of comment that follow each other, or one that ends a line of code."""
    return rf"^[ \t]*+{mark}.*+(?:\n[ \t]*+{mark}.*+)*+|(?<=[ \t]){mark} .*+"


_BLOCK = r"(?<!\S)/\*(?s:.*?)(?:\*/|\Z)"
_SYNTAX = {
    kind: pattern
    for pattern, kinds in {
        _run_of("#"): "py pyi rb sh bash zsh pl pm r ex exs jl nix tf toml yml yaml cfg cmake mk am ac ps1 makefile "
        "dockerfile justfile gemfile script",
        f"{_run_of('//')}|{_BLOCK}": "c h cc cpp hpp m mm cs java kt kts scala swift go rs js jsx mjs cjs ts tsx mts "
        "vue svelte php dart zig proto gradle css scss",
        f"{_run_of('--')}|{_BLOCK}": "sql lua hs elm",
    }.items()
    for kind in kinds.split()
}
_MARKS = re.compile(r"(?m)^[ \t]*+(?:#+:?|//[/!]?|--+|/?\*+(?!/))|\*/")
_GENERATED = re.compile(
    r"(?i)@generated\b|\bdo not (?:edit|modify)\b|\b(?:auto-?|automatically )generated (?:by|from|file)"
)
_LICENCE = re.compile(r"(?i)copyright|\blicen[sc]e\b|warrant")
# What one of them must have, in lower case; it spares most comments the patterns below.
_HINT = re.compile(
    "warn|important|caution|danger|careful|beware|hack|not |n't |never|must|sync|also |work.?around|purpose|intention"
    "|deliberate|order|sure to|remember|forget|(?:if|when|whenever) (?:you|chang|add|updat|modif|remov|renam)"
)
_WARNINGS = [
    (weight, re.compile(pattern))
    for weight, pattern in (
        # It binds some other place, whose editor will not see it.
        (4, r"(?i)\b(?:ke(?:ep|pt)|stays?|remains?|be)\b[^.]{0,60}\bin sync\b|\balso (?:update|be updated|change)\b"),
        (4, r"(?i)\b(?:if|when(?:ever)?) (?:you )?(?:chang|add|updat|modif|remov|renam)\w+ (?:this|these|a new)\b"),
        (4, r"(?i)\b(?:sure|remember|forget) to (?:also )?(?:run|update|regenerate|bump|change|add|adapt)\b"),
        (3, r"(?<![\w.])(?:WARNING|IMPORTANT|CAUTION|DANGER|BEWARE|DO NOT|NEVER)\b|\b(?:Warning|Important|Caution):"),
        (
            3,
            r"(?i)\b(?:do not|don't|never) (?:remove|change|reorder|rename|move|upgrade|delete|edit) th(?:is|ese)",
        ),
        (2, r"(?:^|[.:;] )(?:Do not|Don't|Never) (?:use|call|set|change|add|import|rely|assume)\b"),
        (2, r"(?i)\b(?:on purpose|intentional(?:ly)?|deliberate(?:ly)?|order matters|be careful|work.?around|hack)\b"),
        (2, r"(?i)\bmust (?:not|never|always|match|stay|remain|(?:\w+ ){1,3}(?:before|after|first|last))\b"),
    )
]
_REASON = re.compile(r"(?i)\b(?:because|otherwise|or else|since|so that|would|breaks?)\b")


def warnings(store: Store, files: Sequence[str], fixes: Counter[str]) -> Iterator[str]:
    """Files with the same notice of being generated share one line, and a comment that was copied is given once."""
    chosen = _chosen(store, sorted(files, key=lambda file: (-fixes[file], file.count("/"))))
    generated: dict[str, list[str]] = {}
    found: dict[str, tuple[float, str, tuple[str, int, str]]] = {}
    for file, source in texts(store, chosen):
        if _kind(file) == "script" and not source.startswith("#!"):
            continue
        for start, line, comment in _comments(source, _SYNTAX[_kind(file)]):
            text = " ".join(comment.split())
            if start < _HEAD and _GENERATED.search(text) and "generat" in text.lower():
                generated.setdefault(quoted(comment, 140, _GENERATED.search), []).append(file)
                break
            if (score := _score(text)) and not _LICENCE.search(text):
                found.setdefault(text, (score, file, (file, line, comment)))
    for notice, alike in sorted(generated.items(), key=lambda each: -len(each[1]))[:_MOST_GENERATORS]:
        yield f"{named(alike)} — {notice}"
    for file, line, comment in varied(found.values()):
        yield f"{named([file])}:{line} — {quoted(comment, 320, _strongest(comment).search)}"


def _chosen(store: Store, files: Sequence[str]) -> list[str]:
    chosen: list[str] = []
    room = MOST_BYTES
    for file in files:
        if len(chosen) < MOST_FILES and _kind(file) in _SYNTAX and is_code(file):
            with suppress(OSError):
                if (size := os.path.getsize(store.root / file)) <= min(room, _LARGEST_FILE):
                    chosen.append(file)
                    room -= size
    return chosen


def _kind(file: str) -> str:
    name = file.rpartition("/")[2].lower()
    if "." not in name and name not in _SYNTAX:
        return "script"
    return "cmake" if name == "cmakelists.txt" else name.rpartition(".")[2]


def _comments(source: str, syntax: str) -> Iterator[tuple[int, int, str]]:
    """Yield the offset, line and words of each comment that might warn."""
    line, counted = 1, 0
    for match in re.finditer(syntax, source, re.MULTILINE):
        if match.start() < _HEAD or _HINT.search(match[0].lower()):
            line += source.count("\n", counted, match.start())
            counted = match.start()
            yield counted, line, _MARKS.sub("", match[0])


def _strongest(comment: str) -> re.Pattern[str]:
    return next(pattern for _, pattern in _WARNINGS if pattern.search(" ".join(comment.split())))


def _score(text: str) -> float:
    weights = sorted((weight for weight, pattern in _WARNINGS if pattern.search(text)), reverse=True)
    # A few mild words, such as "Local hack for the order", only label their line.
    if not weights or len(text.split()) < (4 if weights[0] > 2 else 10):
        return 0
    return weights[0] + len(weights[1:]) / 2 + bool(_REASON.search(text))
