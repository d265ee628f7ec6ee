"""`.mem/memories`: what it holds, and how a hand edit is told from a file that is only behind the log."""

import shutil

import pytest
from helpers import Repo, event, fake_key, titles
from hypothesis import given, settings
from hypothesis import strategies as st

import memreplay
from eventlog.events import keyed_id
from memreplay.folder import layout, updating
from memreplay.hooks.pre_commit import before_commit
from memreplay.setup import git_hook, status
from memreplay.text.sanitise import plain

LONG = "Mask *all* but the last four characters of a token, in logs and in error reports alike.\n\n* one\n* two"


def files(repo):
    folder = repo.path / ".mem/memories"
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.md"))}


def file_of(repo, id):
    [path] = [path for name, path in files(repo).items() if id in name]
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def proposed(project):
    return [(each.change, each.fields) for each in project.proposals()]


def agrees(project):
    return [failure for failure in project.check().failures if failure.kind == "folder"] == []


@pytest.fixture
def rule(repo, project):
    id = project.save("constraint", "Never log tokens", body=LONG, why="They leak", files=["src/**"]).id
    repo.commit()
    return id


def test_a_file_says_the_lesson_first_and_nothing_that_changes_without_it(repo, project):
    repo.write("db.py", "x = 1\n")
    id = project.save("decision", "Use Postgres: it locks rows", why="Two writers", files=["db.py"], body="More.").id
    header = f"---\ntitle: 'Use Postgres: it locks rows'\ntype: decision\nfiles:\n  - db.py\nid: {id}\n---\n\n"
    text = f"{header}# Use Postgres: it locks rows\n\nMore.\n\n## Why\n\nTwo writers\n"
    assert {name: path.read_text() for name, path in files(repo).items()} == {
        f"use-postgres-it-locks-rows-{id}.md": text
    }
    repo.write("db.py", "x = 2\n")
    repo.commit()
    project.confirm(id)
    assert repo.git("status", "--porcelain", ".mem/memories") == ""


def test_every_kind_of_write_keeps_it_true_and_nothing_private_enters(repo, project):
    project.save("note", "Mine", scope="local")
    project.save("note", "Everywhere", scope="global")
    project.save("task_summary", "Did it")
    id = project.save("constraint", "Aux").id
    assert list(files(repo)) == [f"aux-{id}.md"]
    project.update(id, title='No "C:\\tmp"/../x?', severity="high")
    assert list(files(repo)) == [f"always/no-c-tmp-x-{id}.md"]
    new = project.save("constraint", "票价", supersedes=[id]).id
    assert [name.removeprefix("always/") for name in files(repo)] == [f"票价-{new}.md"]
    project.undo()
    assert list(files(repo)) == [f"always/no-c-tmp-x-{id}.md"]
    project.delete(id)
    assert not files(repo) and agrees(project)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("word " * 11 + "broken", "word-" * 11),
        ("word " * 11 + "whole too", "word-" * 11 + "whole-"),
        ("A " + "票" * 30, "a-" + "票" * 19 + "-"),
    ],
)
def test_a_long_name_ends_with_a_whole_word_if_the_title_has_words(repo, project, title, name):
    id = project.save("note", title).id
    assert list(files(repo)) == [f"{name}{id}.md"]


PROSE = st.lists(st.text(max_size=4) | st.sampled_from(["\n", "## Why", "## Answer", "# ", "```", "---"])).map("".join)


@settings(max_examples=150)
@given(st.text(), PROSE, PROSE, st.lists(st.text(min_size=1), max_size=3), st.sampled_from(["", "---\na: b\n---\n"]))
def test_any_text_reads_back_from_its_file(title, why, body, items, start):
    title = " ".join(f"T{plain(title)}".split())
    record = {"id": "a" * 10, "type": "note", "title": title, "why": why, "body": start + body, "links": items}
    said, shown = layout.read(layout.page(record)[1], {}), layout.shown(record)
    assert all(layout.same(name, layout.value(said, name), layout.value(shown, name)) for name in layout.SHOWN)


