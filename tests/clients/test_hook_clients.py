"""The hook as clients meet it: recorded, foreign and broken payloads, its process, and its tie to MCP calls."""

import errno
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
from agent import Agent, faults, fire, settle
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from helpers import fake_key, mem_process, titles

from cli import hook
from memreplay.hooks import cache_warmup
from memreplay.store import places, sessions
from memreplay.store.sessions import clear_faults
from memreplay.triggers import index

RECORDED = sorted((Path(__file__).parents[2] / "fixtures" / "payloads").glob("*.jsonl"))


def recorded(file, repo):
    text = file.read_text(encoding="utf-8").replace("/home/dev/proj", repo.path.as_posix())
    return [json.loads(line) for line in text.replace("/home/dev", repo.path.parent.as_posix()).splitlines()]


def wait_for_builder(repo):
    deadline = time.monotonic() + 120
    while cache_warmup.is_running(places.find(repo.path)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
def test_every_recorded_payload_gets_a_valid_answer_or_none(repo, project, file):
    project.save("preference", "Tabs, not spaces", pinned=True)
    project.save("decision", "Keep app.py small", files=["src/app.py"])
    repo.write("src/app.py", "")
    repo.commit()
    for folder in ("../manual", *(f".claude/worktrees/{name}" for name in ("w1", "w2", "agent-a5337caaf33ae7360"))):
        repo.git("worktree", "add", "--detach", folder)
    told = ""
    for payload in recorded(file, repo):
        event = payload["hook_event_name"]
        answer = fire(repo.path, payload)
        text = answer["hookSpecificOutput"]["additionalContext"] if answer else ""
        assert answer in (None, {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
        assert ("Tabs" in text) == (event.endswith("Start") and payload.get("source") != "resume")
        assert not text or event in ("SessionStart", "SubagentStart", "PostToolUse")
        told += text
    edits = file.stem in ("basic", "tools")
    assert told.count("Keep app.py small (src") == edits
    assert project.count(types=["task_summary"]) == edits
    assert project.count(types=["verified_command"]) == 0
    assert faults(repo) == []


def test_a_field_of_the_wrong_type_is_no_fault(repo):
    samples = {(p["hook_event_name"], p.get("tool_name")): p for p in recorded(RECORDED[0], repo)}
    for payload in samples.values():
        for name in payload.keys() & {"tool_input", "tool_response", "error", "prompt", "cwd", "source"}:
            for value in (None, [7], "\ud83d"):
                fire(repo.path, payload | {name: value})
    assert faults(repo) == []


@pytest.mark.parametrize(
    "raw", [" ", "{", "[]", '{"hook_event_name": "Stop"}', "[" * 100_000, " " * (hook.MAX_INPUT + 1)], ids=len
)
def test_bad_input_exits_0_in_silence_and_is_noted(repo, raw):
    result = mem_process(repo.path, "hook", "--no-such-option", stdin=raw)
    assert (result.code, result.out, result.err) == (0, "", "")
    assert len(faults(repo)) == 1


def test_a_huge_prompt_and_a_huge_file_are_answered(repo, project):
    project.save("decision", "Use BullMQ for background jobs", files=["jobs.py"])
    assert "BullMQ" in Agent(repo).prompt("log " * 2_000_000 + "background jobs with BullMQ")
    written = {"file_path": "jobs.py", "content": "x" * 10_000_000}
    assert "BullMQ" in Agent(repo, "two").fire("PostToolUse", tool_name="Write", tool_input=written)


def test_outside_a_project_the_hook_is_silent_and_writes_nothing(home):
    assert fire(home, {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(home)}) is None
    assert [path.name for path in home.iterdir()] == [".gitconfig"]


def test_a_fault_is_noted_without_secrets_and_the_rules_come_all_the_same(repo, project, monkeypatch):
    project.save("preference", "Tabs, not spaces", pinned=True)
    with monkeypatch.context() as patch:
        patch.setattr("memreplay.store.store.Store.read", Mock(side_effect=RuntimeError(fake_key())))
        assert "Tabs, not spaces" in str(fire(repo.path, Agent(repo).payload("SessionStart")))
    [fault] = faults(repo)
    assert "SessionStart: RuntimeError" in fault
    assert fake_key() not in fault
    clear_faults(places.find(repo.path))
    assert "Tabs, not spaces" in Agent(repo).read("a.py")


def test_a_hook_that_is_held_up_gives_up_and_the_cache_is_built_anyway(repo):
    repo.mem("save", "decision", "Use Postgres")
    found = places.find(repo.path)
    cache = Path(found.cache_folder, "cache.duckdb")
    cache.unlink()
    with sessions.opened(found, "one"):
        result = mem_process(repo.path, "hook", stdin=json.dumps(Agent(repo).payload("UserPromptSubmit")))
    assert (result.code, result.out) == (0, "")
    assert "Gave up after 2 seconds" in faults(repo)[0]
    wait_for_builder(repo)
    assert cache.exists()


@pytest.mark.parametrize(
    ("event", "stuck", "said"),
    [
        ("SessionStart", "main.Hook.look_up", "Tabs, not spaces"),
        ("SessionStart", "main.index.current", "get_context"),
        ("PreToolUse", "main.index.current", "not checked"),
    ],
)
def test_a_start_or_a_call_that_runs_out_of_time_is_not_silent(repo, project, event, stuck, said):
    project.save("preference", "Tabs, not spaces", pinned=True)
    index.current(places.find(repo.path))
    program = f"import time; from memreplay.hooks import main; {stuck} = lambda *_: time.sleep(60)"
    program += "; main._SECONDS_IF_IT_MATTERS = 2; import cli.hook; cli.hook.main([])"
    payload = json.dumps(Agent(repo).payload(event, tool_name="Bash", tool_input={"command": "make"}))
    printed = subprocess.check_output([sys.executable, "-c", program], input=payload, text=True)
    assert said in json.loads(printed)["hookSpecificOutput"]["additionalContext"]
    wait_for_builder(repo)


def test_a_command_that_could_not_be_recorded_is_when_the_next_turn_ends(repo, project):
    agent = Agent(repo)
    agent.run("mypy")
    in_the_way = repo.write(".git/memreplay/root/local", "")
    fire(repo.path, agent.payload("Stop"))
    assert faults(repo)
    in_the_way.unlink()
    clear_faults(places.find(repo.path))
    agent.stop()
    assert titles(project.memories()) == ["mypy"]


def test_a_clone_without_the_git_hook_is_told_at_session_start(repo, tmp_path):
    assert repo.mem("init").code == 0
    repo.commit()
    assert "mem warning" not in Agent(repo).start()
    assert "mem warning" in Agent(repo.clone(tmp_path / "clone")).start()


def test_a_tool_hook_with_nothing_to_say_loads_nothing_heavy(repo, project):
    project.save("constraint", "No ORM here", files=["src/**"], severity="high")
    agent = Agent(repo)
    agent.run("pytest")
    settle(repo)
    assert "No ORM here" in agent.read("src/a.py")
    for tool, given in [("Edit", {"file_path": "src/b.py"}), ("Bash", {"command": "pytest"})]:
        payload = agent.payload("PostToolUse", tool_name=tool, tool_input=given, tool_response={})
        result = mem_process(repo.path, "hook", stdin=json.dumps(payload), env={"PYTHONPROFILEIMPORTTIME": "1"})
        loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
        assert "cli.hook" in loaded
        assert not loaded & {"duckdb", "msgspec", "typer", "platformdirs", "subprocess"}


def test_parallel_hooks_send_a_memory_once_and_lose_no_edit(repo, project):
    project.save("constraint", "No ORM here", files=["src"], severity="high")
    agent = Agent(repo)
    # Without the watchdog, which a busy machine would set off.
    program = "import sys; from cli.hook import Runner; Runner([], print).answer(sys.stdin.buffer.read())"

    def edit(number):
        payload = agent.payload("PostToolUse", tool_name="Edit", tool_input={"file_path": f"src/{number}.py"})
        return subprocess.check_output([sys.executable, "-c", program], input=json.dumps(payload), text=True)

    with ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(edit, range(4))).count("No ORM here") == 1
    agent.stop()
    assert len(project.memories(types=["task_summary"])[0].files_changed) == 4


@pytest.mark.posix
def test_hooks_answer_on_a_disk_that_has_no_locks(repo, project, monkeypatch):
    project.save("preference", "Tabs", pinned=True)
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
    assert "Tabs" in Agent(repo).start()
    assert faults(repo) == []


def test_damaged_state_starts_afresh_and_old_state_is_pruned(repo, project):
    project.save("preference", "Tabs", pinned=True)
    Agent(repo, "../old").start()
    folder = Path(places.find(repo.path).clone_folder, "sessions")
    old = set(folder.iterdir())
    for path in old:
        os.utime(path, (0, 0))
    Agent(repo).start()
    assert old
    assert not old & set(folder.iterdir())
    next(folder.glob("*.json")).write_text("{")
    assert "Tabs" in Agent(repo).start()


def cursor(repo, event, *arguments, **fields):
    common = {"conversation_id": "c1", "cursor_version": "2.4", "workspace_roots": [str(repo.path)]}
    return fire(repo.path, {**common, "hook_event_name": event, **fields}, *arguments)


def test_cursor_is_answered_in_its_own_form(repo, project):
    project.save("preference", "Tabs, not spaces", pinned=True)
    project.save("bug_note", "ECONNREFUSED means Redis is down")
    assert "Tabs" in cursor(repo, "sessionStart")["additional_context"]
    assert cursor(repo, "beforeSubmitPrompt", prompt="Redis is down") is None
    shell = {"tool_name": "Shell", "tool_input": {"command": "pytest"}}
    assert cursor(repo, "postToolUse", **shell, tool_output="passed") is None
    cursor(repo, "stop", status="completed", generation_id="1")
    assert project.count(types=["verified_command"]) == 0
    cursor(repo, "postToolUse", **shell, tool_output='{"exitCode": 0}')
    cursor(repo, "stop", status="completed", generation_id="2")
    failed = cursor(repo, "postToolUse", **shell, tool_output='{"exitCode": 1, "stdout": "ECONNREFUSED"}')
    assert "Redis is down" in failed["additional_context"]
    cursor(repo, "preCompact")
    assert project.memories(types=["verified_command"])[0].exit_code == 1
    write = {"tool_name": "Write", "tool_input": {"file_path": "a.py"}}
    assert "Tabs" in cursor(repo, "postToolUse", **write)["additional_context"]
    assert cursor(repo, "stop", status="completed") is None
    assert faults(repo) == []


def test_cursor_keeps_a_command_under_the_folder_that_it_ran_in(repo, project):
    repo.write("web/package.json", "{}")
    given = {"command": "npm test", "cwd": str(repo.path / "web")}
    cursor(repo, "postToolUse", cwd="", tool_name="Shell", tool_input=given, tool_output='{"exitCode": 0}')
    cursor(repo, "stop")
    assert [(each.title, each.folder) for each in project.memories()] == [("npm test", "web")]


def test_cursor_finds_the_project_in_any_of_its_roots(repo, project, home):
    project.save("preference", "Tabs, not spaces", pinned=True)
    start = {"conversation_id": "c1", "hook_event_name": "sessionStart", "workspace_roots": [str(home), str(repo.path)]}
    assert "Tabs" in fire(home, start, "cursor")["additional_context"]


def test_a_hook_that_is_given_no_payload_is_no_fault(repo):
    assert (mem_process(repo.path, "hook").out, faults(repo)) == ("", [])


def test_a_command_under_claude_codes_monitor_is_held_and_proves_nothing(repo, project):
    agent, call = Agent(repo), {"tool_name": "Monitor", "tool_input": {"command": "make test"}}
    agent.fire("PostToolUse", **call, tool_response={"taskId": "b79v8divl"})
    assert project.memories() == []
    project.save("constraint", "Never run `make test`")
    assert "This call was not made" in str(fire(repo.path, agent.payload("PreToolUse", **call)))


def test_the_server_takes_the_older_handshake_after_a_probe_that_was_given_up(repo):
    version, client = "io.modelcontextprotocol/protocolVersion", {"name": "late", "version": "1"}
    probe = {"_meta": {version: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}}
    older = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    with subprocess.Popen(["mem", "mcp"], cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for id, method, params in [(1, "server/discover", probe), (2, "initialize", older)]:
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode() + b"\n"
            )
        server.stdin.flush()
        answer = next(each for each in map(json.loads, server.stdout) if each["id"] == 2)
    assert answer["result"]["protocolVersion"] == "2025-11-25"


def test_the_server_answers_each_request_of_a_batch_and_a_line_that_is_not_json(repo):
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    start = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    batch = [{"jsonrpc": "2.0", "id": id, "method": "ping"} for id in (2, 3)]
    with subprocess.Popen(["mem", "mcp"], cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(f'{json.dumps(start)}\n{{"id": 4, "meth\n\n{json.dumps(batch)}\n'.encode())
        server.stdin.flush()
        answers = [json.loads(server.stdout.readline()) for _ in range(4)]
    assert {each["id"]: "error" in each for each in answers} == {1: False, None: True, 2: False, 3: False}


@pytest.mark.anyio
async def test_a_root_that_an_editor_left_unexpanded_is_the_working_folder(repo, project):
    async with Client(
        StdioTransport(
            "mem", ["mcp", "--root", "${workspaceFolder}"], dict(os.environ), str(repo.path), keep_alive=False
        )
    ) as client:
        await client.call_tool("save_memory", {"type": "note", "title": "Here"})
    assert titles(project.memories()) == ["Here"]


def test_claudes_hook_stands_down_in_cursor_when_cursor_has_its_own(repo):
    repo.write(".cursor/hooks.json", '{"hooks": {"sessionStart": [{"command": "mem hook cursor"}]}}')
    assert cursor(repo, "sessionStart") is None
    assert "mem seed" in cursor(repo, "sessionStart", "cursor")["additional_context"]
