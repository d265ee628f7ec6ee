"""Finding the commands in prose: in a line, a shell block or a table."""

import re
from typing import NamedTuple

from memreplay.importing import wording

_CODE = r"`[^`]+`"
_ASIDE = r" \((?:`[^`]*`|[^()`])*\)"
_CHOICE = rf"(?P<commands>{_CODE}(?:(?:{_ASIDE})?(?:,? or|,? and| /|,| \(or) {_CODE}\)?){{0,4}})"
_REMARK = rf"(?P<remark>(?:{_ASIDE})?(?:,? (?:[–—#-]+|to|for|from|in|which) .*|[,;] .*)?)"
_LABELLED = re.compile(rf"(?P<label>[^`]{{1,80}}?)(?:[:：]| [–—-]| with| using| via)(?: [Rr]un)? ?{_CHOICE}{_REMARK}")
_EXPLAINED = re.compile(
    rf"(?:[Rr]un )?{_CHOICE}(?P<remark>{_ASIDE})?(?: ?(?:[:：–—#→-]+|to) "
    r"| (?=(?:run|build|check|start|format|lint|generate|install)s ))(?P<label>.+)"
)
_BARE = re.compile(rf"(?:[Rr]un )?{_CHOICE}(?P<label>)(?P<remark>{_ASIDE})?")
_PROGRAMS = re.compile(
    r"(?:cd [\w./-]+ && )?(?:[A-Z_]+=\S* +)*"
    r"(?:(?:\./\S+|(?:[\w.-]+/)*bin/[\w.-]+|(?:[\w.-]+/)+[\w-]+\.(?:sh|nu|ps1)|scripts?/[\w-]+"
    r"|make|pytest|tox|nox|mypy|pyright|rake|rspec|rubocop|ctest|tsc|yarn)(?: |$)"
    r"|(?:npm|npx|pnpm|bunx?|deno|node|just|task|cargo|go|zig|uvx?|pip3?|poetry|ruff|python3?|docker|git|gh|mvn|gradle"
    r"|dotnet|bundle|rails|mix|composer|php|swift|cmake|bazel|flutter|terraform|kubectl|prettier|eslint|pre-commit"
    r"|bash|sh|docker-compose|hatch|pdm|black|flake8|golangci-lint|jest|vitest|turbo|nx|mise|dart|sbt) )"
)
_TASK = re.compile(r"\b(?:build|tests?|lint\w*|format\w*|run|install|deploy|start|check\w*)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<[\w ./-]+>|(?<!/)\.\.\.|\[--")
_WARNING = re.compile(r"(?i)\b(?:avoid|not|don.t|bad|wrong|never|deprecated|broken|forbidden)\b")
_WARNED_OFF = re.compile(
    r"(?i)\b(?:never|do not|don.t|avoid)(?: run| use)?(?: this\b| it\b|\W*$|[).,;])|\b(?:deprecated|broken|forbidden)\b"
)
_SHELL_FENCE = re.compile(
    r"\s*(?:`{3,}|~{3,}) ?(?:(?:bash|sh|shell|zsh|console|shell-session)(?: [^\n]*)?)?\n(.*)\n\s*[`~]{3,}", re.DOTALL
)


class Command(NamedTuple):
    text: str
    purpose: str
    folder: str = ""


class Listed(NamedTuple):
    """`whole` says that the commands and their purposes are all there is to the text."""

    commands: list[Command]
    whole: bool


