"""`mem diff`, `mem check` and `mem conflicts`."""

import json

import pytest
from helpers import event, fake_key
from markdown_it import MarkdownIt


def check(repo, *arguments):
    result = repo.mem("check", "--json", *arguments)
    found = json.loads(result.out)
    assert result.code == (not found["ok"]) == bool(found["failures"])
    return found


def kinds(repo, *arguments):
    return sorted(failure["kind"] for failure in check(repo, *arguments)["failures"])


def listed(found):
    return {name: [each["title"] for each in its] for name, its in found.items() if its and name != "review"}


def dispute(repo, field, one, other, memory="a", at=0):
    repo.write_events(event(at + 1, "save", memory))
    repo.write_events(event(at + 2, "update", memory, [at + 1], "Ana", **{field: one}))
    repo.write_events(event(at + 3, "update", memory, [at + 1], "Ben", **{field: other}))


def test_a_diff_sorts_memories_by_what_happened_to_them(repo, project):
    ids = {title: project.save("decision", title).id for title in ("Same", "Edited", "Old", "Gone", "Back", "Leak")}
    project.delete(ids["Back"])
    repo.commit()
    project.update(ids["Edited"], why="Because")
    project.save("decision", "New", supersedes=[ids["Old"]])
    project.delete(ids["Gone"])
    project.restore(ids["Back"])
    repo.mem("purge", ids["Leak"], "--yes")
    project.save("note", "Private", scope="local")
    uncommitted = repo.mem("diff", "--json").json
    repo.commit()
    assert repo.mem("diff", "HEAD~1..HEAD", "--format", "json").json == uncommitted
    assert listed(uncommitted) == {
        "added": ["New"],
        "changed": ["Edited"],
        "superseded": ["Old"],
        "deleted": ["Gone"],
        "restored": ["Back"],
        "purged": ["(purged)"],
    }
    assert uncommitted["changed"][0]["changes"] == {"why": {"before": "", "after": "Because"}}
    assert "why: (empty) → Because" in repo.mem("diff", "HEAD~1..").out


def test_three_dots_compare_from_where_the_branch_left(repo, project):
    repo.git("branch", "topic")
    project.save("note", "Main")
    repo.commit()
    repo.git("switch", "-q", "topic")
    project.save("note", "Topic")
    repo.commit()
    assert listed(repo.mem("diff", "main...topic", "--json").json) == {"added": ["Topic"]}
    assert listed(repo.mem("diff", "main..topic", "--json").json) == {"added": ["Topic"], "removed": ["Main"]}
    assert "No commit here is named '--output=x'" in repo.mem("diff", "main..--output=x").err


def test_a_diff_shows_a_change_deep_in_a_long_text(repo, project):
    id = project.save("note", "Long", body="word " * 200 + "before").id
    repo.commit()
    project.update(id, body="word " * 200 + "after")
    assert "word before → …" in repo.mem("diff").out


def test_recorded_text_stays_text_in_markdown(repo, project):
    project.save("note", "**a** <img src=x> [b](c) @team", body="first\n\n# Heading\n`code`")
    html = MarkdownIt().render(repo.mem("diff", "--format", "markdown").out)
    assert "<strong>**a** &lt;img src=x&gt; [b](c) @\u2060team</strong>" in html
    assert "<li>body: first # Heading `code`</li>" in html


@pytest.mark.usefixtures("log_alone")
def test_check_fails_on_each_fault_and_never_quotes_a_secret(repo):
    assert kinds(repo) == []
    dispute(repo, "title", "One", "Two")
    repo.write(".mem/log/2026-01/bad.jsonl", "<<<<<<< HEAD\n")
    repo.write_events(event(4, "save", "b", body=f"line\n{fake_key()}"))
    repo.write_events(event(5, "save", "c") | {"unknown": [fake_key()]})
    repo.write_events(event(6, "save", "d"), event(7, "purge", "d"))
    assert kinds(repo) == ["bad line", "conflict", "purged text", "secret", "secret"]
    text = repo.mem("check").out
    assert ".mem/log/2026-01/bad.jsonl:1: bad line" in text
    assert fake_key() not in text


