import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import event, mem, mem_process
from rich.cells import cell_len

from memreplay.store.places import user_config


def test_a_memory_from_save_to_restore(repo):
    saved = repo.mem(
        "save", "decision", "Use BullMQ", "--why", "Redis", "--tag", "a", "--tag", "b", "--pin", "--json"
    ).json
    id = saved["id"]
    assert saved["status"] == "created"
    updated = repo.mem("update", id[:5], "--unpin", "--tag", "", "--status", "rejected")
    assert (updated.out, updated.err) == (f"updated {id}\n", "cleared: tags, pinned\n")
    [shown] = repo.mem("--json", "show", id).json
    assert (shown["why"], shown["tags"], shown["pinned"], shown["status"]) == ("Redis", [], False, "rejected")
    assert repo.mem("search", "redis").out == f"Use BullMQ  [{id}, decision, rejected]\n    Redis\n"
    assert "it has “bullmq”" in repo.mem("context", "bullmq", "--explain").out
    assert repo.mem("delete", id).out == f"deleted {id}\n"
    assert repo.mem("list", "--json").json == []
    assert repo.mem("restore", id).out == f"restored {id}\n"
    assert [entry["action"] for entry in repo.mem("log", "--json").json] == ["restore", "delete", "update", "save"]
    assert list(repo.mem("replay", "--json").json.values())[:4] == [4, 1, 0, 0]


def test_mem_alone_is_resume(repo):
    assert repo.mem().out == repo.mem("resume").out != ""


def test_a_project_is_found_upward_or_named(repo, home, monkeypatch):
    repo.mem("save", "note", "Here")
    assert "Here" in mem(repo.write("a/b/file", "").parent, "list").out
    assert "Here" in mem(home, "--root", repo.path, "list").out
    monkeypatch.setenv("MEM_ROOT", str(repo.path))
    assert "Here" in mem(home, "list").out


def test_deleting_everything_asks_first(repo, project):
    project.save("note", "One"), project.save("note", "Two"), project.save("note", "Mine", scope="global")
    refused = mem_process(repo.path, "delete", "--all")
    assert (refused.code, "--yes" in refused.err, project.count()) == (1, True, 3)
    assert len(repo.mem("delete", "--all", "--yes", "--json").json) == 2
    assert project.count() == 1


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["show", "zzzz"], "Search or list"),
        (["save", "wish", "T"], "Use one of: decision"),
        (["save", "note", " "], "Give one line"),
        (["query", "SELECT nope FROM memories"], "DESCRIBE"),
        (["list", "--since", "whenever"], "YYYY-MM-DD"),
        (["list", "--limit", "-1"], "0 for all"),
        (["list", "--root", "nowhere"], "Name the project's folder"),
        (["list", "--at", "--output=x"], "Give a branch"),
        (["context", "--budget", "3"], "Give 50 to"),
        (["search", "x" * 100_001], "Shorten"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_with_its_fix(repo, arguments, fix):
    result = repo.mem(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert fix in result.err


def test_outside_a_project_it_says_how_to_start_one(home):
    result = mem(home, "list")
    assert (result.code, "mem init" in result.err) == (1, True)


def test_help_names_each_value_and_says_what_repeats(repo):
    said = " ".join(repo.mem("update", "--help").out.split())
    assert "--scope SCOPE In this scope" in said and "--tag NAME Labels to filter by. Repeatable." in said


def test_bad_usage_exits_2(repo):
    assert [repo.mem(*arguments).code for arguments in (["save"], ["nonsense"], ["list", "--nope"], ["delete"])] == [
        2
    ] * 4


def test_a_full_disk_is_explained_and_leaves_nothing(repo, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result = repo.mem("save", "note", "T")
    assert (result.code, "No space left" in result.err, "Free some space" in result.err) == (1, True, True)
    assert [path for path in (repo.path / ".mem" / "log").rglob("*") if path.is_file()] == []


def test_config_is_the_projects_then_the_users_then_the_environments(repo, monkeypatch):
    repo.write(".mem/config.toml", b"\xef\xbb\xbf# ours\r\nbudget = 300\r\nsecrets = 'Refuse'\r\n")
    assert (repo.open().config.budget, repo.open().config.secrets) == (300, "refuse")
    Path(user_config()).parent.mkdir(parents=True)
    Path(user_config()).write_text("budget = 400")
    assert repo.mem("context", "--json").json["budget"] == 400
    monkeypatch.setenv("MEM_BUDGET", "500")
    assert repo.open().config.budget == 500
    monkeypatch.setenv("MEM_BUDGET", "lots")
    assert "MEM_BUDGET has a bad value" in repo.mem("list").err


def test_recorded_text_cannot_drive_the_terminal(repo):
    escape = "x \x1b[2J\x9b\x07\u202e"
    repo.write_events(event(1, "save", "a", author=escape, title=escape, body=f"{escape}\n{escape}", tags=[escape]))
    for arguments in ["list"], ["show", "a"], ["log"], ["search", "x"], ["index"], ["query", "FROM memories"]:
        output = repo.mem(*arguments).out
        assert "x" in output and output.replace("\n", "").isprintable()


@pytest.mark.posix
@pytest.mark.parametrize(("columns", "first_line"), [("id, body", ["id", "body"]), ("*", ["id", "ID"])])
def test_a_query_fits_the_terminal_and_keeps_ids_whole(repo, project, columns, first_line):
    id = project.save("note", "Wide", body="広い text " * 50).id
    screen, terminal = os.openpty()
    command = ["mem", "query", f"SELECT {columns} FROM memories"]
    subprocess.run(command, cwd=repo.path, stdout=terminal, env=os.environ | {"COLUMNS": "40"}, check=True)
    lines = os.read(screen, 10_000).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert lines[0].replace(id, "ID").split() == first_line
    assert any(id in line for line in lines)
    assert max(map(cell_len, lines)) == 40


@pytest.mark.posix
@pytest.mark.parametrize("command", ["replay", "list", "check"])
def test_long_work_draws_a_bar_at_a_terminal_and_wipes_it(repo, command):
    for number in range(501):
        repo.write(f".mem/log/2020-01/{number}.jsonl", "")
    screen, terminal = os.openpty()
    subprocess.run(["mem", command], cwd=repo.path, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    drawn = os.read(screen, 10_000).decode().split("\r")
    os.close(screen)
    os.close(terminal)
    assert drawn[0].startswith("Reading the log [###") and drawn[1].isspace()
    assert "Reading" not in repo.mem("replay").err


@pytest.mark.posix
@pytest.mark.parametrize("flags", [[], ["--all-projects"]])
def test_ctrl_c_stops_a_query_that_would_never_end(repo, tmp_path, flags):
    os.mkfifo(started := tmp_path / "started")
    endless = f"""WITH RECURSIVE t(n) AS (SELECT len(content) FROM read_text('{started}') UNION ALL SELECT n FROM t)
        SELECT max(n) FROM t"""
    command = ["mem", "query", endless, "--allow-files", *flags]
    # A shell's background job ignores the signal, and so would its children. One with a handler passes on the default.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            started.write_text("go")  # returns once the query is reading it
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=30), process.returncode) == ((b"", b""), 130)
        finally:
            process.kill()


def test_a_closed_pipe_is_quiet(repo):
    process = subprocess.Popen(
        ["mem", "query", "FROM range(100000)"], cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.close()
    assert process.stderr.read() == b""
    process.wait()


def test_a_hint_follows_its_result_in_one_pipe(repo):
    save = ["mem", "save", "constraint", "Never run `make nuke`"]
    done = subprocess.run(save, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["created", "route:"]
