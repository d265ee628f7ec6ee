"""A phrase, and whether a command, a change to a file or an output has it.

A ban is matched exactly. A trigger's words may stand apart on their line, and in any letter case.
"""

import re
from itertools import pairwise

from memreplay.shell import parse, programs
from memreplay.shell.parse import ShellStep
from projections.citations import covers

COMMAND, CODE, OUTPUT = PLACES = ("command", "code", "output")

_HAVE_SHORT_FORMS = ("--force", "--recursive", "--upgrade", "--global", "--all", "--yes", "--write", "--volumes")
_LONGEST_CLUSTER = 4  # of short flags, such as `-rfv`. Their case matters: `git branch -D` is not `-d`.
_PROSE = (".md", ".mdx", ".mdc", ".rst", ".txt", ".adoc")
_NOT_PROSE = ("requirements", "constraints", "CMakeLists")
_SCRIPTS = (".sh", ".bash", ".zsh")
# Strings come first, since they may hold what would open a comment. Of these, only the group is a comment.
_COMMENTS = (
    r"""(?ms)(^[ \t]*r?(?:\"{3}.*?\"{3}|'{3}.*?'{3})"""
    r"""|(?<![^\s{(])/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|(?<!\S)(?://|#+ |#$)[^\n]*"""
    r"""|^[ \t]*(?:--|\*) [^\n]*)|\"{3}.*?\"{3}|"[^"\n]*"|'[^'\n]*'"""
)


class Phrase:
    """`bans` says that it is wrong, not merely that the memory matters there.

    In code it counts only in `files`, and in a command only in `folders`, if it has any. `allowed` are the spellings
    of a banned command that the memory itself offers in its place. A `quoted` one is an error in a pitfall's text.
    """

    def __init__(
        self,
        id: str,
        text: str,
        bans: bool,
        places: list[str],
        files: list[str],
        folders: list[str],
        allowed: list[str],
        quoted: bool = False,
    ) -> None:
        self.id = id
        self.text = text
        self.bans = bans
        self.places = places
        self.files = files
        self.folders = folders
        self.allowed = allowed
        self.quoted = quoted

    def pieces(self) -> list[str]:
        """Return its words without what stands for any text. A call stands for that call with any arguments."""
        text = self.text
        if "(" in text or "<" in text or "..." in text or "…" in text:
            text = re.sub(r"(?<!\S)<[\w -]+>|(?<![\w./])\.\.\.|…", " ", re.sub(r"\((?:\.\.\.|…)?\)", "(", text))
        return text.split()


def tokens(text: str) -> set[str]:
    """Return the runs of ASCII letters and digits, in lower case. The index files each phrase under one of its own."""
    return set(text.lower().encode("ascii", "replace").translate(_ONLY_TOKENS).decode().split())


_ONLY_TOKENS = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))


def command_tokens(steps: list[ShellStep]) -> set[str]:
    """Return the tokens by which to look up the phrases that these steps may have."""
    runs = [
        run
        for step in steps
        for run in [step.words, [step.target], *_runs(step), [_code_of(step, programs.INTERPRETERS)]]
    ]
    return tokens(" ".join(word for run in runs for word in run))


def keys_of(phrase: Phrase) -> set[str]:
    """Return the tokens to file it under. A command has a second spelling, and its flags have short forms."""
    pieces = phrase.pieces()
    spellings = [
        pieces,
        *(programs.spelled_out(run) for run in programs.layers(pieces)[:1] if COMMAND in phrase.places),
    ]
    plain = ([word for word in words if word[:1] != "-" and "*" not in word] or words for words in spellings)
    return {max(sorted(tokens(" ".join(words))), key=len, default="") for words in plain}


def in_command(phrase: Phrase, steps: list[ShellStep]) -> bool:
    """Quoted text, such as a commit message, is not run. What an interpreter or a database is given is code."""
    if COMMAND in phrase.places:
        wanted = parse.steps(" ".join(phrase.pieces()))
        live = [step for step in steps if not any(_is_spelled(step, each) for each in phrase.allowed)]
        if wanted and all(any(_does(step, each) for step in live) for each in wanted):
            return True
        acting = [] if phrase.bans else [step for step in steps if not programs.only_looks(step.words)]
        lines = [" ".join(word for word in [*step.words, step.target] if " " not in word) for step in acting]
        if any(_count(phrase, line) for line in lines):
            return True
    runners = programs.INTERPRETERS if CODE in phrase.places and not phrase.files else programs.DATABASES
    is_run = COMMAND in phrase.places or runners is programs.INTERPRETERS
    queries = (_code_of(step, programs.DATABASES) for step in steps)  # SQL is the same in any letter case
    codes = [*(_code_of(step, runners) for step in steps), *(each.upper() for each in queries)]
    return is_run and any(_count_in_code(phrase, code) for code in codes if code)