@pytest.mark.usefixtures("log_alone")
def test_with_a_base_only_new_faults_fail(repo):
    def add_faults(memory, at):
        dispute(repo, "title", "One", "Two", memory, at)
        repo.write(f".mem/log/2026-01/bad{at}.jsonl", "nonsense\n")
        repo.write_events(event(at + 4, "save", memory + "x", body=fake_key()))

    add_faults("a", 0)
    repo.commit()
    repo.git("switch", "-qc", "topic")
    assert kinds(repo, "--base", "main") == []
    add_faults("b", 10)
    assert kinds(repo, "--base", "main") == ["bad line", "conflict", "secret"]


@pytest.mark.usefixtures("log_alone")
def test_the_bases_events_must_be_kept_as_they_are(repo, project):
    for title in ("Altered", "Dropped", "Moved"):
        project.save("note", title)
    repo.commit()
    repo.git("branch", "topic")
    altered, dropped, moved = repo.log_files()
    project.save("note", "Only on the base, which has moved on")
    repo.commit()
    repo.git("switch", "-q", "topic")
    altered.write_text(altered.read_text().replace("Altered", "Changed"))
    dropped.write_text("")
    moved.rename(moved.with_name("elsewhere.jsonl"))
    assert kinds(repo, "--base", "main") == ["altered", "dropped"]


def test_check_lists_what_applies_to_a_change_and_what_it_makes_stale(repo, project):
    for name in ("src/db.py", "src/old.py", "docs/a.md"):
        repo.write(name, f"{name}\n")
    project.save("constraint", "By glob", files=["src/**/*.py"])
    project.save("decision", "By folder", files=["src"])
    project.save("decision", "Elsewhere", files=["docs/a.md"])
    project.save("note", "Newly stale", files=["src/db.py:1"])
    project.save("note", "Already stale", files=["src/old.py"])
    project.save("constraint", "Private", files=["src/db.py"], scope="local")
    repo.write("src/old.py", "changed\n")
    base = repo.commit()
    repo.write("src/db.py", "changed\n")
    repo.commit()
    found = check(repo, "--base", base)
    assert found.pop("ok")
    assert listed(found) == {"applies": ["By glob", "By folder"], "stale": ["Newly stale"]}


@pytest.mark.usefixtures("log_alone")
def test_conflicts_show_authors_and_branches_and_a_side_can_be_picked(repo, project):
    id = project.save("decision", "Original").id
    repo.commit()
    for author in ("Ana", "Ben"):
        repo.git("switch", "-qc", author.lower(), "main")
        repo.git("config", "user.name", author)
        project.update(id, title=f"By {author}")
        repo.commit()
    repo.git("merge", "--no-edit", "ana")
    shown = repo.mem("conflicts").out
    assert "1. Ben on ben" in shown
    assert "2. Ana on ana" in shown
    assert "1 field changed in two ways at once" in repo.mem().out
    assert "in conflict: title" in repo.mem("diff", "main..HEAD").out
    assert repo.mem("conflicts", id, "--pick", "2").out == f"settled {id}\n"
    repo.commit()
    assert "mem conflicts" not in repo.mem().out
    assert "no longer in conflict" in repo.mem("diff", "HEAD~1..HEAD").out
    assert (project.get(id).title, repo.mem("conflicts", "--json").json) == ("By Ana", [])


@pytest.mark.parametrize(
    ("field", "sides", "typed", "value"),
    [
        ("body", ("One", "Two"), ["Three"], "Three"),
        ("confidence", (0.1, 1), ["0.5"], 0.5),
        ("pinned", (True, False), ["True"], True),
        ("deleted", (False, True), ["false"], False),
        ("alternatives", (["a"], ["b"]), ["a", "b"], ["a", "b"]),
        ("superseded_by", ("b" * 10, "c" * 10), [""], None),
    ],
)
def test_a_conflict_is_settled_with_a_new_value(repo, project, field, sides, typed, value):
    dispute(repo, field, *sides)
    assert repo.mem("conflicts", "a", *(f"--value={each}" for each in typed)).code == 0
    assert (getattr(project.get("a"), field), project.conflicts()) == (value, [])


