"""Importing a file whose memories an earlier reading cut differently."""

import pytest

from memreplay.importing.sources import hashed_key
from memreplay.writing import editing
from memreplay.writing.operation import write
from memreplay.writing.saving import save_drafts

LIST = "Every change needs to:\n\n- come with a test\n- keep old links working"


def imported_earlier(project, key, **fields):
    def save(operation):
        return save_drafts(operation, [editing.draft(operation, fields, key=key)])

    return write(project.store, save, via="import")[0].id


def as_one_fact(repo, project, text, title):
    repo.write("AGENTS.md", f"## Changes\n\n{text}\n")
    fields = {"type": "fact", "title": f"Changes: {title}", "body": text, "topic": "Changes", "origin": "AGENTS.md:3"}
    return imported_earlier(project, hashed_key("rule", "Changes", text), **fields)


def titles_after_importing(repo, project):
    assert project.import_files(repo.path).gone == []
    again = project.import_files(repo.path)
    assert (again.created, again.updated, again.gone) == (0, 0, [])
    return sorted(memory.title.removeprefix("Changes: ") for memory in project.memories())


def test_a_passage_gives_way_to_its_bullets_even_if_the_list_has_grown(repo, project):
    as_one_fact(repo, project, LIST, "Every change needs to")
    repo.write("AGENTS.md", f"## Changes\n\n{LIST}\n- pass review\n")
    rules = ["come with a test", "keep old links working", "pass review"]
    assert titles_after_importing(repo, project) == [f"Every change needs to: {rule}" for rule in rules]


def test_a_command_that_was_read_from_a_bullet_stays_and_the_bullet_is_not_added(repo, project):
    repo.write("AGENTS.md", "## Changes\n\n- Check: `./scripts/check` (slow)\n")
    fields = {"title": "./scripts/check", "purpose": "Changes: Check (slow)", "topic": "Changes"}
    imported_earlier(project, None, type="command", origin="AGENTS.md:3", **fields)
    assert titles_after_importing(repo, project) == ["./scripts/check"]


def test_a_constraint_stays_one_and_its_file_is_watched_from_then_on(repo, project):
    path = repo.write("AGENTS.md", "- Never round twice.\n")
    fields = {"type": "constraint", "title": "Never round twice", "origin": "AGENTS.md:1"}
    id = imported_earlier(project, hashed_key("rule", "", "Never round twice."), **fields)
    assert titles_after_importing(repo, project) == ["Never round twice"] and project.get(id).type == "constraint"
    path.write_text("- Round twice.\n")
    assert [each.id for each in project.stale()] == [id]


def test_a_block_is_superseded_by_its_command_whatever_its_fence_says(repo, project):
    as_one_fact(repo, project, "```bash theme=dark\nmake demo\n```", "")
    assert titles_after_importing(repo, project) == ["make demo"]


@pytest.mark.parametrize("deleted", [True, False])
def test_a_passage_that_was_deleted_or_corrected_does_not_come_back_in_pieces(repo, project, deleted):
    id = as_one_fact(repo, project, LIST, "Every change needs to")
    if deleted:
        project.delete(id)
    else:
        project.update(id, title="Mine")
    assert titles_after_importing(repo, project) == ([] if deleted else ["Mine"])


@pytest.mark.parametrize(("name", "format"), [(".cursor/rules/a.mdc", "notes"), ("CONTRIBUTING.md", "instructions")])
def test_a_file_is_read_as_a_note_or_as_passages_as_it_was_before(repo, project, name, format):
    path = repo.write(name, "# Contributing\n\nNever round twice.\n")
    project.import_files(path, format=format)
    assert (project.import_files(path).duplicate, project.count()) == (1, 1)


def test_a_todo_that_was_read_from_a_memory_bank_stays_open(repo, project):
    step = "Price the winter season"
    repo.write("memory-bank/activeContext.md", f"# Active\n\n## Next steps\n\n- {step}\n")
    file = "memory-bank/activeContext.md"
    imported_earlier(project, f"note:{file}", type="note", title="Active", origin=f"{file}:1")
    imported_earlier(project, hashed_key("rule", "next step", step), type="todo", title=step, origin=f"{file}:5")
    assert titles_after_importing(repo, project) == ["Active", step]
