"""Running git."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from eventlog.errors import NotFoundError, StorageError

# Set while a git hook runs; they would point git away from the folder that it is asked about.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


def run(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Return git's output. Paths among the arguments are literal, never patterns."""
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    environment = inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise StorageError(f"Cannot run git: {error.strerror}.", "Install git and put it on PATH.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        raise StorageError(f"git {arguments[0]} failed: {said[0] if said else f'exit code {done.returncode}'}")
    return done.stdout


def ask(folder: Path, *arguments: str) -> str | None:
    """Return git's answer, or None when it has none: no such ref or setting, no repository, no git."""
    try:
        return run(folder, *arguments).decode(errors="replace").rstrip("\r\n") or None
    except StorageError:
        return None


def paths(folder: Path, command: str, *arguments: str) -> list[str]:
    """Return the NUL-separated fields that `command -z` prints."""
    return os.fsdecode(run(folder, command, "-z", *arguments)).split("\0")[:-1]


def renames(folder: Path, command: str, *arguments: str) -> dict[str, str]:
    """Return the new path of each file that a diff finds renamed, by its old one."""
    try:
        fields = paths(folder, command, "-M", "--name-status", "--diff-filter=R", "--relative", *arguments)
    except StorageError:
        return {}  # the parent is beyond a shallow clone's horizon
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def commit_of(folder: Path, revision: str) -> str:
    """Return the full hash of the commit that a user named."""
    commit = ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None or not commit.isalnum():
        raise NotFoundError(
            f"No commit here is named {revision!r}.", "Give a branch, tag or hash; a shallow clone may need a fetch."
        )
    return commit


def blobs(folder: Path, names: Sequence[str]) -> list[bytes | None]:
    """Return the content of each object from one git process, or None where it is not a file."""
    if not names:
        return []
    output = run(folder, "cat-file", "--batch", stdin=b"".join(os.fsencode(name) + b"\n" for name in names))
    contents: list[bytes | None] = []
    position = 0
    for _ in names:
        end = output.index(b"\n", position)
        *words, size = output[position:end].split()
        position = end + 1
        if size.isdigit():
            contents.append(output[position : position + int(size)] if words[1] == b"blob" else None)
            position += int(size) + 1
        else:
            contents.append(None)
    return contents
