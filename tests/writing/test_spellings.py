"""Paths, dates and tags as people and agents give them."""

import subprocess
import time
from datetime import UTC, date, datetime, timedelta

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


def test_a_dot_is_the_working_folder_and_not_the_whole_project(repo, project, monkeypatch):
    for name in ("web/README.md", "api/db.py", "README.md"):
        repo.write(name, "text\n")
        project.save("fact", f"About {name}", files=[name])
    monkeypatch.chdir(repo.path / "web")
    for here in (".", "./", "./README.md"):
        assert titles(project.memories(file=here)) == ["About web/README.md"]
    assert cited(project, ".", "./README.md") == ["web", "web/README.md"]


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
    for slip in ("queue.py", "shop/jobs/qeueu.py:3", "Shop/Queue.py", "shop/jobs/queue.py:1,20: def take(self)"):
        done = mem(repo.path, "save", "fact", slip, "--file", slip)
        assert done.out.startswith("created") and "Did you mean shop/jobs/queue.py?" in done.err
    assert (
        mem(repo.path, "save", "fact", "Planned", "--file", "web/*.ts").err
        == "mem: There is no web/*.ts in the project.\nroute: comes with web/*.ts\n"
    )
    assert "mem:" not in mem(repo.path, "save", "fact", "Fine", "--file", "shop/**/*.py", "--file", "shop/jobs/").err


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


def test_what_a_chat_or_a_shell_puts_around_a_path_goes_unless_the_file_has_it(repo, project, monkeypatch):
    for name in ("a.md", "types/b.ts", "@types/b.ts"):
        repo.write(name, "line\n" * 9)
    monkeypatch.setenv("HOME", str(repo.path.parent))
    for given, meant in {
        "@a.md": "a.md",
        "`a.md:2`": "a.md:2",
        "a.md#set-up": "a.md",
        "@a.md#L2-3": "a.md:2-3",
        "a.md:2–3": "a.md:2-3",
        "a.md (lines 2-3)": "a.md:2-3",
        '"a.md", line 2': "a.md:2",
        "a.md(2,7)": "a.md:2",
        "types/b.ts:Cart.total": "types/b.ts::Cart.total",
        f"~/{repo.path.name}/a.md": "a.md",
        "@types/b.ts": "@types/b.ts",
        "@planned/c.ts": "@planned/c.ts",
    }.items():
        assert cited(project, given) == [meant], given


def test_other_ways_to_say_since_when(project, zone):
    now = datetime.now(zone)
    for days in (0, 3, 20, 400):
        project.save("fact", f"{days} days ago", created=now - timedelta(days))
    spellings = {"30 minutes ago": 1, "past 2 days": 1, "a week ago": 2, "the last 30 days": 3, "last year": 3, "2y": 4}
    spellings |= {"3mo": 3, "this year": project.count(since=date(now.year, 1, 1))}
    assert {words: project.count(since=words) for words in spellings} == spellings
    assert project.count(since=(now - timedelta(3)).date()) == project.count(since=f"{now - timedelta(3):%A}") == 2
    assert project.count(since="this week") == 1 + (now.weekday() >= 3)
    assert project.get(project.save("fact", "Dated", created=date(2020, 1, 2)).id).created.day == 2
    with pytest.raises(memreplay.InvalidInputError):
        project.count(since="9999 years")


@pytest.mark.posix
def test_a_command_of_several_lines_is_saved_as_a_line_that_does_the_same(project):
    for script in (
        "echo a \\\n  b",
        "cd /\r\n\r\npwd\r\n",
        "echo 'a  #b' |\n  tr a c &&\n  echo d",
        "for x in 1 2; do\n  if true\n  then\n    echo $x\n  fi\ndone",
        "echo do\necho it\\'s",
    ):
        title = project.get(project.save("command", script).id).title
        outputs = {subprocess.check_output(["sh", "-c", each]) for each in (title, script.replace("\r", ""))}
        assert "\n" not in title and len(outputs) == 1, title
    for script in ("cat <<END\na\nEND", "make  # first\nmake test", "python -c 'a = 1\nprint(a)'"):
        with pytest.raises(memreplay.InvalidInputError, match="one line"):
            project.save("command", script)