def in_line(markdown: str) -> Listed:
    """Return the commands that a text opens with: one or its alternatives, with a label or a remark."""
    first, *more = wording.sentences(markdown) or [""]
    text = re.sub(r"\A[^\w`]+", "", wording.without_stop(first))
    match = _BARE.fullmatch(text) or _LABELLED.fullmatch(text) or _EXPLAINED.fullmatch(text)
    if not match or wording.is_crossed_out(first):
        return Listed([], False)
    label, remark = match["label"], match["remark"] or ""
    if _WARNING.search(label) or _WARNED_OFF.search(remark) or wording.rule_type(label) == "constraint":
        return Listed([], False)
    offered = re.findall(rf"`([^`]+)`((?! \(or `){_ASIDE})?", match["commands"])
    # A remark after the last of several, each with its own, is about that one alone.
    own = any(aside for _, aside in offered)
    found = [
        Command(command, f"{label}{aside if aside or (own and at < len(offered)) else remark}")
        for at, (command, aside) in enumerate(offered, start=1)
        if _is_command(command, label) and not _WARNED_OFF.search(aside)
    ]
    found = [each._replace(purpose=re.sub(r"^ \((.*)\)$", r"\1", each.purpose)) for each in found]
    return Listed(found, len(found) == len(offered) and not more)


def in_fence(fence: str, is_menu: bool) -> Listed:
    """Return the commands of a shell block. Several without a comment are steps, unless the block `is_menu`."""
    match = _SHELL_FENCE.fullmatch(fence)
    lines = [line.strip() for line in joined_lines(match[1]).split("\n")] if match else []
    has_prompts = any(line.startswith("$ ") for line in lines)
    found: list[Command] = []
    above: list[str] = []
    folder, whole, used = "", True, True
    for line in lines:
        if not line or line.startswith("#"):
            above = [*([] if used else above), *filter(None, [line.lstrip("# ")])]
            used = not above
            continue
        command, *remark = re.split(r"(?<!\s)\s+# +(?=[^\"]*$)", line.removeprefix("$ "), maxsplit=1)
        purpose = ": ".join([*above, *remark])
        used = True
        if re.fullmatch(r"cd \w[\w/-]*", command) and not folder and "git clone" not in fence:
            folder, whole = command[3:], False
        elif re.match(r"(?:cd|pushd|for|if|while) (?!.*&&)|.*<<", command) and "git clone" not in fence:
            whole = False
            break  # where, and whether, the rest runs is no longer plain
        elif (has_prompts and line[0] != "$") or not _is_command(command, "") or _is_warned(purpose):
            whole = False
        else:
            found.append(Command(command, purpose, folder))
    explained = is_menu or (len(found) == 1 and whole) or any(command.purpose for command in found)
    return Listed(found, whole and used) if explained else Listed([], False)


def in_table(table: str) -> Listed:
    """Return the commands of the rows that have one as a cell. The other cells are its purpose."""
    rows = [re.split(r"(?<!\\)\|", row.strip().strip("|")) for row in table.split("\n")[2:]]
    found = []
    for row in rows:
        cells = [wording.opening(cell.strip()) for cell in row]
        codes = [cell for cell in cells if re.fullmatch(_CODE, cell) and _is_command(cell[1:-1], "")]
        purpose = ": ".join(cell for cell in cells if cell and cell not in codes)
        if len(codes) == 1 and not _is_warned(purpose):
            found.append(Command(codes[0][1:-1].replace("\\|", "|"), purpose))
    if _is_warned(table.partition("\n")[0]) or re.search(r"(?i)\binstead\b", table.partition("\n")[0]):
        return Listed([], False)
    return Listed(found, len(found) == len(rows) and "](" not in table)


def joined_lines(script: str) -> str:
    """Return a script with each command that a backslash continues on one line."""
    return re.sub(r"(?<![ \t])[ \t]*\\\n\s*", " ", script)


def _is_command(command: str, label: str) -> bool:
    has_arguments = re.match(r"[a-z][\w./-]* +[\w.-]", command) and "(" not in command
    is_known = _PROGRAMS.match(command) or (has_arguments and _TASK.search(label))
    return bool(is_known) and len(command) <= 200 and not _PLACEHOLDER.search(command)


def _is_warned(remark: str) -> bool:
    is_example = re.match(r"(?i)\W*(?:bad|wrong|incorrect|not)\b", remark)
    return bool(is_example or _WARNED_OFF.search(remark)) or wording.forbids(remark) or wording.is_crossed_out(remark)
