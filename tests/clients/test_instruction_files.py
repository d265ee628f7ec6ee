import pytest

from memreplay.clients import known
from memreplay.clients.instruction_files import KINDS, instruction_file


@pytest.mark.parametrize(
    ("path", "kind", "folder"),
    [
        ("AGENTS.md", "AGENTS.md", ""),
        ("api/v2/agents.MD", "AGENTS.md", "api/v2/"),
        ("AGENTS.override.md", "AGENTS.override.md", ""),
        ("web/.claude/CLAUDE.md", "CLAUDE.md", "web/"),
        ("CLAUDE.local.md", "CLAUDE.local.md", ""),
        (".claude/rules/db/AGENTS.md", ".claude/rules", ""),
        ("web/.cursor/rules/style.mdc", ".cursor/rules", "web/"),
        (".github/copilot-instructions.md", ".github/copilot-instructions.md", ""),
        (".github/instructions/py.instructions.md", ".github/instructions", ""),
        (".cursorrules", ".cursorrules", ""),
        ("docs/api.rules.md", "*.rules.md", "docs/"),
    ],
)
def test_a_file_of_instructions_has_a_kind_and_governs_a_folder(path, kind, folder):
    found = instruction_file(path)
    assert (found.kind.name, found.folder) == (kind, folder)


@pytest.mark.parametrize("path", ["README.md", "myagents.md", "AGENTS.md/x.py", ".claude/skills/mem/SKILL.md", ""])
def test_other_files_are_none(path):
    assert instruction_file(path) is None


def test_clients_load_only_kinds_that_exist():
    assert {name for client in known.CLIENTS.values() for name in client.loads} <= {kind.name for kind in KINDS}
