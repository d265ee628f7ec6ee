"""Running git."""

import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from eventlog.errors import NotFoundError, StorageError

_INSTALL = "Install git and put it on PATH."
# The first are set while a git hook runs, and would point git away from the folder that it is asked about.
_NOT_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)
# Users' settings that would change the output that we parse.
_PLAIN_OUTPUT = [
    word
    for setting in (
        "color.diff=false",
        "diff.autoRefreshIndex=true",
        "diff.orderFile=/dev/null",
        "diff.relative=false",
        "diff.renames=false",
        "i18n.logOutputEncoding=UTF-8",
        "log.follow=false",
        "log.showRoot=true",
        "log.showSignature=false",
    )
    for word in ("-c", setting)
]
# A partial clone fetches any object that it lacks. Git before 2.45 may not know the first way to stop that.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def run(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Return git's output. Paths among the arguments are literal, never patterns."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment = inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
    settings = [] if arguments[0] == "commit" else _PLAIN_OUTPUT  # the user's hooks would inherit them
    command = [_program(), *settings, *arguments]
    try:
        done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise StorageError(f"Cannot run git: {error.strerror}.", _INSTALL) from error
    except ValueError as error:  # a path from a log may hold a NUL, which no argument can
        raise StorageError(f"Cannot run git: {error}.") from error
    if not done.returncode:
        return done.stdout
    said = done.stderr.decode(errors="replace").strip().splitlines()
    if advice := next((line.strip() for line in said if "--add safe.directory" in line), None):
        raise StorageError(
            "Git does not trust this repository, which another user owns (dubious ownership).",
            f"If you do, run `{advice}`.",
        )
    said = [line for line in said if not line.startswith("warning:")] or said or [f"exit code {done.returncode}"]
    raise StorageError(f"git {arguments[0]} failed: {said[0]}")


def _program() -> str:
    """Windows would look in the working directory first, as does an empty entry in PATH: a clone could supply git."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, "git.exe" if os.name == "nt" else "git")
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise StorageError("Cannot run git: it is not on PATH.", _INSTALL)


def ask(folder: Path, *arguments: str) -> str | None:
    """Return git's answer, or None when it has none at hand: no such ref or setting, no repository, no git."""
    try:
        return run(folder, *arguments, env=OFFLINE).decode(errors="replace").rstrip("\r\n") or None
    except StorageError:
        return None


def refusal(folder: Path) -> StorageError | None:
    """Return why git does not work in this repository at all, if it does not."""
    try:
        run(folder, "rev-parse", "--git-dir")
    except StorageError as error:
        return error
    return None


def paths(folder: Path, command: str, *arguments: str, env: Mapping[str, str] | None = None) -> list[str]:
    """Return the NUL-separated fields that `command -z` prints."""
    return os.fsdecode(run(folder, command, "-z", *arguments, env=env)).split("\0")[:-1]


def ask_paths(folder: Path, command: str, *arguments: str) -> list[str]:
    """Like `paths`, but none when git has none at hand: a shallow clone lacks parents, and a partial one contents."""
    try:
        return paths(folder, command, *arguments, env=OFFLINE)
    except StorageError:
        return []


def ignored(folder: Path, files: Collection[Path]) -> set[Path]:
    """Return those that git ignores and does not track. It refuses to be asked through a link."""
    asked = b"".join(os.fsencode(file) + b"\0" for file in files if str(file) == os.path.realpath(file))
    try:
        said = run(folder, "check-ignore", "-z", "--stdin", stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"})
    except StorageError:  # which is also how it says that there are none
        return set()
    return {Path(os.fsdecode(name)) for name in said.split(b"\0")[:-1]}


def renames(folder: Path, command: str, *arguments: str) -> dict[str, str]:
    """Return the new path of each file that a diff finds renamed, by its old one."""
    fields = ask_paths(folder, command, "-M", "--name-status", "--diff-filter=R", "--relative", *arguments)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def commit_of(folder: Path, revision: str) -> str:
    """Return the full hash of the commit that a user named."""
    commit = ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None or not commit.isalnum():
        if (error := refusal(folder)) and error.fix:
            raise error
        raise NotFoundError(
            f"No commit here is named {revision!r}.", "Give a branch, tag or hash; a shallow clone may need a fetch."
        )
    return commit


def blobs(folder: Path, names: Sequence[str], env: Mapping[str, str] | None = None) -> list[bytes | None]:
    """Return the content of each object from one git process, or None where it is not a file."""
    if not names:
        return []
    output = run(folder, "cat-file", "--batch", stdin=b"".join(os.fsencode(name) + b"\n" for name in names), env=env)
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
