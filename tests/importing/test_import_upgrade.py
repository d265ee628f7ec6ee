"""Importing a file whose memories an earlier reading cut differently."""

import json

import pytest

from memreplay.importing.records import hashed_key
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


def test_a_passage_is_superseded_by_its_rules_even_if_the_list_has_grown(repo, project):
    as_one_fact(repo, project, LIST, "Every change needs to")
    repo.write("AGENTS.md", f"## Changes\n\n{LIST}\n- pass review\n")
    rules = ["come with a test", "keep old links working", "pass review"]
    assert titles_after_importing(repo, project) == [f"Every change needs to {rule}" for rule in rules]


def test_a_passage_is_superseded_by_its_command(repo, project):
    as_one_fact(repo, project, "Check: `./scripts/check` (slow)", "Check: `./scripts/check` (slow)")
    repo.write("AGENTS.md", "## Changes\n\n- Check: `./scripts/check` (slow)\n")
    assert titles_after_importing(repo, project) == ["./scripts/check"]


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


def test_a_guide_that_was_imported_as_a_note_stays_one(repo, project):
    path = repo.write("CONTRIBUTING.md", "# Contributing\n\nNever round twice.\n")
    project.import_files(path, format="notes")
    assert titles_after_importing(repo, project) == ["Contributing"]


def test_a_mulch_decision_that_was_imported_as_plain_json_gains_its_reason(repo, project):
    record = {"type": "decision", "title": "Use cents", "rationale": "Floats drift.", "id": "mx-1"}
    project.import_files(repo.write(".mulch/expertise/fares.jsonl", json.dumps(record)), format="jsonl")
    assert titles_after_importing(repo, project) == ["Use cents"]
    assert project.memories()[0].why == "Floats drift."
