"""Seeing that a spelling fixer or a formatter in the user's pre-commit set-up would rewrite log files."""

import re
from pathlib import Path

# Where a pre-commit step is declared, and how all of its tools are kept away from the log.
_RUNNERS = {
    ".pre-commit-config.yaml": r"Add `exclude: (^|/)\.mem/` at the top of that file.",
    "lefthook.yml": 'Give it `exclude: ["*.jsonl"]` there.',
    ".lefthook.yml": 'Give it `exclude: ["*.jsonl"]` there.',
    ".husky/pre-commit": "Have it skip .mem.",
    ".lintstagedrc": "Have it skip .mem.",
    ".lintstagedrc.json": "Have it skip .mem.",
}
# Each tool, and the files in which it can be told by itself what to skip.
_TOOLS = {
    "codespell": (".codespellrc", "setup.cfg", "pyproject.toml"),
    "typos": ("_typos.toml", ".typos.toml", "typos.toml", "pyproject.toml"),
    "misspell": (),
    "autocorrect": (".autocorrectignore",),
    "prettier": (".prettierignore",),
    "pretty-format-json": (),
    "fix-smartquotes": (),
    "fix-ligatures": (),
    "remove-tabs": (),
}
_SKIPS_THE_LOG = re.compile(r"\.mem\b|\.jsonl\b")


def rewriters(top: Path, hook: Path | None) -> list[tuple[str, str]]:
    """Return a problem and its fix for each place that runs such a tool, where nothing speaks of the log."""
    runners = {top / name: fix for name, fix in _RUNNERS.items()}
    if hook:
        runners.setdefault(hook, "Have it skip .mem.")
    found = []
    for runner, fix in runners.items():
        text = _text(runner)
        tools = [
            tool
            for tool, files in _TOOLS.items()
            if re.search(rf"\b{tool}\b", text)
            and not any(_SKIPS_THE_LOG.search(each) for each in (text, *(_text(top / file) for file in files)))
        ]
        if tools:
            name = runner.relative_to(top) if runner.is_relative_to(top) else runner
            found.append((f"{name} runs {' and '.join(tools)}, which can rewrite the files in .mem/log.", fix))
    return found


def _text(file: Path) -> str:
    """Return the file without its comment lines."""
    try:
        lines = file.read_text(encoding="utf-8", errors="replace").splitlines() if file.is_file() else []
    except OSError:
        return ""
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))
