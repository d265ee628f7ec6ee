"""Whether an agent has an imported memory already, because its client loads the file that it came from."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from memreplay.clients import known
from memreplay.clients.instruction_files import instruction_file
from memreplay.store.store import Store
from projections import sessions
from projections.citations import split_lines
from projections.memory import Memory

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
        client, found = known.calling(self.store.caller.client or ""), instruction_file(file)
        if not client or not found or found.kind.name not in client.loads:
            return False
        if file.startswith(".../"):
            return file == _PERSONAL and client.name == "claude"
        if found.kind.scoped:
            return not found.folder and self._applies(file, found.kind.name, for_its_file)
        exact = file.endswith(found.kind.name)  # a client reads no other spelling
        if not exact or client.hides(found.kind.name, lambda name: self._text(found.folder + name)):
            return False
        return not found.folder or (client.loads_nested and any(f"{p}/".startswith(found.folder) for p in self.paths))

    def _applies(self, rule: str, kind: str, for_its_file: bool) -> bool:
        """A rule of Cursor's is an .mdc file, and is not loaded unless it says when."""
        if kind == ".cursor/rules" and not rule.endswith(".mdc"):
            return False
        text = self._text(rule)
        if re.search(r"^alwaysApply: *true", text, re.MULTILINE):
            return True
        return for_its_file if re.search(r"^(?:paths:|globs: *\S)", text, re.MULTILINE) else kind == ".claude/rules"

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
