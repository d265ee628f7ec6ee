"""What becomes of an imported memory when its file changes."""

from pathlib import Path

import pytest
from agent import Agent
from helpers import event, titles

from memreplay.staleness.source_file import still_says

RULES = "## Money\n\n- Never store a fare as a *float* in the database.\n- Show the tax.\n\nRefunds go:\n\n- by card\n"


@pytest.fixture
def stale(repo, project):
    project.import_files(repo.write("AGENTS.md", RULES))

    def stale(text):
        repo.write("AGENTS.md", text)
        found = {memory.id: memory.title for memory in project.stale()}
        for memory in project.memories():  # a hook gets the same answer
            assert (still_says(str(repo.path), memory.origin, memory.anchors) is False) == (memory.id in found)
        return sorted(title.split()[-1] for title in found.values())

    return stale


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Never store", "Store", ["database"]),
        ("the tax.", "the tax. Leave it out on tickets.", ["tax"]),
        ("the tax.", "the tax.\n  - except on tickets", ["tax"]),
        ("- Show the tax.\n", "", ["tax"]),
        ("Refunds go:", "Refunds never go:", ["card"]),
        ("## Money", "## Outdated", ["card", "database", "tax"]),
        ("as a *float*", "as a\n  _float_", []),
        ("- Show the tax.", "* Round once.\n* Show the tax.", []),
        ("\n", "\r\n", []),
        ("## Money", "\ufeff# Ferry\n\n### Money", []),
    ],
)
def test_only_a_change_to_its_own_passage_makes_a_memory_stale(stale, old, new, expected):
    assert stale(RULES.replace(old, new)) == expected


def test_a_reversed_rule_is_marked_until_it_is_imported_again(repo, project, stale):
    repo.commit()
    reversed = RULES.replace("Never store", "Always store")
    stale(reversed)
    repo.commit("Allow floats")
    assert "stale: source changed" in project.context("store a fare as a float").text
    assert "Allow floats" in repo.mem("stale").out
    assert project.import_files(repo.path).updated == 1 and stale(reversed) == []
    assert "Always store" in project.context("store a fare as a float").text


def test_confirming_or_rewording_makes_it_the_users_own_and_another_edit_does_not(repo, project, stale):
    ids = {memory.title.split()[-1]: memory.id for memory in project.memories()}
    repo.write("fares.py", "cents = 1\n")
    project.update(ids["card"], type="constraint", files=["fares.py"])
    project.confirm(ids["card"])
    project.update(ids["tax"], title="Show tax")
    assert stale("") == ["card", "database"]
    project.confirm(ids["database"])
    assert stale("") == ["card"]
    assert [each.id for each in project.import_files(repo.path / "AGENTS.md").gone] == [ids["card"]]
    changed = RULES.replace("by card", "by bank card")
    stale(changed)
    project.import_files(repo.path)
    assert stale(changed) == [] and project.count() == 3


def test_a_rule_that_its_file_has_dropped_neither_holds_a_call_nor_stands(repo, project):
    path = repo.write(".clinerules", "## Never\n- `make nuke`\n- `make wipe`\n")
    project.import_files(path)
    assert Agent(repo, "before").held("make nuke")
    path.write_text("## Never\n- `make wipe`\n")
    after = Agent(repo, "after")
    greeting = after.start()
    assert "make wipe" in greeting and "make nuke" not in greeting + project.context().text
    assert after.held("make wipe") and not after.held("make nuke")
    project.confirm(*(memory.id for memory in project.stale()))
    assert Agent(repo, "confirmed").held("make nuke")


def test_a_file_that_is_removed_leaves_its_memories_current(repo, project, stale):
    (repo.path / "AGENTS.md").unlink()
    assert project.stale() == []


def test_a_rule_follows_its_passage_to_another_file(repo, project, stale):
    repo.write("CLAUDE.md", RULES)
    assert project.import_files(repo.path).updated == 0 and len(stale("")) == 3
    project.import_files(repo.path)
    assert stale("") == [] and {memory.origin[:9] for memory in project.memories()} == {"CLAUDE.md"}


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        (".cursor/rules/a.mdc", "---\nglobs: *.py\n---\n- Use tabs\n", "*.py", "*.go"),
        ("adr/0001-a.md", "# Sell online\n\n## Status\n\nAccepted\n\n## Decision\n\nYes.\n", "Accepted", "Rejected"),
        ("notes/storms.md", "Cancel first.\n", "first", "last"),
    ],
)
def test_front_matter_and_whole_documents_are_watched_too(repo, project, name, text, old, new):
    path = repo.write(name, text)
    project.import_files(path)
    assert project.stale() == []
    repo.write(name, text.replace(old, new))
    assert len(project.stale()) == 1
    assert (project.import_files(path).updated, project.stale()) == (1, [])


def test_an_import_names_what_it_leaves_hidden(repo, project, stale):
    project.delete(project.search("tax")[0].id)
    assert titles(project.import_files(repo.path / "AGENTS.md").hidden) == ["Money: Show the tax"]
    assert "Deleted or superseded here" in repo.mem("import", repo.path / "AGENTS.md").err


def test_a_renamed_document_takes_the_place_of_its_earlier_memory(repo, project):
    first = repo.write("notes/a.md", "# Queues\n\nJobs run on BullMQ.\n")
    repo.write("notes/b.md", "# Queues\n\nTickets wait in line at the gate.\n")
    project.import_files(first.parent)
    first.rename(first.with_name("c.md"))
    first.with_name("b.md").unlink()
    project.import_files(first.parent)
    assert sorted(memory.origin for memory in project.memories()) == ["notes/b.md:1", "notes/c.md:1"]
    assert project.import_files(first.parent).updated == 0


