"""Windows refuses to replace or delete a file that another program has open. Its refusal is played here."""

import os

import pytest
from helpers import titles

from memreplay.store.atomic import write_whole


@pytest.fixture
def refuse(monkeypatch):
    """Make a function of `os` fail some times for each path, and return the pauses that were taken."""
    pauses = []
    monkeypatch.setattr("memreplay.store.atomic.time.sleep", pauses.append)

    def install(name, times, winerror=32, ending=""):
        real, tries = getattr(os, name), []

        def refusing(*paths, **options):
            tries.append(path := str(paths[-1]))
            if path.endswith(ending) and tries.count(path) <= times:
                error = PermissionError(13, "The file is in use")
                error.winerror = winerror
                raise error
            real(*paths, **options)

        monkeypatch.setattr(os, name, refusing)
        return pauses

    return install


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, refuse):
    refuse("replace", 3)
    write_whole(file := tmp_path / "new" / "file", b"text")
    assert file.read_bytes() == b"text"


@pytest.mark.parametrize(("winerror", "waits"), [(32, True), (None, False)])
def test_a_lasting_refusal_is_an_error_within_a_second_and_changes_nothing(tmp_path, refuse, winerror, waits):
    write_whole(file := tmp_path / "new" / "file", b"old")
    pauses = refuse("replace", 1000, winerror)
    with pytest.raises(PermissionError):
        write_whole(file, b"new")
    assert ([each.read_bytes() for each in file.parent.iterdir()], bool(pauses)) == ([b"old"], waits)
    assert sum(pauses) < 1


def test_a_purge_waits_for_files_that_are_open_for_a_moment(repo, project, refuse):
    id = project.save("note", "Swordfish").id
    pauses = refuse("remove", 2, ending=(".jsonl", ".md"))
    project.purge(id)
    assert pauses and titles(project.memories()) == []
    assert not [path for path in repo.path.rglob("*") if path.is_file() and b"Swordfish" in path.read_bytes()]
