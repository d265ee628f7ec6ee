"""Saves that are one memory, replacements, and what becomes of the side that loses a conflict."""

import json

import pytest
from helpers import titles

import memreplay
from eventlog.ids import content_id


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
    for type, title in [("command", "ls -r"), ("command", "ls -R"), ("fact", "Pass `-v`"), ("fact", "Pass `-V`")]:
        assert project.save(type, title).status == "created"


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
    for route in (
        lambda: project.update(old, superseded_by=new),
        lambda: project.save("decision", "Use timers", supersedes=[old]),
    ):
        with pytest.raises(memreplay.InvalidInputError, match="was deleted, so it cannot supersede"):
            route()
    assert project.get(old).state == "live"


def on_two_branches(repo, ours, theirs):
    repo.commit()
    repo.git("checkout", "-qb", "side")
    ours()
    repo.commit()
    repo.git("checkout", "-q", "main")
    theirs()
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "side")


@pytest.mark.parametrize(("side", "kept"), [(1, "Use SQS"), (2, "Use Redis")])
def test_settling_an_answer_settles_its_decision(repo, project, side, kept):
    id = project.save("question", "Which queue?").id
    on_two_branches(
        repo,
        lambda: project.resolve(id, "Use Redis", as_decision=True),
        lambda: project.resolve(id, "Use SQS", as_decision=True),
    )
    assert "now has the answer that was kept" in repo.mem("conflicts", id, "--pick", side).err
    assert (titles(project.memories(types=["decision"])), project.conflicts()) == ([kept], [])


def test_the_successor_that_loses_gives_way_to_the_one_that_wins(repo, project):
    id = project.save("decision", "Use cron").id
    on_two_branches(
        repo,
        lambda: project.save("decision", "Use timers", supersedes=[id]),
        lambda: project.save("decision", "Use a queue", supersedes=[id]),
    )
    assert "Use a queue lost, and is now superseded" in repo.mem("conflicts", id, "--pick", 2).err
    assert titles(project.memories()) == ["Use timers"]


def test_only_saving_makes_a_handoff_the_latest(project):
    project.save("summary", "Monday", key="handoff")
    project.save("summary", "Tuesday")
    project.update("handoff", pinned=True, resume="Fix a typo")
    assert project.resume().handoff.title == "Tuesday"
    project.save("summary", "Wednesday", key="handoff")
    assert project.resume().handoff.title == "Wednesday"
