"""Whether an agent has an imported memory already, because its client loads the file that it came from."""

import functools
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from memreplay.store.store import Store
from projections import sessions
from projections.citations import split_lines
from projections.memory import Memory

# By client: the files that load for work in their folder or below it, and the folder of rules.
_INSTRUCTIONS = {
    "claude-code": r"(?P<folder>.*?/)??(?:(?:\.claude/)?CLAUDE\.md|CLAUDE\.local\.md|AGENTS\.md)",
    "cursor": r"(?P<folder>.*/)?AGENTS\.md|\.cursorrules",
}
_RULES = {"claude-code": r"\.claude/rules/.*\.md", "cursor": r"\.cursor/rules/.*\.mdc"}
_PERSONAL = ".../.claude/CLAUDE.md"  # the origin of the user's own file, which is outside every project
_LARGEST_FILE = 2**20
_STILL_THERE = 0.8  # an import rewords a little, to make a title stand alone


class LoadedFiles:
    """`paths` are where the agent works, from the root: its folder, and the file that it has just touched."""

    def __init__(self, store: Store, paths: Sequence[str]) -> None:
        self.store = store
        self.paths = paths
        self._words_in = functools.cache(lambda file: _words(self._text(file)))

    def hold(self, memory: Memory, *, for_its_file: bool = False) -> bool:
        """People trim a file once it is imported, so it must still say what the memory does."""
        file = split_lines(memory.origin)[0]
        if memory.source.via != "import" or not self._loads(file, for_its_file):
            return False
        words = _words(f"{memory.title} {memory.body}")
        return len(words & self._words_in(file)) >= _STILL_THERE * len(words) and memory.id not in self._edited

    @functools.cached_property
    def _edited(self) -> set[str]:
        return self.store.read(sessions.edited_since_import)

    def _loads(self, file: str, for_its_file: bool) -> bool:
        client = self.store.caller.client or ""
        if client not in _RULES or file.startswith(".../"):
            return client == "claude-code" and file == _PERSONAL
        if re.fullmatch(_RULES[client], file):
            text = self._text(file)
            if re.search(r"^alwaysApply: *true", text, re.MULTILINE):
                return True
            by_path = re.search(r"^(?:paths:|globs: *\S)", text, re.MULTILINE)
            return for_its_file if by_path else client == "claude-code"
        if not (match := re.fullmatch(_INSTRUCTIONS[client], file)):
            return False
        folder = match["folder"] or ""
        if client == "claude-code" and posixpath.basename(file) == "AGENTS.md":
            own = self._text(f"{folder}CLAUDE.md") + self._text(f"{folder}.claude/CLAUDE.md")
            if own and not re.search(r"@(?:\.{1,2}/)?AGENTS\.md", own):
                return False
        return any(f"{path}/".startswith(folder) for path in self.paths)

    def _text(self, file: str) -> str:
        try:
            path = Path.home() / ".claude/CLAUDE.md" if file == _PERSONAL else (self.store.root / file).resolve()
            if not path.is_file() or not (file == _PERSONAL or path.is_relative_to(self.store.root)):
                return ""
            with path.open(encoding="utf-8-sig", errors="replace") as stream:
                return stream.read(_LARGEST_FILE)
        except (OSError, ValueError, RuntimeError):
            return ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
