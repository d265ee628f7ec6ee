"""The files that the brief may speak of."""

import io
import re
from collections.abc import Iterator, Sequence

from eventlog import git
from memreplay.store.store import Store

_FOREIGN = re.compile(
    r"(?i)(?:^|/)(?:\.mem|vendor(?:ed)?|_vendor|third.?party|node_modules|site-packages|dist)/|\.min\."
)
_BESIDE_THE_CODE = re.compile(
    r"(?i)(?:^|/)(?:tests?|testing|__tests__|spec|testdata|fixtures|docs?|examples?|\.changeset)/"
    r"|(?:^|/)(?:test_[^/]*|(?:change(?:s|log)|news|release.notes|history)(?:\.txt)?)$|[._](?:test|spec)\.\w+$"
    r"|\.(?:md|rst|lock|sum|snap)$|-lock\.\w+$"
)


def own_files(store: Store) -> list[str]:
    """Leave out other people's code, and what git ignores, which may be private."""
    files = git.unignored(store.root) if store.worktree.has_git() else store.worktree.files()
    return sorted({file for file in files if not _FOREIGN.search(file)})


def texts(store: Store, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    for file, content in zip(files, store.worktree.read(files), strict=True):
        yield file, io.TextIOWrapper(io.BytesIO(content or b""), "utf-8-sig", "replace").read()


def is_code(file: str) -> bool:
    """Tests, documents and lock files change along with every fix, and are seldom where the fault was."""
    return not _BESIDE_THE_CODE.search(file)


def is_product(file: str) -> bool:
    """What goes wrong in CI's own files is mostly a runner or a pinned version, and soon passes."""
    return is_code(file) and not file.startswith(".")
