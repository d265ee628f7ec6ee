"""`mem purge`: the text is in no file afterwards, and nothing else is lost."""

import json

import pytest
from agent import Agent
from helpers import Repo, event, titles

import memreplay
from memreplay.store import registry

LEAK = "zebra-quartz-4471"


def holders(folder):
    """Git compresses its objects, so this finds only the files that mem keeps."""
    return [path for path in folder.rglob("*") if path.is_file() and LEAK.encode() in path.read_bytes()]


@pytest.mark.parametrize("scope", ["project", "local", "global"])
def test_the_text_is_in_no_log_copy_or_cache_of_any_worktree(repo, project, tmp_path, scope):
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = memreplay.open(tmp_path / "linked")
    other = memreplay.init(Repo.create(tmp_path / "other").path)
    registry.register(other.store.places)
    id = project.save("task_summary", "Done", body=LEAK, todos=["Stays"], scope=scope).id
    project.update(id, why=LEAK)
    for reader in (project, linked, other):
        reader.count()
    Agent(repo).prompt(f"Log in with {LEAK}")
    Agent(repo).read("notes.txt")
    assert repo.mem("purge", id, "--yes").code == 0
    assert holders(tmp_path) == []
    assert (titles(project.memories()), project.get(id).state) == (["Stays"], "purged")
    assert repo.mem("recover", "--json").json == []
    assert "final" in repo.mem("undo").out


def test_purge_and_delete_all_ask_first(repo, project):
    id = project.save("note", "Stays").id
    for arguments in (["purge", id], ["delete", "--all"]):
        assert "--yes" in repo.mem(*arguments).err
    assert titles(project.memories()) == ["Stays"]


def test_a_committed_purge_names_the_history_and_passes_the_check(repo, project):
    id = project.save("note", LEAK, todos=["Stays"]).id
    leaked = repo.commit()
    said = repo.mem("purge", id, "--yes").out
    files = [file for file in repo.git("show", "--format=", "--name-only").splitlines() if "stays" not in file]
    listed = "".join(f"  {file} (since {leaked[:10]})\n" for file in files)
    assert len(files) == 2 and f"Git history still has the text, in:\n{listed}-" in said
    assert "revoke" in said
    assert repo.mem("commit", "--json").json["left_out"] == {}
    assert repo.git("status", "--porcelain") == repo.git("grep", LEAK, "HEAD", check=False) == ""
    assert repo.mem("check", "--base", leaked).code == 0


@pytest.mark.parametrize(
    "setting",
    ["log.showRoot=false", "color.ui=always", "i18n.logOutputEncoding=UTF-16", "diff.relative=true", "log.follow=true"],
)
def test_no_setting_or_attribute_hides_the_text_in_a_root_commit(tmp_path, setting):
    repo = Repo.create(tmp_path / "new")
    repo.git("config", *setting.split("="))
    repo.write(".gitattributes", "*.jsonl binary\n")
    project = memreplay.init(repo.write("inner/app.py", "").parent)
    id = project.save("note", LEAK).id
    root = repo.commit()
    found = project.purge(id).history.items()
    assert [(commit, LEAK in repo.git("cat-file", "blob", f"HEAD:{path}")) for path, commit in found] == [
        (root, True)
    ] * 2


@pytest.mark.parametrize("where", ["a merge commit", "an older stash", "a replaced commit"])
def test_the_text_is_found_wherever_git_has_it(repo, project, where):
    start = repo.git("rev-parse", "HEAD")
    if where == "a merge commit":
        side = repo.git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}")
        repo.git("merge", "--no-ff", "--no-commit", side)
    id = project.save("note", LEAK).id
    if where == "an older stash":
        repo.git("stash", "-u")
        repo.write("other.txt", "")
        repo.git("stash", "-u")
    else:
        repo.commit()
    if where == "a replaced commit":
        repo.git("replace", "HEAD", start)
    assert len(project.purge(id).history) == 2  # the event and the Markdown


def test_a_shallow_clone_says_that_it_could_not_look_further_back(repo, project, tmp_path):
    id = project.save("note", LEAK).id
    repo.commit()
    assert "shallow" in repo.clone(tmp_path / "shallow", "--depth=1").mem("purge", id, "--yes").err


def test_text_that_a_formatter_spread_over_lines_goes_too(repo, project, tmp_path):
    id = project.save("note", LEAK).id
    [file] = repo.log_files()
    file.write_text(json.dumps(json.loads(file.read_text()), indent=2))
    project.purge(id)
    assert (holders(tmp_path), project.problems()) == ([], [])


def test_staged_text_does_not_reach_the_next_commit(repo, project):
    id = project.save("note", LEAK).id
    repo.git("add", "-A")
    assert "No branch here has the text" in repo.mem("purge", id, "--yes").out
    assert repo.git("grep", "--cached", LEAK, check=False) == ""


