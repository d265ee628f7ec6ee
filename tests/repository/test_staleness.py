"""Memories against the code that they cite."""

import pytest
from helpers import titles

LINES = [f"line number {number} of the file\n" for number in range(1, 21)]
CODE = "".join(LINES)


@pytest.fixture
def cited(repo, project):
    repo.write("db.py", CODE)
    project.save("note", "Pool lines", key="lines", files=["db.py:5-7"])
    project.save("note", "Pool file", key="file", files=["db.py"])
    repo.commit()
    return repo


def stale(repo):
    return {memory["key"]: memory["causes"][0] for memory in repo.mem("stale", "--all", "--json").json}


def changes(repo):
    return {key: cause["change"] for key, cause in stale(repo).items()}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\ufeff" + CODE.replace("\n", "\r\n").rstrip(), {}),
        ("import os\n" + CODE, {"file": "file changed"}),
        (CODE.replace("number 6", "six"), {"lines": "lines changed", "file": "file changed"}),
    ],
    ids=["line ends", "moved lines", "changed lines"],
)
def test_what_counts_as_a_change(cited, content, expected):
    cited.write("db.py", content)
    assert changes(cited) == expected
    assert [memory.key for memory in cited.open().stale()] == [key for key in expected if key == "lines"]


def test_a_rename_is_no_change_at_any_stage(cited):
    (cited.path / "db.py").rename(cited.path / "store.py")
    assert changes(cited) == {}
    cited.git("add", "-A")
    assert changes(cited) == {}
    cited.commit()
    assert changes(cited) == {}


def test_the_commit_responsible_is_the_one_that_changed_what_was_cited(cited):
    cited.write("db.py", "import os\n" + CODE)
    first = cited.commit("Add an import")
    cited.git("switch", "-qc", "topic")
    cited.write("db.py", "import os\n" + CODE.replace("number 6", "six"))
    second = cited.commit("Spell six")
    cited.git("switch", "-q", "main")
    cited.write("db.py", "import os\n" + CODE + "the end\n")
    cited.commit("Add an end")
    cited.git("merge", "--no-edit", "topic")
    cited.git("mv", "db.py", "store.py")
    cited.commit("Rename")
    assert {key: cause["commit"]["hash"] for key, cause in stale(cited).items()} == {"file": first, "lines": second}
    assert f"db.py:5-7 (now store.py): lines changed in {second[:10]} (Dev, " in cited.mem("stale").out


def test_a_missing_file_is_put_down_to_uncommitted_work_and_then_to_its_commit(cited):
    (cited.path / "db.py").unlink()
    assert "db.py: missing, not yet committed" in cited.mem("stale").out
    removal = cited.commit()
    assert [cause["commit"]["hash"] for cause in stale(cited).values()] == [removal] * 2


def test_a_memory_of_content_that_was_never_committed_blames_the_next_commit(cited, project):
    cited.write("db.py", "a draft\n")
    project.confirm("file")
    cited.write("db.py", "the final text\n")
    assert stale(cited)["file"]["uncommitted"]
    commit = cited.commit()
    assert stale(cited)["file"]["commit"]["hash"] == commit


def test_reads_flag_a_stale_memory_and_rank_it_lower_until_it_is_confirmed(cited, project):
    project.update("lines", body="pool pool")
    assert titles(project.search("pool")) == ["Pool lines", "Pool file"]
    cited.write("db.py", CODE.replace("number 6", "six"))
    assert titles(project.search("pool")) == ["Pool file", "Pool lines"]
    for arguments in (["search", "pool"], ["context", "pool"], ["show", "lines"]):
        assert "stale: lines changed" in cited.mem(*arguments).out
    assert cited.mem("confirm", "lines").code == 0
    assert changes(cited) == {"file": "file changed"}
    assert titles(project.search("pool")) == ["Pool lines", "Pool file"]


def test_confirming_says_that_a_cited_file_is_gone(repo, project):
    file = repo.write("jobs.py", "RETRIES = 3\n")
    saved = project.save("fact", "Jobs retry", files=["jobs.py:1"])
    file.unlink()
    assert "There is no jobs.py" in repo.mem("confirm", saved.id).err
