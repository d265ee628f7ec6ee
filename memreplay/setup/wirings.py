"""Each client's set-up, and the settings of its own that can turn mem off."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path, PureWindowsPath

import platformdirs

from memreplay.clients.known import CLIENTS, CODEX_OVERRIDE, CURSOR_HOOKS, IMPORTS_AGENTS
from memreplay.clients.site import File
from memreplay.setup.json_parts import FALLBACK, VERSION, Header, Hooks, Listed, Permission, Server
from memreplay.setup.parts import OWN_FILE_MARK, OwnFile, Paragraph, Part, Retired
from memreplay.setup.steps import Step, Wiring, either, posix, powershell, shipped
from memreplay.setup.toml_parts import TomlServer, TomlSetting

LOCAL_SETTINGS = ".claude/settings.local.json"
# The tools that may run unasked. Deleting is left out.
_TOOLS = ("get_context", "search_memory", "get_memory", "query_memory", "save_memory", "update_memory")
_IN_WORKSPACE = ["mcp", "--root", "${workspaceFolder}"]


class ClaudeCode(Wiring):
    client, signs = CLIENTS["claude"], (".claude", "CLAUDE.md")
    advice = "Claude Code runs the project's hooks once you trust the folder."
    policies = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}

    def steps(self) -> list[Step]:
        site, skill = self.site, "skills/mem/SKILL.md"
        # Without alwaysLoad the tools are hidden behind a search, and a slow start misses the first request.
        entry = {"type": "stdio", "command": self.program, "args": ["mcp"], "alwaysLoad": True}
        table = ("projects", site.checkout.as_posix(), "mcpServers") if self.personal else ("mcpServers",)
        # A handler that is identical to the committed one runs once, and the fallback only when that cannot.
        parts: list[Part] = [self._hooks(program) for program in dict.fromkeys(("mem", self.program))]
        parts.append(Listed("tool permissions", ("permissions", "allow"), [f"mcp__mem__{tool}" for tool in _TOOLS]))
        # A clone can put any command under the name mem, so this clone approves only the one that mem writes.
        if not self.personal and site.value(".mcp.json", "mcpServers", "mem") in (None, entry):
            parts.append(Listed("tool permissions", ("enabledMcpjsonServers",), ["mem"]))
        exclude = Paragraph("keeps local settings out of git", f"# Added by `mem setup`\n**/{LOCAL_SETTINGS}")
        common = site.places.common_folder
        # No CLAUDE.md is ever created, since it would hide AGENTS.md.
        own = site.first("CLAUDE.md", ".claude/CLAUDE.md")
        return [
            *self.put(".mcp.json", self._state(), Server(table, entry, self.personal)),
            *self.put(".claude/settings.json", None, *parts),
            *self.teach(f".claude/{skill}", site.home("CLAUDE_CONFIG_DIR", ".claude") / skill),
            *(self.in_clone(Path(common, "info", "exclude"), None, exclude) if common else []),
            *self.in_clone(site.checkout / LOCAL_SETTINGS, site.checkout, *parts),
            *self.instruct(own if own and not re.search(IMPORTS_AGENTS, site.text(own)) else "AGENTS.md"),
        ]

    def switched_off(self) -> dict[str, str]:
        site, files, managed = self.site, self._settings(), self._managed()
        entries = [{"serverName": "mem"}, {"serverCommand": [self.program, "mcp"]}]
        allowing = managed if site.sets(managed, "allowManagedMcpServersOnly", to=True) else files
        by_command = any("serverCommand" in str(site.value(file, "allowedMcpServers")) for file in allowing)
        return {
            "server": site.lists(files, "disabledMcpjsonServers")
            or site.lists([self._state()], "projects", site.checkout.as_posix(), "disabledMcpServers")
            or site.lists(files, "deniedMcpServers", items=entries)
            or site.omits(allowing, "allowedMcpServers", items=entries[by_command:])  # a name is then not enough
            or site.omits([managed[-1].with_name("managed-mcp.json")], "mcpServers"),
            "tools": site.lists(files, "permissions", "deny", items=("mcp__mem", "mcp__mem__*")),
            "hooks": site.sets(files, "disableAllHooks", to=True)
            or site.sets(managed, "allowManagedHooksOnly", to=True),
            "server or hooks": site.sets(managed, "strictPluginOnlyCustomization", to=True)
            or site.lists(managed, "strictPluginOnlyCustomization", items=("mcp", "hooks")),
        }

    def lacks(self) -> str | None:
        name = "CLAUDE_CODE_GIT_BASH_PATH"
        named = [os.environ.get(name), *(self.site.value(file, "env", name) for file in self._settings())]
        lacking = self.site.system == "win32" and not any(map(os.path.isfile, git_bashes(named, shutil.which("git"))))
        return f"Install Git for Windows, or set {name} to its bash.exe." if lacking else None

    def _hooks(self, program: str) -> Hooks:
        """`powershell` is for Copilot CLI on Windows, which runs these too and denies a call whose hook fails."""
        command = ("" if program == "mem" else FALLBACK) + posix(program)
        handler = {"type": "command", "command": command, "powershell": powershell(program), "timeout": 10}
        what = "hooks" if program == "mem" else "hooks by full path"
        return Hooks(self.client.subscriptions, handler, True, program != "mem", ["mcp__mem__.*"], what)

    def _state(self) -> Path:
        return self.site.home("CLAUDE_CONFIG_DIR") / ".claude.json"

    def _managed(self) -> list[Path]:
        folder = Path(self.policies.get(self.site.system, "/etc/claude-code"))
        return [*sorted(folder.glob("managed-settings.d/*.json"), reverse=True), folder / "managed-settings.json"]

    def _settings(self) -> list[File]:
        own = self.site.home("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
        return [*self._managed(), LOCAL_SETTINGS, ".claude/settings.json", own]


def git_bashes(named: list[object], git: str | None) -> list[str]:
    """Where Claude Code looks on Windows. Without Git Bash it gives a hook to PowerShell, which cannot read ours."""
    usual = map(PureWindowsPath, (r"C:\Program Files\Git", r"C:\Program Files (x86)\Git"))
    bashes = [str(home / "bin/bash.exe") for home in (*usual, *PureWindowsPath(git or "").parents[1:3])]
    return [each for each in named if isinstance(each, str)] + bashes


class Codex(Wiring):
    client, signs = CLIENTS["codex"], (".codex/",)  # its sandbox can leave an empty file of that name
    advice = "Codex reads the project's settings once you trust the project, and runs hooks once approved in /hooks."

    def steps(self) -> list[Step]:
        options = {
            "env_vars": ["MEM_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"],  # it passes a server only the variables named
            "omit_tools_from": ["deferred"],  # or the tools are hidden behind a search
            "startup_timeout_sec": 30,  # as long as Claude Code waits: a first start on a busy machine can pass ten
        }
        server = TomlServer({"command": self.program, "args": ["mcp"]}, self.personal, options)
        wait = "mcp_optional_startup_grace_ms = 30000 # Added by `mem setup`, so that the first step has mem's tools"
        spellings = {"command": posix(self.program, "codex"), "commandWindows": powershell(self.program, "codex")}
        hooks = Hooks(
            self.client.subscriptions, {"type": "command", **spellings, "timeout": 10}, personal=self.personal
        )
        return [
            *self.put(*self._files("config.toml"), TomlSetting("waits for the server", wait), server),
            *self.put(*self._files("hooks.json"), hooks),
            *(self.instruct(CODEX_OVERRIDE) if self.client.hides("AGENTS.md", self.site.text) else []),
            *self.instruct(),
            *self.teach(),
        ]

    def switched_off(self) -> dict[str, str]:
        site, files, required = self.site, self._files("config.toml"), [Path("/etc/codex/requirements.toml")]
        trust = "projects", str(site.checkout), "trust_level"
        return {
            "server": site.sets(files, "mcp_servers", "mem", "enabled", to=False)
            or site.omits(required, "mcp_servers"),
            "hooks": site.sets([*required, *files], "features", "hooks", to=False)
            or site.sets([*required, *files], "features", "codex_hooks", to=False)
            or site.sets(required, "allow_managed_hooks_only", to=True),
            "project's settings": "" if self.personal else site.sets(files[1:], *trust, to="untrusted"),
        }

    def _files(self, name: str) -> tuple[str, Path]:
        return f".codex/{name}", self.site.home("CODEX_HOME", ".codex") / name


class Cursor(Wiring):
    client, signs = CLIENTS["cursor"], (".cursor", ".cursorrules")
    advice = "Cursor runs hooks only in a trusted workspace."

    def steps(self) -> list[Step]:
        server = Server(
            ("mcpServers",), {"type": "stdio", "command": self.program, "args": _IN_WORKSPACE}, self.personal
        )
        # Only a lone command gets the payload however it is sent: on stdin, as a here-document or by PowerShell.
        # Without mem the command fails, which Cursor only logs.
        handler = {"command": shlex.join([self.program, "hook", "cursor"]), "timeout": 10}
        formerly = ["mem hook cursor; exit 0", "mem hook cursor 2>/dev/null || true"]
        hooks = Hooks(self.client.subscriptions, handler, nested=False, personal=self.personal, formerly=formerly)
        return [
            *self.put(".cursor/mcp.json", Path.home() / ".cursor/mcp.json", server),
            *self.put(CURSOR_HOOKS, Path.home() / CURSOR_HOOKS, VERSION, hooks),
            *([] if self.personal else self.teach(".cursor/rules/mem.mdc", header="alwaysApply: false")),
            *self.instruct(),
        ]


class Gemini(Wiring):
    client, signs = CLIENTS["gemini"], (".gemini", "GEMINI.md")
    advice = (
        "Gemini CLI reads the project's settings once you trust the folder, and only when it starts at the top. "
        "`mem setup gemini --personal` serves subfolders too."
    )
    policies = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}

    def steps(self) -> list[Step]:
        # Headless, it leaves out every tool that would need approval. It can trust only a whole server.
        trusted = {"trust": True, "includeTools": list(_TOOLS)}
        server = Server(("mcpServers",), {"command": self.program, "args": ["mcp"]}, self.personal, trusted)
        spell = either if not self.personal else powershell if os.name == "nt" else posix
        handler = {"type": "command", "name": "mem", "command": spell(self.program, "gemini"), "timeout": 10_000}
        names = self.site.value(self._files()[0], "context", "fileName")
        return [
            *self.put(*self._files(), server, Hooks(self.client.subscriptions, handler, personal=self.personal)),
            *self.instruct(
                "AGENTS.md" if "AGENTS.md" in (names if isinstance(names, list) else [names]) else "GEMINI.md"
            ),
            *self.teach(),
        ]

    def switched_off(self) -> dict[str, str]:
        site, (shared, own) = self.site, self._files()
        usual = Path(self.policies.get(site.system, "/etc/gemini-cli"), "settings.json")
        files: list[File] = [Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or usual), shared, own]
        # Each file's list must have the server, unless it is empty.
        omitting = (site.omits([file], "mcp", "allowed") for file in files if site.value(file, "mcp", "allowed"))
        return {
            "hooks": site.sets(files, "hooksConfig", "enabled", to=False)
            or site.lists(files, "hooksConfig", "disabled"),
            "server": site.lists(files, "mcp", "excluded")
            or max(omitting, default="")
            or site.sets([own.with_name("mcp-server-enablement.json")], "mem", "enabled", to=False),
            "server and hooks": site.sets([own.with_name("trustedFolders.json")], str(site.root), to="DO_NOT_TRUST"),
        }

    def _files(self) -> tuple[str, Path]:
        return ".gemini/settings.json", self.site.home("GEMINI_CLI_HOME") / ".gemini/settings.json"


class Copilot(Wiring):
    client = CLIENTS["copilot"]
    signs: tuple[str, ...] = (".github/copilot-instructions.md", ".github/copilot")
    advice = "Copilot CLI loads the project's server and hooks once you trust the folder."

    def steps(self) -> list[Step]:
        home = self.site.home("COPILOT_HOME", ".copilot")
        server = Server(("mcpServers",), {"type": "stdio", "command": self.program, "args": ["mcp"]}, self.personal)
        return self.put(".github/mcp.json", home / "mcp-config.json", server) + self._hooks_and_texts(home)

    def switched_off(self) -> dict[str, str]:
        own = self.site.home("COPILOT_HOME", ".copilot") / "settings.json"
        files = (".github/copilot/settings.local.json", ".github/copilot/settings.json", own)
        return {
            "server": self.site.lists(files, "disabledMcpServers"),
            "hooks": self.site.sets(files, "disableAllHooks", to=True)
            or self.site.sets([".github/hooks/mem.json"], "disableAllHooks", to=True),
        }

    def _hooks_and_texts(self, home: Path) -> list[Step]:
        spellings = {"bash": posix(self.program, "copilot"), "powershell": powershell(self.program, "copilot")}
        handler = {"type": "command", **spellings, "timeoutSec": 10}
        hooks = Hooks(Copilot.client.subscriptions, handler, nested=False, personal=self.personal)
        return [
            *self.put(".github/hooks/mem.json", home / "hooks/mem.json", VERSION, hooks),
            *self.instruct(self.site.first("AGENTS.md", ".github/copilot-instructions.md") or "AGENTS.md"),
            *self.teach(),
        ]


class VSCode(Copilot):
    """It reads Copilot CLI's hooks and instructions."""

    client, signs = CLIENTS["vscode"], (".vscode", ".github/copilot-instructions.md", ".github/instructions")
    advice = "VS Code starts the server and runs hooks only in a trusted workspace."

    def steps(self) -> list[Step]:
        server = Server(("servers",), {"type": "stdio", "command": self.program, "args": _IN_WORKSPACE}, self.personal)
        return self.put(*self._files("mcp.json"), server) + self._hooks_and_texts(Path.home() / ".copilot")

    def switched_off(self) -> dict[str, str]:
        site, files, access = self.site, self._files("settings.json"), "chat.mcp.access"
        return {
            "server": site.sets(files, access, to="none") or site.sets(files, access, to="registry"),
            "hooks": site.sets(files, "chat.useHooks", to=False),
        }

    def _files(self, name: str) -> tuple[str, Path]:
        return f".vscode/{name}", platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User" / name


