"""Settings: `.mem/config.toml`, then the user's own file, then `MEM_*` variables. The later wins."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from eventlog.errors import InvalidInputError
from memreplay.store.places import user_config
from memreplay.values.choices import suggestion

MIN_BUDGET, MAX_BUDGET = 50, 100_000

_BUDGET = Meta(ge=MIN_BUDGET, le=MAX_BUDGET)
# A clone is untrusted, so committed config cannot name a program, a URL or a path, or widen what an agent may reach.
_PERSONAL = {"personal": True}


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """Every setting, with its default."""

    secrets: Annotated[
        Literal["redact", "refuse"], Meta(description="Whether text with a secret is redacted or refused.")
    ] = "redact"
    budget: Annotated[int, _BUDGET, Meta(description="Tokens in a context pack or the index.")] = 1500
    default_branch: Annotated[
        str, Meta(description="The branch that work is merged into; by default origin's HEAD, `main` or `master`.")
    ] = ""
    hook_budget: Annotated[int, _BUDGET, Meta(description="Tokens that a hook adds for a prompt, file or error.")] = 600
    hold: Annotated[bool, Meta(description="Hooks hold a call once, when a memory warns of what it will do.")] = True
    capture_commands: Annotated[bool, Meta(description="Hooks record test, build and lint commands.")] = True
    share_commands: Annotated[
        bool, Meta(description="A recorded command moves into the project once it has passed in two sessions.")
    ] = True
    capture_summaries: Annotated[
        bool, Meta(description="Hooks keep a private summary of a session that changed files and left none.")
    ] = True
    ask_to_save: Annotated[
        bool, Meta(description="The stop hook asks once, if files changed and the agent saved nothing.")
    ] = True
    search_mode: Annotated[
        Literal["auto", "keyword", "hybrid"], Meta(description="`auto` is hybrid in a clone where `mem embed` was run.")
    ] = "auto"
    embedding_model: Annotated[
        str,
        Meta(description="A name on Hugging Face or an absolute folder; by default `mem embed`'s.", extra=_PERSONAL),
    ] = ""
    rerank: Annotated[bool, Meta(description="Searches rerank their best results.", extra=_PERSONAL)] = False
    rerank_model: Annotated[str, Meta(description="The cross-encoder, by name or folder.", extra=_PERSONAL)] = (
        "cross-encoder/ms-marco-MiniLM-L6-v2"
    )
    recall_url: Annotated[
        str, Meta(description="An OpenAI-compatible API, such as `http://localhost:11434/v1`.", extra=_PERSONAL)
    ] = ""
    recall_model: Annotated[str, Meta(description="The model that `mem recall` asks there.", extra=_PERSONAL)] = ""
    recall_api_key: Annotated[str, Meta(description="Its bearer token, if it needs one.", extra=_PERSONAL)] = ""
    mcp_other_projects: Annotated[
        bool, Meta(description="Agents may reach your other projects over MCP.", extra=_PERSONAL)
    ] = False


def load(committed: bytes) -> Config:
    """Return the settings, given the content of the project's file."""
    path = user_config()
    try:
        personal = Path(path).read_bytes()
    except FileNotFoundError:
        personal = b""
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.", "Fix its permissions.") from error
    values = _parse(committed, ".mem/config.toml", committed=True) | _parse(personal, path, committed=False)
    for name in Config.__struct_fields__:
        variable = f"MEM_{name.upper()}"
        if text := os.environ.get(variable):
            values[name] = _convert(name, text, variable, strict=False)
    return Config(**values)


def is_personal(name: str) -> bool:
    """Whether only the user's own config or environment may set it."""
    return any(meta.extra == _PERSONAL for meta in Config.__annotations__[name].__metadata__)


def _parse(content: bytes, where: str, *, committed: bool) -> dict[str, Any]:
    if all(line.startswith(b"#") for line in content.splitlines() if line):
        return {}  # the usual case, which spares every command the parser's import
    import tomllib

    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise InvalidInputError(f"{where} is not valid TOML in UTF-8: {error}.", "Correct that line.") from error
    for name in table:
        if name not in Config.__struct_fields__:
            raise InvalidInputError(
                f"{where} has an unknown setting {name!r}.", suggestion(name, Config.__struct_fields__)
            )
        if committed and is_personal(name):
            raise InvalidInputError(
                f"{where} is shared, so it cannot set {name}.", f"Move that line to {user_config()}."
            )
    return {name: _convert(name, value, where, strict=True) for name, value in table.items()}


def _convert(name: str, value: object, where: str, *, strict: bool) -> Any:
    kind = Config.__annotations__[name]
    choices = getattr(kind.__origin__, "__args__", ())
    try:
        return msgspec.convert(value.lower() if choices and isinstance(value, str) else value, kind, strict=strict)
    except msgspec.ValidationError as error:
        fix = f"Use {' or '.join(choices)}." if choices else f"{error}."
        raise InvalidInputError(f"{where} has a bad value for {name}.", fix) from error
