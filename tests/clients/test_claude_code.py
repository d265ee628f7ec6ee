"""The real Claude Code, talking to a scripted model on the loopback interface. Opt in by naming its program:

    CLAUDE_PROGRAM=/path/to/claude pytest tests/test_claude_code.py

Its environment is built from nothing, so it uses no one's account or settings.
"""

import json
import os
import subprocess

import pytest
from agent import faults
from helpers import Repo, mem_process, titles
from mock_api import SUBAGENT_MARK, Mock

PROGRAM = os.environ.get("CLAUDE_PROGRAM")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="set CLAUDE_PROGRAM to Claude Code's program")

TESTS = "python -m unittest -q"
PASSING = "import unittest\n\nclass Test(unittest.TestCase):\n    def test_it(self): pass\n"


def claude(folder, prompt, *script, options=(), sub_script=()):
    """Run one session, and return the text of each request that the model got."""
    mock = Mock(script, sub_script)
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
    environment = {
        **{name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPATH") if name in os.environ},
        **dict.fromkeys((*quiet, "DISABLE_AUTOUPDATER"), "1"),
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": mock.url,
    }
    command = [PROGRAM, "-p", prompt, "--output-format", "stream-json", "--verbose", "--permission-mode", "manual"]
    try:
        done = subprocess.run(
            [*command, *options, "--allowedTools", "Bash,Read,Write,Agent,EnterWorktree,mcp__mem"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
    finally:
        mock.close()
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return [json.dumps(each["body"]["messages"]) for each in mock.requests if each["kind"] in ("main", "sub")]


def save(type, title, **fields):
    return "mcp__mem__save_memory", {"type": type, "title": title, **fields}


def init(repo):
    result = mem_process(repo.path, "init")
    assert result.code == 0, result.err


@pytest.fixture
def origin(tmp_path):
    repo = Repo.create(tmp_path / "origin")
    repo.write("src/test_app.py", PASSING)
    repo.write(".gitignore", "__pycache__\n.claude/worktrees\n")
    init(repo)
    repo.commit("Start")
    return repo


@pytest.mark.parametrize("place", ["root", "subfolder", "worktree"])
def test_memory_travels_between_clones_unasked(origin, tmp_path, place):
    def working_place(repo):
        if place == "worktree":
            repo.git("worktree", "add", "-q", "-b", f"{repo.path.name}-work", f"{repo.path}-tree")
            repo = Repo(repo.path.with_name(f"{repo.path.name}-tree"))
        return repo, repo.path / ("src" if place == "subfolder" else "")

    first, folder = working_place(origin)
    run_tests = ("Bash", {"command": f"{TESTS} {'test_app' if place == 'subfolder' else 'src.test_app'}"})
    claude(folder, "Choose a queue", save("decision", "Use BullMQ for background jobs"), run_tests)
    claude(folder, "Check that all is well", run_tests)
    first.commit("Choose a queue")

    clone = origin.clone(tmp_path / "clone", "--branch", first.git("branch", "--show-current"))
    init(clone)
    second, folder = working_place(clone)
    requests = claude(
        folder, "Add background jobs, then run the unittest tests", save("constraint", "Jobs must be idempotent")
    )
    assert "Use BullMQ for background jobs" in requests[0]
    assert TESTS in requests[0]
    assert "mem warning" not in requests[0]
    second.commit("Add jobs")

    first.git("pull", "-q", "--ff-only", second.path, "HEAD")
    assert "Jobs must be idempotent" in claude(first.path, "Must jobs be idempotent?")[0]
    assert faults(first) == faults(second) == []


def test_a_session_that_moves_to_a_worktree_saves_there_under_its_true_id(origin):
    session = "11111111-2222-4333-8444-555555555555"
    claude(origin.path, "Begin the work", options=["--session-id", session])
    # With --continue, the server is started with an id that is not the session's.
    enter = ("EnterWorktree", {"name": "w"})
    claude(origin.path, "Move over", enter, save("decision", "Made in the worktree"), options=["--continue"])
    [saved] = Repo(origin.path / ".claude/worktrees/w").open().memories()
    assert (saved.title, saved.source.session) == ("Made in the worktree", session)
    assert origin.open().memories() == []


def test_files_errors_subagents_and_the_stop_reach_the_model(origin):
    project = origin.open()
    project.save("preference", "Tabs, not spaces", pinned=True)
    project.save("constraint", "Keep this suite offline", files=["src/test_app.py"])
    project.save("bug_note", "ECONNREFUSED means Redis is down")
    delegate = {"description": "look", "prompt": SUBAGENT_MARK, "run_in_background": False}
    start, read, failed, subagent, *_, last = claude(
        origin.path,
        "Write a greeting",
        ("Read", {"file_path": str(origin.path / "src/test_app.py")}),
        ("Bash", {"command": "echo ECONNREFUSED; exit 1"}),
        ("Agent", delegate),
        ("Write", {"file_path": str(origin.path / "hello.txt"), "content": "hello"}),
    )
    assert "Tabs, not spaces" in start
    assert "Keep this suite offline" in read
    assert "Redis is down" in failed
    assert SUBAGENT_MARK in subagent
    assert "Tabs, not spaces" in subagent
    assert last.count("nothing was saved to project memory") == 1
    assert titles(project.memories(types=["task_summary"])) == ["Changed hello.txt"]
