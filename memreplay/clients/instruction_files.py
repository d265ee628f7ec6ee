"""Which files hold instructions or rules for agents. Each client's module names the kinds that it loads."""

import re
from typing import NamedTuple


class Kind(NamedTuple):
    """`pattern` matches a path from the folder that the file governs, in any letter case.

    A `private` file is one person's. A `scoped` one has front matter that says where it applies.
    """

    name: str
    pattern: str
    private: bool = False
    scoped: bool = False


KINDS = (
    Kind(".claude/rules", r"\.claude/rules/.*\.md", scoped=True),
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
    Kind(".github/copilot-instructions.md", r"(?:\.github/)?copilot-instructions\.md"),
    Kind("*.rules.md", r"[^/]*(?:\.rules|规则|規則)\.md"),
)

_ANY = re.compile(f"(.*?/)??(?:{'|'.join(f'({kind.pattern})' for kind in KINDS)})", re.IGNORECASE)


class InstructionFile(NamedTuple):
    """`folder` is the one that it governs: empty for the top, and otherwise ending in a slash."""

    kind: Kind
    folder: str


def instruction_file(path: str) -> InstructionFile | None:
    """Say whether a path, with forward slashes, is a file of instructions or rules, and which."""
    found = _ANY.fullmatch(path)
    return InstructionFile(KINDS[found.lastindex - 2], found[1] or "") if found and found.lastindex else None
