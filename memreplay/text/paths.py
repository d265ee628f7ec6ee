"""The spellings that one file has on Windows and macOS. Each rule is told its system, so it is tested on any."""

import os
import re
import sys
import unicodedata
from contextlib import suppress


def native(path: str, system: str = sys.platform) -> str:
    """On Windows, Git Bash spells `C:/work` as `/c/work`, and Cursor as `/c:/work`."""
    drive = re.match(r"/([A-Za-z]):?/", path) if system == "win32" else None
    return f"{drive[1].upper()}:/{path[drive.end() :]}" if drive else path


def on_disk(root: str, path: str, system: str = sys.platform) -> str:
    """Return a path from `root` with each name as its folder has it, if they differ only in case or form of accents.

    Git on macOS composes the accents of a name, whatever the disk has.
    """
    found: list[str] = []
    for name in path.split("/"):
        with suppress(OSError, ValueError):
            if name not in (names := os.listdir(os.path.join(root, *found))):
                alike = [each for each in names if _composed(each).lower() == _composed(name).lower()]
                name = alike[0] if len(alike) == 1 else name
        found.append(name)
    return _composed("/".join(found)) if system == "darwin" else "/".join(found)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
