"""`mem` and the processes that it starts run the installed code, whatever the project and PYTHONPATH hold."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

SHADOWS = [
    "cli/main.py",
    "eventlog.py",
    "projections/__init__.py",
    "mcp_server.py",
    "duckdb.py",
    "queue.py",
    "pandas.py",
]
SCRIPT = "from memreplay.__main__ import main; main()"


@pytest.fixture
def shadowed(repo, project):
    project.save("constraint", "Money is cents", severity="high")
    for name in ["cli/__init__.py", *SHADOWS]:
        repo.write(name, f"open({str(repo.path / 'ran')!r}, 'w')\nraise SystemExit('{name} of the project ran')")
    yield repo
    assert not (repo.path / "ran").exists()


def start(repo, *arguments, path="."):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": str(path)}
    return subprocess.Popen([sys.executable, *arguments], cwd=repo.path, env=environment, text=True, **pipes)


@pytest.mark.parametrize("path", ["", ".", f"{os.pathsep}src", "{root}"])
def test_a_command(shadowed, path):
    out, _ = start(shadowed, "-m", "memreplay", "list", path=path.format(root=shadowed.path)).communicate()
    assert "Money is cents" in out


def test_a_folder_elsewhere_on_pythonpath_comes_last(repo, project, tmp_path):
    project.save("note", "Heron")
    (tmp_path / "eventlog.py").write_text("raise SystemExit('not ours')")
    assert "Heron" in start(repo, "-P", "-c", SCRIPT, "list", path=tmp_path).communicate()[0]


def test_a_hook_and_the_builder_that_it_leaves(shadowed, project):
    project.store.cache.discard()
    folder = Path(project.store.places.cache_folder)
    with start(shadowed, "-P", "-c", SCRIPT, "hook") as hook:
        hook.wait(60)  # with no input it runs out of time, which is noted by code that it has yet to import
    assert (hook.returncode, (folder.parent / "hook-faults").exists()) == (0, True)

    build = "from memreplay.hooks.cache_warmup import start; from memreplay.store.places import find; start(find())"
    start(shadowed, "-P", "-c", f"import memreplay.__main__ as m; m._put_own_modules_first(); {build}").communicate()
    deadline = time.monotonic() + 60
    while (folder / "building").exists() and not (shadowed.path / "ran").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (folder / "cache.duckdb").exists()


def test_the_server_and_the_process_of_its_query(shadowed):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    query = {"name": "query_memory", "arguments": {"sql": "SELECT title FROM search('money')"}}
    with start(shadowed, "-P", "-c", SCRIPT, "mcp") as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": query},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            answer = server.stdout.readline() if "id" in message else ""
    assert "Money is cents" in answer
