import pytest
from helpers import event, titles

import memreplay


def test_operations_are_listed_newest_first_and_paged(repo, project):
    first = project.save("task_summary", "Did it", todos=[f"Todo {n}" for n in range(7)])
    second = repo.open(caller=memreplay.Caller("mcp", "codex", "s1")).update(first.id, topic="jobs")
    assert [(each.op, each.size, len(each.entries)) for each in project.operations()] == [
        (second.op, 1, 1),
        (first.op, 8, 5),
    ]
    for only, op in (({"offset": 1}, first.op), ({"source": "manual"}, first.op), ({"session": "s1"}, second.op)):
        assert [each.op for each in project.operations(**only)] == [op]
    assert titles(project.operation(first.op, limit=2, offset=6).entries) == ["Todo 5", "Todo 6"]
    assert project.update(first.id, topic="jobs").op is None


def test_memories_have_three_orders(project):
    old = project.save("command", "make lint", folder="web", exit_code=2).id
    project.save("command", "make lint", exit_code=0)
    project.save("command", "make test", exit_code=1)
    project.save("command", "make test", exit_code=0)
    assert project.memories(order="failing")[0].id == old
    project.update(old, purpose="Style")
    assert (project.memories()[0].id, project.memories(order="created")[-1].id) == (old, old)
    with pytest.raises(memreplay.InvalidInputError):
        project.memories(order="title")


def test_an_operation_is_undone_once_nothing_of_it_is_left_to_undo(repo, project):
    repo.write_events(*(event(n, "save", str(n), title=f"Note {n}") for n in range(1, 9)))
    ids = project.matching()
    moved = project.update_many(*ids, topic="jobs")[0].op
    assert not project.operation(moved).undone
    undo = project.undo(moved).op
    assert [each.op for each in project.operations() if each.undone] == [moved]
    project.update_many(*ids[1:], topic="work")
    assert not project.operation(undo).undone
    project.update(ids[0], topic="jobs")
    assert all(project.operation(op).undone and not project.undo(op).op for op in (moved, undo))
    saved = project.save("fact", "A slip").op
    project.undo(saved)
    assert project.operation(saved).undone
    private = project.save("fact", "Mine at first", scope="local")
    project.share(private.id)
    assert not project.operation(private.op).undone
    assert len(project.operations(before="2026-01-02")) == 8


def test_what_an_operation_added_leaves_out_what_it_only_changed(repo, project):
    project.save("fact", "By hand")
    lines = '{"type": "fact", "title": "By hand", "tags": ["x"]}\n{"type": "fact", "title": "New"}\n'
    project.import_files(repo.write("in.jsonl", lines))
    op = project.operations()[0].op
    assert (project.count(op=op), [each.title for each in project.memories(added=op)]) == (2, ["New"])


def test_a_memory_is_read_as_it_was_at_any_of_its_versions(project):
    id = project.save("fact", "First").id
    version = project.versions(id)[id]
    project.update(id, title="Second")
    assert (project.get_as_it_was(id, version).title, project.get_as_it_was(id, "other")) == ("First", None)
    project.purge(id)
    assert project.get_as_it_was(id, version) is None
