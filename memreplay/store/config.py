"""Settings: `.mem/config.toml`, then the user's own file, then `MEM_*` variables. The later wins.

A setting that cannot be used costs only itself, and a file that cannot be parsed only its own settings. Neither
leaves a protection off.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from memreplay.store.places import Places, user_config
from memreplay.values.choices import suggestion

MIN_BUDGET, MAX_BUDGET = 50, 100_000
SHARED = ".mem/config.toml"

_RETIRED = ("share_commands",)  # a stored file may have these, which now set nothing
_BUDGET = Meta(ge=MIN_BUDGET, le=MAX_BUDGET)
# A clone is untrusted, so committed config cannot name a program, a URL or a path, or widen what an agent may reach.
_PERSONAL = object()


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """Every setting, with its meaning and its default."""

    secrets: Annotated[Literal["redact", "refuse"], "Whether text with a secret is redacted or refused."] = "redact"
    budget: Annotated[int, _BUDGET, "Tokens in a context pack or the index."] = 1500
    default_branch: Annotated[
        str, "The branch that work is merged into; by default origin's HEAD, `main` or `master`."
    ] = ""
    folder: Annotated[bool, "`.mem/memories` keeps each memory as a Markdown file."] = True
    hook_budget: Annotated[int, _BUDGET, "Tokens that a hook adds for a prompt, file or error."] = 600
    hold: Annotated[bool, "Hooks hold a call once, when a memory forbids it or warns of it."] = True
    capture_commands: Annotated[bool, "Hooks record test, build and lint commands."] = True
    capture_summaries: Annotated[
        bool, "Hooks keep a private summary of a session that changed files and left none."
    ] = True
    ask_to_save: Annotated[bool, "Hooks suggest a save when a check passes after failing twice."] = True
    search_mode: Annotated[
        Literal["auto", "keyword", "hybrid"], "`auto` is hybrid in a clone where `mem embed` was run."
    ] = "auto"
    embedding_model: Annotated[
        str, "A name on Hugging Face or an absolute folder; by default `mem embed`'s.", _PERSONAL
    ] = ""
    rerank: Annotated[bool, "Searches rerank their best results.", _PERSONAL] = False
    rerank_model: Annotated[str, "The cross-encoder, by name or folder.", _PERSONAL] = (
        "cross-encoder/ms-marco-MiniLM-L6-v2"
    )
    recall_url: Annotated[str, "An OpenAI-compatible API, such as `http://localhost:11434/v1`.", _PERSONAL] = ""
    recall_model: Annotated[str, "The model that `mem recall` asks there.", _PERSONAL] = ""
    recall_api_key: Annotated[str, "Its bearer token, if it needs one.", _PERSONAL] = ""
    mcp_global_writes: Annotated[bool, "Agents may write global memories over MCP.", _PERSONAL] = False
    mcp_other_projects: Annotated[bool, "Agents may reach your other projects over MCP.", _PERSONAL] = False


class Fault(msgspec.Struct, frozen=True):
    """Something in a file or variable that was not used. It never quotes a value, which could be a secret."""

    where: str
    problem: str
    fix: str


def is_personal(name: str) -> bool:
    """Whether only the user's own config or environment may set it."""
    return _PERSONAL in Config.__annotations__[name].__metadata__


class Settings:
    """The `config` that holds in a project, given as its places or its file's content, and the `faults` on the way."""

    def __init__(self, project: Places | bytes = b"") -> None:
        self._values: dict[str, Any] = {}
        self.faults: list[Fault] = []
        if isinstance(project, bytes):
            self._add_toml(SHARED, project)
        elif os.path.islink(project.project_config):
            self._skip(SHARED, "is a symbolic link, which mem does not follow", "Replace it with a file.", refuse=True)
        else:
            self._add_file(SHARED, project.project_config)
        self._add_file(path := user_config(), path)
        for name in Config.__struct_fields__:
            if text := os.environ.get(variable := f"MEM_{name.upper()}"):
                self._add(variable, name, text, strict=False)
        self.config = Config(**self._values)

    def _add_file(self, where: str, path: str) -> None:
        try:
            self._add_toml(where, Path(path).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._skip(where, f"cannot be read ({error.strerror})", "Make it a file that you can read.", refuse=True)

    def _add_toml(self, where: str, content: bytes) -> None:
        lines = re.split(r"\r\n?|\n", content.decode("utf-8-sig", errors="replace"))
        if all(line.startswith("#") for line in lines if line.strip()):
            return  # the usual case, which spares every command the parser's import
        import tomllib

        try:
            table = tomllib.loads("\n".join(lines))
        except (ValueError, RecursionError) as error:
            line = re.search(r"at line \d+", str(error))
            self._values |= {name: False for name in Config.__struct_fields__ if name.startswith("capture_")}
            problem = f"is not valid TOML in UTF-8 {line[0] if line else 'at its end'}, and is ignored"
            self._skip(where, problem, "Correct that line. Until then hooks capture nothing.", refuse=True)
            return
        # Sorted so that what may have meant `secrets = "refuse"` comes after what sets it for sure.
        for name, value in sorted(table.items(), key=lambda pair: pair[0] != "secrets"):
            if name in _RETIRED:
                continue
            if name not in Config.__struct_fields__:
                shown = f" {name!r}" if re.fullmatch(r"[A-Za-z_-]{1,32}", name) else ""
                fix = suggestion(name[:40], Config.__struct_fields__)
                fix = fix.partition("Use one of")[0] + "Correct it, or upgrade mem if a newer one wrote it."
                refuse = "refuse" in repr(value).lower()
                self._skip(where, f"has an unknown setting{shown}", fix, refuse=refuse)
            elif where == SHARED and is_personal(name):
                self._skip(where, f"is shared, so it cannot set {name}", f"Move that line to {user_config()}.")
            else:
                self._add(where, name, value, strict=True)

    def _add(self, where: str, name: str, value: object, *, strict: bool) -> None:
        kind = Config.__annotations__[name]
        choices = getattr(kind.__origin__, "__args__", ())
        try:
            value = value.lower() if choices and isinstance(value, str) else value
            self._values[name] = msgspec.convert(value, kind, strict=strict)
        except (msgspec.ValidationError, UnicodeError) as error:
            problem, fix = f"has a bad value for {name}", f"Use {' or '.join(choices)}." if choices else f"{error}."
            if kind.__origin__ is bool:  # each switch lets mem do more, so one that is in doubt is off
                self._values[name] = False
                problem, fix = f"{problem}, so it is off", "Use true or false."
            self._skip(where, problem, fix, refuse=name == "secrets")

    def _skip(self, where: str, problem: str, fix: str, *, refuse: bool = False) -> None:
        if refuse:
            self._values["secrets"] = "refuse"
            problem += ", so text with a secret is refused"
        self.faults.append(Fault(where, f"{where} {problem}.", fix))