def test_words_that_were_never_given_to_the_team_stay_local(repo, project):
    repo.write(".gitignore", "me.md\nmine.mdc\n")
    repo.write("CLAUDE.md", "- Round once.\n\n@me.md\n")
    repo.write("me.md", "- Zebra one.\n")
    mine = repo.write(".cursor/rules/mine.mdc", "- Zebra two.\n")
    (own := Path.home() / ".claude/CLAUDE.md").parent.mkdir(exist_ok=True)
    own.write_text("- Zebra three.\n")
    project.import_files(repo.write("GEMINI.md", "- Zebra four.\n"), scope="local")
    project.import_files(repo.path, own)
    assert (titles(project.memories(scope="project")), project.count(scope="local")) == (["Round once"], 4)

    project.share(project.search("two")[0].id)
    mine.write_text("- Zebra two.\n- Zebra five.\n")
    project.import_files(mine)
    assert project.search("five")[0].scope == "local"


@pytest.mark.posix
def test_a_link_to_an_ignored_file_does_not_publish_it(repo, project):
    repo.write(".gitignore", "me.md\n")
    (repo.path / "CLAUDE.md").symlink_to(repo.write("me.md", "- Zebra one.\n"))
    assert project.import_files(repo.path).scopes == ["local"]


def test_an_ignored_file_that_is_in_the_project_already_is_not_doubled(repo, project):
    repo.write(".gitignore", "AGENTS.md\n")
    project.import_files(repo.write("AGENTS.md", RULES), scope="project")
    assert project.import_files(repo.path / "AGENTS.md").created == 0


def test_a_rule_that_its_file_has_dropped_is_not_exported_as_standing(repo, project):
    rules = "---\nalwaysApply: true\n---\n- Always squash.\n- Round once.\n"
    project.import_files(repo.write(".cursor/rules/a.mdc", rules))
    repo.write(".cursor/rules/a.mdc", rules.replace("Always squash", "Never squash"))
    assert project.export(repo.path / "AGENTS.md").memories == 1


def reworded(repo, project):
    for command in ("reset", "wipe"):
        project.import_files(repo.write("AGENTS.md", f"## Data\n\n- Never run `make {command}`.\n"))


def test_a_reworded_rule_follows_its_file_to_another_name(repo, project):
    reworded(repo, project)
    (repo.path / "AGENTS.md").rename(repo.path / "CLAUDE.md")
    for _ in range(2):
        done = project.import_files(repo.path)
        assert (done.created, done.gone) == (0, [])
    assert [memory.origin for memory in project.memories()] == ["CLAUDE.md:3"]


def test_a_teammates_import_of_the_later_wording_is_joined_with_the_reworded_rule(repo, project):
    repo.commit()
    repo.git("switch", "-c", "theirs")
    project.import_files(repo.write("AGENTS.md", "## Data\n\n- Never run `make wipe`.\n"))
    repo.commit()
    repo.git("switch", "main")
    reworded(repo, project)
    repo.commit()
    repo.git("merge", "theirs")
    for _ in range(2):
        assert project.import_files(repo.path).gone == []
        assert titles(project.memories()) == ["Never run `make wipe`"]


def test_an_import_that_was_undone_can_be_made_again(repo, project):
    reworded(repo, project)
    project.undo()
    assert project.import_files(repo.path).updated == 1
    assert titles(project.memories()) == ["Never run `make wipe`"] and not project.stale()


def test_a_document_that_gets_its_former_name_again_is_there_once(repo, project):
    file = repo.write("notes/deploy.md", "# Deploy\n\nPush.\n")
    for name in ("deploy.md", "ship.md", "deploy.md"):
        file = file.rename(file.with_name(name))
        done = project.import_files(file.parent)
    assert [memory.origin for memory in project.memories()] == ["notes/deploy.md:1"] and not done.hidden


def test_an_imported_task_is_stale_and_gone_only_once_its_file_lacks_it(repo, project):
    project.import_files(repo.write("Makefile", "lint:\n\truff check\ntest:\n\tpytest\n"))
    repo.write("Makefile", "test:\n\tpytest && twine upload\n")
    assert titles(project.stale()) == ["make lint"]
    assert titles(project.import_files(repo.path).gone) == ["make lint"]


def test_a_dropped_rule_that_was_stored_without_marks_is_stale_after_the_next_import(repo, project):
    saved = event(1, "save", "0", title="Show the tax", key="rule:0", origin="AGENTS.md:9")
    repo.write_events(saved | {"source": {"via": "import"}})
    assert titles(project.import_files(repo.write("AGENTS.md", "- Round once.\n")).gone) == ["Show the tax"]
    assert titles(project.stale()) == ["Show the tax"]


def test_a_record_that_says_it_is_private_is_not_published(repo, project):
    record = '{"type": "preference", "title": "Short replies", "scope": "Local"}\n'
    project.import_files(repo.write("mine.jsonl", record))
    assert [(memory.scope, memory.origin) for memory in project.memories()] == [("local", "mine.jsonl:1")]


def test_two_private_records_with_one_key_are_named_as_any_others_are(repo, project):
    records = [f'{{"type": "fact", "title": "Port {port}", "key": "port", "scope": "local"}}\n' for port in (80, 81)]
    [problem] = project.import_files(repo.write("mine.jsonl", "".join(records))).problems
    assert (problem.line, "same key" in problem.cause) == (2, True)
