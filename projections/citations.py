"""The entries of a memory's `files`: a path, a folder, a glob, lines (`src/db.py:10-30`) or a name (`src/db.py::Pool`).

Only the standard library is used here, because hooks match paths without opening the cache.
"""

import re

_LONGEST_GLOB = 1000  # a longer one is a literal name, which bounds the time that a match takes
_LINES = r":(\d{1,9})(?:-(\d{1,9}))?\Z"
_GLOB_TOKEN = r"(?s)(?:\*\*/)+|\*\*+|\{[^{}]*\}|."


def split_lines(citation: str) -> tuple[str, tuple[int, int] | None]:
    """Return the path, and the first and last line if it names any."""
    if ":" not in citation:
        return citation, None
    if cited_name(citation):
        return citation.partition("::")[0], None
    if not (match := re.search(_LINES, citation[-20:])):
        return citation, None
    return citation[: -len(match[0])], (int(match[1]), int(match[2] or match[1]))


def cited_name(citation: str) -> str:
    """Return the name that follows `::`, such as `Pool.acquire`, or nothing."""
    path, _, name = citation.partition("::")
    return name if path and "/" not in name else ""


def is_glob(path: str) -> bool:
    """Square brackets are literal: web frameworks put them in file names."""
    return ("*" in path or "?" in path or "{" in path) and len(path) <= _LONGEST_GLOB and path.isprintable()


def covers(citation: str, path: str) -> bool:
    """Whether the citation is of this file, of a folder above it, or a glob that matches either."""
    cited = split_lines(citation)[0]
    if not is_glob(cited):
        return f"{path}/".startswith(f"{cited}/")
    # Bit n of a number says that the glob so far can match the path's first n characters, so nothing is tried twice.
    places: dict[str, int] = {}
    for at, char in enumerate(path):
        places[char] = places.get(char, 0) | 1 << at
    glob = cited if "/" in cited else f"**/{cited}"  # without a slash it matches at any depth, as in git
    ends = _advance(1, _tokens(glob), places, (1 << len(path)) - 1)
    return bool(ends & (1 << len(path) | places.get("/", 0)))


def with_folders(path: str) -> list[str]:
    """Return `path` and each folder above it: the plain citations that cover it."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]


def _tokens(glob: str) -> list[str]:
    """Return wildcards, single characters, and choices with their braces."""
    tokens = []
    for token in re.findall(_GLOB_TOKEN, glob):
        if token.startswith("**"):
            tokens.append("**/" if token.endswith("/") else "**")
        else:
            tokens += [token] if "," in token else token
    return tokens


def _advance(reached: int, tokens: list[str], places: dict[str, int], anything: int) -> int:
    slashes = places.get("/", 0)
    for token in tokens:
        if token[0] == "*":
            allowed = anything & ~slashes if token == "*" else anything
            further = ((reached & allowed) + allowed) ^ allowed | reached  # the carry runs to the end of each stretch
            reached = reached | (further & slashes) << 1 if token == "**/" else further
        elif token[1:]:
            before, reached = reached, 0
            for choice in token[1:-1].split(","):
                reached |= _advance(before, _tokens(choice), places, anything)
        else:
            reached = (reached & (anything & ~slashes if token == "?" else places.get(token, 0))) << 1
    return reached
