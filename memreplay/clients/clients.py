"""What each client needs, and in which files."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from eventlog.errors import InvalidInputError
from memreplay.clients import files, texts
from memreplay.clients.events import CLAUDE_EVENTS, CURSOR_EVENTS
from memreplay.clients.json_parts import FALLBACK, Hooks, Listed, Server, Version
from memreplay.clients.jsonc import Document
from memreplay.clients.parts import Instructions, OwnFile, Paragraph, Part, TomlServer
from memreplay.store.places import Places
from memreplay.values.choices import suggestion

LOCAL_SETTINGS = ".claude/settings.local.json"

# Deleting is left out, so that the user is asked.
_TOOLS = ("get_context", "search_memory", "get_memory", "query_memory", "save_memory", "update_memory")
_PERMISSIONS = Listed("tool permissions", ("permissions", "allow"), [f"mcp__mem__{tool}" for tool in _TOOLS])
_APPROVAL = Listed("tool permissions", ("enabledMcpjsonServers",), ["mem"])
_EXCLUDE = Paragraph("keeps local settings out of git", f"# Added by `mem setup`\n**/{LOCAL_SETTINGS}")
_INSTRUCTIONS = Instructions(texts.INSTRUCTIONS)


class Step(NamedTuple):
    """A part and its file: one that is committed, one of this clone, or one in the user's home.

    Links may not lead out of `within`.
    """

    path: Path
    part: Part
    reach: Literal["shared", "clone", "user"]
    within: Path | None


class Site:
    """Where a project's wiring goes."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.root = Path(places.root)
        self.top = Path(places.top or places.root)
        common = Path(places.common_folder or places.root)
        # Claude Code reads the main checkout's local settings, in whichever subfolder or worktree it starts.
        self.checkout = common.parent if common.name == ".git" else self.top

    def shared(self, name: str, *parts: Part) -> list[Step]:
        return [Step(self.root / name, part, "shared", self.top) for part in parts]

    def local(self, *parts: Part) -> list[Step]:
        steps = [Step(self.checkout / LOCAL_SETTINGS, part, "clone", self.checkout) for part in parts]
        if common := self.places.common_folder:
            steps.insert(0, Step(Path(common, "info", "exclude"), _EXCLUDE, "clone", None))
        return steps

    def first(self, *names: str) -> str | None:
        return next((name for name in names if os.path.lexists(self.root / name)), None)

    def text(self, name: str) -> str:
        """A file that cannot be read counts as empty here; the step that writes it reports why."""
        with suppress(InvalidInputError, OSError):
            return files.read(files.resolved(self.root / name, self.top)) or ""
        return ""

    def value(self, name: str, *route: str) -> object:
        with suppress(InvalidInputError):
            return Document(self.text(name)).get(route)
        return None


class Client(NamedTuple):
    """`signs` are the files that show it to be in use. `personal` is given the path that starts mem."""

    title: str
    signs: Sequence[str]
    shared: Callable[[Site], list[Step]]
    personal: Callable[[Site, str], list[Step]]
    instructions: Callable[[Site], str]
    advice: str = ""

    def steps(self, site: Site) -> list[Step]:
        return self.shared(site) + site.shared(self.instructions(site), _INSTRUCTIONS)


def instruction_files(site: Site) -> list[Step]:
    """Every file that the instructions can have gone to."""
    names = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    return [step for name in names for step in site.shared(name, _INSTRUCTIONS)]


def _hook(program: str, *arguments: str) -> str:
    """For a teammate without mem, the shell's complaint is dropped and the hook succeeds."""
    return f"{shlex.join([program, 'hook', *arguments])} 2>/dev/null || true"


def _personal_hooks(program: str) -> list[Hooks]:
    """A handler that is identical to the committed one runs once, and the fallback only when that cannot."""
    return [Hooks(CLAUDE_EVENTS, command, nested=True) for command in (_hook("mem"), FALLBACK + _hook(program))]


def _stdio(program: str, *arguments: str) -> dict[str, object]:
    return {"command": program, "args": ["mcp", *arguments]}


