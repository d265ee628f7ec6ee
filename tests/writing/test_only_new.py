"""Writes that refuse to land on what is there, and what a change of type leaves behind."""

import pytest

import memreplay


@pytest.mark.parametrize(
    "type, there, given",
    [
        ("fact", {"topic": "db"}, {"topic": "style"}),
        ("todo", {"status": "resolved"}, {}),
        ("command", {"body": "Slow"}, {"body": "Quick"}),
    ],
)
def test_only_new_refuses_to_change_a_memory_with_the_same_wording(project, type, there, given):
    before = project.get(project.save(type, "make test", **there).id)
    with pytest.raises(memreplay.ExistsError) as refusal:
        project.save(type, "make test", only_new=True, **given)
    assert (refusal.value.name, project.get(before.id)) == (before.id, before)


def test_a_topic_may_change_its_letter_case_without_a_merge(project):
    project.save("note", "One", topic="jobs")
    project.rename_topic("jobs", "Jobs", merge=False)
    assert [topic.name for topic in project.topics()] == ["Jobs"]


def test_a_new_type_resets_the_old_ones_choices_and_undo_brings_them_back(project):
    rule = project.save("constraint", "No ORM", severity="high").id
    worry = project.save("attention", "Slow", key="slow", kind="concern", raised_by="Ann").id
    changed = project.update(rule, type="fact")
    project.save("fact", "Slow", key="slow")
    assert (project.get(rule).severity, project.get(worry).kind, project.get(worry).raised_by) == (
        "normal",
        None,
        "Ann",
    )
    project.undo(changed.op)
    assert project.get(rule).severity == "high"
