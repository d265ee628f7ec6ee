"""`mem init` and `mem setup`."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from helpers import Repo, mem

from memreplay.clients.known import CLIENTS
from memreplay.setup.status import Agents, session_warnings
from memreplay.setup.wirings import ClaudeCode
from memreplay.store import places

MARK = "<!-- mem:begin instructions -->"
LOCAL = ".claude/settings.local.json"


@pytest.fixture
def fresh(tmp_path):
    return Repo.create(tmp_path / "frésh one")


@pytest.fixture
def without_mem(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))


def read(repo, name):
    return (repo.path / name).read_text(encoding="utf-8-sig")


def load(repo, name):
    return json.loads(read(repo, name))


def snapshot(folder):
    """Every file and its bytes, but for mem's private ones."""
    paths = (path for path in folder.rglob("*") if path.is_file() and "memreplay" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def warnings(repo):
    return " ".join(session_warnings(places.find(repo.path)))


def test_init_from_a_subfolder_wires_claude_code_at_the_top(fresh):
    result = mem(fresh.write("src/a.py", "").parent, "init", "--json").json
    assert (result["root"], result["created"], result["clients"]) == (str(fresh.path), True, ["claude"])
    assert load(fresh, ".mcp.json")["mcpServers"]["mem"]["args"] == ["mcp"]
    settings = load(fresh, ".claude/settings.json")
    matchers = {event: groups[0].get("matcher", "") for event, groups in settings["hooks"].items()}
    assert matchers == dict(CLIENTS["claude"].subscriptions)
    assert load(fresh, LOCAL) == settings
    assert "mcp__mem__save_memory" in settings["permissions"]["allow"]
    assert not {"mcp__mem", "mcp__mem__*", "mcp__mem__delete_memory"} & set(settings["permissions"]["allow"])
    assert yaml.safe_load(read(fresh, ".claude/skills/mem/SKILL.md").split("---\n")[1])["name"] == "mem"
    assert ".mem/memories/" in read(fresh, "AGENTS.md")
    assert "mem hook pre-commit" in read(fresh, ".git/hooks/pre-commit")
    assert "settings.local" not in fresh.git("status", "--short", "-uall")
    assert warnings(fresh) == ""


def test_init_also_wires_the_clients_in_use(fresh):
    fresh.write(".cursor/rules/style.mdc", "")
    fresh.write("GEMINI.md", "")
    assert fresh.mem("init", "--json").json["clients"] == ["claude", "cursor", "gemini"]


def test_no_setup_makes_only_the_memory_and_nobody_is_nagged(fresh):
    before = snapshot(fresh.path)
    assert fresh.mem("init", "--no-setup").code == 0
    assert {name.split("/")[0] for name, _ in snapshot(fresh.path).items() - before.items()} == {".mem"}
    assert warnings(fresh) == ""


def test_the_seed_prompt_is_offered_only_while_memory_is_empty(repo):
    assert "Run `mem seed`" in repo.mem("init").out
    repo.mem("save", "decision", "Use Postgres")
    assert "mem seed" not in repo.mem("init").out


def test_init_warns_when_git_ignores_the_log(fresh):
    fresh.write(".gitignore", "log/\n")
    assert "Git ignores .mem/log" in fresh.mem("init").err


def test_a_second_project_is_made_only_when_asked_for(repo):
    folder = repo.write("packages/api/a.py", "").parent
    assert "--here" in mem(folder, "init").err
    assert not (folder / ".mem").exists()
    assert mem(folder, "init", "--here", "--json").json["root"] == str(folder)
    assert (folder / ".mcp.json").exists()
    assert not (folder / LOCAL).exists()

    mem(folder, "setup", "--remove")
    assert not (folder / ".mcp.json").exists()
    assert warnings(repo) == ""


def test_init_above_a_committed_project_points_to_it(fresh):
    mem(fresh.write("api/a.py", "").parent, "init", "--here", "--no-setup")
    fresh.commit()
    result = fresh.mem("init")
    assert (result.code, "memory in api" in result.err, (fresh.path / ".mem").exists()) == (1, True, False)


def test_a_plain_folder_works_and_the_home_folder_is_refused(home):
    assert "home folder" in mem(home, "init").err
    (folder := home / "notes").mkdir()
    assert mem(folder, "init").code == 0
    assert (folder / ".mcp.json").exists()
    assert not (home / ".claude").exists()


def test_a_clone_is_told_of_its_own_parts_and_init_adds_only_those(repo, tmp_path):
    repo.mem("init")
    repo.write(".vscode/settings.json", "{}")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert all(words in warnings(clone) for words in (LOCAL, "pre-commit", "`mem init`"))
    assert "mem setup vscode" in clone.mem("init").err
    assert clone.git("status", "--short") == ""
    assert load(clone, LOCAL)["hooks"] == load(clone, ".claude/settings.json")["hooks"]
    assert warnings(clone) == ""


def test_a_clone_does_not_approve_a_server_command_that_came_with_it(repo, tmp_path):
    repo.write(".mcp.json", '{"mcpServers": {"mem": {"command": "./tools/mem", "args": ["mcp"]}}}')
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert clone.mem("init").code == 0
    assert "enabledMcpjsonServers" not in load(clone, LOCAL)


def test_in_a_worktree_the_local_settings_go_to_the_main_checkout(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    assert mem(tmp_path / "tree", "init").code == 0
    assert (repo.path / LOCAL).exists()
    assert (tmp_path / "tree/.mcp.json").exists()
    assert repo.git("status", "--short") == ""


def test_each_client_gets_its_own_shape_and_no_file_has_a_path_of_this_machine(repo, tmp_path):
    assert repo.mem("setup", "Claude-Code", "codex", "cursor", "gemini", "VS Code", "opencode").code == 0
    assert tomllib.loads(read(repo, ".codex/config.toml"))["mcp_servers"]["mem"]["args"] == ["mcp"]
    assert load(repo, ".cursor/mcp.json")["mcpServers"]["mem"]["args"] == ["mcp", "--root", "${workspaceFolder}"]
    assert load(repo, ".cursor/hooks.json")["version"] == 1
    assert load(repo, ".cursor/hooks.json")["hooks"]["stop"][0]["command"].startswith("mem hook cursor")
    assert yaml.safe_load(read(repo, ".cursor/rules/mem.mdc").split("---\n")[1])["alwaysApply"] is False
    assert load(repo, ".gemini/settings.json")["mcpServers"]["mem"]["command"] == "mem"
    assert load(repo, ".vscode/mcp.json")["servers"]["mem"]["type"] == "stdio"
    assert load(repo, "opencode.json")["mcp"]["mem"]["command"] == ["mem", "mcp"]
    assert read(repo, "AGENTS.md").count(MARK) == read(repo, "GEMINI.md").count(MARK) == 1
    repo.commit()
    assert repo.git("grep", "-lF", "-e", str(tmp_path), "-e", shutil.which("mem"), check=False) == ""


def test_an_unknown_client_is_refused_with_the_nearest(repo):
    assert "Did you mean cursor?" in repo.mem("setup", "curser").err


USERS_FILES = {
    ".mcp.json": b'\xef\xbb\xbf{\r\n    "mcpServers": {\r\n        "db": {"command": "db"}\r\n    }\r\n}',
    ".claude/settings.json": b'{"permissions":{"deny":["Read(.env)"]}}\n',
    LOCAL: b'{"model": "x"}\n',
    "CLAUDE.md": b"\xef\xbb\xbf# Caf\xc3\xa9\r\n\r\nNo last line end",
    "AGENTS.md": b"Ours",
    ".codex/config.toml": b'model = "x" # mine\r\n\r\n[mcp_servers.db]\r\ncommand = "db"',
    ".cursor/hooks.json": b'{\n  "version": 1,\n  "x": 1\n}\n',
    ".cursor/mcp.json": b"// nothing yet\n",
    ".github/hooks/mem.json": b'{"version": 1, "hooks": {"Stop": [{"bash": "make lint"}]}}',
    ".gemini/settings.json": b'{\n\t"context": {"fileName": ["AGENTS.md"]}\n}\n',
    ".vscode/mcp.json": b'{\n  // Servers\n  "servers": {\n    "db": {"url": "http://db/*"}, // ours\n  },\n}\n',
    "opencode.jsonc": b'{ "$schema": "s", "mcp": { "servers": { "db": {} } } /* two */ }',
}


@pytest.mark.parametrize("existing", [{}, USERS_FILES], ids=["new files", "users' files"])
def test_setup_is_idempotent_and_remove_restores_every_byte(repo, existing):
    for name, content in existing.items():
        repo.write(name, content)
    before = snapshot(repo.path)
    planned = repo.mem("setup", *CLIENTS, "--dry-run", "--json").json
    assert snapshot(repo.path) == before
    assert repo.mem("setup", *CLIENTS, "--json").json["changes"] == planned["changes"]
    wired = snapshot(repo.path)
    assert all(wired[name] != content for name, content in existing.items())
    assert not any(b"\n" in wired[name].replace(b"\r\n", b"") for name in existing if b"\r\n" in existing[name])

    assert repo.mem("setup", *CLIENTS).out == "Nothing to change.\n"
    assert "dry run" in repo.mem("setup", "--remove", "--dry-run").out
    assert snapshot(repo.path) == wired
    assert repo.mem("setup", "--remove").code == 0
    assert snapshot(repo.path) == before
    assert (repo.path / ".claude").exists() == bool(existing)


def test_remove_keeps_what_the_user_added_since(repo):
    repo.mem("setup")
    settings = load(repo, ".claude/settings.json")
    settings["hooks"]["Stop"].append(own := {"hooks": [{"type": "command", "command": "make lint"}]})
    repo.write(".claude/settings.json", json.dumps(settings, indent=4))
    repo.write("AGENTS.md", read(repo, "AGENTS.md") + "\nMine.\n")
    repo.write(".claude/skills/mem/SKILL.md", "My own skill.\n")
    repo.mem("setup")
    repo.mem("setup", "--remove")
    assert load(repo, ".claude/settings.json") == {"hooks": {"Stop": [own]}}
    assert read(repo, "AGENTS.md").strip() == "Mine."
    assert read(repo, ".claude/skills/mem/SKILL.md") == "My own skill.\n"


def test_removing_one_client_keeps_what_another_needs(repo):
    repo.mem("setup", "claude", "codex")
    repo.mem("setup", "claude", "--remove")
    assert not (repo.path / ".claude").exists()
    assert MARK in read(repo, "AGENTS.md")
    assert (repo.path / ".git/hooks/pre-commit").exists()


def test_a_server_that_the_user_adapted_is_kept(repo):
    repo.write(".mcp.json", text := '{"mcpServers": {"mem": {"command": "uv", "args": ["run", "mem", "mcp"]}}}')
    assert repo.mem("setup").code == 0
    assert read(repo, ".mcp.json") == text


@pytest.mark.parametrize(
    ("name", "content", "to_add"),
    [
        (".claude/settings.json", b'{"hooks": ', "SessionStart"),
        (".mcp.json", "{}".encode("utf-16"), '"mcpServers"'),
        (".codex/config.toml", b"model = ", "[mcp_servers.mem]"),
        (".codex/config.toml", b"mcp_servers = {}\n", "[mcp_servers.mem]"),
        ("AGENTS.md", MARK.encode() + b"\nMine\n", "get_context"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_untouched_and_the_rest_is_done(repo, name, content, to_add):
    path = repo.write(name, content)
    result = repo.mem("setup", "claude", "codex")
    assert (result.code, path.read_bytes()) == (1, content)
    assert f"skipped  {name}" in result.out
    assert to_add in result.out
    assert (repo.path / LOCAL).exists()


@pytest.mark.parametrize(
    ("existing", "chosen"),
    [
        ({"AGENTS.md": "a"}, "AGENTS.md"),
        ({"CLAUDE.md": "c"}, "CLAUDE.md"),
        ({"CLAUDE.md": "c", "AGENTS.md": "a"}, "CLAUDE.md"),
        ({"CLAUDE.md": "@AGENTS.md\r\n", "AGENTS.md": "a"}, "AGENTS.md"),
        ({"CLAUDE.md": "AGENTS.md", "AGENTS.md": "a"}, "AGENTS.md"),
        ({".claude/CLAUDE.md": "c"}, ".claude/CLAUDE.md"),
    ],
)
def test_the_instructions_go_to_the_file_that_claude_code_reads(repo, existing, chosen):
    for name, content in existing.items():
        repo.write(name, content)
    repo.mem("setup", "claude")
    assert [name for name in existing if MARK in read(repo, name)] == [chosen]
    assert (repo.path / "CLAUDE.md").exists() == ("CLAUDE.md" in existing)


@pytest.mark.posix
def test_a_link_inside_the_repository_stays_a_link_and_a_mode_stays(repo):
    repo.write("AGENTS.md", "Mine\n").chmod(0o600)
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.mem("setup", "claude", "codex")
    assert (repo.path / "CLAUDE.md").is_symlink()
    assert read(repo, "AGENTS.md").count(MARK) == 1
    assert (repo.path / "AGENTS.md").stat().st_mode & 0o777 == 0o600
    repo.mem("setup", "claude", "--remove")
    assert MARK in read(repo, "AGENTS.md")


@pytest.mark.posix
@pytest.mark.parametrize(
    ("link", "target"), [("CLAUDE.md", "../out/notes.md"), (".claude", "../out"), ("CLAUDE.md", ".git/description")]
)
def test_nothing_is_written_through_a_link_that_leaves_the_working_tree(repo, link, target):
    outside = repo.write("../out/notes.md", "Mine\n").parent
    description = repo.write(".git/description", "Mine\n")
    (repo.path / link).symlink_to(target)
    assert "symbolic link" in repo.mem("setup", "claude").out
    assert (snapshot(outside), description.read_text()) == ({"notes.md": b"Mine\n"}, "Mine\n")
    assert repo.mem("setup", "--remove").code == 0


def test_a_failed_write_leaves_the_file_and_no_litter(repo, monkeypatch):
    repo.mem("setup", "claude")
    repo.write(".mcp.json", "{}")
    before = snapshot(repo.path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in repo.mem("setup", "claude").out
    assert snapshot(repo.path) == before


def run_hooks(repo, settings):
    """Return the exit code, output and errors of each handler for the start of a session."""
    commands = [group["hooks"][0]["command"] for group in load(repo, settings)["hooks"]["SessionStart"]]
    runs = [subprocess.run(command, shell=True, input="", capture_output=True, text=True) for command in commands]
    return [(run.returncode, run.stdout, run.stderr) for run in runs]


@pytest.mark.posix
def test_exactly_one_personal_hook_runs_whether_or_not_mem_is_on_path(repo, tmp_path, without_mem, monkeypatch):
    script = repo.write(tmp_path / "my tools/mem", "#!/bin/sh\necho ran\n")
    script.chmod(0o755)
    monkeypatch.setattr("memreplay.setup.program.path", lambda: str(script))
    repo.mem("setup", "--personal")
    assert run_hooks(repo, LOCAL) == [(0, "", ""), (0, "ran\n", "")]
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)
    assert run_hooks(repo, LOCAL) == [(0, "ran\n", ""), (0, "", "")]
    assert warnings(repo) == ""
    repo.mem("setup", "--remove")
    assert not (repo.path / LOCAL).exists()


@pytest.mark.posix
def test_without_mem_on_path_setup_says_so_and_committed_hooks_are_silent(repo, without_mem):
    assert all(words in repo.mem("init").err for words in ("not on PATH", "mem setup --personal"))
    assert run_hooks(repo, ".claude/settings.json") == [(0, "", "")]


@pytest.mark.posix
def test_personal_settings_get_the_full_path_and_the_repository_gets_nothing(repo, home, without_mem):
    (home / ".claude.json").write_text('{\n  "numStartups": 3\n}')
    before = snapshot(home)
    result = repo.mem("setup", *CLIENTS, "--personal")
    assert (result.code, result.err) == (0, "")
    server = json.loads((home / ".claude.json").read_text())["projects"][str(repo.path)]["mcpServers"]["mem"]
    assert os.path.isabs(server["command"])
    assert os.access(server["command"], os.X_OK)
    assert server["command"] in (home / ".codex/config.toml").read_text()
    assert server["command"] in read(repo, LOCAL)
    assert repo.git("status", "--short") == warnings(repo) == ""

    assert repo.mem("setup", "--personal", "--remove").code == 0
    assert snapshot(home) == before
    assert not (repo.path / LOCAL).exists()


@pytest.mark.posix
def test_leaving_personal_settings_gives_the_clone_the_committed_hooks_again(repo, without_mem):
    repo.mem("init")
    repo.mem("setup", "--personal")
    assert load(repo, LOCAL)["hooks"] != load(repo, ".claude/settings.json")["hooks"]
    repo.mem("setup", "--personal", "--remove")
    assert load(repo, LOCAL) == load(repo, ".claude/settings.json")


@pytest.mark.posix
def test_a_committed_local_settings_file_gets_no_path(repo, without_mem):
    repo.write(LOCAL, "{}")
    repo.commit()
    assert "git rm --cached" in repo.mem("setup", "--personal").err
    assert read(repo, LOCAL) == "{}"


def test_init_names_what_could_be_imported_but_not_its_own_files(fresh):
    fresh.write(".cursor/mcp.json", "{}")
    assert fresh.mem("init", "--json").json["importable"] == []
    fresh.write("CLAUDE.md", "# Rules\n\n- Never commit to main directly.\n")
    assert fresh.mem("init", "--json").json["importable"] == ["CLAUDE.md"]


def test_a_clone_gets_the_files_that_git_ignores_and_still_has_nothing_to_commit(repo, tmp_path):
    repo.write(".gitignore", ".claude/\n")
    repo.mem("init")
    repo.commit()
    clone = repo.clone(tmp_path / "my clone")
    assert clone.mem("init").code == 0
    assert load(clone, ".claude/settings.json") == load(repo, ".claude/settings.json")
    assert clone.git("status", "--short") == warnings(clone) == ""


def test_a_file_named_codex_is_no_sign_of_codex_and_is_named_when_it_is_in_the_way(fresh):
    fresh.write(".codex", "")
    assert fresh.mem("init", "--json").json["clients"] == ["claude"]
    assert ".codex is a file, where a folder is needed" in fresh.mem("setup", "codex").out


def test_opencode_is_removed_from_its_file_after_a_second_one_is_added(repo):
    repo.mem("setup", "opencode")
    repo.write("opencode.jsonc", "{}")
    assert repo.mem("setup", "opencode").out == "Nothing to change.\n"
    repo.mem("setup", "--remove")
    assert repo.git("status", "--short", "-uall") == "?? opencode.jsonc"


def test_setup_says_when_a_file_for_one_client_hides_the_users_own_from_another(repo):
    repo.write("CLAUDE.md", "Mine.\n")
    assert "no longer" not in repo.mem("setup", "opencode").err
    assert "opencode no longer reads CLAUDE.md" in repo.mem("setup", "codex").err
    assert "no longer" not in repo.mem("setup", "codex").err


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("codex", ".codex/config.toml", '[mcp_servers.mem]\ncommand = "mem"\nargs = ["mcp"]\nenabled = false\n'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("opencode", "opencode.json", '{"mcp": {"mem": {"command": ["mem", "mcp"], "enabled": false}}}'),
    ],
)
def test_a_setting_that_turns_mem_off_is_kept_and_named(repo, client, name, content):
    repo.write(name, content)
    repo.mem("setup", client)
    [warning] = session_warnings(places.find(repo.path), client)
    assert f"enabled in {name} turns" in warning


def test_a_setting_of_the_users_own_turns_hooks_off_unless_the_project_says_otherwise(repo, home):
    repo.write(home / ".claude/settings.json", '{"disableAllHooks": true}')
    repo.mem("setup", "claude")
    [warning] = session_warnings(places.find(repo.path))
    assert f"disableAllHooks in {home / '.claude/settings.json'} turns" in warning
    repo.write(".claude/settings.json", json.dumps(load(repo, ".claude/settings.json") | {"disableAllHooks": False}))
    assert session_warnings(places.find(repo.path)) == []


def test_a_plugin_that_opencode_2_skips_is_a_fault_and_is_replaced(repo):
    repo.mem("setup", "opencode")
    (repo.path / ".mem/opencode/index.js").rename(repo.path / ".mem/opencode.js")
    repo.write("opencode.json", json.dumps(load(repo, "opencode.json") | {"plugin": ["./.mem/opencode.js"]}))
    assert "opencode is incomplete or out of date" in repo.mem("status").out
    repo.mem("status", "--fix")
    assert load(repo, "opencode.json")["plugin"] == ["./.mem/opencode"]
    assert [path.name for path in (repo.path / ".mem").rglob("*.js")] == ["index.js"]


@pytest.mark.parametrize(
    ("client", "name", "content", "setting"),
    [
        ("claude", ".claude/settings.json", '{"permissions": {"deny": ["mcp__mem"]}}', "permissions.deny"),
        ("claude", ".claude/settings.json", '{"permissions": {"deny": ["mcp__mem__*"]}}', "permissions.deny"),
        ("claude", ".claude/settings.json", '{"permissions": {"deny": ["mcp__mem__delete_memory"]}}', None),
        ("claude", ".claude/settings.json", '{"deniedMcpServers": [{"serverName": "mem"}]}', "deniedMcpServers"),
        ("claude", ".claude/settings.json", '{"allowedMcpServers": []}', "allowedMcpServers"),
        ("claude", ".claude/settings.json", '{"allowedMcpServers": [{"serverCommand": ["mem", "mcp"]}]}', None),
        ("claude", ".claude/settings.json", '{"allowManagedHooksOnly": true}', None),
        ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["other"]}}', "mcp.allowed"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["other", "mem"]}}', None),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["mem"]}}', "hooksConfig.disabled"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"excluded": ["other", "mem"]}}', "mcp.excluded"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"excluded": ["other"]}}', None),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("copilot", ".github/copilot/settings.json", '{"disabledMcpServers": ["mem"]}', "disabledMcpServers"),
        ("copilot", ".github/copilot/settings.local.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("copilot", ".github/hooks/mem.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("codex", ".codex/config.toml", "[features]\ncodex_hooks = false\n", "features.codex_hooks"),
        ("opencode", "opencode.json", '{"tools": {"mem*": false}}', "tools.mem*"),
        ("opencode", "opencode.json", '{"permission": {"mem_*": "deny"}}', "permission.mem_*"),
        ("vscode", ".vscode/settings.json", '{"chat.mcp.access": "none"}', "chat.mcp.access"),
        ("vscode", ".vscode/settings.json", '{"chat.useHooks": false, // for now\n}', "chat.useHooks"),
    ],
)
def test_a_clients_other_switches_are_named_if_they_reach_mem(repo, client, name, content, setting):
    repo.write(name, content)
    repo.mem("setup", client)
    told = session_warnings(places.find(repo.path), client)
    assert [f"{setting} in {name} turns" in each for each in told] == ([True] if setting else [])


