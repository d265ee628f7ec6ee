from pathlib import Path

import pytest

import memreplay

PRIVATE = [
    "pytest /home/ann/t.py",
    "cat ~/notes",
    "make -C ../other",
    "ls $HOME",
    "A=b make",
    r"type C:\Users\ann",
    "cc -I/opt/x",
]
PLAIN = ["pytest tests/a.py --maxfail=1", "go test ./... (failed)"]


def test_a_captured_summary_is_published_without_the_prompt_and_private_commands(repo):
    hook = repo.open(caller=memreplay.Caller("hook"))
    captured = hook.save(
        "summary", "Changed a.py", scope="local", task="my boss is wrong", commands_run=PRIVATE + PLAIN
    )
    done = repo.mem("share", captured.id)
    [shared] = repo.open().memories()
    assert (shared.scope, shared.task, shared.commands_run) == ("project", "", PLAIN)
    assert "boss" not in repo.log_files()[0].read_text()
    assert all(text in done.out for text in ["Changed a.py", *PLAIN])
    assert "your own prompt" in done.err and "outside the project" in done.err


def test_a_captured_outcome_is_published_without_the_users_own_folders(repo, project):
    hook = repo.open(caller=memreplay.Caller("hook"))
    for outcome, published in {
        f"Fixed GET /users in {repo.path / 'a.py'}": "Fixed GET /users in a.py",
        f"Copied it from {Path.home() / 'clients' / 'acme.py'}": "",
        "Read ~/clients/acme.py": "",
    }.items():
        captured = hook.save("summary", f"Changed {len(outcome)} files", scope="local", outcome=outcome)
        assert project.get(project.share(captured.id).id).outcome == published


def test_what_the_user_wrote_into_it_is_published(repo, project):
    captured = repo.open(caller=memreplay.Caller("hook")).save("summary", "Changed", scope="local", task="private")
    project.update(captured.id, task="Fix the rounding", commands_run=["ls /etc"])
    shared = project.get(project.share(captured.id).id)
    assert (shared.task, shared.commands_run) == ("Fix the rounding", ["ls /etc"])


def test_sharing_records_no_run(project):
    private = project.save("command", "make test", scope="local")
    runs = project.query("FROM verifications").rows
    project.share(private.id)
    assert project.query("FROM verifications").rows == runs


def test_a_stale_memory_is_shared_stale(repo, project):
    repo.write("a.py", "one\n")
    private = project.save("fact", "It says one", files=["a.py:1"], scope="local")
    repo.write("a.py", "two\n")
    assert [each.change for each in project.show(project.share(private.id).id).stale] == ["lines changed"]


@pytest.mark.parametrize("key", [None, "pool"])
def test_what_was_shared_is_not_among_the_deleted_and_cannot_be_doubled(project, key):
    private = project.save("fact", "Ten connections", scope="local", key=key).id
    shared = project.share(private).id
    project.update(shared, title="Twenty connections")
    assert (project.count(state="deleted"), project.show(private).shared_as) == (0, shared)
    assert project.log(private)[0].action == "share"
    for route in (lambda: project.restore(private), lambda: project.update(private, restore=True, body="Private")):
        with pytest.raises(memreplay.InvalidInputError, match=f"was shared as {shared}"):
            route()
    project.delete(shared)
    project.restore(private)
    assert [memory.id for memory in project.memories()] == [private]


def test_sharing_works_again_after_undo(project):
    private = project.save("command", "make lint", scope="local").id
    project.undo(project.share(private).op)
    shared = project.share(private).id
    assert [memory.id for memory in project.memories()] == [shared]


def test_sharing_overwrites_no_memory_of_the_teams(project):
    project.save("fact", "The team's port", key="port")
    with pytest.raises(memreplay.InvalidInputError, match="would overwrite"):
        project.share(project.save("fact", "My port", key="port", scope="local").id)


def test_a_private_memory_that_only_has_a_shared_ones_key_is_deleted_like_any_other(project):
    project.save("fact", "The team's port", key="port")
    mine = project.save("fact", "My port", key="port", scope="local").id
    project.delete(mine)
    assert [memory.id for memory in project.memories(state="deleted")] == [mine]
    assert project.restore(mine)[0].id == mine


def test_sharing_publishes_what_was_shown_or_nothing(repo, project):
    hook = repo.open(caller=memreplay.Caller("hook"))
    id = hook.save("task_summary", "Changed a.py", scope="local", key="s", task="My prompt", outcome="Done").id
    [shown] = project.publications(id)
    assert "task" not in shown.fields and shown.withheld == ["the task, which is your own prompt"]
    hook.save("task_summary", "Changed a.py", scope="local", key="s", outcome="Something private")
    with pytest.raises(memreplay.ChangedError):
        project.share(id, version=shown.version)
    [shown] = project.publications(id)
    published = project.log(project.share(id, version=shown.version).id)[0].fields
    assert published == shown.fields | {"key": "s"}


def test_a_key_follows_its_memory_into_the_project(project):
    project.save("fact", "Ferries leave hourly", scope="local", key="ferries")
    shared = project.share("ferries")
    assert project.update("ferries", why="The timetable").id == project.purge("ferries").id == shared.id


def test_undoing_a_share_says_that_the_log_keeps_the_text(repo, project):
    project.share(project.save("fact", "Mine", scope="local").id)
    assert "stays in the project's log" in repo.mem("undo").err


def test_a_key_names_the_live_memory_after_a_share_is_undone(project):
    private = project.save("fact", "Port 80", key="port", scope="local")
    project.share("port")
    project.undo()
    assert project.get("port").id == private.id