def test_an_edit_is_named_and_kept_until_it_is_taken_up(repo, project, rule):
    path = file_of(repo, rule)
    edit(path, "They leak", f"They leak, like {fake_key()}")
    assert path.name in repo.mem().out and path.name in repo.mem("check").out
    assert any(path.name in check.detail for check in status.project_checks(project.store))
    assert "edited by hand" in repo.mem("update", rule, "--title", "Never print tokens").err
    project.replay()
    assert fake_key() in path.read_text() and project.get(rule).why == "They leak"

    assert "updated: 1" in repo.mem("import", ".mem/memories", "--dry-run").out and path.exists()
    assert "redacted" in repo.mem("import", ".mem/memories").out
    memory = project.get(rule)
    assert memory.title == "Never print tokens" and memory.why.startswith("They leak, like")
    assert fake_key() not in memory.why + file_of(repo, rule).read_text() and project.check().ok


@pytest.mark.parametrize(
    "text", ["# Pin uv\n\nIt broke CI.\n", "\ufeffPin uv\r\n===\r\nIt broke CI.", "## Pin uv ##\nIt broke CI."]
)
def test_a_new_file_needs_only_a_heading_and_text(repo, project, text):
    repo.write(".mem/memories/always/use-typescript.md", text)
    [saved] = project.take_up().saved.values()
    memory = project.get(saved.id)
    assert (memory.title, memory.body, memory.pinned) == ("Pin uv", "It broke CI.", True)
    assert list(files(repo)) == [f"always/pin-uv-{saved.id}.md"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("no heading", "no title"),
        ("---\ntitle: a: b\n---\n", "not valid YAML"),
        ("---\ntype: constraint\nsevrity: high\n---\n# A", "severity"),
        ("---\nscope: local\n---\n# A", "shared"),
        ("---\ntitle: [a]\n---\n", "must be text"),
        ("---\ntype: [a]\n---\n# A", "type"),
        ("---\nfiles: /etc/passwd\n---\n# A", "not a path"),
        ("# A".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_taken_up_stays_and_costs_no_other(repo, project, text, cause):
    bad = repo.write(".mem/memories/bad.md", text)
    repo.write(".mem/memories/good.md", "# Good")
    done = repo.mem("import", ".mem/memories")
    assert done.code == 1 and cause in done.err and bad.exists() and titles(project.memories()) == ["Good"]


def test_a_copy_is_a_new_memory_and_a_renamed_file_is_the_same_one(repo, project, rule):
    path = file_of(repo, rule)
    edit(shutil.copy(path, path.with_name("copy.md")), "Never log tokens", "Never log emails")
    project.take_up()
    path.rename(path.with_name("renamed.md"))
    assert not project.proposals() and not agrees(project)
    project.replay()
    assert path.exists() and sorted(titles(project.memories())) == ["Never log emails", "Never log tokens"]


@pytest.mark.parametrize("place", ["title: ", "# "])
def test_the_title_can_be_edited_in_either_place_also_in_a_copy(repo, project, rule, place):
    path = file_of(repo, rule)
    edit(shutil.copy(path, path.with_name("copy.md")), f"{place}Never log tokens", f"{place}Never log emails")
    edit(path, f"{place}Never log tokens", f"{place}Never log keys")
    project.take_up()
    assert {m.title: m.body for m in project.memories()} == {"Never log emails": LONG, "Never log keys": LONG}
    assert project.get(rule).title == "Never log keys"


def test_moving_a_file_into_always_or_out_of_it_is_a_proposal(repo, project, rule):
    for folder, pinned in (("memories/always", True), ("memories", False)):
        path = file_of(repo, rule)
        path.rename(repo.path / ".mem" / folder / path.name)
        project.commit()
        assert project.get(rule).pinned is pinned and repo.git("status", "--porcelain") == ""


def test_what_a_formatter_or_a_checkout_does_is_no_proposal_and_is_not_undone(repo, project, rule):
    path = file_of(repo, rule)
    for old, new in (("*all*", "_all_"), ("* ", "- "), (" in logs", "\nin logs"), ("They leak", "They\nleak")):
        edit(path, old, new)
    path.write_bytes(formatted := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    project.replay()
    assert agrees(project) and path.read_bytes() == formatted
    project.update(rule, topic="logs")
    assert "topic: logs" in path.read_text()
    edit(path, "src/**", "src/*")
    assert proposed(project) == [("changed", {"files": ["src/*"]})]


def test_a_file_left_behind_is_no_proposal_but_one_put_back_by_hand_is(repo, project, rule):
    project.update(rule, title="Never print tokens", severity="high")
    repo.git("stash")  # takes back the rename, and leaves the untracked event and file
    assert len(files(repo)) == 2 and not project.proposals() and not agrees(project)
    project.replay()
    repo.commit()
    edit(file_of(repo, rule), "severity: high\n", "")
    assert proposed(project) == [("changed", {"severity": "normal"})]
    repo.commit()
    assert proposed(repo.clone(repo.path.parent / "other").open()) == [("changed", {"severity": "normal"})]


def test_a_deleted_file_is_a_proposal_but_one_that_was_never_written_is_not(repo, project, rule):
    repo.write_events(event(1, "save", "a"))
    repo.commit()
    file_of(repo, rule).unlink()
    repo.commit()
    unwanted = project.save("note", "Not yet committed").id
    file_of(repo, unwanted).unlink()
    assert {each.id for each in project.proposals()} == {rule, unwanted}
    assert [each.id for each in repo.clone(repo.path.parent / "other").open().proposals()] == [rule]
    project.replay()
    project.take_up()
    assert titles(project.memories()) == ["A note"] and list(files(repo)) == ["a-note-aaaaaaaaaa.md"]


def test_a_file_can_be_moved_or_deleted_whichever_log_file_has_its_save(repo, project, monkeypatch):
    monkeypatch.setattr("eventlog.logs.EVENTS_PER_FILE", 2)
    for title in "ABCD":
        repo.write(f".mem/memories/{title}.md", f"# {title}")
    project.take_up()
    repo.commit()
    *deleted, moved = files(repo).values()
    moved.rename(moved.parent / "always" / moved.name)
    for path in deleted:
        path.unlink()
    assert proposed(project) == [("deleted", {}), ("changed", {"pinned": True}), ("deleted", {}), ("deleted", {})]


def test_cleaning_away_a_new_title_does_not_propose_deleting_the_memory(repo, project, rule):
    git_hook.install(project.store)
    project.update(rule, title="Never print tokens")
    repo.git("clean", "-fd")
    assert not files(repo) and not project.proposals()
    repo.git("commit", "--allow-empty", "-am", "Work")
    assert project.get(rule).state == "live" and repo.git("status", "--porcelain") == ""
    file_of(repo, rule).unlink()
    assert proposed(project) == [("deleted", {})]


def test_removing_a_file_that_git_stopped_at_is_not_taken_up(repo, project, rule):
    git_hook.install(project.store)
    project.update(rule, why="First")
    first = repo.commit()
    project.update(rule, why="Second")
    repo.commit()
    repo.git("cherry-pick", first, check=False)
    repo.git("rm", "-f", file_of(repo, rule))
    repo.git("commit", "--allow-empty", "-m", "Settle")
    assert project.get(rule).state == "live" and "Second" in file_of(repo, rule).read_text()


@pytest.mark.parametrize("command", ["merge", "merge --squash", "rebase"])
def test_an_edit_that_git_carries_into_a_like_file_is_no_proposal_but_one_by_hand_is(repo, project, command):
    old = project.save("note", "Runbook", body=LONG * 5).id
    repo.commit()
    repo.git("switch", "-c", "theirs")
    project.update(old, why="Carried")
    repo.commit()
    repo.git("switch", "main")
    path = file_of(repo, project.save("note", "Runbook two", body=LONG * 5, supersedes=[old]).id)
    repo.commit()
    repo.git(*command.split(), "theirs")
    text = path.read_text()
    assert "Carried" in text and not project.proposals()
    project.replay()
    repo.commit()
    assert "Carried" not in path.read_text()
    path.write_text(text)
    assert proposed(project) == [("changed", {"why": "Carried"})]


def test_a_file_that_git_took_for_a_deleted_one_is_not_proposed_for_deletion(repo, project):
    old = project.save("note", "Runbook", body=LONG * 5).id
    repo.commit()
    repo.git("switch", "-c", "theirs")
    project.delete(old)
    repo.commit()
    repo.git("switch", "main")
    new = project.save("note", "Runbook two", body=LONG * 5, supersedes=[old]).id
    repo.commit()
    repo.git("cherry-pick", "theirs", check=False)
    repo.git("rm", *repo.git("diff", "--name-only", "--diff-filter=U").split())
    repo.commit()
    assert not files(repo) and not project.proposals()
    project.replay()
    assert file_of(repo, new)


@pytest.mark.parametrize("change", ["edit", "move", "delete"])
def test_the_overview_names_what_changed_since_it_last_found_the_folder_right(repo, project, rule, monkeypatch, change):
    monkeypatch.setattr(updating, "_COARSEST_CLOCK", 0.02)
    path = file_of(repo, rule)
    assert "Proposed" not in project.resume().text
    if change == "edit":
        edit(path, "They leak", "They last")
    else:
        path.rename(path.parent / "always" / path.name if change == "move" else repo.path / "gone.md")
    assert all(path.name in project.resume().text for _ in range(2))


def test_init_points_an_existing_projects_instructions_to_its_new_folder(repo, project):
    settings = repo.path / ".mem/config.toml"
    repo.write(".mem/config.toml", "folder = false\n")
    shutil.rmtree(repo.path / ".mem/memories")
    repo.mem("setup", "codex")
    repo.commit()
    text = (repo.path / "AGENTS.md").read_text()
    assert "get_context" in text and "memories/" not in text
    settings.write_text("")
    assert "Commit the new files" in repo.mem("init").out and "memories/" in (repo.path / "AGENTS.md").read_text()


def test_front_matter_says_when_a_proposed_memory_is_needed(repo, project):
    repo.write(".mem/memories/a.md", "---\nfiles: a.py, b.py\nforbids: git stash\ntriggers: [x1]\n---\n# A\n## Why\nB")
    memory = project.get(*(saved.id for saved in project.take_up().saved.values()))
    assert (memory.files, memory.forbids, memory.triggers, memory.why) == (["a.py", "b.py"], ["git stash"], ["x1"], "B")


def test_a_commit_takes_up_what_it_holds_and_takes_the_folder_along(repo, project, rule):
    git_hook.install(project.store)
    project.save("note", "Saved")
    edit(file_of(repo, rule), "They leak", f"As {fake_key()} did")
    repo.write(".mem/memories/staged.md", "# Staged")
    repo.git("add", ".mem/memories/staged.md")
    repo.write(".mem/memories/draft.md", "# Draft")
    repo.git("commit", "-am", "Work")
    assert repo.git("status", "--porcelain") == "?? .mem/memories/draft.md"
    assert fake_key() not in repo.git("log", "-p") and repo.clone(repo.path.parent / "other").open().check().ok
    assert sorted(titles(project.memories())) == ["Never log tokens", "Saved", "Staged"]
    repo.git("add", "-A")
    project.commit()
    assert repo.git("status", "--porcelain") == "" and project.count() == 4


def test_a_commit_that_names_a_proposal_takes_it_up_and_leaves_other_staged_work(repo, project, rule):
    git_hook.install(project.store)
    repo.write("staged.py", "")
    repo.write(".mem/memories/new.md", f"# New\n\n{fake_key()}")
    repo.git("add", "-A")
    repo.git("commit", "-m", "Propose", ".mem/memories/new.md")
    assert repo.git("status", "--porcelain") == "A  staged.py" and fake_key() not in repo.git("log", "-p")
    assert project.count() == 2 and repo.clone(repo.path.parent / "other").open().check().ok


def test_a_change_that_removes_the_whole_folder_fails_unless_it_turns_the_folder_off(repo, rule):
    repo.git("switch", "-c", "without")
    repo.git("rm", "-r", ".mem/memories")
    repo.commit()
    assert [failure.kind for failure in repo.open().check("main").failures] == ["folder"]
    repo.write(".mem/config.toml", "folder = false")
    assert repo.open().check("main").ok


def test_mem_commit_names_a_proposal_that_was_committed_without_mem(repo, rule):
    repo.write(".mem/memories/cloud.md", "# From a cloud agent")
    repo.commit()
    assert "`mem import .mem/memories`: .mem/memories/cloud.md (added)" in repo.mem("commit").err


def test_a_proposal_that_is_staged_in_part_is_named(repo, project):
    path = repo.write(".mem/memories/new.md", "# New")
    repo.git("add", "-A")
    edit(path, "New", "Newer")
    assert "new.md is still only a proposal" in before_commit(str(repo.path)) and not project.count()


def test_two_clones_that_take_up_the_same_proposals_merge_into_one_memory_each(repo, project, rule):
    gone = project.save("note", "Gone").id
    repo.commit()
    edit(file_of(repo, rule), "They leak", "They last")
    file_of(repo, gone).unlink()
    repo.write(".mem/memories/new.md", "# New\n\nText.")
    repo.commit()
    other = repo.clone(repo.path.parent / "other", "--config", "core.autocrlf=true", author="Ben")
    for clone in (repo, other):
        assert len(clone.open().take_up().saved) == 3
        clone.commit()
    repo.git("pull", "--no-rebase", "--no-edit", other.path)
    assert sorted(titles(project.memories())) == ["Never log tokens", "New"] and project.check().ok


@pytest.mark.parametrize("field", ["why", "title"])
@pytest.mark.parametrize("way", ["markers", "diff3", "--ours", "--theirs", "rm"])
def test_any_way_of_settling_a_conflict_loses_nothing(repo, project, rule, field, way):
    repo.git("switch", "-c", "theirs")
    project.update(rule, **{field: "Theirs"}, tags=["a"])
    repo.commit()
    repo.git("switch", "main")
    project.update(rule, **{field: "Ours"}, topic="logs")
    repo.commit()
    repo.git("-c", f"merge.conflictStyle={'diff3' if way == 'diff3' else 'merge'}", "merge", "theirs", check=False)
    stopped = repo.git("diff", "--name-only", "--diff-filter=U").split()
    assert stopped
    for path in stopped:
        repo.git(*(["rm", "-f"] if way == "rm" else ["checkout", way] if way[0] == "-" else ["add"]), path, check=False)
    repo.commit()
    assert not project.proposals()
    project.replay()
    text = file_of(repo, rule).read_text()
    assert agrees(project) and "<<<" not in text and "topic: logs" in text and "- a" in text
    assert {side.value for side in project.conflicts()[0].sides} == {"Ours", "Theirs"}


def test_a_conflict_with_an_edit_by_hand_is_left_for_a_person(repo, project, rule):
    path = file_of(repo, rule)
    edit(path, "They leak\n", "<<<<<<< HEAD\nThey leak\n=======\nBy hand\n>>>>>>> theirs\n")
    project.replay()
    assert "By hand" in path.read_text() and "conflict markers" in project.proposals()[0].problem


@pytest.mark.parametrize("line", ["They leak", "By hand"])
def test_markers_that_were_committed_and_conflicted_again_go_unless_they_hold_an_edit(repo, project, rule, line):
    path = file_of(repo, rule)
    edit(path, "They leak\n", f"<<<<<<< a\n<<<<<<< b\nThey leak\n=======\n>>>>>>> c\n{line}\n=======\n>>>>>>> d\n")
    project.replay()
    assert ("<<<" in path.read_text()) == bool(project.proposals()) == (line == "By hand")


def test_a_save_shows_the_edits_that_were_waiting_for_it(repo, project):
    repo.write_events(event(1, "update", keyed_id("project", "queue"), topic="jobs"))
    assert "topic: jobs" in file_of(repo, project.save("decision", "Use cron", key="queue").id).read_text()


def test_settling_a_cycle_of_successors_removes_the_losers_file(repo, project):
    repo.write_events(event(1, "save", "a", superseded_by="b" * 10), event(2, "save", "b", superseded_by="a" * 10))
    project.replay()
    assert len(files(repo)) == 2
    project.restore("a" * 10)
    assert list(files(repo)) == ["a-note-aaaaaaaaaa.md"]


def test_a_purge_clears_even_an_edited_file_and_names_its_past(repo, project, rule):
    first = file_of(repo, rule).relative_to(repo.path).as_posix()
    project.update(rule, title="Leak")
    repo.commit()
    edit(file_of(repo, rule), "They leak", "Edited")
    history = project.purge(rule).history
    assert {first, f".mem/memories/leak-{rule}.md"} <= history.keys()
    assert not files(repo) and rule not in repo.git("ls-files")
    project.commit()
    repo.git("checkout", "HEAD~2", "--", first)
    assert not project.proposals()
    project.replay()
    assert not files(repo)


def test_a_revert_passes_the_check_and_says_what_went_and_recovery_brings_the_file_back(repo, project, rule):
    repo.git("revert", "--no-edit", "HEAD")
    done = repo.mem("check", "--base", "HEAD~")
    assert done.code == 0 and "takes back" in done.out and "Never log tokens" in done.out
    project.recover(rule)
    assert file_of(repo, rule) and repo.git("status", "--porcelain") == ""


def test_a_check_against_a_base_fails_only_on_what_the_change_brings(repo, project, rule):
    repo.write(".mem/memories/old.md", "# Proposed earlier")
    base = repo.commit()
    assert project.check(base).ok
    untracked = repo.write(".mem/memories/new.md", "# Proposed here")
    assert [each.file for each in project.check(base).failures] == [".mem/memories/new.md"]
    untracked.unlink()
    repo.write_events(event(1, "update", rule, deleted=True))
    [failure] = project.check(base).failures
    assert (failure.kind, failure.id) == ("folder", rule)


def test_a_deletion_that_was_squashed_with_its_save_fails_the_check_with_both_ways_out(repo, project):
    id = project.save("note", "Unwanted").id
    file_of(repo, id).unlink()
    repo.commit()
    [failure] = repo.clone(repo.path.parent / "other").open().check().failures
    assert "mem replay" in failure.fix and f"mem delete {id}" in failure.fix


@pytest.mark.posix
@pytest.mark.parametrize("link", [".mem/memories", ".mem/memories/always", ".mem/memories/linked.md"])
def test_no_link_is_read_or_written_through(repo, project, tmp_path, link):
    outside = shutil.copytree(repo.path / ".mem/memories", tmp_path / "outside")
    (outside / "private.md").write_text("# Private")
    (outside / ".gitkeep").touch()
    shutil.rmtree(repo.path / link, ignore_errors=True)
    (repo.path / link).symlink_to(outside / "private.md" if link.endswith(".md") else outside)
    before = sorted(outside.rglob("*"))
    project.save("note", "Pinned", pinned=True)
    memreplay.init(repo.path).replay()
    assert repo.mem("import", ".mem/memories").code != 0
    assert sorted(outside.rglob("*")) == before and titles(project.memories()) == ["Pinned"] and not agrees(project)


@pytest.mark.parametrize("command", [("init", "--no-setup"), ("setup", "codex")])
def test_an_existing_project_gets_the_folder_unless_it_is_turned_off(repo, project, rule, monkeypatch, command):
    repo.git("rm", "-r", ".mem/memories")
    repo.commit()
    project.save("note", "Meanwhile")
    assert not files(repo) and not project.proposals() and project.check().ok
    monkeypatch.setenv("MEM_FOLDER", "false")
    assert repo.mem(*command).code == 0 and not files(repo)
    monkeypatch.delenv("MEM_FOLDER")
    assert repo.mem(*command).code == 0 and len(files(repo)) == 2 and agrees(project)


def test_another_project_is_mirrored_with_its_later_edits_and_deletions(repo, project, tmp_path):
    theirs = memreplay.init(Repo.create(tmp_path / "rules").path)
    kept, dropped = (theirs.save("constraint", title, tags=["org"], pinned=True).id for title in ("Kept", "Dropped"))
    theirs.save("note", "Theirs alone")
    theirs.save("note", "Private", tags=["org"], scope="local")
    theirs.save("decision", "Their queue", key="queue", tags=["org"])
    project.save("decision", "Our queue", key="queue")
    done = repo.mem("import", theirs.root / ".mem/log", "--tag", "org")
    assert "created: 2" in done.out and "another memory here" in done.err
    theirs.update(kept, title="Reworded", pinned=False, tags=[])
    theirs.delete(dropped)
    assert project.import_files(theirs.root, tags=["org"]).updated == 2
    assert sorted(titles(project.memories())) == ["Our queue", "Reworded"] and not project.get(kept).pinned
    assert project.import_files(theirs.root, tags=["org"]).updated == 0 and agrees(project)


def test_a_mirror_follows_restores_and_reverts_but_keeps_a_deletion_made_here(repo, project, tmp_path):
    rules = Repo.create(tmp_path / "rules")
    theirs = memreplay.init(rules.path)
    back, unwanted = (theirs.save("note", title).id for title in ("Back", "Unwanted"))
    rules.commit()
    theirs.save("note", "Reverted")
    project.import_files(theirs.root)
    project.delete(unwanted)
    theirs.delete(back)
    project.import_files(theirs.root)
    assert titles(project.memories()) == ["Reverted"]
    rules.commit()
    rules.git("revert", "--no-edit", "HEAD")
    for _ in range(2):
        project.import_files(theirs.root)
        assert titles(project.memories()) == ["Back"] and agrees(project)


@pytest.mark.parametrize(
    ("name", "text", "cure", "line"),
    [
        ("Cargo.toml", "[package]\n", "Cargo.toml", '[package]\nexclude = [".mem"]\n'),
        ("pyproject.toml", 'requires = ["setuptools-scm"]', "MANIFEST.in", "prune .mem"),
        ("package.json", '{"version": "1.0.0"}', ".mem/.npmignore", "*\n"),
        (".pre-commit-config.yaml", "repos: []", ".pre-commit-config.yaml", r"exclude: (^|/)\.mem/"),
        (".gitattributes", "*.jsonl filter=lfs -text", ".mem/.gitattributes", "* !filter"),
    ],
)
def test_where_the_memory_would_travel_wrongly_the_fix_that_is_named_works(repo, project, name, text, cure, line):
    (repo.path / ".mem/.npmignore").unlink()
    repo.write(name, text)
    [found] = status.advice(project.store)
    assert line.split("\n")[-2 if line.endswith("\n") else -1] in found.fix
    repo.write(cure, line)
    assert not list(status.advice(project.store))
