"""Each unusual checkout works, or names its cause and its fix."""

import os
import re
import shlex
import subprocess

import pytest
from agent import Agent
from helpers import Repo, mem, titles

import memreplay
from memreplay.setup import status

CODE = "".join(f"line {number}\n" for number in range(50))


def follow_advice(repo, said):
    [command] = re.findall(r"`git ([^`]+)`", said)[:1]
    repo.git(*shlex.split(command))


def created(path, *options):
    path.mkdir()
    if subprocess.run(["git", "init", "-q", *options], cwd=path, capture_output=True).returncode:
        pytest.skip(f"this git has no {options[0]}")
    memreplay.init(path)
    return Repo(path.resolve())


def test_a_submodule_uses_the_project_around_it_unless_it_has_its_own(repo, project, tmp_path):
    project.save("note", "Outer")
    library = Repo.create(tmp_path / "library")
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "vendor/my lib")
    inside = repo.write("vendor/my lib/src/a.py", "").parent
    assert memreplay.open(inside).root == repo.path
    assert mem(inside.parent, "init", "--here", "--no-setup").code == 0
    assert memreplay.open(inside).root == inside.parent
    with pytest.raises(memreplay.NotFoundError):
        memreplay.open(Repo.create(repo.path / "a clone that is no submodule").path)


@pytest.mark.parametrize("used_before", [False, True])
def test_a_sparse_checkout_is_told_how_to_get_the_memories(repo, project, tmp_path, used_before):
    repo.write("lib/db.py", CODE)
    project.save("note", "Shared", files=["lib/db.py:3"])
    repo.commit()
    sparse = repo.clone(tmp_path / "sparse")
    if used_before:
        sparse.mem("list")
    sparse.git("sparse-checkout", "set", "--cone", "src")
    for command in (["list"], ["init", "--no-setup"]):
        said = sparse.mem(*command).err
        assert "sparse checkout" in said
    assert not (sparse.path / ".mem").exists()
    follow_advice(sparse, said)
    assert sparse.mem("list").err == ""
    assert [(memory.title, memory.stale) for memory in sparse.open().memories()] == [("Shared", [])]


def test_what_a_sparse_checkout_omits_is_not_called_lost(repo, project):
    project.save("note", "Shared")
    repo.commit()
    repo.git("sparse-checkout", "set", "--cone", "src")
    greeting = Agent(repo).start()
    assert "sparse checkout" in greeting and "mem recover" not in greeting


def test_a_repository_that_git_distrusts_is_still_read_and_written(repo, project, monkeypatch):
    repo.write("gone.py", CODE)
    project.save("constraint", "Money is cents", pinned=True, files=["gone.py"])
    repo.commit()
    (repo.path / "gone.py").unlink()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "Money is cents" in Agent(repo).start()
    working = (["list"], ["search", "money"], ["save", "note", "New"], ["stale"], ["init"])
    for command in (*working, ["commit"], ["diff"], ["list", "--at", "HEAD"]):
        result = repo.mem(*command)
        assert (result.code, "safe.directory" in result.err) == (command not in working, True), command
    assert [memory.git_state for memory in project.memories()] == [None, None]
    assert ["dubious" in check.detail for check in status.essentials(project.store)] == [True]


@pytest.mark.parametrize("file", [".gitignore", ".git/info/exclude"])
def test_a_log_that_becomes_ignored_is_named_with_its_rule(repo, file):
    repo.mem("init")
    repo.write(file, "# data\n*.jsonl\n")
    for command in (["save", "note", "New"], ["commit"], ["init"]):
        assert f"`*.jsonl` at {file}:2" in repo.mem(*command).err
    done = subprocess.run(["git", "commit", "--allow-empty", "-m", "Work"], cwd=repo.path, capture_output=True)
    assert (done.returncode, b"Git ignores them" in done.stderr) == (0, True)
    repo.write(file, "*.jsonl\n!.mem/**\n")
    assert repo.mem("save", "note", "Newer").err == ""


def test_a_project_that_is_private_by_choice_is_not_nagged(tmp_path):
    repo = created(tmp_path / "private")
    repo.write(".git/info/exclude", ".mem/\n")
    assert repo.mem("save", "note", "Mine").err == ""