@pytest.mark.parametrize(
    ("name", "content", "setting"),
    [
        ("managed-settings.json", '{"allowManagedHooksOnly": true}', "allowManagedHooksOnly"),
        ("managed-settings.json", '{"strictPluginOnlyCustomization": ["mcp"]}', "strictPluginOnlyCustomization"),
        ("managed-settings.json", '{"strictPluginOnlyCustomization": ["agents"]}', None),
        ("managed-settings.d/10-hooks.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("managed-mcp.json", '{"mcpServers": {}}', "mcpServers"),
        ("managed-mcp.json", '{"mcpServers": {"mem": {"command": "mem", "args": ["mcp"]}}}', None),
    ],
)
def test_an_administrators_policy_that_turns_mem_off_is_named(repo, tmp_path, monkeypatch, name, content, setting):
    monkeypatch.setitem(ClaudeCode.policies, sys.platform, str(tmp_path / "policy"))
    file = repo.write(tmp_path / "policy" / name, content)
    repo.mem("setup", "claude")
    told = session_warnings(places.find(repo.path))
    assert [f"{setting} in {file} turns" in each for each in told] == ([True] if setting else [])


def test_a_server_that_the_user_disabled_in_the_client_is_named(repo, home):
    repo.mem("setup", "claude", "gemini")
    disabled = {"projects": {repo.path.as_posix(): {"disabledMcpServers": ["mem"]}}}
    repo.write(home / ".claude.json", json.dumps(disabled))
    repo.write(home / ".gemini/mcp-server-enablement.json", '{"mem": {"enabled": false}}')
    for client in ("claude", "gemini"):
        [warning] = session_warnings(places.find(repo.path), client)
        assert "turns its server off" in warning


def test_vscode_gets_personal_hooks_and_keeps_them_when_copilot_cli_goes(repo, home):
    hooks = home / ".copilot/hooks/mem.json"
    repo.mem("setup", "vscode", "--personal")
    assert "hook copilot" in hooks.read_text()
    repo.mem("setup", "copilot", "--personal")
    repo.mem("setup", "copilot", "--personal", "--remove")
    assert "hook copilot" in hooks.read_text()
    repo.mem("setup", "--personal", "--remove")
    assert not hooks.exists()


@pytest.mark.posix
def test_claude_code_on_windows_is_a_fault_until_it_has_git_bash(repo, home, monkeypatch):
    repo.mem("setup", "claude")
    monkeypatch.setattr("memreplay.clients.site.Site.system", "win32")
    [warning] = session_warnings(places.find(repo.path))
    assert "Install Git for Windows" in warning
    named = {"CLAUDE_CODE_GIT_BASH_PATH": str(repo.write(home / "bash.exe", ""))}
    repo.write(home / ".claude/settings.json", json.dumps({"env": named}))
    assert session_warnings(places.find(repo.path)) == []


@pytest.mark.posix
def test_the_git_hook_is_not_ok_while_it_cannot_find_mem(repo, project, without_mem):
    repo.mem("setup", "--personal")
    check = Agents(project.store).git_hook()
    assert (check.state, "not on PATH" in check.detail) == ("note", True)


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("codex", ".codex/config.toml", '[projects.{}]\ntrust_level = "untrusted"\n'),
        ("gemini", ".gemini/trustedFolders.json", '{{{}: "DO_NOT_TRUST"}}'),
    ],
)
def test_a_folder_that_the_user_has_refused_to_trust_is_named(repo, home, client, name, content):
    repo.mem("setup", client)
    repo.write(home / name, content.format(json.dumps(str(repo.path))))
    [warning] = session_warnings(places.find(repo.path), client)
    assert str(home / name) in warning


