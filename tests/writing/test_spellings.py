"""Paths, dates and tags as people and agents give them."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from helpers import event, mem, titles

import memreplay


def cited(project, *files):
    return project.get(project.save("fact", "Cites", key="k", files=files).id).files


def test_the_usual_spellings_of_a_place(repo, project):
    file = repo.write("src/my cart.py", "line\n" * 20)
    for given, meant in {
        "src/my cart.py#L5-L9": ":5-9",
        "src/my cart.py#L5C2-L9C4": ":5-9",
        "src/my cart.py#L5": ":5",
        "src/my cart.py:12:5": ":12",
        "src/my cart.py:12:5:": ":12",
        "src/my cart.py::Cart.total": "::Cart.total",
        "src/my cart.py::L2": "::L2",
        "./src\\my cart.py:3-4": ":3-4",
        file.as_uri(): "",
        f"{file.as_uri()}#L2": ":2",
    }.items():
        assert cited(project, given) == [f"src/my cart.py{meant}"], given


def test_a_path_that_exists_only_from_the_working_folder_is_taken_from_there(repo, project, monkeypatch):
    for name in ("apps/web/src/cart.ts", "apps/api/db.py", "apps/web/README.md", "README.md"):
        repo.write(name, "text\n")
    monkeypatch.chdir(repo.path / "apps" / "web")
    assert cited(project, "src/cart.ts:1", "../api/db.py", "src/*.ts", "README.md", "*.md", "new.ts") == [
        "apps/web/src/cart.ts:1", "apps/api/db.py", "apps/web/src/*.ts", "README.md", "*.md", "new.ts",
    ]  # fmt: skip
    assert titles(project.memories(file="../api/db.py")) == ["Cites"]
    assert "Cites" in project.context(files=["src/cart.ts"]).text


def test_a_working_folder_outside_the_project_is_no_way_in(project, home):
    (home / "private.txt").touch()
    assert cited(project, "private.txt") == ["private.txt"]
    with pytest.raises(memreplay.InvalidInputError, match="not a path in the project"):
        cited(project, str(home / "private.txt"))


def test_a_path_in_another_worktree_is_stored_as_that_one_knows_it(repo, project, tmp_path):
    repo.write("src/a.py", "text\n")
    repo.commit()
    for linked in (tmp_path / "beside", repo.path / ".claude" / "worktrees" / "inside"):
        repo.git("worktree", "add", "-q", linked)
        assert cited(project, f"{linked}/src/a.py:1") == ["src/a.py:1"]
        assert cited(memreplay.open(linked), str(repo.path / "src" / "a.py")) == ["src/a.py"]


def test_a_path_that_does_not_exist_is_saved_with_a_warning_and_the_nearest_match(repo):
    repo.write("shop/jobs/queue.py", "text\n")
    for slip in ("queue.py", "shop/jobs/qeueu.py:3", "Shop/Queue.py"):
        done = mem(repo.path, "save", "fact", slip, "--file", slip)
        assert done.out.startswith("created") and "Did you mean shop/jobs/queue.py?" in done.err
    assert (
        mem(repo.path, "save", "fact", "Planned", "--file", "web/*.ts").err
        == "mem: There is no web/*.ts in the project.\n"
    )
    assert mem(repo.path, "save", "fact", "Fine", "--file", "shop/**/*.py", "--file", "shop/jobs/").err == ""


@pytest.fixture(params=["JST-9", "PST8"])
def zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield datetime.now(UTC).astimezone().tzinfo
    time.tzset()


def test_a_date_is_the_users_own_day(project, zone):
    midnight = datetime(2025, 6, 10, tzinfo=zone)
    project.save("fact", "Before", created=midnight - timedelta(minutes=1))
    project.save("fact", "After", created=midnight + timedelta(minutes=1))
    dated = project.get(project.save("fact", "Dated", created="2025-06-10").id)
    for spelling in ("2025-06-10", "10 June 2025"):
        assert sorted(titles(project.memories(since=spelling))) == ["After", "Dated"]
    assert dated.created.day == dated.created.astimezone(zone).day == 10


def test_today_yesterday_and_last_week(project, zone):
    midnight = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    for days in (0, 1, 2, 7, 8):
        project.save("fact", f"{days} days ago", created=midnight - timedelta(days))
    assert [project.count(since=word) for word in ("today", "Yesterday", "last week")] == [1, 2, 4]


def test_a_tags_leading_hash_is_ignored_also_where_a_log_has_it(repo, project):
    repo.write_events(event(1, "save", "a", tags=["#Ops"]))
    assert project.get(project.save("fact", "New", tags=["#ops", "ops", "c#"]).id).tags == ["ops", "c#"]
    assert project.count(tags=["ops"]) == project.count(tags=["#ops"]) == 2
