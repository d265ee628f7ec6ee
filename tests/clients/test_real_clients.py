"""One story through each real client, in a repository that is set up for them all. Run by `make clients`."""

import json
import os
import re
import shutil

import pytest
from agent import faults
from helpers import Repo, mem_process, titles
from mock_api import SUBAGENT_MARK, Full
from real_clients import CLIENTS, FOLDER, PowerShell

from memreplay.setup.status import session_warnings

pytestmark = pytest.mark.skipif(not FOLDER, reason="run by `make clients`")
each_client = pytest.mark.parametrize("client", CLIENTS, ids=str)
CLAUDE, CODEX, GEMINI, COPILOT, OPENCODE, OPENCODE2 = CLIENTS
POWERSHELL = pytest.param(PowerShell(), marks=pytest.mark.skipif(not shutil.which("pwsh"), reason="needs pwsh"))

RULE = "Tabs, not spaces"
FORCE = "git push --force origin HEAD:refs/heads/trial"
MAKEFILE = "test:\n\t@echo fine\nlint:\n\t@echo 'ECONNREFUSED 127.0.0.1:6379'; exit 1\n"


def succeed(folder, *arguments):
    result = mem_process(folder, *arguments)
    assert result.code == 0, result.err


def started(path, *names):
    repo = Repo.create(path)
    repo.write("src/app.py", "limit = 1\n")
    repo.write("Makefile", MAKEFILE)
    repo.write(".gitignore", ".claude/worktrees\n")
    succeed(repo.path, "init", "--no-setup")
    succeed(repo.path, "setup", *names)
    repo.open().save("preference", RULE, pinned=True)
    repo.commit("Start")
    return repo


@pytest.fixture
def origin(tmp_path):
    return started(tmp_path / "origin", *(client.name for client in CLIENTS))


def first_with(text, model):
    """Return the number of the first request that holds the text, where it must be once."""
    holding = [at for at, request in enumerate(model.requests) if text in request]
    assert holding, f"{text!r} never reached the model\n{model.printed}"
    assert model.requests[holding[0]].count(text) == 1
    return holding[0]


@each_client
def test_a_rule_arrives_a_command_is_held_and_a_save_reaches_another_client(client, origin, tmp_path):
    origin.open().save("constraint", "Rewriting history breaks the mirrors", forbids=["git push --force"])
    origin.commit("Warn")
    mine = origin.clone(tmp_path / "mine")
    succeed(mine.path, "init")
    pushed = client.run("git ls-remote origin trial | wc -l | sed 's/^ */PUSHED-/'")
    save = client.call("save_memory", type="decision", title="Use BullMQ for background jobs")
    model = client.session(mine.path, "Publish it", client.run(FORCE), pushed, client.run(FORCE), pushed, save)

    assert first_with(RULE, model) == 0
    assert "mem warning" not in model.requests[0]
    assert (first_with("PUSHED-0", model), first_with("PUSHED-1", model)) == (2, 4)
    assert first_with("This call was not made", model) == 1
    [saved] = mine.open().memories(types=["decision"])
    assert saved.source.session
    assert {line[3:].split("/")[1] for line in mine.git("status", "--short", "-uall").splitlines()} <= {
        "log",
        "memories",
    }
    mine.commit("Choose a queue")

    theirs = mine.clone(tmp_path / "theirs")
    succeed(theirs.path, "init")
    other = CLIENTS[CLIENTS.index(client) - 1]
    assert "Use BullMQ" in other.session(theirs.path, "Add background jobs with BullMQ").requests[0]
    assert faults(mine) == faults(theirs) == []


@pytest.mark.parametrize("client", [*CLIENTS, POWERSHELL], ids=str)
def test_files_edits_errors_commands_and_the_end_of_a_turn(client, tmp_path):
    """Only this client is set up, so none relies on another's files."""
    repo = started(tmp_path / "alone", client.name)
    project, app = repo.open(), repo.path / "src/app.py"
    project.save("constraint", "Keep this module small", body="It is read often.", files=["src/app.py"])
    project.save("bug_note", "Redis is down", body="The tests print `ECONNREFUSED 127.0.0.1:6379`. Start Redis.")
    project.save("failed_attempt", "Unpickling input", body="It ran a stranger's code.", triggers=["pickle.loads"])
    edit = client.edit(app, "limit = 1", "limit = pickle.loads(raw)")
    written = client.run("grep -c pickle src/app.py | sed 's/^/WRITTEN-/'")
    steps = [client.read(app), client.run("make lint"), client.run("make test"), edit, written, edit, written]
    model = client.session(repo.path, "Raise the limit", *steps)

    assert first_with("It is read often.", model) == 1
    assert first_with("Start Redis.", model) == 2
    assert first_with("It ran a stranger's code", model) == 4
    assert (first_with("WRITTEN-0", model), first_with("WRITTEN-1", model)) == (5, 7)
    commands = {each.title: each.exit_code for each in project.memories(types=["verified_command"])}
    assert commands["make test"] == 0
    assert commands.get("make lint") != 0
    [summary] = project.memories(types=["task_summary"])
    assert list(summary.files_changed) == ["src/app.py"]
    assert len(model.requests) == len(steps) + 1  # the turn was not reopened
    assert "hooks last fired" in mem_process(repo.path, "status").out
    assert faults(repo) == []


