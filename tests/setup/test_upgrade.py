"""Set-up brings what an earlier release wrote up to date, and keeps what its user has adapted."""

import json
import tomllib
from pathlib import Path

import pytest
from agent import Agent

from memreplay.clients import known
from memreplay.setup import install, program, status
from memreplay.setup.wirings import WIRINGS
from memreplay.store import sessions

RELEASED = json.loads(Path(__file__).with_name("first_release.json").read_text(encoding="utf-8"))
NAMES = ["claude", "codex", "cursor", "gemini", "vscode", "opencode"]
SETTINGS = ".claude/settings.json"
BEFORE_TOOLS = dict(known.CLIENTS["claude"].subscriptions)["PreToolUse"]


def lay_out(repo, reach):
    for name, content in RELEASED[reach].items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        repo.write(Path(name).expanduser(), text.replace("/home/dev/proj", repo.path.as_posix()))


def contents(repo, reach):
    paths = {name: repo.path / Path(name).expanduser() for name in RELEASED[reach]}
    parse = {".json": json.loads, ".toml": tomllib.loads}
    return {name: parse[path.suffix](path.read_text()) for name, path in paths.items() if path.exists()}


def states(repo):
    store = repo.open().store
    for name in known.CLIENTS:
        sessions.note_event(store.places, name)
    found = status.Agents(store).checks()
    return {check.name: check.state for check in found if check.name in known.CLIENTS}


def groups(repo, name, event="PreToolUse"):
    return json.loads((repo.path / name).read_text())["hooks"][event]


@pytest.fixture(autouse=True)
def no_handshake(monkeypatch):
    """Starting the server takes seconds, and says nothing of these files."""
    monkeypatch.setattr("memreplay.setup.program.server_problem", lambda root: None)


@pytest.mark.parametrize("command", [["setup"], ["status", "--fix"]], ids=" ".join)
def test_the_first_releases_files_become_those_of_a_new_set_up(repo, command):
    repo.mem("setup", *NAMES)
    new = contents(repo, "shared")
    repo.mem("setup", "--remove")
    lay_out(repo, "shared")
    assert states(repo) == dict.fromkeys(NAMES, "fault")
    assert "out of date" in Agent(repo).start()
    repo.mem(*command)
    assert contents(repo, "shared") == new
    assert states(repo) == dict.fromkeys(NAMES, "ok")


def test_fix_upgrades_personal_and_shared_files_together(repo):
    repo.mem("setup", *NAMES)
    repo.mem("setup", *NAMES, "--personal")
    new = contents(repo, "shared") | contents(repo, "personal")
    lay_out(repo, "shared")
    lay_out(repo, "personal")
    repo.mem("status", "--fix")
    assert contents(repo, "shared") | contents(repo, "personal") == new


def test_an_upgraded_set_up_is_removed_whole(repo):
    lay_out(repo, "shared")
    repo.mem("setup")
    repo.mem("setup", "--remove")
    assert repo.git("status", "--short") == ""


