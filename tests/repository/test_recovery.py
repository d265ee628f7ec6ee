"""`mem recover`, its mention in `mem resume`, and `mem undo`."""

import json

import pytest
from helpers import Repo, event, titles

import memreplay
from memreplay.setup import status


def missing(repo):
    return {each["title"]: each["found_on"] for each in repo.mem("recover", "--json").json}


def lose(repo, how, tmp_path):
    """Save a memory, and have git take it away."""
    where = repo
    if how == "worktree":
        repo.git("worktree", "add", "-q", tmp_path / "linked")
        where = Repo(tmp_path / "linked")
    elif how == "branch":
        repo.git("switch", "-qc", "experiment")
    id = where.open().save("failed_attempt", "Why it failed").id
    [file] = where.log_files()
    original = file.name, file.read_bytes()
    if how in ("revert", "branch"):
        repo.commit()
    commands = {
        "clean": [["clean", "-fdxq"]],
        "worktree": [["worktree", "remove", "--force", where.path]],
        "stash": [["stash", "-u"], ["stash", "drop"]],
        "revert": [["revert", "--no-edit", "HEAD"]],
        "branch": [["switch", "-q", "main"], ["branch", "-D", "experiment"]],
    }
    for command in commands[how]:
        repo.git(*command)
    return id, original


@pytest.mark.parametrize("how", ["clean", "worktree", "stash", "revert", "branch"])
def test_what_git_took_is_mentioned_and_comes_back_in_its_own_commit(repo, project, tmp_path, how):
    id, original = lose(repo, how, tmp_path)
    assert missing(repo) == {"Why it failed": []}
    assert f"[{id}, failed_attempt] Why it failed" in repo.mem("resume").out
    repo.write("app.py", "")
    repo.git("add", "app.py")
    assert repo.mem("recover", id[:4], "--json").json["commit"] == repo.git("rev-parse", "HEAD")
    assert [(file.name, file.read_bytes()) for file in repo.log_files()] == [original]
    assert (repo.git("status", "--porcelain"), missing(repo), project.resume().lost) == ("A  app.py", {}, [])


