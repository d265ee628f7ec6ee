"""Which files hold instructions or rules for agents. `known.py` names the kinds that each client loads."""

import re
from typing import NamedTuple


class Kind(NamedTuple):
    """`pattern` matches a path from the folder that the file governs, in any letter case.

    A `private` file is one person's. A `scoped` one has front matter that says where it applies, and one that
    is `eager` applies everywhere unless it says otherwise.
    """

    name: str
    pattern: str
    private: bool = False
    scoped: bool = False
    eager: bool = False


KINDS = (
    Kind(".claude/rules", r"\.claude/rules/.*\.md", scoped=True, eager=True),
    Kind(".clinerules", r"\.clinerules(?:/(?!workflows/|skills/).*\.md)?", scoped=True, eager=True),
    Kind(".kiro/steering", r"\.kiro/steering/.*\.md", scoped=True, eager=True),
    Kind(".windsurf/rules", r"\.windsurf/rules/.*\.md", scoped=True),
    Kind(".cursor/rules", r"\.cursor/rules/.*\.mdc?", scoped=True),
    Kind(".github/instructions", r"\.github/instructions/.*\.instructions\.md", scoped=True),
    Kind("AGENTS.md", r"agents\.md"),
    Kind("AGENTS.override.md", r"agents\.override\.md"),
    Kind("AGENTS.local.md", r"agents\.local\.md", private=True),
    Kind("CLAUDE.md", r"(?:\.claude/)?claude(?:\.override)?\.md"),
    Kind("CLAUDE.local.md", r"claude\.local\.md", private=True),
    Kind("GEMINI.md", r"gemini(?:\.override)?\.md"),
    Kind("GEMINI.local.md", r"gemini\.local\.md", private=True),
    Kind(".cursorrules", r"\.cursorrules"),
    Kind(".windsurfrules", r"\.windsurfrules"),
    Kind(".github/copilot-instructions.md", r"(?:\.github/)?copilot-instructions\.md"),
    Kind("*.rules.md", r"[^/]*(?:\.rules|规则|規則)\.md"),
)
EVERY_FILE = ["**"]

_HEADER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
# Cursor's `alwaysApply`, Windsurf's `trigger` and Kiro's `inclusion`.
_MODE = re.compile(r"""(?im)^(?:alwaysApply: *["']?(?=true)|(?:trigger|inclusion): *["']?)(\w+)""")
_GLOBS = re.compile(r"(?im)^(?:globs|paths|applyTo|fileMatchPattern):(.*(?:\n[ \t\]-].*)*)")
_ANY = f"(?i)(.*?/)??(?:{'|'.join(f'({kind.pattern})' for kind in KINDS)})"


class InstructionFile(NamedTuple):
    """`folder` is the one that it governs: empty for the top, and otherwise ending in a slash."""

    kind: Kind
    folder: str


def instruction_file(path: str) -> InstructionFile | None:
    """Say whether a path, with forward slashes, is a file of instructions or rules, and which."""
    found = re.fullmatch(_ANY, path)
    return InstructionFile(KINDS[found.lastindex - 2], found[1] or "") if found and found.lastindex else None


def applies_to(kind: Kind | None, text: str) -> list[str]:
    """Return the globs for which a client loads a rule file: `EVERY_FILE`, some, or none if it waits to be asked.

    The front matter is not read as YAML, since clients take `globs: *.rs`, which is none.
    """
    if kind and not kind.scoped:
        return EVERY_FILE
    header = found[1] if (found := _HEADER.match(text)) else ""
    mode = found[1].lower() if (found := _MODE.search(header)) else ""
    listed = (re.sub(r"(?s)\A\[(.*)\]\Z", r"\1", re.sub(r" #.*", "", each).strip()) for each in _GLOBS.findall(header))
    items = (item for each in listed for item in re.split(r"\n|,(?![^{}]{0,200}\})", each))
    globs = [item.strip().removeprefix("- ").strip("\"' ").removeprefix("./").lstrip("/") for item in items]
    globs = [glob for glob in globs if glob not in ("", "null", "~")]
    is_default = kind and kind.eager and not (mode or globs)
    return EVERY_FILE if is_default or mode in ("true", "always", "always_on") or {"**", "**/*"} & {*globs} else globs