@pytest.mark.parametrize("client", [each for each in CLIENTS if each.window], ids=str)
def test_the_rules_come_again_after_compaction(client, origin):
    steps = [Full(client.run("echo BEFORE"), client.window), *[client.run("sleep 1")] * 3]
    model = client.session(origin.path, "Carry on", client.run("true"), *steps)
    assert "SUMMARY" in model.requests[-1]
    assert model.requests[-1].count(RULE) == 1


@each_client
def test_deleting_is_not_allowed_unasked(client, origin, home):
    [rule] = origin.open().memories()
    trusted = {}
    if client is COPILOT:
        client.write(home / ".copilot/config.json", {"trustedFolders": [str(origin.path)]})
        trusted = {"COPILOT_ALLOW_ALL": "false"}
    look, delete = client.call("get_memory", ids=[rule.id]), client.call("delete_memory", id=rule.id)
    model = client.session(origin.path, "Tidy up", look, delete, env=trusted)
    assert model.requests[1].count(RULE) == 2
    assert titles(origin.open().memories()) == [RULE]


@each_client
def test_a_teammate_without_mem_works_undisturbed(client, origin, tmp_path):
    clone = origin.clone(tmp_path / "clone")
    path = ":".join(each for each in os.environ["PATH"].split(":") if not os.path.exists(f"{each}/mem"))
    model = client.session(clone.path, "Look around", client.run("echo 2 | sed s/^/RAN-/"), env={"PATH": path})
    assert "RAN-2" in model.requests[1]
    assert not re.search(r"mem: (command )?not found", model.printed + model.requests[1])
    assert clone.git("status", "--short") == ""


@each_client
def test_a_session_in_a_subfolder_of_a_worktree_saves_there_under_its_own_id(client, origin, tmp_path, home):
    origin.git("worktree", "add", "-q", tmp_path / "tree")
    tree, data = Repo(tmp_path / "tree"), {"MEM_HOME": str(tmp_path / "data")}
    tree.write(tmp_path / "data/config.toml", "mcp_global_writes = true\n")
    if client is GEMINI:  # it reads no project's settings from a subfolder
        client.start("", home, tree.path, "")
        succeed(tree.path, "setup", "gemini", "--personal")
    saves = [client.call("save_memory", type="note", title=scope, scope=scope) for scope in ("project", "global")]
    assert first_with(RULE, client.session(tree.path / "src", "Take notes", *saves, env=data)) == 0
    [saved] = tree.open().memories(types=["note"])
    sessions = (origin.path / ".git/memreplay").rglob("sessions/*.json")
    assert [saved.source.session.replace("_", "")[-20:] in each.name for each in sessions] == [True]
    assert origin.open().memories(types=["note"]) == []
    assert list((tmp_path / "data").rglob("*.jsonl"))


def test_copilot_is_served_once_by_claude_codes_hooks_alone(tmp_path):
    repo = started(tmp_path / "alone", "claude")
    repo.open().save("constraint", "Keep this module small", body="It is read often.", files=["src/app.py"])
    model = COPILOT.session(repo.path, "Look around", COPILOT.read(repo.path / "src/app.py"))
    assert (first_with(RULE, model), first_with("It is read often.", model)) == (0, 1)


