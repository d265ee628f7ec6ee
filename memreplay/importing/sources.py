"""The files to import, named the same way on every machine, and the records that readers find in them."""

import functools
import hashlib
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from eventlog import git
from eventlog.errors import InvalidInputError, MemError, StorageError
from eventlog.events import Problem
from memreplay.staleness.source_file import MAX_BYTES
from memreplay.text.secrets import redact
from memreplay.values.choices import moment
from memreplay.values.fields import MAX_TITLE, relative_path

_SUFFIXES = (".md", ".markdown", ".mdc", ".json", ".jsonl", ".ndjson", ".cursorrules", ".windsurfrules", ".clinerules")
_MAX_JSON_BYTES = 256 * 2**20
_OF_TOOLS = {".git", ".mem", ".venv", ".tox", ".trash", ".obsidian"}


class Record(msgspec.Struct, gc=False):
    """One memory as a source has it, not yet checked. It names other records by their keys.

    `lines` are those of the file whose change would make the memory stale. One that comes from mem itself has a `scope`
    and an `id`. `state` has the values that no caller may give, such as those that hide it.
    """

    line: int
    fields: dict[str, Any]
    key: str | None = None
    created: str | datetime | None = None
    related: Sequence[str] = ()
    successor: str | None = None
    predecessors: Sequence[str] = ()
    lines: Sequence[int] = ()
    scope: str = ""
    id: str | None = None
    state: dict[str, Any] = {}


def key(kind: str, name: str) -> str:
    """Return the key for a thing that its source names. It is readable, unless the name is unfit to store."""
    readable = f"{kind}:{name}"
    fit = len(readable) < MAX_TITLE - 20 and readable.isprintable() and not redact(readable)[1]
    return readable.strip() if fit else hashed_key(kind, name)


def hashed_key(kind: str, *parts: str) -> str:
    """Return the key for a thing that has only its text, however that is wrapped."""
    text = unicodedata.normalize("NFC", "\0".join(" ".join(part.split()) for part in parts))
    return f"{kind}:{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"


class SourceFile:
    """A file, and what was read from it. `folder` is the one that the user named, if they did not name the file."""

    def __init__(self, root: Path, path: Path, folder: Path | None = None, format: str = "") -> None:
        self.root = root
        self.path = path
        self.folder = folder
        self.format = format
        self.inside = path.is_relative_to(root)
        self.place = (path.relative_to(root) if self.inside else path).as_posix()
        # What the log calls it. A full path would differ between teammates, and tell where one keeps their files.
        depth = len(path.parts) - len(folder.parts) if folder else 0
        name = self.place if self.inside else "/".join(["...", *path.parts[1:][-max(depth, 2) :]])
        self.name = redact(name.encode(errors="replace").decode())[0]
        self.shown = self.name if self.inside else str(path).encode(errors="replace").decode()  # in a message
        self.records: list[Record] = []
        self.includes: list[SourceFile] = []
        self.problems: list[Problem] = []

    def report(self, line: int, cause: str) -> None:
        self.problems.append(Problem(self.shown, line, cause))

    @property
    def is_document(self) -> bool:
        """Whether it was read, and is the whole truth about its memories. A line of data says only what it says."""
        return self.format not in ("", "jsonl", "markdown")

    @property
    def group(self) -> str:
        """The folders between the one that the user named and the file."""
        top = self.folder if self.folder and self.path.is_relative_to(self.folder) else self.path.parent
        return "/".join(self.path.relative_to(top).parts[:-1])

    @property
    def is_json(self) -> bool:
        return self.path.suffix.lower() in (".json", ".jsonl", ".ndjson")

    @functools.cached_property
    def text(self) -> str:
        if self.inside and not Path(os.path.realpath(self.path)).is_relative_to(self.root):
            raise InvalidInputError("It is a symbolic link out of the project.", "Name the file that it leads to.")
        limit = _MAX_JSON_BYTES if self.is_json else MAX_BYTES
        try:
            if self.path.stat().st_size > limit:
                raise InvalidInputError(f"It is larger than {limit >> 20} MiB.", "Split it into smaller files.")
            text = self.path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise StorageError(f"Cannot read it: {error.strerror}.", "Check the file.") from error
        except UnicodeDecodeError:
            text = "\0"
        # UTF-16 without its mark can decode, with NULs inside its first line. Any other is part of the text.
        if re.match(r"\0|.*\0.|.*\n\0", text):
            raise InvalidInputError("Not UTF-8 text.", "Save it as UTF-8: PowerShell's `>` writes UTF-16.")
        return text

    def beside(self, relative: str) -> "SourceFile":
        """Return the file that this one refers to."""
        return SourceFile(self.root, Path(os.path.normpath(self.path.parent / relative)), self.folder, self.format)


def references(source: SourceFile, refs: list[str]) -> dict[str, list[str]]:
    """Sort references into `files`, for paths in the project, and `links`."""
    fields: dict[str, list[str]] = {"files": [], "links": []}
    for ref in refs:
        try:
            is_path = not re.match(r"\w+://|#|mailto:|[0-9a-z]{10}$", ref) and relative_path(str(source.root), ref)
        except MemError:
            is_path = False
        fields["files" if is_path else "links"].append(ref)
    return fields


def locate(root: Path, given: str | os.PathLike[str]) -> Path:
    """Return the real path of what a user named. A link in the project that leads out of it stays a link."""
    path = Path(os.path.abspath(os.path.expanduser(given)))
    real = Path(os.path.realpath(path))
    return path if path.is_relative_to(root) and not real.is_relative_to(root) else real


def walk(folder: Path) -> Iterator[Path]:
    """Yield, in a fixed order, each file under `folder` that some format might read. Links to folders are left."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _OF_TOOLS)
        paths = (Path(parent, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        yield from (path for path in paths if os.path.isfile(path))


def date_records(root: Path, sources: Collection[SourceFile]) -> None:
    """Give a record without a date that of its file's last commit, on which teammates agree, or else last write."""
    committed: dict[str, datetime] = {}
    if names := [source.name for source in sources if source.inside and source.name.isprintable()]:
        arguments = ("log", "-z", "--stdin", "--relative", "--name-only", "--no-show-signature", "--format=%x00/%at")
        try:
            listing = git.run(root, *arguments, stdin="\n".join(["HEAD", "--", *names, ""]).encode())
        except StorageError:  # no repository, or no commit yet
            listing = b""
        for commit in listing.decode(errors="replace").split("\0/")[1:]:
            seconds, *changed = commit.split("\0")
            for name in changed:
                committed.setdefault(name.lstrip("\n"), datetime.fromtimestamp(int(seconds), UTC))
    for source in sources:
        written = committed.get(source.name) or datetime.fromtimestamp(int(source.path.stat().st_mtime), UTC)
        for record in source.records:
            try:
                record.created = moment("created", record.created) if record.created else written
            except MemError as error:  # a document is worth more than its date
                source.report(record.line, f"{error} The file's date was used.")
                record.created = written