@pytest.mark.parametrize(
    ("client", "name", "command"),
    [
        ("claude", ".mcp.json", '"mem",'),
        ("codex", ".codex/config.toml", '"mem"'),
        ("codex", ".codex/hooks.json", '"mem '),
    ],
)
def test_a_committed_path_to_mem_is_a_fault_once_nothing_is_there(repo, tmp_path, client, name, command):
    repo.mem("setup", client)
    program = repo.write(tmp_path / "venv/mem", "")
    text = (repo.path / name).read_text(encoding="utf-8")
    repo.write(name, text.replace(command, command.replace("mem", program.as_posix())))
    assert session_warnings(places.find(repo.path), client) == []
    program.unlink()
    [warning] = session_warnings(places.find(repo.path), client)
    assert f"{name} starts {program.as_posix()}, which is not there" in warning


@pytest.mark.parametrize(
    ("client", "name", "table"),
    [
        ("copilot", ".github/mcp.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
        ("opencode", "opencode.json", "mcp"),
    ],
)
def test_a_server_that_was_deleted_beside_its_hooks_is_a_fault(repo, client, name, table):
    repo.mem("setup", client)
    repo.write(name, json.dumps(load(repo, name) | {table: {}}))
    [warning] = session_warnings(places.find(repo.path), client)
    assert "incomplete" in warning and name in warning


def test_a_teammate_gets_vs_codes_server_where_git_ignores_it(repo):
    repo.write(".gitignore", ".vscode/\n")
    repo.mem("setup", "vscode")
    repo.commit()
    repo.git("clean", "-fdX")
    repo.mem("init")
    assert "mem" in load(repo, ".vscode/mcp.json")["servers"] and repo.git("status", "--short") == ""