def in_change(phrase: Phrase, path: str, before: str, after: str) -> bool:
    """Whether a file's new text has it more often than the old. Prose and comments are not code."""
    if path.endswith(_SCRIPTS) and COMMAND in phrase.places and _is_within(phrase, path):
        return in_command(phrase, parse.steps(after)) and not in_command(phrase, parse.steps(before))
    count = _count if _is_prose(path) else _count_in_code
    return is_code(phrase, path) and count(phrase, after) > count(phrase, before)


def is_code(phrase: Phrase, path: str) -> bool:
    """Whether it counts in this file. In prose it does only if its memory cites prose."""
    may_count = not _is_prose(path) or any(map(_is_prose, phrase.files))
    return CODE in phrase.places and may_count and _is_within(phrase, path)


def in_search(phrase: Phrase, steps: list[ShellStep]) -> bool:
    """An agent that searches for a phrase is about to work on it."""
    patterns = (word.replace("\\", "") for step in steps if programs.searches(step.words) for word in step.words[1:])
    return not phrase.quoted and any(_count(phrase, pattern) for pattern in patterns)


def in_output(phrase: Phrase, output: str) -> bool:
    """A quoted error may be broken over lines, as terminals and loggers do."""
    if not phrase.quoted:
        return OUTPUT in phrase.places and bool(_count(phrase, output))
    parts = (" ".join(re.findall(r"\w+", part)) for part in re.split(r"…|\.\.\.", phrase.text.lower()))
    return _in_order(" ".join(re.findall(r"\w+", output.lower())), [part for part in parts if part])


def _is_within(phrase: Phrase, path: str) -> bool:
    return not phrase.files or any(covers(cited, path) for cited in phrase.files)


def _is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE) and not path.rpartition("/")[2].startswith(_NOT_PROSE)


def _runs(step: ShellStep) -> list[list[str]]:
    """A script that is run by its path is also run by its interpreter."""
    layers = programs.layers(step.words)
    scripts = ((programs.INTERPRETER_OF.get(run[0].rpartition(".")[2]), run) for run in layers if "/" in run[0])
    return [*map(programs.spelled_out, layers), *([program, *run] for program, run in scripts if program)]


def _code_of(step: ShellStep, among: frozenset[str]) -> str:
    """Return the code that one of these programs is given: quoted among its arguments, or on its input."""
    run = next((run for run in _runs(step) if run[0] in among), [])
    given = [word for flag, word in pairwise(run) if flag in ("-c", "-e") or run[0] in programs.DATABASES]
    return "\n".join([*given, step.input]) if run else ""


def _is_spelled(step: ShellStep, spelling: str) -> bool:
    program, *words = spelling.split()
    return any(run[0] == program and set(words) <= set(run) for run in programs.layers(step.words))


def _does(step: ShellStep, wanted: ShellStep) -> bool:
    """`git stash` is not in `git stash list`, which only looks; but what only looks can be banned itself."""
    if (wanted.then == "|" and step.then != "|") or (wanted.target and not _is_same(step.target, wanted.target)):
        return False
    bans_an_act = wanted.words and (wanted.words[0][:1] == "-" or not programs.only_looks(wanted.words))
    if bans_an_act and programs.only_looks(step.words):
        return False
    if not all(word in step.words for word in wanted.words if programs.is_assignment(word)):
        return False
    if not (words := [word for word in wanted.words if not programs.is_assignment(word)]):
        return True
    if words[0][:1] == "-":
        return _has_arguments(step.words, words, anywhere=True)
    program, *arguments = programs.spelled_out(words)
    return any(
        run[0] == program and _has_arguments(run[1:], arguments, anywhere=program in programs.TASK_LISTS)
        for run in _runs(step)
    )


