"""Saves that are one memory, replacements, and what becomes of the side that loses a conflict."""

import json

import pytest
from helpers import titles

import memreplay
from eventlog.events import content_id


def test_letter_case_and_a_full_stop_make_no_other_memory(repo, project):
    first = project.save("preference", "Écrire in metric units.", body="As ISO says").id
    assert first == content_id(
        "project", {"type": "preference", "title": "Écrire in metric units.", "body": "As ISO says"}
    )
    again = project.save("preference", "écrire in METRIC units", body="as iso says.", tags=["units"])
    assert (again.id, again.status, again.replaced) == (first, "updated", None)
    assert titles(project.memories(tags=["units"])) == ["Écrire in metric units."]
    records = [{"type": "fact", "title": title} for title in ("Runs on Linux", "runs on linux.")]
    assert project.import_files(repo.write("in.jsonl", "\n".join(map(json.dumps, records)))).created == 1


def test_case_counts_in_commands_and_code(project):
    pairs = [
        ("command", "ls -r"),
        ("fact", "Pass `a b c`"),
        ("constraint", "Never run git branch -d"),
        ("fact", "a.py"),
    ]
    for type, title in pairs:
        assert [project.save(type, each).status for each in (title, title.upper())] == ["created", "created"]


def test_a_replacement_inherits_what_it_is_not_given(repo, project):
    repo.write("db.py", "one\n")
    old = project.save("constraint", "No ORM", severity="high", pinned=True, files=["db.py"], triggers=["import orm"])
    new = project.get(project.save("constraint", "Plain SQL only", supersedes=[old.id]).id)
    assert (new.severity, new.pinned, new.files, new.triggers) == ("high", True, ["db.py"], ["import orm"])
    assert new.anchors
    last = project.get(
        project.save("constraint", "Any", supersedes=[new.id], pinned=False, files=[], severity="low").id
    )
    assert (last.severity, last.pinned, last.files, last.triggers) == ("low", False, [], ["import orm"])


def test_a_successor_that_was_there_inherits_and_stays_a_standing_rule(project):
    old = project.save("constraint", "No ORM", pinned=True, files=["db.py"]).id
    new = project.save("constraint", "Plain SQL only", severity="high").id
    project.update(old, superseded_by=new)
    assert (project.get(new).pinned, project.get(new).files, project.get(new).severity) == (True, [], "high")
    project.undo()
    assert (project.get(new).pinned, project.get(old).state) == (False, "live")


def test_a_deleted_memory_cannot_be_a_successor(project):
    old, new = (project.save("decision", title).id for title in ("Use cron", "Use timers"))
    project.delete(new)
    with pytest.raises(memreplay.InvalidInputError, match="was deleted, so it cannot supersede"):
        project.update(old, superseded_by=new)
    assert project.get(old).state == "live"


def test_going_back_to_a_superseded_memory_makes_no_cycle(project):
    old = project.save("decision", "Use cron").id
    new = project.save("decision", "Use timers", supersedes=[old]).id
    with pytest.raises(memreplay.InvalidInputError, match="was superseded"):
        project.update(new, superseded_by=old)
    project.save("decision", "Use cron", supersedes=[new])
    assert (titles(project.memories()), project.conflicts()) == (["Use cron"], [])


def test_no_memory_stays_hidden_behind_a_deleted_one(repo, project):
    ids = []
    for title in ("First", "Second", "Third"):
        ids.append(project.save("fact", title, topic="t", supersedes=ids[-1:]).id)
    project.delete(ids[1])
    assert project.get(ids[0]).superseded_by == ids[2]
    assert "First is live again" in repo.mem("delete", ids[2]).err
    winner = project.save("fact", "Winner", topic="t")
    project.keep(winner.id, ids[0])
    assert "First is live again" in repo.mem("delete", "--topic", "t", "--yes").err
    project.undo()
    repo.mem("delete", "--all", "--yes")
    assert project.memories() == project.memories(state="superseded") == []
    project.undo()
    project.undo(winner.op)
    assert titles(project.memories()) == ["First"]


def test_a_ban_is_not_inherited_and_its_end_is_told(repo, project):
    old = project.save("constraint", "No stash", forbids=["git stash", "git clean"]).id
    said = repo.mem("save", "constraint", "Stash freely", "--supersedes", old, "--forbid", "git clean").err
    assert [memory.forbids for memory in project.memories()] == [["git clean"]]
    assert (f"{old} no longer forbids `git stash`." in said, said.count("no longer")) == (True, 1)
    by_title = project.save("constraint", "Never run `make nuke`").id
    assert "no longer forbids `make nuke`" in repo.mem("update", by_title, "--title", "Take care").err


