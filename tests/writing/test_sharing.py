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