def test_the_private_original_of_a_shared_memory_goes_too(repo, project, tmp_path):
    private = project.save("note", "Shared", body=LEAK, scope="local").id
    assert repo.mem("purge", project.share(private).id, "--yes", "--json").json["copies"] == [private]
    assert holders(tmp_path) == []


def test_text_that_only_the_private_copy_has_can_be_purged(repo, project, tmp_path):
    id = project.save("note", LEAK).id
    repo.git("clean", "-fdq")
    assert repo.mem("purge", id, "--yes").code == 0
    assert holders(tmp_path) == []


def test_the_summaries_that_hooks_wrote_go_too(repo, project, tmp_path):
    hook = repo.open(caller=memreplay.Caller("hook"))
    hook.save("summary", "Changed a.py", outcome=f"It signs in with {LEAK} now", scope="local")
    project.update(hook.save("summary", "Changed b.py", scope="local").id, resume="My own words")
    assert "1 session" in repo.mem("purge", project.save("note", "Staging", body=LEAK).id, "--yes").err
    assert (holders(tmp_path), titles(project.memories())) == ([], ["Changed b.py"])


@pytest.mark.parametrize("how", ["purge", "edit"])
def test_hooks_stop_serving_text_that_was_purged_or_edited_out(repo, project, how):
    id = project.save("constraint", f"Sign in with {LEAK}", pinned=True).id
    repo.commit()
    assert LEAK in Agent(repo).start()
    if how == "purge":
        project.purge(id)
    else:
        [file] = repo.log_files()
        file.write_text(file.read_text().replace(LEAK, "the vault"))
        repo.commit()
    assert LEAK not in Agent(repo, session="next").start()
    assert how == "edit" or holders(repo.path) == []


def test_a_teammates_purge_reaches_all_that_the_author_keeps(repo, project, tmp_path):
    id = project.share(project.save("note", LEAK, scope="local").id).id
    repo.open(caller=memreplay.Caller("hook")).save("summary", "Changed a.py", outcome=LEAK, scope="local")
    repo.commit()
    teammate = repo.clone(tmp_path / "teammate")
    teammate.mem("purge", id, "--yes")
    teammate.commit()
    repo.git("pull", "-q", teammate.path)
    assert project.memories() == []
    assert (holders(tmp_path), repo.git("status", "--porcelain")) == ([], "")


def test_lines_that_cannot_be_read_are_kept_unless_they_are_the_memorys(repo, project, tmp_path):
    lines = [event(1, "save", "a"), event(2, "save", "b") | {"v": 2}, event(3, "save", "a", body=LEAK) | {"v": 2}]
    repo.write_events(*lines)
    repo.write(".mem/log/.killed.tmp", json.dumps(lines[2])[:-5])
    repo.mem("purge", "a", "--yes")
    assert holders(tmp_path) == []
    assert [problem.cause for problem in project.problems()] == ["written in format 2: upgrade mem"]


@pytest.mark.parametrize(("one", "other"), ["ab", "ac"])
def test_two_purges_from_one_file_merge(repo, project, one, other):
    long = " ".join(map(str, range(500)))  # most of the file, so that git would take its copy for a rename
    repo.write_events(event(1, "save", "a"), event(2, "save", "b", body=long), event(3, "save", "c"))
    base = repo.commit()
    for id in (one, other):
        repo.git("switch", "-qc", f"purge-{id}", base)
        repo.mem("purge", id, "--yes")
        repo.commit()
    repo.git("merge", "--no-edit", f"purge-{one}")
    assert [memory.id[0] for memory in project.memories()] == list(set("abc") - {one, other})
    assert repo.mem("check", "--base", base).out.count("purged text") == 2  # each side kept the other's
    for id in (one, other):
        repo.mem("purge", id, "--yes")
    assert repo.mem("check", "--base", base).code == 0


def test_it_names_the_other_memories_that_quote_the_text(repo):
    warnings = []
    project = repo.open(warn=warnings.append)
    project.save("fact", "Unrelated")
    private = project.save("question", f'Is "{LEAK}" still in use?', scope="local").id
    shared = project.share(private).id
    [decision] = project.resolve(shared, "No", as_decision=True).also_saved
    project.purge(private)
    assert f"are also in {', '.join(sorted([shared, decision]))}." in warnings.pop()
    project.purge(shared)
    assert f"are also in {decision}." in warnings.pop()
    project.purge(decision)
    assert warnings == holders(repo.path) == []


def test_the_record_of_use_keeps_its_sessions_but_nothing_of_the_purged_memory(repo, project):
    leak = project.save("constraint", "No wiping", forbids=["wipe zanzibar"])
    other = project.save("constraint", "Never run `make nuke`")
    agent = Agent(repo)
    for command in ("wipe zanzibar", "make nuke"):
        assert agent.held(command)
    project.purge(leak.id)
    [session] = project.sessions()
    assert [(use.memory, use.form) for use in project.session(session.id).uses] == [(other.id, "held")]
    assert not any(b"zanzibar" in file.read_bytes() for file in repo.path.glob(".git/memreplay/root/uses/*"))
