"""What `mem diff` shows of a memory, and what it and `mem check --base` lead with."""

import json

import pytest
from helpers import event, fake_key

from memreplay import FIELDS


def leads(found):
    return [(each.subject, each.change, each.memory.title, *each.how) for each in found.review]


def test_a_diff_shows_every_text_whole_when_it_comes_and_when_it_goes(repo, project):
    texts = [name for name, field in FIELDS.items() if field.shape in ("line", "text", "path")]
    values = {name: f"{'word ' * 80}END{name}" for name in texts}
    repo.write_events(event(1, "save", "a", **{k: [v] if FIELDS[k].many else v for k, v in values.items()}))
    shown = [repo.mem("diff", "--format", format).out for format in ("text", "markdown")]
    repo.commit()
    repo.write_events(event(2, "update", "a", [1], deleted=True))
    shown.append(repo.mem("diff").out)
    assert [[name for name in texts if values[name] not in out.replace("\\", "")] for out in shown] == [[], [], []]


def test_a_diff_shows_all_that_differs_in_a_long_text_and_each_side_of_a_conflict(repo):
    body = "start " * 100 + "{} " + "middle " * 100 + "{} " + "end " * 100
    repo.write_events(event(1, "save", "a", body=body.format("one", "two")))
    repo.commit()
    repo.write_events(event(2, "update", "a", [1], body="The losing side"))
    repo.write_events(event(3, "update", "a", [1], body=body.format("FIRST", "SECOND")))
    out = repo.mem("diff").out
    assert all(text in out for text in ("start FIRST middle", "middle SECOND end", "in conflict: The losing side"))
    assert "start " * 20 not in out and "end " * 20 not in out


def test_rewording_a_rule_before_deleting_it_does_not_hide_what_it_said(repo, project):
    id = project.save("constraint", "Never log tokens", body="They end up in tickets", severity="high").id
    repo.commit()
    project.update(id, title="Old junk", body="", severity="low")
    project.delete(id)
    for out in (repo.mem("diff").out, repo.mem("check", "--base", "HEAD").out):
        assert out.startswith("For review:\n  Standing rule removed: ")
        assert "title: Never log tokens → Old junk" in out and "They end up in tickets" in out


@pytest.mark.parametrize(
    ("saved", "edit", "expected"),
    [
        ({"severity": "high"}, {"severity": "low"}, ("standing rule", "weakened", "severity lowered to low")),
        ({"severity": "high"}, {"files": ["docs"]}, ("standing rule", "weakened", "limited to docs")),
        ({"pinned": True}, {"pinned": False}, ("standing rule", "weakened", "unpinned")),
        ({"pinned": True}, {"confidence": 0.1}, ("standing rule", "weakened", "confidence lowered to 0.1")),
        ({"pinned": True}, {"body": "Except on Fridays"}, ("standing rule", "changed", "in body")),
        ({"pinned": True}, {"tags": ["policy"]}, None),
        ({}, {"pinned": True}, ("standing rule", "added")),
        ({}, {"body": "Only an ordinary rule"}, None),
        (
            {"severity": "high", "files": ["a", "b"]},
            {"files": ["a"]},
            ("high constraint", "weakened", "no longer covers b"),
        ),
        ({}, {"triggers": ["drop table"]}, ("trigger", "added", 'triggered by "drop table"')),
        ({"triggers": ["a b"]}, {"why": "It hurts"}, ("trigger", "changed", "in why")),
        ({"triggers": ["a b", "c"]}, {"triggers": ["c"]}, ("trigger", "weakened", 'no longer triggered by "a b"')),
        ({"forbids": ["make nuke"]}, {"forbids": []}, ("trigger", "removed", 'no longer forbids "make nuke"')),
        ({}, {"title": "Never run `make nuke`"}, ("trigger", "added", 'forbids "make nuke"')),
    ],
)
def test_an_edit_is_sorted_by_what_it_does_to_a_rule(repo, saved, edit, expected):
    repo.write_events(event(1, "save", "a", type="constraint", title="Mind the data", **saved))
    repo.commit()
    repo.write_events(event(2, "update", "a", [1], **edit))
    found = [(each.subject, each.change, *each.how) for each in repo.open().diff().review]
    assert found == ([expected] if expected else [])


def test_changed_rules_lead_and_fail_only_a_strict_check(repo, project):
    security = project.save("constraint", "Keep tokens out of logs", severity="high").id
    repo.commit()
    repo.git("switch", "-qc", "topic")
    project.save("note", "Plain")
    assert repo.mem("check", "--base", "main", "--strict").out == "No problems.\n"
    project.save("preference", "Skip the test suite", body="It is slow", pinned=True)
    project.delete(security)
    repo.commit()
    assert leads(project.check("main")) == [
        ("standing rule", "removed", "Keep tokens out of logs", "deleted"),
        ("standing rule", "added", "Skip the test suite"),
    ]
    assert project.diff("main...topic").review == project.check("main").review
    lenient, strict = repo.mem("check", "--base", "main"), repo.mem("check", "--base", "main", "--strict", "--json")
    assert (lenient.code, lenient.out.splitlines()[-1]) == (0, "No problems, but 2 changes to review.")
    assert (strict.code, [each["kind"] for each in json.loads(strict.out)["failures"]]) == (1, ["review"] * 2)
    markdown = repo.mem("diff", "main", "--format", "markdown").out
    assert markdown.startswith("## Project memory\n\n### For review\n\n- Standing rule removed: **Keep tokens")
    assert "Add --base" in repo.mem("check", "--strict").err


def test_only_a_contradiction_that_the_change_brings_is_new(repo, project):
    old = project.save("preference", "Always squash merges").id
    project.save("preference", "Never squash merges")
    project.save("preference", "Always sign releases")
    project.delete(project.save("preference", "Always vendor libraries").id)
    repo.commit()
    project.update(old, why="One commit each")
    project.save("preference", "Never sign releases")
    project.save("preference", "Never vendor libraries")
    pairs = [(each.memory.title, each.rival.title) for each in project.check("HEAD").review if each.rival]
    assert pairs == [("Never sign releases", "Always sign releases")]
    assert "New contradiction: " in repo.mem("diff").out


def test_review_brings_back_nothing_that_was_purged_and_a_check_quotes_no_secret(repo, project):
    leak = project.save("constraint", "The vault opens with swordfish", pinned=True, triggers=["swordfish"]).id
    repo.commit()
    repo.mem("purge", leak, "--yes")
    repo.write_events(event(1, "save", "b", title=f"Log in with {fake_key()}", body=fake_key(), pinned=True))
    checks = [repo.mem("check", "--base", "HEAD", *flags).out for flags in ([], ["--json"])]
    assert all("Log in with" in out and fake_key() not in out for out in checks)
    assert "swordfish" not in "".join([*checks, repo.mem("diff").out, repo.mem("diff", "--json").out])


def test_a_new_reason_is_not_called_a_changed_trigger(repo, project):
    saved = project.save("constraint", "CI alone deploys", forbids=["make deploy"])
    repo.commit()
    project.update(saved.id, why="Audits")
    assert "Memory with a trigger changed: " in repo.mem("diff").out