def _user(path: Path, *parts: Part) -> list[Step]:
    return [Step(path, part, "user", None) for part in parts]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _claude_server(program: str) -> dict[str, object]:
    # Without alwaysLoad the tools are hidden behind a search, and a slow start misses the first request.
    return {"type": "stdio", **_stdio(program), "alwaysLoad": True}


def _claude(site: Site) -> list[Step]:
    hooks = Hooks(CLAUDE_EVENTS, _hook("mem"), nested=True)
    server = _claude_server("mem")
    # A clone can put any command under the name mem, so this clone approves only the one that mem writes.
    approval = [_APPROVAL] * (site.value(".mcp.json", "mcpServers", "mem") in (None, server))
    return [
        *site.shared(".mcp.json", Server(("mcpServers",), server)),
        *site.shared(".claude/settings.json", hooks, _PERMISSIONS, *approval),
        *site.shared(".claude/skills/mem/SKILL.md", OwnFile("skill", texts.skill())),
        *site.local(hooks, _PERMISSIONS, *approval),
    ]


def _claude_personal(site: Site, program: str) -> list[Step]:
    home = Path.home()
    table = ("projects", site.checkout.as_posix(), "mcpServers")
    return [
        *_user(_folder("CLAUDE_CONFIG_DIR", home) / ".claude.json", Server(table, _claude_server(program), True)),
        *_user(_folder("CLAUDE_CONFIG_DIR", home / ".claude") / "skills/mem/SKILL.md", OwnFile("skill", texts.skill())),
        *site.local(*_personal_hooks(program), _PERMISSIONS),
    ]


def _claude_instructions(site: Site) -> str:
    """Claude Code reads AGENTS.md unless there is a CLAUDE.md that does not import it, so none is ever created."""
    name = site.first("CLAUDE.md", ".claude/CLAUDE.md")
    # Where git cannot make links, a link is checked out as a file that holds its target.
    imports = name and re.search(r"(^|\s)@(\.\.?/)?AGENTS\.md\b|\A(\.\.?/)?AGENTS\.md\Z", site.text(name))
    return name if name and not imports else "AGENTS.md"


def switched_off(site: Site) -> str | None:
    """Name the setting of the project that stops Claude Code from using mem."""
    for name in (LOCAL_SETTINGS, ".claude/settings.json"):
        if site.value(name, "disableAllHooks") is True:
            return f"disableAllHooks in {name} turns its hooks off"
        if isinstance(servers := site.value(name, "disabledMcpjsonServers"), list) and "mem" in servers:
            return f"disabledMcpjsonServers in {name} turns its server off"
    return None


def _codex(site: Site) -> list[Step]:
    return site.shared(".codex/config.toml", TomlServer(["mem", "mcp"]))


def _codex_personal(site: Site, program: str) -> list[Step]:
    return _user(_folder("CODEX_HOME", Path.home() / ".codex") / "config.toml", TomlServer([program, "mcp"], True))


def _editor_server(program: str) -> dict[str, object]:
    return {"type": "stdio", **_stdio(program, "--root", "${workspaceFolder}")}


def _cursor(site: Site) -> list[Step]:
    return [
        *site.shared(".cursor/mcp.json", Server(("mcpServers",), _editor_server("mem"))),
        *site.shared(".cursor/hooks.json", Version(), Hooks(CURSOR_EVENTS, _hook("mem", "cursor"), nested=False)),
        *site.shared(".cursor/rules/mem.mdc", OwnFile("skill", texts.cursor_rule())),
    ]


def _cursor_personal(site: Site, program: str) -> list[Step]:
    # Cursor runs the hooks in Claude Code's local settings. A second set, in its own, would fire beside them.
    return [
        *_user(Path.home() / ".cursor/mcp.json", Server(("mcpServers",), _editor_server(program), True)),
        *site.local(*_personal_hooks(program)),
    ]