def _has_arguments(given: list[str], wanted: list[str], *, anywhere: bool) -> bool:
    """Flags may stand anywhere, and the other words in order. A first plain word is the subcommand."""
    given, wanted = ([p for w in ws for p in (w.split("=", 1) if w[:2] == "--" else [w])] for ws in (given, wanted))
    flags = {flag for word in given if word[:1] == "-" for flag in _flags(word)}
    for word in wanted:
        if word[:1] == "-" and (flags.isdisjoint(_flags(word)) if word in _HAVE_SHORT_FORMS else _flags(word) - flags):
            return False
    if wanted and wanted[0].replace("-", "").replace(":", "").isalpha() and wanted[0][0] != "-" and not anywhere:
        before = given[: given.index(wanted[0])] if wanted[0] in given else []
        if any(word[:1] != "-" and last[:1] != "-" for last, word in pairwise(["", *before])):
            return False
    rest = iter(given)
    named = [each for at, each in enumerate(wanted, start=1) if each[:1] != "-" and (each != "*" or at == len(wanted))]
    return all(any(_is_same(word, each) for word in rest) for each in named)


def _is_same(word: str, wanted: str) -> bool:
    """A path or an address is also found inside a longer one, and `*` in a name stands for any text."""
    word, wanted = (each.removeprefix("./").rstrip("/") or each for each in (word, wanted))
    if "*" in wanted[:200] and wanted.strip("*/") and "/" not in wanted:
        return word == wanted or covers(wanted, word)
    if "." in wanted[1:-1] or "/" in wanted[1:]:
        return f"{word}/".startswith(f"{wanted}/") or f"/{wanted}/" in f"{word}/"
    return word in (wanted, f"HEAD:{wanted}")


def _flags(word: str) -> set[str]:
    """`-rf` is `-r` and `-f`. A few long flags have the same short form in nearly every program that has them."""
    if word in _HAVE_SHORT_FORMS:
        return {word[1:3], word[1:3].upper()} if word in ("--all", "--upgrade") else {word[1:3]}
    is_cluster = word[1:].isalpha() and len(word) <= _LONGEST_CLUSTER + 1
    return {f"-{letter}" for letter in word[1:].replace("R", "r")} if is_cluster else {word}


def _count_in_code(phrase: Phrase, text: str) -> int:
    """A comment counts only for a directive, such as `@ts-ignore` or `noqa`, which opens it and is no sentence."""
    if not (count := _count(phrase, text)) or phrase.text.startswith(("#", "//", "/*", "<!--")):
        return count

    def without_comment(found: re.Match[str]) -> str:
        if not found[1]:  # a string. An ordinary word in a sentence there is prose.
            return " " if phrase.text.isalpha() and phrase.text.islower() and " " in found[0] else found[0]
        said = found[1].lstrip(' \t#/*<!-"')
        is_marked = (any(sign in phrase.text for sign in "-:@") and "::" not in phrase.text) or phrase.text.isupper()
        is_directive = said.startswith(phrase.text) and (is_marked or said[len(phrase.text) :][:1] in ":[")
        return phrase.text if is_directive else " "

    return _count(phrase, re.sub(_COMMENTS, without_comment, text))


def _count(phrase: Phrase, text: str) -> int:
    """Count the lines that have it. A ban of one word keeps its letter case, since `any` is not `Any`."""
    if not (pieces := phrase.pieces()):
        return 0
    if not (phrase.bans and len(pieces) == 1):
        pieces, text = [piece.lower() for piece in pieces], text.lower()
    lines = [line for line in text.split("\n") if pieces[0] in line] if all(map(text.__contains__, pieces)) else []
    if phrase.bans and "…" not in phrase.text and "..." not in phrase.text and "<" not in phrase.text:
        pieces = [" ".join(pieces)]
    return sum(_in_order(" ".join(line.split()), pieces) for line in lines)


def _in_order(line: str, pieces: list[str]) -> bool:
    """A piece is not found inside a longer name."""
    at = 0
    for piece in pieces:
        while (at := line.find(piece, at)) >= 0:
            end = at + len(piece)
            if not (_joins(line[at - 1 : at], piece[0]) or _joins(piece[-1], line[end : end + 1])):
                break
            at += 1
        else:
            return False
        at = end
    return bool(pieces)


def _joins(left: str, right: str) -> bool:
    """Scripts that are written without spaces have no such edges, so only ASCII counts."""
    return all(char.isascii() and (char.isalnum() or char == "_") for char in (left, right))
