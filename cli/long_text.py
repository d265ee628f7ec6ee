"""Getting a long text from the user: from a file, a pipe or their editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from memreplay import MAX_NOTE_BYTES, InvalidInputError, MemError, Saved

# Windows line ends and front matter do not count towards a note's limit, so its file may be larger.
_MOST_BYTES = 2 * MAX_NOTE_BYTES


def read(file: str) -> str:
    """Return the text of a file, or for `-` of standard input."""
    if file == "-":
        name, content = "The input", sys.stdin.buffer.read(_MOST_BYTES + 1)
    else:
        with open(os.path.expanduser(file), "rb") as opened:
            name, content = file, opened.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise InvalidInputError(
            f"{name} has over {_MOST_BYTES:,} bytes; a note's limit is {MAX_NOTE_BYTES:,}.", "Split it into several."
        )
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidInputError(f"{name} is not UTF-8 text.", "Save it as UTF-8: PowerShell's `>` writes UTF-16.")
    return text


def has_editor() -> bool:
    return bool(os.environ.get("VISUAL") or os.environ.get("EDITOR"))


def edit(text: str, save: Callable[[str], Saved]) -> Saved:
    """Open `text` in the user's editor, and give `save` the result. If that fails, what they typed is kept."""
    if not has_editor() and not sys.stdin.isatty():
        raise InvalidInputError("There is no terminal for an editor.", "Set EDITOR, or give the text as options.")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    descriptor, name = tempfile.mkstemp(prefix="mem-", suffix=".md")
    with open(descriptor, "wb") as file:
        file.write(text.encode())
    try:
        # Through the shell, as git does, so that EDITOR can have arguments.
        command = f'{editor} "{name}"' if os.name == "nt" else f"{editor} {shlex.quote(name)}"
        if code := subprocess.run(command, shell=True).returncode:
            raise InvalidInputError(f"The editor ({editor}) exited with {code}, so nothing was saved.", "Check EDITOR.")
        result = save(read(name))
    except MemError as error:
        if Path(name).read_bytes().strip() not in (b"", text.encode().strip()):
            raise type(error)(error.problem, f"{error.fix} Your text is in {name}") from error
        os.unlink(name)
        raise
    os.unlink(name)
    return result
