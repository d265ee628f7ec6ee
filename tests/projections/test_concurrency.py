import os
import select
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
from helpers import Repo, event, titles

import memreplay

WORKER = """
import sys, memreplay
project = memreplay.open(sys.argv[1])
for number in range(int(sys.argv[3])):
    title = f"worker{sys.argv[2]}x{number}"
    saved = project.save("note", title)
    print(saved.id, flush=True)
    assert project.search(title)[0].id == saved.id
"""

# Dies at the instant that the new file is complete but not yet renamed.
KILLED_MID_WRITE = "import os, signal\nos.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\n" + WORKER

HOLDER = "import sys, duckdb; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def cache_file(project):
    return Path(project.store.places.cache_folder, "cache.duckdb")


@pytest.mark.posix
def test_eight_processes_some_killed_lose_no_acknowledged_save(repo, project):
    survivors = [start(WORKER, repo.path, name, 5) for name in range(5)]
    victims = [start(WORKER, repo.path, name, 1000) for name in (5, 6)]
    doomed = start(KILLED_MID_WRITE, repo.path, 7, 1)
    acknowledged = []
    for victim in victims:  # just after a save, when its search is writing the cache
        acknowledged += [os.read(victim.stdout.fileno(), 11).decode().strip() for _ in range(2)]
        select.select([], [], [], 0.02)
        victim.kill()
    for worker in [*survivors, *victims, doomed]:
        out, err = worker.communicate(timeout=120)
        assert (worker.returncode, err) == (0 if worker in survivors else -signal.SIGKILL, "")
        acknowledged += out.split()

    found = project.memories(limit=0)
    assert len(acknowledged) >= 29
    assert set(filter(None, acknowledged)) <= {memory.id for memory in found}
    assert (project.replay().memories, project.problems()) == (len(found), [])
    assert ".tmp" not in repo.git("status", "--porcelain", "-uall")


def test_eight_threads_lose_and_repeat_nothing(repo, project):
    def work(name):
        mine = project if name % 2 else repo.open()
        for number in range(4):
            saved = mine.save("note", f"thread{name}x{number}")
            assert mine.search(f"thread{name}x{number}")[0].id == saved.id

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert project.query("SELECT count(*), count(DISTINCT id) FROM memories").rows == [(32, 32)]


@pytest.mark.posix
def test_a_frozen_process_that_holds_the_cache_blocks_no_one(repo, project):
    project.save("note", "Before")
    holder = start(HOLDER, cache_file(project))
    try:
        holder.stdout.readline()
        holder.send_signal(signal.SIGSTOP)
        project.save("note", "During")
        assert titles(project.memories()) == ["During", "Before"]
        assert project.query("SELECT count(*) FROM memories").rows == [(2,)]
    finally:
        holder.kill()
        holder.communicate()
    assert titles(project.search("during")) == ["During"]


@pytest.mark.posix
@pytest.mark.parametrize("limits", [None, memreplay.Limits(60, 512, 10)])
def test_a_running_query_holds_nothing_and_has_left_no_copy(project, tmp_path, monkeypatch, limits):
    project.save("note", "Before")
    os.mkfifo(pipe := tmp_path / "pipe")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    sql = f"SELECT title FROM memories, read_csv('{pipe}', columns = {{n: int}}, auto_detect = false)"
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(project.query, sql, allow_files=True, limits=limits)
        with pipe.open("w") as release:  # opens once the query is waiting for it
            assert start(HOLDER, cache_file(project)).communicate("") == ("\n", "")
            project.save("note", "During")
            assert titles(project.search("during")) == ["During"]
            assert list(scratch.rglob("*.duckdb")) == []
            release.write("1\n")
        assert query.result().rows == [("Before",)]


def test_one_project_does_not_wait_for_another(project, tmp_path):
    other = memreplay.init(Repo.create(tmp_path / "other").path)
    with ThreadPoolExecutor(1) as pool:
        assert project.store.read(lambda db: pool.submit(other.count).result(timeout=60)) == 0


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (lambda db: Path("absent").read_text(), FileNotFoundError),
        (lambda db: b"\xff".decode(), UnicodeDecodeError),
        (lambda db: db.rows("FROM absent"), memreplay.StorageError),
        (lambda db: db.rows("SELECT error('Corrupt database file')"), memreplay.StorageError),
    ],
)
def test_a_callers_error_leaves_the_cache_alone(project, tmp_path, fault, raised):
    project.count()
    os.link(cache_file(project), tmp_path / "same")
    calls = []
    with pytest.raises(raised):
        project.store.read(lambda db: (calls.append(1), fault(db)))
    with pytest.raises(memreplay.InvalidInputError):
        project.query("SELECT error('Corrupt database file')")
    assert (len(calls), cache_file(project).samefile(tmp_path / "same")) == (1, True)


@pytest.mark.parametrize("limits", [None, memreplay.Limits(60, 512, 10)])
def test_damage_that_only_a_read_of_the_rows_meets_is_mended(repo, project, limits):
    repo.write_events(*(event(n, "save", f"{n:010}", body=f"needle{n:04} " * 300) for n in range(300)))
    path = cache_file(project)
    for read in (
        lambda: project.query("SELECT count(*) FROM memories WHERE body LIKE 'needle%'", limits=limits).rows[0][0],
        lambda: sum(memory.body.startswith("needle") for memory in project.memories(limit=0)),
    ):
        project.count()
        path.write_bytes(path.read_bytes().replace(b"needle0150", b"noodle0150"))
        assert read() == 300
        assert b"noodle" not in path.read_bytes()


def test_an_idle_project_does_not_hold_the_cache(project):
    project.save("note", "One")
    project.search("one")
    holder = start(HOLDER, cache_file(project))
    assert holder.communicate("") == ("\n", "")


@pytest.mark.parametrize("damage", ["deleted", "emptied", "header", "cut", "blocks"])
def test_a_damaged_cache_is_rebuilt_silently(repo, damage):
    warnings = []
    project = repo.open(warn=warnings.append)
    project.save("note", "Survives")
    project.count()
    path = cache_file(project)
    content = path.read_bytes()
    spoiled = {"emptied": b"", "header": b"junk" * 5000, "cut": content[:20_000]}
    spoiled["blocks"] = content[:12288] + bytes(byte ^ 1 for byte in content[12288:])
    path.unlink() if damage == "deleted" else path.write_bytes(spoiled[damage])
    assert project.query("SELECT title FROM memories").rows == [("Survives",)]
    assert (titles(project.search("survives")), warnings) == (["Survives"], [])
    assert path.read_bytes() != spoiled.get(damage)


def test_a_cache_of_another_format_is_rebuilt(project):
    project.save("note", "Survives")
    project.count()
    before = cache_file(project).read_bytes()

    with duckdb.connect(cache_file(project)) as other:
        other.execute(
            """UPDATE manifest SET json = replace(json, '"format":"', '"format":"old '); DELETE FROM posting"""
        )
    assert cache_file(project).read_bytes() != before
    assert titles(project.search("survives")) == ["Survives"]


def test_a_cache_that_cannot_be_written_gives_way_to_memory(repo):
    (repo.path / ".git" / "memreplay").write_text("a file where the folder should be")
    warnings = []
    project = repo.open(warn=warnings.append)
    project.save("note", "Saved all the same")
    assert titles(project.search("saved")) == ["Saved all the same"]
    assert "private copy" in warnings[0]
