"""Hooks ask a running server, and do without one that is dead, stuck or different."""

import json
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest
from agent import Agent, faults, fire
from helpers import Repo, mem_process

from memreplay import semantic
from memreplay.hooks import socket_client
from memreplay.hooks.main import Hook
from memreplay.hooks.socket_server import answering_hooks
from memreplay.store import places

pytestmark = pytest.mark.posix

PROMPT = "send the background jobs through BullMQ"
SERVER = """
import os, sys
from memreplay.hooks import socket_server as serving
{}
with serving.answering_hooks("."):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def saved(project):
    project.save("decision", "Use BullMQ for background jobs", why="We run Redis", files=["jobs.py"])
    project.save("constraint", "Never run `make seed`")


@pytest.fixture
def only_servers(monkeypatch):
    """A hook that opens the store itself has a fault. It waits longer for a server, since the machine may be busy."""
    monkeypatch.setattr(Hook, "store", property(lambda self: 1 / 0))
    monkeypatch.setattr(socket_client, "_GREETING_SECONDS", 30)
    monkeypatch.setattr(socket_client, "_ANSWER_SECONDS", 60)


@pytest.fixture
def serve(repo):
    started = []

    def start(change="", env=None, command=None):
        command = command or [sys.executable, "-c", SERVER.format(change)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(server := subprocess.Popen(command, cwd=repo.path, env=os.environ | (env or {}), **pipes))
        if command[0] == "mem":
            server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            server.stdin.flush()
        assert server.stdout.readline()
        return server

    yield start
    for server in started:
        server.kill()
        server.communicate()
    for name in os.listdir(folder := socket_client.folder(places.find(repo.path))) if started else ():
        socket_client.forget(os.path.join(folder, name))


def story(repo, session):
    agent = Agent(repo, session)
    return [agent.start(), agent.prompt(PROMPT), agent.prompt(PROMPT), agent.read("jobs.py"), agent.held("make seed")]


def test_mem_mcp_gives_the_answers_that_a_hook_would_find_itself(repo, serve, request):
    Agent(repo, "first of all").start()
    alone = story(repo, "one")
    server = serve(command=["mem", "mcp"])
    request.getfixturevalue("only_servers")
    assert story(repo, "two") == alone
    assert list(map(bool, alone)) == [True, True, False, False, True]
    [file] = socket_client.servers(places.find(repo.path))
    socket = socket_client.address(file)
    assert stat.S_IMODE(os.stat(os.path.dirname(socket)).st_mode) == 0o700
    server.stdin.close()
    server.wait()
    server.stdin = None
    assert not os.path.exists(file) and not os.path.exists(socket)


@pytest.mark.parametrize("fate", ["killed", "stopped", "killed while it answers", "set up otherwise"])
def test_a_server_that_cannot_answer_loses_nothing(repo, serve, fate):
    change = "serving.look_up = lambda *_: os._exit(9)" if fate == "killed while it answers" else ""
    server = serve(change, {"MEM_HOOK_BUDGET": "50"} if fate == "set up otherwise" else {})
    if fate == "killed":
        server.kill()
        server.wait()
    elif fate == "stopped":
        server.send_signal(signal.SIGSTOP)
    assert "We run Redis" in Agent(repo).prompt(PROMPT)
    assert Agent(repo).prompt(PROMPT) == ""


def test_a_socket_that_others_could_have_made_is_not_asked(repo):
    with answering_hooks(str(repo.path)):
        [file] = socket_client.servers(places.find(repo.path))
        os.chmod(os.path.dirname(socket_client.address(file)), 0o777)
        assert "We run Redis" in Agent(repo).prompt(PROMPT)
        assert not os.path.exists(file)


def test_servers_answer_many_sessions_each_from_its_own_worktree(repo, tmp_path, only_servers):
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "side")
    side = Repo((tmp_path / "side").resolve())
    side.open().save("decision", "BullMQ background jobs are retried")
    payloads = [
        Agent(each, f"s{n}").payload("UserPromptSubmit", prompt=PROMPT) for n, each in enumerate([repo, side] * 4)
    ]
    with answering_hooks(str(repo.path)), answering_hooks(str(side.path)), ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda payload: json.dumps(fire(".", payload)), payloads))
    assert [("Redis" in each, "retried" in each) for each in answers] == [(True, False), (True, True)] * 4
    assert faults(repo) == []


def test_a_server_embeds_for_the_worktree_that_asks_after_its_own_is_removed(repo, tmp_path, only_servers, monkeypatch):
    repo.commit()
    repo.git("worktree", "add", "-q", side := (tmp_path / "side").resolve())
    roots = SimpleQueue()
    monkeypatch.setattr(semantic, "make_ready", lambda store: roots.put(store.root))
    with answering_hooks(str(side)):
        assert roots.get(timeout=30) == side
        repo.git("worktree", "remove", side)
        assert "We run Redis" in Agent(repo).prompt(PROMPT)
        assert roots.get(timeout=30) == repo.path


def test_what_could_not_be_printed_does_not_count_as_sent(repo):
    reading, writing = os.pipe()
    os.close(reading)
    payload = json.dumps(Agent(repo).payload("UserPromptSubmit", prompt=PROMPT))
    assert subprocess.run(["mem", "hook"], cwd=repo.path, input=payload.encode(), stdout=writing).returncode == 0
    os.close(writing)
    assert "We run Redis" in Agent(repo).prompt(PROMPT)
    assert mem_process(repo.path, "hook", stdin=payload).out == ""
