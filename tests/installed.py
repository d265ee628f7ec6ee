"""Try each front end of an installed mem, outside the checkout and with a scratch HOME.

Usage: python tests/installed.py WHEEL    to install it in a new environment first
       python tests/installed.py MEM      to try a `mem` that is installed already
"""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from pathlib import Path

TITLE = "Use BullMQ for background jobs"


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def install(wheel, folder):
    assert "memreplay/py.typed" in zipfile.ZipFile(wheel).namelist()
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", wheel)
    return folder / "bin" / "mem"


def over_mcp(tool, **arguments):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "trial", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    with subprocess.Popen(["mem", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            answer = server.stdout.readline() if "id" in message else ""
    return answer


def on_the_dashboard():
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    with subprocess.Popen(["mem", "ui", "--no-open", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert browser.open(url.partition("/?")[0] + "/static/frame.css").read()
            return browser.open(url).read().decode()
        finally:
            server.terminate()


def try_everything():
    run("git", "init", "-q")
    for name in ("cli", "eventlog", "projections", "mcp_server", "duckdb"):
        Path(f"{name}.py").write_text("raise SystemExit('A project may have a module named like one of ours.')\n")
    Path("CLAUDE.md").write_text("- Never store a fare as a float.\n")
    run("mem", "init")
    run("mem", "save", "decision", TITLE)
    assert "created: 1" in run("mem", "import", "CLAUDE.md")
    assert json.loads(run("mem", "replay", "--json"))["memories"] == 2
    prompt = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "trial", "prompt": TITLE})
    answers = {
        "search": run("mem", "search", "job"),
        "context": run("mem", "context", "background jobs"),
        "query": run("mem", "query", "FROM memories SELECT title, created"),
        "hook": run("mem", "hook", stdin=prompt),
        "mcp": over_mcp("search_memory", query="jobs"),
        "mcp query": over_mcp("query_memory", sql="SELECT title FROM memories"),
        "ui": on_the_dashboard(),
    }
    for name, answer in answers.items():
        assert TITLE in answer, (name, answer)
    run("mem", "status")
    print(f"{run('mem', '--version').strip()} works: init, save, import, replay, {', '.join(answers)}, status")


def main():
    given = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        mem = install(given, Path(scratch, "venv")) if given.suffix == ".whl" else given
        path = f"{mem.parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ |= {"HOME": scratch, "PATH": path, "PYTHONPATH": "."}
        (project := Path(scratch, "my répo")).mkdir()
        os.chdir(project)
        try_everything()


if __name__ == "__main__":
    main()