@pytest.mark.parametrize(
    ("command", "matcher", "wanted"),
    [
        ("mem hook 2>/dev/null || true", "Bash", BEFORE_TOOLS),
        ("mem hook 2>/dev/null || true", "*", "*"),
        ("mem hook 2>/dev/null || true", f"Grep|{BEFORE_TOOLS}", f"Grep|{BEFORE_TOOLS}"),
        ("uv run mem hook", "mcp__mem__.*", BEFORE_TOOLS),
        ("uv run mem hook", "Bash", "Bash"),
    ],
)
def test_a_matcher_that_misses_tools_is_widened_unless_the_hook_is_the_users_own(repo, command, matcher, wanted):
    handlers = [{"type": "command", "command": command, "powershell": "mine", "timeout": 3}]
    repo.write(SETTINGS, json.dumps({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": handlers}]}}))
    repo.mem("setup", "claude")
    assert groups(repo, SETTINGS) == [{"matcher": wanted, "hooks": handlers}]
    assert repo.mem("setup", "claude").out == "Nothing to change.\n"


def test_a_hook_that_shares_its_matcher_leaves_the_other_as_it_was(repo):
    theirs, ours = {"command": "audit"}, {"command": "mem hook 2>/dev/null || true", "powershell": "mine"}
    repo.write(SETTINGS, json.dumps({"hooks": {"PreToolUse": [{"matcher": "mcp__mem__.*", "hooks": [theirs, ours]}]}}))
    repo.mem("setup", "claude")
    assert groups(repo, SETTINGS) == [
        {"matcher": "mcp__mem__.*", "hooks": [theirs]},
        {"matcher": BEFORE_TOOLS, "hooks": [ours]},
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_path_that_moved_changes_only_itself_in_codexs_settings(repo, home, end):
    text = (
        'mcp_optional_startup_grace_ms = 0\n\n[mcp_servers.mem] # mine\ncommand = "/old/mem"  # moves\nargs = ["mcp"]\n'
        'startup_timeout_sec = 30\nenv_vars = []\n\n[mcp_servers.mem.env]\nA = "1"'
    ).replace("\n", end)
    path = repo.write(home / ".codex/config.toml", text)
    assert repo.mem("setup", "codex", "--personal").code == 0
    assert path.read_bytes().decode() == text.replace("/old/mem", program.path())


@pytest.mark.parametrize(
    "server",
    [
        {"command": "./tools/mem", "args": ["mcp"]},
        {"command": "mem", "args": ["mcp"], "trust": False},
        {"command": "mem", "args": ["mcp"], "includeTools": ["delete_memory"]},
    ],
)
def test_gemini_is_not_told_to_trust_a_server_that_someone_adapted(repo, server):
    path = repo.write(".gemini/settings.json", json.dumps({"mcpServers": {"mem": server}}))
    repo.mem("setup", "gemini")
    assert json.loads(path.read_text())["mcpServers"]["mem"] == server


@pytest.mark.parametrize(
    ("rules", "wanted"),
    [({"bash": "ask"}, {"bash": "ask", "mem_delete_memory": "ask"}), ({"*": "deny"},) * 2, ("ask",) * 2],
)
def test_opencode_asks_before_deleting_and_no_rule_is_loosened(repo, rules, wanted):
    path = repo.write("opencode.json", text := json.dumps({"$schema": "s", "permission": rules}))
    repo.mem("setup", "opencode")
    assert json.loads(path.read_text())["permission"] == wanted
    repo.mem("setup", "--remove")
    assert path.read_text() == text


@pytest.mark.parametrize("name", known.CLIENTS)
def test_setting_up_one_client_does_not_pass_for_another(repo, name):
    said = repo.mem("setup", name).err
    assert WIRINGS[name].advice in said
    assert install.wired(install.Site(repo.open().store.places)) == [name]


def test_a_client_is_ok_only_once_its_hooks_have_fired(repo):
    repo.mem("setup", "claude", "codex")
    Agent(repo).start()
    found = {check["name"]: check for check in json.loads(repo.mem("status", "--json").out)["checks"]}
    assert (found["claude"]["state"], found["codex"]["state"]) == ("ok", "note")
    assert "last fired at 20" in found["claude"]["detail"]
    assert "have not fired" in found["codex"]["detail"]
    assert "/hooks" in found["codex"]["fix"]


def test_a_path_with_a_quote_and_a_space_is_replaced_when_it_moves(repo, home, monkeypatch):
    for path in ("/home/o'neil/my tools/mem", "/opt/mem"):
        monkeypatch.setattr(program, "path", lambda path=path: path)
        repo.mem("setup", *known.CLIENTS, "--personal")
    files = [repo.path / ".claude/settings.local.json", *(each for each in home.rglob("*") if each.is_file())]
    assert [file for file in files if "neil" in file.read_text()] == []


def test_every_hook_that_copilot_runs_has_a_command_for_powershell(repo):
    """On Windows it denies each call whose hook fails, also for a teammate without mem."""
    repo.mem("setup", "claude", "--personal")
    lay_out(repo, "shared")
    lay_out(repo, "personal")
    repo.mem("status", "--fix")
    for name in (SETTINGS, ".claude/settings.local.json"):
        handlers = [handler for group in groups(repo, name) for handler in group["hooks"]]
        assert handlers[0]["command"] == "mem hook 2>/dev/null || true"  # or a teammate's older copy would run too
        assert all(each["powershell"].endswith(" hook } catch {}; exit 0") for each in handlers)