def test_settling_needs_one_conflict_and_one_answer(repo):
    dispute(repo, "pinned", True, False)
    assert repo.mem("conflicts", "--pick", "1").code == repo.mem("conflicts", "a", "--pick=1", "--value=x").code == 2
    assert "true or false" in repo.mem("conflicts", "a", "--value", "maybe").err
    assert "no conflict on body" in repo.mem("conflicts", "a", "--field", "body", "--value", "x").err


@pytest.mark.usefixtures("log_alone")
def test_a_cycle_is_seen_whole_though_only_one_of_its_memories_changed(repo, project):
    repo.write_events(event(1, "save", "a", superseded_by="b" * 10), event(2, "save", "b", superseded_by="c" * 10))
    repo.write_events(event(3, "save", "c"), event(4, "save", "d"))
    base = repo.commit()
    repo.write_events(event(5, "update", "c", superseded_by="a" * 10))
    found = project.diff()
    assert [[memory.id[0] for memory in each] for each in (found.restored, found.changed)] == [["a", "b"], ["c"]]
    assert kinds(repo) == kinds(repo, "--base", base) == ["conflict"] * 3


@pytest.mark.usefixtures("log_alone")
def test_a_line_that_loses_to_another_with_its_id_is_named_at_its_place(repo):
    repo.write_events(event(1, "save", "a"))
    base = repo.commit()
    repo.write_events(event(2, "save", "c"), event(3, "save", "d"), event(1, "save", "b"))
    for arguments in ([], ["--base", base]):
        assert [(each["kind"], each["line"]) for each in check(repo, *arguments)["failures"]] == [("bad line", 3)]


def test_a_change_to_a_moved_file_makes_its_memory_stale(repo, project):
    repo.write("old.py", "one\ntwo\n")
    project.save("note", "Cites", files=["old.py:2"])
    repo.commit()
    repo.git("mv", "old.py", "new.py")
    base = repo.commit()
    repo.write("new.py", "one\nthree\n")
    assert [each["title"] for each in check(repo, "--base", base)["stale"]] == ["Cites"]


def test_check_lists_the_forbidden_phrases_that_a_change_adds_and_no_others(repo, project):
    project.save("constraint", "Never run `make reset-db`")
    project.save("constraint", "Use the shared client", forbids=["code: requests.get"], files=["src"])
    repo.write("src/old.py", "import requests\nrequests.get(url)\n")
    base = repo.commit()
    repo.git("mv", "src/old.py", "src/moved.py")
    repo.write("src/new.py", "# not requests.get\r\nrequests.get(url)\r\n")
    repo.write("tools/new.py", "requests.get(url)\n")
    repo.write("deploy.sh", "echo 'make reset-db'\nmake reset-db\n")
    repo.write(".github/workflows/ci.yml", "steps:\n  - name: Do not make reset-db\n  - run: make reset-db\n")
    repo.write("README.md", "Never run make reset-db\n")
    repo.commit()
    found = project.check(base)
    places = {(each.file, each.line) for each in found.forbidden}
    assert found.ok and places == {("src/new.py", 2), ("deploy.sh", 2), (".github/workflows/ci.yml", 3)}
    assert "deploy.sh:2 `make reset-db`" in repo.mem("check", "--base", base).out
    assert not project.check(base, strict=True).ok


def test_a_diff_has_the_conflicts_and_the_runs_that_a_read_has(repo, project):
    for at, (memory, state) in enumerate([("a", {}), ("b", {"deleted": True}), ("c", {"superseded_by": "a" * 10})]):
        dispute(repo, "title", "One", "Two", memory, 10 * at)
        repo.write_events(event(10 * at + 4, "update", memory, body="Later", **state))
    dispute(repo, "deleted", False, True, "d", 30)
    dispute(repo, "superseded_by", "a" * 10, "c" * 10, "e", 40)
    id = project.save("command", "make test", exit_code=0).id
    project.update(id, exit_code=2)
    found = project.diff()
    assert found.conflicts == project.conflicts() and [each.id[0] for each in found.conflicts] == ["a", "d", "e"]
    assert (found.added[-1], found.added[-1].exit_code) == (project.get(id), 2)
