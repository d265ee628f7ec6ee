"""The entries of a memory's `files`: a path, a folder, a glob, or lines of a file such as `src/db.py:10-30`.

Only the standard library is used here, because hooks match paths without opening the cache.
"""

import re

_LINES = re.compile(r":(\d{1,9})(?:-(\d{1,9}))?$")
_GLOB_TOKEN = re.compile(r"(?:\*\*/)+|\*\*+|\{[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


def split_lines(citation: str) -> tuple[str, tuple[int, int] | None]:
    """Return the path, and the first and last line if it names any."""
    if ":" not in citation or not (match := _LINES.search(citation)):
        return citation, None
    return citation[: match.start()], (int(match[1]), int(match[2] or match[1]))


def is_glob(path: str) -> bool:
    """Square brackets are literal: web frameworks put them in file names."""
    return "*" in path or "?" in path or "{" in path


def glob_regex(glob: str) -> str:
    """Return a regex for the paths that `glob` covers. Without a slash it matches at any depth, as in git."""
    anywhere = "" if "/" in glob else "(?:.*/)?"
    return f"{anywhere}{_translate(glob)}(?:/.*)?"


def _translate(glob: str) -> str:
    pieces = []
    for token in _GLOB_TOKEN.findall(glob):
        if token.startswith("**"):
            pieces.append("(?:.*/)?" if token.endswith("/") else ".*")
        elif len(token) > 1 and "," in token:
            pieces.append(f"(?:{'|'.join(map(_translate, token[1:-1].split(',')))})")
        else:
            pieces.append(_WILDCARDS.get(token) or re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", token))
    return "".join(pieces)


def with_folders(path: str) -> list[str]:
    """Return `path` and each folder above it: the plain citations that cover it."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]