def test_what_is_elsewhere_is_listed_but_not_mentioned_and_still_merges(repo, project, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    memreplay.open(tmp_path / "linked").save("note", "In a worktree")
    repo.git("switch", "-qc", "topic")
    id = project.save("note", "On a branch").id
    repo.commit()
    repo.git("switch", "-q", "main")
    assert missing(repo) == {"On a branch": ["topic"], "In a worktree": [f"worktree {tmp_path.resolve() / 'linked'}"]}
    assert project.resume().lost == []
    repo.mem("recover", id)
    repo.git("merge", "--no-edit", "topic")
    assert titles(project.memories()) == ["On a branch"]


def test_a_file_deleted_by_hand_is_restored_with_no_commit(repo, project):
    id = project.save("note", "Committed").id
    repo.commit()
    repo.log_files()[0].unlink()
    assert missing(repo) == {"Committed": ["main"]}
    assert repo.mem("recover", id, "--json").json["commit"] is None
    assert repo.git("status", "--porcelain") == ""


def test_a_lost_edit_can_be_dismissed_and_still_recovered(repo, project):
    id = project.save("note", "Before").id
    repo.commit()
    project.update(id, title="After")
    repo.git("clean", "-fdq")
    assert "an edit to this note" in project.resume().text
    repo.mem("recover", id, "--dismiss")
    assert project.resume().lost == []
    repo.mem("recover", id)
    assert project.get(id).title == "After"
    assert "No missing memory" in repo.mem("recover", id).err


def test_a_recovery_that_cannot_commit_leaves_no_untracked_copy(repo, tmp_path):
    id, _ = lose(repo, "clean", tmp_path)
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    assert (repo.mem("recover", id).code, repo.git("status", "--porcelain")) == (1, "")


@pytest.mark.parametrize("how", ["untracked", "staged", "staged alone"])
def test_a_stashed_memory_is_not_lost_and_is_left_for_the_stash_to_bring_back(repo, project, how):
    id = project.save("note", "Stashed").id
    if how != "untracked":
        repo.git("add", "-A")
    repo.git("stash", *([] if how == "staged alone" else ["-u"]))
    repo.write("other.txt", "")
    repo.git("stash", "-u")
    assert (missing(repo), project.resume().lost) == ({"Stashed": ["stash@{1}"]}, [])
    assert "git stash pop stash@{1}" in repo.mem("recover", id).err
    repo.git("stash", "pop", "stash@{1}")
    assert titles(project.memories()) == ["Stashed"]


DAMAGE = {
    "formatted": lambda text: json.dumps(json.loads(text), indent=2),
    "emptied": lambda text: "",
    "cut short": lambda text: text[:100],
    "respelled": lambda text: text.replace("Teh", "The"),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_rewritten_file_comes_back_from_its_copy(repo, project, how):
    id = project.save("note", "Teh queue").id
    [file] = repo.log_files()
    original = file.read_bytes()
    file.write_bytes(b"\xef\xbb\xbf" + original.replace(b"\n", b"\r\n"))
    assert project.missing() == []
    file.write_text(DAMAGE[how](original.decode()))
    repo.commit()
    assert [(each.id, each.damaged) for each in project.missing()] == [(id, True)]
    assert "; its file was rewritten" in repo.mem("recover").out
    assert "copies" in [check.name for check in status.project_checks(project.store) if check.state == "fault"]
    assert project.recover(id).commit == repo.git("rev-parse", "HEAD")
    assert (file.read_bytes(), titles(project.memories()), project.missing()) == (original, ["Teh queue"], [])


def test_undo_reverses_the_last_operation_by_a_new_event_and_can_be_undone(repo, project):
    id = project.save("constraint", "Before", tags=["a"]).id
    project.update(id, title="After", tags=["b"], severity="high", why="Because", pinned=True, links=["https://a.b"])
    files = repo.log_files()
    undone = repo.mem("undo", "--json").json
    memory = project.get(id)
    assert (memory.title, memory.tags, memory.severity, memory.why) == ("Before", ["a"], "normal", "")
    assert (memory.pinned, memory.links, repo.log_files()[:-1]) == (False, [], files)
    repo.mem("undo", undone["op"][:20])
    assert project.get(id).title == "After"


def test_undoing_a_save_deletes_all_that_it_made_and_revives_what_it_superseded(repo, project):
    old = project.save("decision", "Old").id
    project.save("decision", "New", supersedes=[old], todos=["Migrate"])
    repo.mem("undo")
    assert titles(project.memories()) == ["Old"]


def test_the_last_operation_is_never_a_teammates_or_a_hooks(repo, project):
    project.save("note", "Mine")
    repo.open(caller=memreplay.Caller("hook")).save("note", "A hook's", scope="local")
    repo.write_events(event(1, "save", "a", title="A teammate's") | {"id": "z" * 26})
    repo.mem("undo")
    assert sorted(titles(project.memories())) == ["A hook's", "A teammate's"]


def test_undoing_a_session_leaves_what_others_wrote_since(repo, project):
    shared = project.save("decision", "Title", body="Body").id
    agent = repo.open(caller=memreplay.Caller("mcp", "claude-code", "session-1"))
    agent.update(shared, title="First try", body="Agent's body")
    agent.update(shared, title="Second try", status="rejected")
    agent.update(agent.save("note", "Junk", scope="local").id, body="More junk")
    useful = agent.save("note", "Useful").id
    project.update(shared, body="Corrected")
    project.update(useful, why="It is")
    done = repo.mem("undo", "--session", "sess", "--json").json
    memory = project.get(shared)
    assert (memory.title, memory.body, memory.status) == ("Title", "Corrected", "decided")
    assert sorted(titles(project.memories())) == ["Title", "Useful"]
    assert [(each["id"], each["reason"][:16]) for each in done["kept"]] == [
        (shared, "body was changed"),
        (useful, "not deleted, as "),
    ]
    assert repo.mem("undo", "--session", "session-1", "--json").json["op"] is None


def test_undoing_one_side_of_a_conflict_leaves_the_other(repo, project):
    repo.write_events(event(1, "save", "a"))
    repo.write_events(event(2, "update", "a", [1], title="Ana's"))
    repo.write_events(event(3, "update", "a", [1], title="Ben's"))
    repo.mem("undo", "a")
    assert (project.get("a").title, project.conflicts()) == ("Ana's", [])


def test_undo_says_when_it_cannot_tell_what_to_reverse(repo):
    repo.write_events(event(1, "save", "a"), event(2, "save", "b"))
    assert "nothing here to undo" in repo.mem("undo").err
    assert "ambiguous" in repo.mem("undo", "000").err
    assert "No session" in repo.mem("undo", "--session", "x").err
    assert "blank" in repo.mem("undo", "--session", "").err
