"""Opening a project, on disk and at a commit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import Repo, titles

import memreplay
from memreplay.store import places
from memreplay.store.store import Caller, Store


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def just_initialised(tmp_path):
    """A project that had private memories before its folder became a repository."""
    (folder := tmp_path / "plain").mkdir()
    project = memreplay.init(folder)
    for number in range(12):
        project.save("note", f"Private {number}", scope="local")
    Repo(folder).git("init", "-q")
    return folder


def test_making_a_store_changes_nothing_and_its_first_read_has_the_private_log(just_initialised, tmp_path):
    before = everything(tmp_path)
    store = Store(places.find(just_initialised), Caller(), print)
    assert everything(tmp_path) == before
    assert memreplay.Project(store).count() == 12


def test_many_may_open_a_new_repository_at_once(just_initialised):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: memreplay.open(just_initialised).count(), range(8))) == [12] * 8


def test_nothing_writes_through_a_past_commit(repo, project):
    leak = project.save("note", "Leak").id
    repo.commit()
    project.purge(leak)
    repo.commit()
    repo.git("checkout", "HEAD~1", "--", ".mem")
    lost = project.save("note", "Lost").id
    repo.git("clean", "-fdq")
    past = project.at("HEAD")
    before = everything(repo.path)
    for write in (past.commit, lambda: past.purge(leak), lambda: past.recover(lost), lambda: past.save("note", "N")):
        with pytest.raises(memreplay.InvalidInputError, match="past commit"):
            write()
    assert everything(repo.path) == before
    assert (past.check().ok, project.check().ok, titles(past.memories())) == (True, False, [])


def test_a_folder_and_a_commit_list_and_read_their_files_alike(repo, project):
    repo.write(".gitignore", "*.local.md\nbuild/\n")
    for name in ("src/a.py", "src/AGENTS.local.md", "build/AGENTS.md"):
        repo.write(name, "text")
    past = project.at(repo.commit()).store
    repo.write("new.py", "")
    now = project.store
    assert "src/a.py" in past.files()
    assert set(now.files()) == {*past.files(), "new.py", "src/AGENTS.local.md"}
    asked = ["src/a.py", "src", "absent", "../home/.gitconfig"]
    assert now.contents(asked) == past.contents(asked) == [b"text", None, None, None]
