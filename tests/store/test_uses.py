"""The private record of what agents were given."""

from pathlib import Path

import pytest

from memreplay.store import uses


@pytest.fixture
def places(project):
    return project.store.places


def hold(places, session, outcome, version="v1"):
    uses.note(places, session, "claude", [("a", "call", "held", version, "", "")])
    if outcome:
        uses.note(places, session, "claude", [("a", "call", outcome, version, "", "")])


def test_a_warning_is_overridden_once_three_sessions_repeated_it_and_until_it_changes(places):
    for session in ("one", "one", "two"):
        hold(places, session, "repeated")
    assert uses.overridden(places, {"a": "v1"}) == set()
    hold(places, "three", "repeated")
    assert uses.overridden(places, {"a": "v1", "b": "v1"}) == {"a"}
    assert uses.overridden(places, {"a": "v2"}) == set()


def test_a_warning_that_is_heeded_as_often_is_not_overridden(places):
    for session in ("one", "two", "three"):
        hold(places, session, "repeated")
        hold(places, session, "changed")
    assert uses.overridden(places, {"a": "v1"}) == set()


def test_the_record_drops_its_oldest_titles_and_keeps_its_holds(places, monkeypatch):
    monkeypatch.setitem(uses._FILE_BYTES, "shown", 200)
    hold(places, "first", "changed")
    for number in range(100):
        uses.note(places, str(number), "claude", [("a", "start", "title")])
    sessions = [use.session for use in uses.read(places) if use.form == "title"]
    assert 10 < len(sessions) < 20 and sessions[-1] == "99"
    assert [use.form for use in uses.read(places, kinds=["holds"])] == ["held", "changed"]


def test_a_torn_line_costs_only_itself(places):
    uses.note(places, "one", "claude", [("a", "start", "title")])
    with Path(places.clone_folder, "uses", "shown.0").open("ab") as file:
        file.write(b'\n[17,"tw\xff')
    uses.note(places, "three", "claude", [("a", "file", "detail")])
    assert [use.session for use in uses.read(places)] == ["one", "three"]


def test_a_record_that_cannot_be_written_is_no_error(places):
    Path(places.clone_folder).mkdir(parents=True, exist_ok=True)
    Path(places.clone_folder, "uses").write_text("in the way")
    hold(places, "one", "repeated")
    assert uses.read(places) == []
