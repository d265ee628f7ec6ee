"""Reading a log from a folder or a git revision, and adding files to it: whole or absent, durable and without a lock.

A *stamp* is a string that changes whenever a file or a folder's listing does. Paths are relative to the log, with
forward slashes; the log's own folder is "".
"""

import errno
import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from eventlog import git
from eventlog.errors import StorageError
from eventlog.events import MAX_LINE_BYTES, Event, Line, Problem, encode, read_lines
from eventlog.folders import UNSETTLED, commit_stamp, folder_stamp
from eventlog.progress import tracked

PROJECT_LOG = ".mem/log"

_LINK = "a symbolic link, which mem does not follow"
_NOT_FILES = {"link": _LINK, "unreadable": "not a file that can be read"}  # by their stamps

# Whatever has taken a file's place since it was stamped is neither followed nor waited for.
_READING = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))

Contents = tuple[dict[str, str], list[str]]  # of one folder: its log files with their stamps, and its subfolders

EVENTS_PER_FILE = 1000

_SPACE_OR_TAB = b" \t" * 128


class FolderLog(Struct, frozen=True):
    """A log on disk. With `git_folder`, each commit there changes the stamps of its folders."""

    path: str
    git_folder: str | None = None

    def folder_stamp(self, folder: str, *, wait: bool = False) -> str | None:
        """Return None if the folder is not there."""
        stamp = folder_stamp(os.path.join(self.path, folder) if folder else self.path, wait=wait)
        return stamp if stamp in (None, UNSETTLED) else f"{stamp}{commit_stamp(self.git_folder)}"

    def file_stamp(self, file: str) -> str | None:
        """Return None if the file is not there."""
        try:
            return _stamp(os.lstat(f"{self.path}/{file}"))
        except OSError:
            return None

    def listing(self, folder: str) -> Contents:
        """Links and unreadable folders are listed as files, so that reading them reports a problem."""
        files, folders = {}, []
        prefix = f"{folder}/" if folder else ""
        path = os.path.join(self.path, folder) if folder else self.path
        if os.path.islink(path):
            return {f"{prefix}.": "link"}, []
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    if not entry.name.isprintable():
                        continue  # not text, so no tool of ours wrote it and no table could name it
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(prefix + entry.name)
                    elif entry.name.endswith(".jsonl") or entry.is_symlink():
                        with suppress(FileNotFoundError):
                            files[prefix + entry.name] = _stamp(entry.stat(follow_symlinks=False))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            files[f"{prefix}."] = "unreadable"
        return files, folders

    def read(self, files: dict[str, str]) -> Iterator[tuple[str, bytes | Problem]]:
        """Yield the content of each file, given with its stamp or "", or why it has none."""
        for file, given in tracked("Reading the log", files.items()):
            stamp = given or self.file_stamp(file)
            try:
                if stamp in _NOT_FILES:
                    yield file, Problem(file, 0, _NOT_FILES[stamp])
                elif stamp:
                    yield file, content_of(f"{self.path}/{file}", size_and_time(stamp)[0])
            except FileNotFoundError:
                continue  # git removed it just now; its folder's stamp has changed too
            except OSError as error:
                yield file, Problem(file, 0, f"cannot be read: {error.strerror}")


class RevisionLog(Struct, frozen=True):
    """The project's log as a commit has it, read from git's objects. A file's stamp is its mode and hash."""

    root: Path
    commit: str

    def folder_stamp(self, folder: str, *, wait: bool = False) -> str | None:
        return self.commit

    def listing(self, folder: str) -> Contents:
        """Return every file at once, as if all were in the log's own folder."""
        files = {}
        for entry in git.paths(self.root, "ls-tree", "-r", self.commit, "--", f"{PROJECT_LOG}/"):
            details, _, path = entry.partition("\t")
            mode, kind, name = details.split()
            if kind == "blob" and path.isprintable() and (path.endswith(".jsonl") or mode == "120000"):
                files[path.removeprefix(f"{PROJECT_LOG}/")] = f"{mode} {name}"
        return files, []

    def read(self, files: dict[str, str]) -> Iterator[tuple[str, bytes | Problem]]:
        contents = git.blobs(self.root, [stamp.split()[1] for stamp in files.values()]) if files else []
        for (file, stamp), content in zip(tracked("Reading the log", files.items()), contents, strict=True):
            if stamp.startswith("120000"):
                yield file, Problem(file, 0, _LINK)
            else:
                yield file, Problem(file, 0, "missing from git's objects") if content is None else content


