"""The folder on disk. A clone is untrusted, so no symbolic link is read or written through."""

import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from eventlog.errors import StorageError, trying_to
from eventlog.logs import content_of
from eventlog.progress import tracked
from memreplay.folder.layout import ALWAYS, FOLDER, Texts, id_in
from memreplay.store.atomic import patiently, write_whole
from memreplay.store.places import MARKER
from memreplay.store.store import MAX_BYTES, Store
from projections.vectors import text_hash

# It says that the folder was made. It also keeps git from taking an emptied `always` for a renamed one.
KEEP = f"{ALWAYS}/.gitkeep"
NOTES = "filed"

_README = """\
# Project memory

This is what the project's people and coding agents have learned. It is kept by memreplay, whose command is `mem`.

- `memories/` has a Markdown file for each memory. Those in `memories/always/` hold for every task. Grep the
  rest for your subject and your files.
- `log/` has the history from which those files are written. Never edit it.

To propose a memory, add a file to `memories/` with a heading that states the lesson, and some text. Front matter can
give it `files`, `forbids` and `triggers`. You can also edit or delete a file. It takes effect when it is committed in a
clone that has mem, or by `mem import .mem/memories`.
"""
SCAFFOLD = {
    f"{MARKER}/README.md": _README,
    f"{MARKER}/.ignore": "# Keeps ripgrep and the tools built on it to the Markdown.\n/log/\n",
    f"{MARKER}/.npmignore": "# Keeps the memory out of npm packages.\n*\n",
    f"{MARKER}/.prettierrc": "# Keeps prettier away from the files that mem writes.\nrequirePragma: true\n",
    KEEP: "",  # last, so that a folder that was half made is made again
}


def is_kept(store: Store) -> bool:
    """Whether the project has the folder and wants it."""
    return not store.commit and store.config.folder and os.path.lexists(store.root / KEEP) and not link(store)


def is_lacking(store: Store) -> bool:
    """Whether the folder is still to be made."""
    return not store.commit and store.config.folder and not is_kept(store) and not link(store)


def link(store: Store) -> str | None:
    """Return the folder that is a symbolic link, if one is."""
    return next((folder for folder in (MARKER, FOLDER, ALWAYS) if os.path.islink(store.root / folder)), None)


def listing(store: Store) -> list[str]:
    """Return the path of each Markdown file. A README is about the folder, and a dot marks an editor's own file."""
    found = []
    for parent, folders, names in () if link(store) else os.walk(store.root / FOLDER):
        folders[:] = [name for name in folders if name[0] != "."]
        inside = Path(parent).relative_to(store.root).as_posix()
        found += [f"{inside}/{name}" for name in names if name.lower().endswith(".md") and name[0] != "."]
    return sorted(path for path in found if path.lower() != f"{FOLDER}/readme.md")


def is_touched(store: Store, path: str, since: float) -> bool:
    """A move changes only a file's ctime, and on Windows an edit changes only its mtime."""
    with suppress(OSError):
        stat = os.lstat(_full(store, path))
        return max(stat.st_mtime, stat.st_ctime) >= since
    return True


def read(store: Store, paths: Iterable[str]) -> dict[str, str | None]:
    """Return the text of those that exist, or None for what is not a plain file of UTF-8."""
    texts: dict[str, str | None] = {}
    for path in tracked("Reading the folder", list(paths)):
        try:
            status = os.lstat(full := _full(store, path))
        except (OSError, ValueError):
            continue
        texts[path] = None
        with suppress(OSError, UnicodeError):
            if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES:
                text = content_of(full, status.st_size).decode().removeprefix("\ufeff")
                texts[path] = text.replace("\r\n", "\n").replace("\r", "\n")
    return texts


def write(store: Store, texts: Texts) -> None:
    """None removes a file. Those go first: where letter case does not count, two of the names may be one file."""
    with trying_to(f"write in {FOLDER}", "Fix that, and run `mem replay`."):
        for path, text in tracked("Writing the folder", sorted(texts.items(), key=lambda pair: pair[1] is not None)):
            if text is None:
                with suppress(FileNotFoundError):
                    patiently(os.remove, _full(store, path))
            else:
                write_whole(_full(store, path), text.encode())
    note(store, [text for path, text in texts.items() if text and id_in(path)], written=True)


def note(store: Store, texts: Collection[str], written: bool) -> None:
    """Note privately that mem wrote or removed the files with these texts.

    Git cannot say that a file was deleted before its first commit, nor that `git clean` took the event behind one.
    """
    if texts:
        with suppress(StorageError):
            store.places.put_ids(NOTES, map(text_hash, texts), present=written)


def _full(store: Store, path: str) -> str:
    """A name is UTF-8 in every clone, whatever the locale."""
    return f"{store.root}/{os.fsdecode(path.encode(errors='surrogateescape'))}"
