"""fixtures/format-1 holds every kind of event and field. Every release must read it so; never edit it to pass."""

import json
import shutil
from pathlib import Path
from typing import get_args

import pytest

from eventlog.events import TYPES, Fields, Kind

FROZEN = Path(__file__).parents[2] / "fixtures" / "format-1"
EXPECTED = json.loads((FROZEN / "expected.json").read_bytes())


@pytest.fixture
def frozen(repo):
    shutil.copytree(FROZEN / "log", repo.path / ".mem" / "log")
    return repo.open()


@pytest.mark.parametrize("view", EXPECTED)
def test_the_frozen_log_gives_its_expected_state(repo, frozen, view):
    columns = ", ".join(f'"{name}"' for name in EXPECTED[view][0])
    assert repo.mem("query", f"SELECT {columns} FROM {view} ORDER BY ALL", "--json").json == EXPECTED[view]


def test_the_same_memories_still_get_the_same_ids(project):
    ids = {memory["title"]: memory["id"] for memory in EXPECTED["all_memories"]}
    assert project.save("decision", "Reworded", key="database").id == ids["Keep bookings in Postgres"]
    assert project.save("fact", "Le cafe\u0301 ouvre à 東京").id == ids["Le café ouvre à 東京"]
    assert project.save("command", "make test", folder="api").id == ids["make test"]
    assert project.purge(project.save("note", "A leak").id).id == ids["(purged)"]
    assert project.save("note", "A leak").id == ids["A leak"]


def test_its_anchor_still_describes_the_cited_lines(repo, frozen):
    repo.write("db.py", "moved\none\ntwo\n")
    assert frozen.show("database").stale == []
    repo.write("db.py", "one\n2\n")
    assert [stale.change for stale in frozen.show("database").stale] == ["lines changed"]


def test_it_has_every_kind_type_and_field(frozen):
    events = frozen.log(limit=0)
    assert {event.kind for event in events} == set(get_args(Kind))
    assert {event.fields.get("type") for event in events} == {*TYPES, None}
    added_since = {"triggers"}
    assert {field for event in events for field in event.fields} == set(Fields.__struct_fields__) - added_since
