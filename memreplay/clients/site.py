"""Where clients keep their settings, for a project and for its user, and reading those."""

import os
import sys
import tomllib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.clients.jsonc import Document
from memreplay.store.places import Places

MAX_BYTES = 16 * 2**20
File = str | Path  # one of the project by its name, or any other by its path


class Site:
    system: str = sys.platform

    def __init__(self, places: Places) -> None:
        self.places = places
        self.root = Path(places.root)
        self.top = Path(places.top or places.root)
        common = Path(places.common_folder or places.root)
        # Claude Code reads the main checkout's local settings, in whichever subfolder or worktree it starts.
        self.checkout = common.parent if common.name == ".git" else self.top

    @staticmethod
    def home(variable: str = "", default: str = "") -> Path:
        """Return the folder that the environment variable names, or else `default` in the user's home."""
        return Path(os.environ.get(variable) or Path.home() / default)

    def first(self, *names: str) -> str | None:
        return next((name for name in names if os.path.lexists(os.path.join(self.root, name))), None)

    def text(self, file: File) -> str:
        """A file that cannot be read counts as empty here; the step that writes it reports why."""
        with suppress(InvalidInputError, OSError):
            return read(resolved(self.root / file, self.top if isinstance(file, str) else None)) or ""
        return ""

    def value(self, file: File, *route: str) -> object:
        """Return a setting of a JSON or TOML file, or None."""
        text = self.text(file)
        with suppress(InvalidInputError):
            found: object = toml_values(text) if str(file).endswith(".toml") else Document(text).get(())
            for key in route:
                found = found.get(key) if isinstance(found, dict) else None
            return found
        return None

    def sets(self, files: Iterable[File], *route: str, to: object) -> str:
        """Name the setting, if the first of these files that has it has it so."""
        return next((where for where, value in self._settings(files, route)[:1] if value == to), "")

    def lists(self, files: Iterable[File], *route: str, items: Collection[object] = ("mem",)) -> str:
        """Name the setting, if in any of these files it has one of the items."""
        found = self._settings(files, route)
        return next((at for at, has in found if isinstance(has, list | dict) and any(it in items for it in has)), "")

    def omits(self, files: Collection[File], *route: str, items: Collection[object] = ("mem",)) -> str:
        """Name the setting, if these files have it and none has one of the items in it."""
        found = self._settings(files, route)
        return found[0][0] if found and not self.lists(files, *route, items=items) else ""

    def _settings(self, files: Iterable[File], route: tuple[str, ...]) -> list[tuple[str, object]]:
        found = ((file, self.value(file, *route)) for file in files)
        return [(f"{'.'.join(route)} in {file}", value) for file, value in found if value is not None]


def resolved(path: Path, within: Path | None) -> Path:
    """Follow links, which may lead neither out of `within` nor into git's own files: a clone is untrusted."""
    real = Path(os.path.realpath(path))
    if within and not real.is_relative_to(within):
        raise InvalidInputError("A symbolic link leads it out of the repository.")
    if within and ".git" in (part.lower() for part in real.relative_to(within).parts):
        raise InvalidInputError("A symbolic link leads it into git's own files.")
    return real


def read(path: Path) -> str | None:
    """Return the text with its own line ends, or None if there is no file."""
    if not os.path.lexists(path):
        if obstacle := next((each for each in path.parents if each.is_file()), None):
            raise InvalidInputError(f"{obstacle.name} is a file, where a folder is needed.")
        return None
    if not path.is_file():
        raise InvalidInputError("It is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInputError(f"It is larger than {MAX_BYTES // 2**20} MiB.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError("It is not UTF-8 text.") from error


def toml_values(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"It is not valid TOML: {error}.") from error