def _gemini(site: Site) -> list[Step]:
    return site.shared(".gemini/settings.json", Server(("mcpServers",), _stdio("mem")))


def _gemini_personal(site: Site, program: str) -> list[Step]:
    return _user(Path.home() / ".gemini/settings.json", Server(("mcpServers",), _stdio(program), True))


def _gemini_instructions(site: Site) -> str:
    names = site.value(".gemini/settings.json", "context", "fileName")
    return "AGENTS.md" if "AGENTS.md" in (names if isinstance(names, list) else [names]) else "GEMINI.md"


def _vscode(site: Site) -> list[Step]:
    return site.shared(".vscode/mcp.json", Server(("servers",), _editor_server("mem")))


def _vscode_personal(site: Site, program: str) -> list[Step]:
    import platformdirs

    folder = platformdirs.user_config_path("Code", appauthor=False, roaming=True)
    return _user(folder / "User/mcp.json", Server(("servers",), _editor_server(program), True))


def _opencode_server(program: str, *, replace: bool) -> Server:
    return Server(("mcp",), {"type": "local", "command": [program, "mcp"], "enabled": True}, replace)


def _opencode(site: Site) -> list[Step]:
    name = site.first("opencode.jsonc") or "opencode.json"
    if isinstance(servers := site.value(name, "mcp", "servers"), dict) and "type" not in servers:  # version 2's shape
        return site.shared(name, Server(("mcp", "servers"), {"type": "local", "command": ["mem", "mcp"]}))
    return site.shared(name, _opencode_server("mem", replace=False))


def _opencode_personal(site: Site, program: str) -> list[Step]:
    commented = _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode/opencode.jsonc"
    path = commented if commented.exists() else commented.with_suffix(".json")
    return _user(path, _opencode_server(program, replace=True))


def _agents_or(fallback: str) -> Callable[[Site], str]:
    """For opencode, a new AGENTS.md would hide the fallback; for VS Code, it would be one file too many."""
    return lambda site: site.first("AGENTS.md", fallback) or "AGENTS.md"


CLIENTS = {
    "claude": Client("Claude Code", (".claude", "CLAUDE.md"), _claude, _claude_personal, _claude_instructions),
    "codex": Client(
        "Codex",
        (".codex",),
        _codex,
        _codex_personal,
        lambda site: "AGENTS.md",
        "Codex reads the project's settings only once you trust the project.",
    ),
    "cursor": Client(
        "Cursor",
        (".cursor", ".cursorrules"),
        _cursor,
        _cursor_personal,
        lambda site: "AGENTS.md",
        "Cursor runs hooks only in a trusted workspace.",
    ),
    "gemini": Client(
        "Gemini CLI",
        (".gemini", "GEMINI.md"),
        _gemini,
        _gemini_personal,
        _gemini_instructions,
        "Gemini CLI reads the project's settings only once you trust the folder.",
    ),
    "vscode": Client(
        "VS Code",
        (".vscode", ".github/copilot-instructions.md", ".github/instructions"),
        _vscode,
        _vscode_personal,
        _agents_or(".github/copilot-instructions.md"),
    ),
    "opencode": Client(
        "opencode",
        ("opencode.json", "opencode.jsonc", ".opencode"),
        _opencode,
        _opencode_personal,
        _agents_or("CLAUDE.md"),
    ),
}

_SPELLINGS = {"claudecode": "claude", "codexcli": "codex", "geminicli": "gemini", "copilot": "vscode"}


def named(names: Sequence[str]) -> list[str]:
    """Return the clients that the user means, in the usual order."""
    chosen = set()
    for name in names:
        word = re.sub(r"[\s_-]", "", name.lower())
        if (word := _SPELLINGS.get(word, word)) not in CLIENTS:
            raise InvalidInputError(f"{name[:60]!r} is not a client that mem can set up.", suggestion(word, CLIENTS))
        chosen.add(word)
    return [name for name in CLIENTS if name in chosen]


def in_use(site: Site) -> list[str]:
    return [name for name, client in CLIENTS.items() if site.first(*client.signs)]
