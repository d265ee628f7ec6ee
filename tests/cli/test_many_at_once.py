"""Deleting, confirming and updating all that a filter admits."""

import pytest
from helpers import titles


@pytest.fixture
def filled(repo, project):
    repo.write("a.py", "one\n")
    for title in ("One", "Two"):
        project.save("fact", title, topic="queue", tags=["old"], files=["a.py:1"])
    project.save("fact", "Three", topic="mail")
    project.save("fact", "Everywhere", topic="queue", scope="global")
    return project


@pytest.mark.parametrize(
    "words",
    [
        ["delete", "--topic", "queue"],
        ["confirm", "--topic", "queue"],
        ["update", "--where-topic", "queue", "--topic", "jobs"],
    ],
)
def test_a_filter_says_how_many_and_asks_and_one_undo_takes_it_back(repo, filled, words):
    repo.write("a.py", "changed\n")

    def state():
        return sorted((m.title, m.topic, m.anchors) for m in filled.memories())

    before = state()
    asked = repo.mem(*words)
    assert (asked.code, state()) == (1, before)
    assert f"{words[0].capitalize()} 2 memories?" in asked.err and "Two" in asked.err
    assert len(repo.mem(*words, "--yes", "--json").json) == 2 and state() != before
    repo.mem("undo")
    assert state() == before


def test_an_import_or_an_operation_is_a_filter(repo, filled):
    repo.write("in/a.jsonl", '{"title": "First"}\n{"title": "Second"}\n')
    filled.import_files(repo.path / "in/a.jsonl")
    op = filled.log(limit=1)[0].op
    for filters in ({"op": op[:12]}, {"imported": "in"}, {"imported": str(repo.path / "in/a.jsonl")}):
        assert sorted(titles(filled.memories(**filters))) == ["First", "Second"]
    assert filled.count(imported="i") == 0
    assert "ambiguous" in repo.mem("delete", "--op", op[:2], "--yes").err
    assert len(repo.mem("delete", "--import", "in/a.jsonl", "--yes", "--json").json) == 2


@pytest.mark.parametrize(
    "words",
    [
        ["delete"],
        ["delete", "--topic", "", "--type", "fact"],
        ["confirm", "abc", "--topic", "queue"],
        ["update", "--topic", "jobs"],
        ["update", "--where-topic", "queue", "--title", "Same"],
    ],
)
def test_what_is_unclear_is_refused(repo, filled, words):
    assert repo.mem(*words, "--yes").code == 2


def test_tags_can_be_added_and_removed_without_touching_the_rest(filled):
    filled.update_many(*filled.matching(), add_tags=["#new"], remove_tags=["OLD"])
    assert {m.title: m.tags for m in filled.memories()} == {
        "One": ["new"],
        "Two": ["new"],
        "Three": ["new"],
        "Everywhere": [],
    }
