"""`mem status` names each fault with its fix."""

import json
import os
import shutil

import pytest
from agent import Agent
from helpers import event, mem

from memreplay.setup import program, status
from memreplay.store import places, sessions


@pytest.fixture
def wired(repo):
    repo.mem("init")
    return repo


def by_name(found):
    return {check.name: check for check in found}


def test_a_fresh_setup_is_healthy_and_the_real_server_answers(wired):
    Agent(wired).start()
    status = mem(wired.write("src/a.py", "").parent, "status", "--json").json
    assert (status["root"], status["why"]) == (str(wired.path), "found upward from the working directory")
    assert status["logs"]["project"] == str(wired.path / ".mem" / "log")
    states = {check["name"]: check["state"] for check in status["checks"] if check["name"] != "command"}
    assert states == dict.fromkeys(
        ["log", "folder", "cache", "git", "conflicts", "git hook", "claude", "mcp", "hooks"], "ok"
    )


@pytest.mark.posix
class TestWithAnotherProgramNamedMem:
    """It also fails at once, which spares these tests the server's start."""

    @pytest.fixture(autouse=True)
    def impostor(self, tmp_path, monkeypatch):
        (script := tmp_path / "bin" / "mem").parent.mkdir()
        script.write_text("#!/bin/sh\necho 'usage: mem [-f]' >&2\nexit 2\n")
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    def faults_of(self, repo, *options):
        result = repo.mem("status", "--json", *options)
        found = {check["name"]: check for check in json.loads(result.out)["checks"] if check["state"] == "fault"}
        assert result.code == 1
        assert all(check["fix"] for check in found.values())
        return {name: check["detail"] for name, check in found.items() if name != "mcp"}

    def test_the_handshake_fails_with_what_the_program_said(self, repo):
        assert program.server_problem(repo.path) == "usage: mem [-f]"

    def test_fix_repairs_the_wiring_the_git_hook_and_the_list_of_faults(self, wired):
        (wired.path / ".mcp.json").unlink()
        (wired.path / ".git/hooks/pre-commit").unlink()
        sessions.note_fault(places.find(wired.path), "Stop", "gave up")
        found = self.faults_of(wired)
        assert found.keys() == {"claude", "git hook", "hooks"}
        assert ".mcp.json" in found["claude"]
        assert "gave up" in found["hooks"]
        assert "`mem status --fix` repairs: git hook, claude, hooks." in wired.mem("status").out
        assert self.faults_of(wired, "--fix") == {}

    def test_fix_wires_no_new_client_and_leaves_a_broken_file(self, wired):
        wired.write(".cursor/rules/a.mdc", "")
        broken = wired.write(".claude/settings.json", "{,")
        assert "Line 1" in self.faults_of(wired, "--fix")["claude"]
        assert broken.read_text() == "{,"
        assert not (wired.path / ".cursor/mcp.json").exists()

    def test_another_versions_text_is_no_fault_and_fix_renews_it(self, wired):
        current = (path := wired.path / "AGENTS.md").read_text()
        path.write_text(current.replace("get_context", "recall"))
        assert self.faults_of(wired) == self.faults_of(wired, "--fix") == {}
        assert path.read_text() == current


def test_a_setting_that_turns_the_server_off_is_a_fault(wired):
    wired.write(".claude/settings.local.json", '{"disabledMcpjsonServers": ["mem"]}')
    assert "disabledMcpjsonServers" in status.session_warnings(places.find(wired.path))[0]


def test_bad_lines_conflicts_and_uncommitted_events_are_reported(repo):
    repo.write_events(event(1, "save", "a"), event(2, "update", "a", [1], title="x"))
    repo.write_events(event(3, "update", "a", [1], title="y"))
    repo.write(".mem/log/2026-01/bad.jsonl", "not json\n")
    found = by_name(status.project_checks(repo.open().store))
    assert [found[name].state for name in ("log", "conflicts", "git")] == ["fault", "fault", "note"]
    assert "bad.jsonl:1" in found["log"].detail
    repo.commit()
    assert by_name(status.project_checks(repo.open().store))["git"].state == "ok"


def test_an_ignored_log_and_a_cache_that_cannot_be_written_are_faults(repo):
    repo.write(".gitignore", "*.jsonl\n")
    store = repo.open().store
    shutil.rmtree(store.places.cache_folder, ignore_errors=True)
    repo.write(store.places.cache_folder, "a file in the way")
    found = by_name(status.project_checks(store))
    assert (found["git"].state, found["cache"].state) == ("fault", "fault")