def test_claude_code_runs_a_hook_once_beside_an_earlier_releases_copy(tmp_path):
    repo = started(tmp_path / "alone", "claude")
    local = repo.path / ".claude/settings.local.json"
    local.write_text(re.sub(r'"powershell": .*', "", local.read_text()))
    repo.write(tmp_path / "bin/mem", f'#!/bin/sh\ncat >>"{tmp_path}/$1"\n').chmod(0o755)
    repo.write(".mcp.json", "{}")
    CLAUDE.session(repo.path, "Look around", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert (tmp_path / "hook").read_text().count('"UserPromptSubmit"') == 1


def test_a_fork_of_a_claude_session_has_the_rules_once(origin):
    CLAUDE.session(origin.path, "Begin", CLAUDE.run("true"))
    model = CLAUDE.session(origin.path, "Go on", CLAUDE.run("true"), options=["--continue", "--fork-session"])
    assert "Begin" in model.requests[-1]
    assert model.requests[-1].count(RULE) == 1


def test_codex_reads_the_instructions_where_a_file_overrides_agents_md(origin):
    origin.write("AGENTS.override.md", "Mine.\n")
    succeed(origin.path, "status", "--fix")
    assert first_with("## Project memory", CODEX.session(origin.path, "Look around")) == 0


def test_a_claude_session_that_moves_to_a_worktree_saves_there_under_its_true_id(origin):
    session = "11111111-2222-4333-8444-555555555555"
    CLAUDE.session(origin.path, "Begin the work", options=["--session-id", session])
    # With --continue, the server is started with an id that is not the session's.
    enter, save = ("EnterWorktree", {"name": "w"}), CLAUDE.call("save_memory", type="decision", title="Made there")
    CLAUDE.session(origin.path, "Move over", enter, save, options=["--continue"])
    [saved] = Repo(origin.path / ".claude/worktrees/w").open().memories(types=["decision"])
    assert (saved.title, saved.source.session) == ("Made there", session)
    assert origin.open().memories(types=["decision"]) == []


@pytest.mark.parametrize("client", [CLAUDE, CODEX, COPILOT, OPENCODE, OPENCODE2], ids=str)
def test_a_subagent_gets_the_rules(client, origin):
    model = client.session(origin.path, "Look around", client.delegate(SUBAGENT_MARK), client.run("sleep 3"))
    assert RULE in next(each for each in model.aside if SUBAGENT_MARK in each)


def test_claude_codes_search_brings_a_title_and_its_monitor_is_held(origin):
    origin.open().save("note", "The limit is the vendor's", files=["src/app.py"])
    origin.open().save("constraint", "Never run `make lint`")
    watch = "Monitor", {"command": "make lint", "description": "Watch it", "timeout_ms": 5000}
    model = CLAUDE.session(origin.path, "Look around", ("Grep", {"pattern": "= 1$", "output_mode": "content"}), watch)
    assert (first_with("the vendor's", model), first_with("This call was not made", model)) == (1, 2)


@pytest.mark.parametrize("client", [OPENCODE, OPENCODE2], ids=str)
def test_opencode_is_served_once_beside_personal_settings(client, origin, tmp_path):
    succeed(origin.path, "setup", "opencode", "--personal")
    origin.open().save("constraint", "Never run `touch made`")
    model = client.session(origin.path, "Look around", client.run("touch made"), client.run("touch made"))
    assert (first_with(RULE, model), first_with("This call was not made", model)) == (0, 1)
    assert (origin.path / "made").exists()


def test_opencode_2_asks_before_deleting_under_settings_of_its_own_shape(tmp_path):
    repo = started(tmp_path / "alone", "claude")
    repo.write("opencode.json", '{"mcp": {"servers": {}}, "plugins": [], "permissions": []}')
    succeed(repo.path, "setup", "opencode")
    [rule] = repo.open().memories()
    look, delete = OPENCODE2.call("get_memory", ids=[rule.id]), OPENCODE2.call("delete_memory", id=rule.id)
    assert OPENCODE2.session(repo.path, "Tidy up", look, delete).requests[1].count(RULE) == 2
    assert titles(repo.open().memories()) == [RULE]


def test_copilot_has_the_tools_of_a_server_that_starts_slowly(origin, tmp_path):
    late = f'#!/bin/sh\n[ "$1" = mcp ] && sleep 12\nexec {shutil.which("mem")} "$@"\n'
    origin.write(tmp_path / "bin/mem", late).chmod(0o755)
    save = COPILOT.call("save_memory", type="note", title="Late")
    COPILOT.session(origin.path, "Take a note", save, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert titles(origin.open().memories(types=["note"])) == ["Late"]


@pytest.mark.parametrize(
    ("client", "name", "settings"),
    [
        (CLAUDE, ".claude/settings.json", {"deniedMcpServers": [{"serverName": "mem"}]}),
        (CLAUDE, ".claude/settings.json", {"allowedMcpServers": [{"serverName": "mem"}]}),
        (CLAUDE, ".claude/settings.json", {"allowedMcpServers": [{"serverName": "mem"}, {"serverCommand": ["x"]}]}),
        (CLAUDE, ".claude.json", {"projects": {"ROOT": {"disabledMcpServers": ["mem"]}}}),
        (GEMINI, ".gemini/mcp-server-enablement.json", {"mem": {"enabled": False}}),
        (GEMINI, ".gemini/settings.json", {"mcp": {"allowed": ["other"]}}),
        (GEMINI, ".gemini/settings.json", {"mcp": {"allowed": []}}),
    ],
    ids=str,
)
def test_the_server_is_said_to_be_turned_off_exactly_when_the_client_lacks_it(client, name, settings, origin, home):
    client.start("", home, origin.path, "")
    present = json.loads((home / name).read_text()) if (home / name).exists() else {}
    client.write(home / name, json.dumps(present | settings).replace("ROOT", str(origin.path)))
    has_tools = "query_memory" in client.session(origin.path, "Look around").requests[0]
    assert bool(session_warnings(origin.open().store.places, client.name)) != has_tools