def test_a_standing_rule_is_replaced_by_a_standing_rule(project):
    old = project.save("constraint", "No ORM", severity="high").id
    assert project.get(project.save("preference", "Plain SQL", supersedes=[old]).id).pinned


def on_two_branches(repo, ours, theirs):
    repo.commit()
    repo.git("checkout", "-qb", "side")
    ours()
    repo.commit()
    repo.git("checkout", "-q", "main")
    theirs()
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "side", check=False)  # it may stop at the memory's Markdown
    repo.open().replay()
    repo.commit()


@pytest.mark.parametrize(("side", "kept"), [(1, "Use SQS"), (2, "Use Redis")])
def test_settling_an_answer_settles_its_decision(repo, project, side, kept):
    id = project.save("question", "Which queue?").id
    on_two_branches(
        repo,
        lambda: project.resolve(id, "Use Redis", as_decision=True),
        lambda: project.resolve(id, "Use SQS", as_decision=True),
    )
    assert "now has this answer" in repo.mem("conflicts", id, "--pick", side).err
    assert (titles(project.memories(types=["decision"])), project.conflicts()) == ([f"Which queue? {kept}"], [])


def test_the_successor_that_loses_gives_way_to_the_one_that_wins(repo, project):
    id = project.save("decision", "Use cron").id
    on_two_branches(
        repo,
        lambda: project.save("decision", "Use timers", supersedes=[id]),
        lambda: project.save("decision", "Use a queue", supersedes=[id]),
    )
    before = project.conflicts()
    assert "Use a queue lost, and is now superseded" in repo.mem("conflicts", id, "--pick", 2).err
    assert titles(project.memories()) == ["Use timers"]
    project.undo()
    assert (project.count(), [each.field for each in before], project.conflicts()) == (2, ["superseded_by"], before)


@pytest.mark.parametrize("side", [1, 2])
def test_a_delete_against_an_edit_is_a_conflict_and_undo_of_settling_brings_it_back(repo, project, side):
    id = project.save("fact", "Ten connections").id
    on_two_branches(repo, lambda: project.delete(id), lambda: project.update(id, body="Twenty now"))
    [conflict] = project.conflicts()
    assert [(each.value, each.branch) for each in conflict.sides] == [(True, "side"), (False, "main")]
    for _ in range(2):
        op = project.settle(id, side).op
        assert (project.conflicts(), project.count()) == ([], side - 1)
        project.undo(op)
        assert project.conflicts() == [conflict]  # each side is still its author's


def test_an_import_brings_back_what_was_undone_but_not_what_was_deleted(repo, project):
    file = repo.write("in.jsonl", '{"type": "fact", "title": "One"}\n{"type": "fact", "title": "Two"}')
    project.import_files(file)
    project.undo()
    assert project.import_files(file).created == 2
    project.delete(project.search("One")[0].id)
    project.import_files(file)
    assert titles(project.memories()) == ["Two"]


def test_an_undo_that_is_partial_or_empty_says_so_first(repo, project):
    id = project.save("fact", "One").id
    op = project.update(id, body="Body", why="Why").op
    project.update(id, body="Later")
    assert [repo.mem("undo", op).out.split("\n")[0] for _ in range(2)] == [
        "Only part was undone.",
        "Nothing was undone.",
    ]


def test_only_saving_makes_a_handoff_the_latest(project):
    project.save("summary", "Monday", key="handoff")
    project.save("summary", "Tuesday")
    project.update("handoff", pinned=True, resume="Fix a typo")
    assert project.resume().handoff.title == "Tuesday"
    project.save("summary", "Wednesday", key="handoff")
    assert project.resume().handoff.title == "Wednesday"


def test_a_restored_successor_supersedes_again_unless_someone_chose_otherwise(project):
    old, other = (project.save("fact", title).id for title in ("Old", "Other"))
    new = project.save("fact", "New", supersedes=[old, other]).id
    project.delete(new)
    project.update(other, superseded_by=old)
    project.restore(other)
    project.update(new, restore=True)
    assert sorted(titles(project.memories())) == ["New", "Other"]


@pytest.mark.parametrize("command", [("update", "k", "--why", "New"), ("confirm", "k"), ("delete", "k")])
def test_changing_a_superseded_memory_names_its_successor(repo, project, command):
    project.save("decision", "Three", key="k")
    successor = project.save("decision", "Five", supersedes=["k"])
    assert f"is superseded by {successor.id}" in repo.mem(*command).err
