"""Adding the pre-commit step to a repository's hook and taking it out, with every other byte left as it was."""

import os
import re
import shlex
from pathlib import Path
from typing import Literal

import msgspec

from eventlog import git
from eventlog.errors import StorageError, trying_to
from memreplay.store.atomic import patiently, write_whole
from memreplay.store.store import Store

_NEW_SCRIPT = b"#!/bin/sh\n# Created by mem.\n"
# What shows that a hook starts a manager, and the files that tell the manager what to run.
_MANAGERS = {
    rb"hook-impl|pre.commit run|prek": (".pre-commit-config.y*ml", "prek.toml"),
    rb"lefthook": ("lefthook*.*", ".lefthook*.*", ".config/lefthook*.*"),
}
_ENDING = re.compile(rb"(?m)^(?:exit\b|exec +[^\s<>\d]).*")  # unindented, and not an `exec` that only redirects
_SHELL = re.compile(rb"#![^\n]*[/ ](?:ba|da|z|k|a)?sh(?:[ \t][^\n]*)?\r?\n")


class GitHook(msgspec.Struct, frozen=True):
    """The step's state after the call. When it is `manual`, `advice` says what the user must add, and where."""

    state: Literal["installed", "absent", "manual", "no git"]
    path: str | None = None
    changed: bool = False
    advice: str = ""


def inspect(store: Store) -> GitHook:
    """Say whether commits run the step."""
    if not store.places.top:
        return GitHook("no git")
    try:
        entry, script = _scripts(store)
    except StorageError as error:
        return GitHook("manual", advice=str(error))
    content = _content(script)
    disabled = bool(content) and not os.access(script, os.X_OK) and entry.parent.name != "_"  # husky 9 uses sh
    runs = re.compile(rb"(?m)^(?![ \t]*#).*%b(?! *[\w./'])" % re.escape(_command(store).encode()))
    names = [name for sign, names in _MANAGERS.items() if re.search(sign, _content(entry) + content) for name in names]
    managers = (file for name in names for file in Path(store.places.top).glob(name))
    reached = content[: ending.end()] if (ending := _ENDING.search(content)) else content
    if not disabled and any(runs.search(text) for text in (reached, *map(_content, managers))):
        if not entry.exists():  # git ignores husky's folder, so a new worktree lacks it
            return GitHook("manual", str(script), advice="Run `npx husky`: until then, git runs no hook here.")
        return GitHook("installed", str(script))
    if obstacle := "is not executable, so git skips it" if disabled else _obstacle(store, script, content):
        advice = f"{script} {obstacle}. To commit new memories with the code, have your pre-commit hook run: "
        return GitHook("manual", str(script), advice=advice + _command(store))
    return GitHook("absent", str(script))


def was_installed(store: Store) -> bool:
    """A hook manager that comes later renames the script, or has git look in another folder."""
    scripts = Path(store.places.common_folder or store.root, "hooks").glob("pre-commit*")
    return any(os.fsencode(_markers(store)[0]) in _content(script) for script in scripts)


def install(store: Store, dry_run: bool = False) -> GitHook:
    """Put the step first in the hook, where no `exit` or `exec` can skip it."""
    found = inspect(store)
    if found.state != "absent" or found.path is None:
        return found
    script = Path(found.path)
    content = _block(store).sub(b"", _content(script)) or _NEW_SCRIPT
    start = shebang.end() if (shebang := _SHELL.match(content)) else 0
    begin, end = _markers(store)
    step = f"if command -v mem >/dev/null 2>&1; then {_command(store)} </dev/null || true; fi"
    block = os.fsencode(f"{begin}\n{step}\n{end}\n").replace(b"\n", b"\r\n" if b"\r\n" in content else b"\n")
    if not dry_run:
        _write(script, content[:start] + block + content[start:])
    return GitHook("installed", found.path, changed=True)


def remove(store: Store, dry_run: bool = False) -> GitHook:
    """Take out the step, and the script too if mem created it and nothing else is in it."""
    if not store.places.top:
        return GitHook("no git")
    _, script = _scripts(store)
    content = _content(script)
    rest = _block(store).sub(b"", content)
    if rest == content or not _is_ours_to_edit(store, script):
        if inspect(store).state != "installed":
            return GitHook("absent", str(script))
        return GitHook("manual", str(script), advice=f"Take `{_command(store)}` out of your pre-commit hook.")
    if not dry_run:
        _write(script, None if rest.replace(b"\r\n", b"\n") == _NEW_SCRIPT else rest)
    return GitHook("absent", str(script), changed=True)


def _scripts(store: Store) -> tuple[Path, Path]:
    """Return the file that git runs, and the one that the step belongs in: never one that a manager writes anew."""
    top = Path(store.places.top or store.root)
    hooks = Path(os.path.abspath(top / os.fsdecode(git.run(top, "rev-parse", "--git-path", "hooks")).rstrip("\r\n")))
    entry = hooks / "pre-commit"
    if hooks.parts[-2:] == (".husky", "_"):
        return entry, hooks.parent / "pre-commit"
    # The framework runs the second file first, and moves an earlier hook there itself.
    is_generated = re.search(rb"File generated by (pre-commit|prek)", _content(entry))
    return entry, hooks / "pre-commit.legacy" if is_generated else entry


def _obstacle(store: Store, script: Path, content: bytes) -> str | None:
    if not _is_ours_to_edit(store, script):
        return "is a link, or is outside this repository"
    if b"lefthook" in content:
        return "is written by lefthook"
    if not _SHELL.match(content) and (b"#!" in content[:5] or b"\0" in content):
        return "is not a shell script"
    return None


def _is_ours_to_edit(store: Store, script: Path) -> bool:
    """A hooks folder elsewhere serves other repositories too."""
    homes = filter(None, (store.places.top, store.places.common_folder))
    return not script.is_symlink() and any(script.resolve().is_relative_to(home) for home in homes)


def _folder(store: Store) -> str:
    """Git runs hooks at the top of the working tree, so a project below it is named from there."""
    folder = Path(os.path.relpath(store.root, store.places.top)).as_posix()
    return "" if folder == "." else folder


def _command(store: Store) -> str:
    return f"mem hook pre-commit {shlex.quote(folder)}" if (folder := _folder(store)) else "mem hook pre-commit"


def _markers(store: Store) -> tuple[str, str]:
    name = " ".join(["pre-commit", *_folder(store).split()])
    return f"# mem:begin {name}", f"# mem:end {name}"


def _block(store: Store) -> re.Pattern[bytes]:
    begin, end = (re.escape(os.fsencode(marker)) for marker in _markers(store))
    return re.compile(rb"(?ms)^%b\r?\n.*?^%b(?:\r?\n|\Z)" % (begin, end))


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _write(script: Path, content: bytes | None) -> None:
    """Replace the script in one step, keeping its mode; None deletes it."""
    with trying_to(f"change {script}", "Check its folder's permissions."):
        was_empty = not _content(script)
        if content is None:
            patiently(os.remove, script)
        else:
            write_whole(script, content, durable=True)
        if content and was_empty:
            script.chmod(0o755)
