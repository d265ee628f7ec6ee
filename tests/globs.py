"""What a glob covers, said again as a regex: plain, but too slow on some globs for the product to use."""

import re

WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


def regex_covers(glob, path):
    anchored = glob if "/" in glob else f"**/{glob}"
    return bool(re.fullmatch(f"{translated(anchored)}(?:/.*)?", path))


def translated(glob):
    def regex(match):
        token = match[0]
        if token.startswith("**"):
            return "(?:.*/)?" if token.endswith("/") else ".*"
        if "," in token[1:]:
            return f"(?:{'|'.join(map(translated, token[1:-1].split(',')))})"
        return "".join(WILDCARDS.get(char) or re.escape(char) for char in token)

    return re.sub(r"(?s)(?:\*\*/)+|\*\*+|\{[^{}]*\}|.", regex, glob)