Log = FolderLog | RevisionLog


def all_files(log: Log, folder: str = "") -> dict[str, str]:
    """Return the stamp of every file in the log."""
    files, children = log.listing(folder)
    for child in children:
        files |= all_files(log, child)
    return files


def parse(contents: Iterable[tuple[str, bytes | Problem]]) -> Iterator[Line | Problem]:
    """Yield the lines and problems in what a log's `read` gives."""
    for file, content in contents:
        if isinstance(content, Problem):
            yield content
        else:
            yield from read_lines(file, content)


def size_and_time(stamp: str) -> tuple[int, int]:
    """Return the bytes and modification time, in nanoseconds, in a stamp from a folder."""
    size, _, modified = stamp.partition(" ")
    return (int(size), int(modified)) if modified else (0, 0)


def _stamp(status: os.stat_result) -> str:
    if stat.S_ISREG(status.st_mode):
        return f"{status.st_size} {status.st_mtime_ns}"
    return "link" if stat.S_ISLNK(status.st_mode) else "unreadable"


def content_of(path: str, size: int) -> bytes:
    """A log is many small files, and this takes a third of the time that `open` does."""
    descriptor = os.open(path, _READING)
    try:
        content = os.read(descriptor, size + 1)
        while len(content) != size and (more := os.read(descriptor, 2**24)):
            content += more
        return content
    finally:
        os.close(descriptor)


def file_name(event: Event) -> str:
    """Return the path, within the log, of the file that starts with `event`."""
    return f"{event.time:%Y-%m}/{event.id}.jsonl"


def pack_files(events: Sequence[Event]) -> dict[str, bytes]:
    """Return the files that hold one operation's events, by path within the log."""
    batches = [events[start : start + EVENTS_PER_FILE] for start in range(0, len(events), EVENTS_PER_FILE)]
    return {file_name(batch[0]): b"".join(_padded(batch)) for batch in batches}


def _padded(events: Sequence[Event]) -> Iterator[bytes]:
    """Yield the lines, each with spaces and tabs before its last brace, in a pattern that is this file's alone.

    Git takes a removed file and a new one for a rename if half of their 64-byte pieces are the same, and the merge
    then conflicts with a branch that removed it too. The pattern and the ids make up more than half of every line.
    """
    pattern = hashlib.shake_128(events[0].id.encode()).digest(256).translate(_SPACE_OR_TAB)
    for line in map(encode, events):
        size = max(0, min(len(line) * 6 // 5 - 256, MAX_LINE_BYTES - len(line)))
        yield line[:-2] + (pattern * (size // len(pattern) + 1))[:size] + line[-2:]


def append(log: Path, files: Mapping[str, bytes]) -> None:
    """Write `files` into `log`. On failure, none of the new ones stays."""
    # Temporary files sit beside the month folders, so a reader sees a month change only by the rename.
    temporary = {log / name: log / f".{os.urandom(8).hex()}.tmp" for name in files}
    folders = {path.parent for path in temporary}
    added: list[Path] = []
    try:
        for folder in folders:
            _make_folder(log, folder)
        for path, content in zip(temporary.values(), files.values(), strict=True):
            with path.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for final, path in temporary.items():
            if not final.exists():
                added.append(final)
            os.replace(path, final)
        for folder in folders:
            _sync_folder(folder)
    except BaseException as error:
        for path in [*temporary.values(), *added]:
            with suppress(OSError):
                path.unlink()
        if isinstance(error, OSError):
            fix = "Use a writable checkout" if error.errno == errno.EROFS else "Free some space or fix the permissions"
            raise StorageError(
                f"Cannot write to {log}: {error.strerror}.", f"Nothing was saved. {fix}, then try again."
            ) from error
        raise


def _make_folder(log: Path, folder: Path) -> None:
    for path in (log.parent, log, folder):
        if path.is_symlink() and (path != log.parent or path.name == ".mem"):
            raise StorageError(f"{path} is a symbolic link, which mem does not follow.", "Replace it with a folder.")
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        _sync_folder(log)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals the rename itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # there, only this empties the drive's own cache; not every disk has it
                import fcntl

                with suppress(OSError):
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)