@pytest.mark.parametrize("options", [[], ["--ref-format=reftable"]])
@pytest.mark.parametrize("command", ["revert", "cherry-pick"])
def test_commit_leaves_a_stopped_command_alone(tmp_path, options, command):
    repo = created(tmp_path / "new", *options)
    for text in ("one", "two", "three"):
        repo.write("a.txt", text)
        repo.commit()
    repo.git(command, "--no-edit", "HEAD~1", check=False)
    id = repo.open().save("note", "New").id
    assert f"middle of a {command}" in repo.mem("commit").err
    assert repo.open().get(id).source.branch == "main"


def test_the_top_of_a_bare_repository_is_not_taken_for_an_empty_project(repo, tmp_path):
    hub = repo.clone(tmp_path / "hub" / ".bare", "--bare")
    (hub.path.parent / ".git").write_text("gitdir: ./.bare")
    hub.git("worktree", "add", "-q", "../main", "main")
    assert mem(hub.path.parent / "main", "save", "fact", "Mine", "--scope", "local").code == 0
    assert "no working tree" in mem(hub.path.parent, "list").err


def test_a_shallow_clone_finds_a_moved_file(repo, tmp_path):
    repo.write("old.py", CODE)
    repo.commit()
    repo.open().save("note", "Cites", files=["old.py"])
    repo.commit()
    repo.git("mv", "old.py", "new.py")
    repo.commit()
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    assert [(memory.stale, memory.git_state) for memory in shallow.open().memories()] == [([], "default")]
    assert shallow.mem("check", "--base", "HEAD").code == 0


def test_a_blobless_clone_fetches_only_a_revision_that_is_asked_for(repo, project, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    for name in ("once.py", "twice.py", "moved.py"):
        repo.write(name, name + CODE)
        project.save("note", name, files=[f"{name}:1"])
    repo.commit()
    for name in ("once.py", "twice.py"):
        repo.write(name, CODE)
    culprit = repo.commit()
    repo.write("twice.py", CODE + "more\n")
    repo.git("mv", "moved.py", "new.py")
    repo.write("new.py", f"moved.py{CODE}more\n")
    repo.commit()
    clone = repo.clone(tmp_path / "blobless", "--filter=blob:none")
    packs = sorted(os.listdir(clone.path / ".git/objects/pack"))
    result = clone.mem("stale", "--json")
    assert {each["title"]: each["causes"][0]["commit"] for each in result.json}["once.py"]["hash"] == culprit
    assert "partial clone" in result.err
    assert clone.mem("list").code == clone.mem("resume").code == 0
    assert sorted(os.listdir(clone.path / ".git/objects/pack")) == packs
    assert [memory.stale for memory in clone.open().at("HEAD~2").memories()] == [[]] * 3


def test_no_setting_changes_what_mem_reads_from_git(repo, project, monkeypatch):
    repo.write("db.py", CODE)
    project.save("constraint", "Cites", files=["db.py:1"])
    base = repo.commit()
    repo.git("mv", "db.py", "moved.py")
    repo.commit()
    repo.write("moved.py", f"changed {CODE}")
    repo.commit("Ändern")
    project.save("note", "Uncommitted")

    def answers():
        return project.stale(), project.check(base), project.memories(), project.resume().uncommitted

    before = answers()
    assert before[0][0].causes[0].commit.subject == "Ändern"
    for setting in (
        *("color.ui=always", "core.abbrev=4", "diff.noprefix=true", "diff.relative=true", "diff.renames=copies"),
        *("diff.external=false", "format.pretty=fuller", "i18n.logOutputEncoding=UTF-16", "log.decorate=full"),
        *("log.follow=true", "log.showSignature=true", "status.branch=true", "status.showUntrackedFiles=no"),
    ):
        repo.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    assert answers() == before
    assert len(project.commit().files) == 2


@pytest.mark.posix
def test_a_clones_own_git_is_never_run(repo, project, monkeypatch):
    repo.write("git", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    assert project.get(project.save("note", "New").id).source.branch == "main"
    assert not (repo.path / "ran").exists()
    monkeypatch.setenv("PATH", ".")
    assert (titles(project.memories()), "Install git" in repo.mem("commit").err) == (["New"], True)