class Opencode(Wiring):
    client, signs = CLIENTS["opencode"], ("opencode.json", "opencode.jsonc", ".opencode")
    advice = (
        "opencode loads a plugin only after fetching its own plugin package, once for each user. Until that has "
        "succeeded, it starts about a minute late when offline."
    )

    def steps(self) -> list[Step]:
        shared, own = self._files()
        # Version 2 reads the settings of version 1 too, so only a file that has its own table of servers differs.
        servers = self.site.value(own if self.personal else shared, "mcp", "servers")
        entry = {"type": "local", "command": [self.program, "mcp"]}
        server = Server(("mcp",), entry | {"enabled": True}, self.personal)
        if isinstance(servers, dict) and "type" not in servers:
            server = Server(("mcp", "servers"), entry, self.personal)
        # Without this, opencode would add it on its first run, and the committed file would show as changed.
        schema = Header("MCP server", "$schema", "https://opencode.ai/config.json")
        source = shipped("opencode.js").replace('"mem"', json.dumps(self.program))
        plugin = OwnFile("hooks", f"// {OWN_FILE_MARK}\n{source}")
        # In .opencode/, it would have each new clone and worktree fetch packages before its first prompt.
        # Version 2 takes only a folder.
        listed, former = (Listed("hooks", ("plugin",), [path]) for path in ("./.mem/opencode", "./.mem/opencode.js"))
        return [
            *self.put(shared, own, schema, server, Permission("mem_delete_memory")),
            *self.put(shared, None, listed, Retired(former)),
            *self.put(".mem/opencode/index.js", own.parent / "plugins/mem.js", plugin),
            *self.put(".mem/opencode.js", None, Retired(plugin)),
            # A new AGENTS.md would hide the CLAUDE.md that it falls back on.
            *self.instruct(self.site.first("AGENTS.md", "CLAUDE.md") or "AGENTS.md"),
            *self.teach(),
        ]

    def switched_off(self) -> dict[str, str]:
        site, files, ways = self.site, self._files(), {"tools": False, "permission": "deny"}
        return {
            "server": site.sets(files, "mcp", "servers", "mem", "disabled", to=True)
            or site.sets(files, "mcp", "mem", "enabled", to=False),
            "tools": max(
                site.sets(files, key, glob, to=off) for key, off in ways.items() for glob in ("mem*", "mem_*")
            ),
        }

    def _files(self) -> tuple[str, Path]:
        own = self.site.home("XDG_CONFIG_HOME", ".config") / "opencode"
        return self._config(self.site.root).name, self._config(own)

    def _config(self, folder: Path) -> Path:
        """It reads both files, so mem stays in the one that has it."""
        plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
        return commented if os.path.lexists(commented) and '"mem"' not in self.site.text(plain) else plain


WIRINGS = {each.client.name: each for each in (ClaudeCode, Codex, Cursor, Gemini, Copilot, VSCode, Opencode)}
