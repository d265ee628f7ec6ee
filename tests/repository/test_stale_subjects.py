"""A memory is stale when what it is about has changed: a name, a script or a task. And what confirming then watches."""

import hashlib

import pytest
from helpers import event

import memreplay

POOL = """\
import os


class Pool:
    def take(self):
        # not with os.getcwd()
        return os.environ["POOL_SIZE"]


class Queue:
    def take(self):
        return None


def drain(pool):
    while pool.take():
        pool.close(force=True, timeout=30)
"""


def anchor_of(citation, text, sign=":"):
    return f"{hashlib.sha1(f'blob {len(text)}{chr(0)}{text}'.encode()).hexdigest()[:12]}{sign}{len(text)} {citation}"


def flagged(project):
    return [(each.file, each.change, *each.names) for memory in project.memories() for each in memory.stale]


@pytest.mark.parametrize(
    ("title", "old", "new", "gone"),
    [
        ("Always drain before exit", "def drain", "def empty", "drain"),
        ("Pool.take blocks", "    def take(self):\n        #", "    def get(self):\n        #", "Pool.take"),
        ("POOL_SIZE is read once", '"POOL_SIZE"]', '"SIZE"]\n# It was POOL_SIZE.', "POOL_SIZE"),
        ("Always drain before exit", "timeout=30", "timeout=60", None),
        ("Never force a close", "force=True, ", "", None),
        ("Avoid os.getcwd() here", "        # not with os.getcwd()\n", "", None),
    ],
    ids=["function", "method", "variable", "other edit", "ordinary word", "comment"],
)
def test_only_a_name_that_the_file_lost_is_news(repo, project, title, old, new, gone):
    repo.write("db.py", POOL)
    project.save("note", title, files=["db.py"])
    repo.write("db.py", POOL.replace(old, new))
    assert flagged(project) == ([("db.py", "name gone", gone)] if gone else [])


def test_a_renamed_function_is_noticed_in_other_languages(repo, project):
    sources = {
        "a.ts": "export const drain = async (pool: Pool) => {\n};\n",
        "a.go": "func (p *Pool) drain() error {\n}\n",
        "a.rs": "pub fn drain(pool: &Pool) {\n}\n",
        "a.c": "static int drain(struct pool *p)\n{\n}\n",
        "A.java": "class A {\n    public void drain(Pool p) {\n    }\n}\n",
        "a.rb": "def drain\nend\n",
    }
    for name, source in sources.items():
        repo.write(name, source)
    project.save("note", "Always drain before exit", files=list(sources))
    for name, source in sources.items():
        repo.write(name, source.replace("drain", "empty"))
    assert flagged(project) == [(name, "name gone", "drain") for name in sources]


def test_a_lost_name_is_blamed_on_its_commit_and_settled_by_rewording(repo, project):
    repo.write("db.py", POOL)
    id = project.save("note", "Always drain before exit", files=["db.py"]).id
    repo.commit()
    repo.write("db.py", POOL.replace("drain", "empty"))
    culprit = repo.commit("Rename")
    repo.write("db.py", POOL.replace("drain", "empty") + "more = 1\n")
    repo.commit()
    assert f"db.py: name gone (drain) in {culprit[:10]}" in repo.mem("stale").out
    project.update(id, title="Always empty before exit")
    assert flagged(project) == []
    repo.write("db.py", POOL)
    assert flagged(project) == [("db.py", "name gone", "empty")]


def test_a_memory_that_recorded_no_names_gets_them_from_git(repo, project):
    repo.write("db.py", POOL)
    repo.write("Makefile", "lint:\n\truff\n")
    source = {"source": {"via": "manual", "commit": repo.commit()}}
    anchors = [anchor_of("db.py", POOL)]
    repo.write_events(
        event(1, "save", "a", title="Call drain, never flush_all", files=["db.py"], anchors=anchors),
        event(2, "save", "b", type="verified_command", title="make lint docs") | source,
    )
    repo.write("db.py", POOL + "more = 1\n")
    assert flagged(project) == []
    repo.write("db.py", POOL.replace("drain", "empty"))
    repo.write("Makefile", "check:\n\truff\n")
    assert sorted(flagged(project)) == [("Makefile", "task gone", "lint"), ("db.py", "name gone", "drain")]


@pytest.mark.parametrize(
    ("command", "file", "content"),
    [
        ("make -j4 lint", "Makefile", "all: lint\nlint:\n\truff\n"),
        ("cd web && npm run lint", "web/package.json", '{"scripts": {"lint": "x"}, "dependencies": {"y": "1"}}'),
        ("just lint", "justfile", "lint path='.':\n  ruff\n"),
        ("uv run tox -e lint", "tox.ini", "[testenv:lint]\n"),
    ],
)
def test_a_command_is_stale_when_its_task_is_gone(repo, project, command, file, content):
    repo.write(file, content)
    id = project.save("command", command).id
    repo.write(file, f"\n{content}")
    assert flagged(project) == []
    repo.write(file, content.replace("lint", "check").replace('"y"', '"lint"'))
    assert flagged(project) == [(file, "task gone", "lint")]
    assert f"{file}: task gone (lint)" in repo.mem("tidy").out
    project.confirm(id)
    assert flagged(project) == []


def test_a_command_is_stale_when_its_script_is_gone_but_not_for_what_was_never_there(repo, project):
    repo.write(".gitignore", "build/\n")
    script, built = repo.write("bin/seed.sh", "seed\n"), repo.write("build/app", "binary\n")
    for command in ("sh bin/seed.sh --all", "./build/app", "python elsewhere.py", "npm install"):
        project.save("command", command)
    base = repo.commit()
    script.unlink()
    built.unlink()
    assert flagged(project) == [("bin/seed.sh", "missing")]
    assert [memory.title for memory in project.check(base).stale] == ["sh bin/seed.sh --all"]
    assert "There is no bin/seed.sh" in repo.mem("tidy").out


def test_confirming_follows_lines_that_moved_and_changed(repo, project):
    repo.write("db.py", POOL)
    id = project.save("note", "Closing waits", files=["db.py:16-17"]).id
    repo.commit()
    edited = "import sys\n" * 10 + POOL.replace("timeout=30", "timeout=60")
    repo.write("db.py", edited)
    [cause] = project.stale()[0].causes
    assert (cause.confirms, cause.excerpt.first, cause.excerpt.lines) == ("db.py:26-27", 26, edited.splitlines()[25:])
    project.confirm(id)
    assert project.get(id).files == ["db.py:26-27"]
    repo.write("db.py", edited.replace("POOL_SIZE", "SIZE"))  # what is now at the old numbers
    assert flagged(project) == []
    repo.write("db.py", edited.replace("timeout=60", "timeout=90"))
    assert flagged(project) == [("db.py:26-27", "lines changed")]


def test_confirming_vouches_only_for_what_was_shown(repo, project):
    repo.write("a.py", "RETRIES = 3\n")
    id = project.save("fact", "Retries are three", files=["a.py::RETRIES"]).id
    repo.write("a.py", "RETRIES = 4\n")
    [shown] = project.stale()
    repo.write("a.py", "RETRIES = 0\n")
    with pytest.raises(memreplay.ChangedError):
        project.confirm(id, seen=[shown.seen])
    project.confirm(id, seen=[project.stale()[0].seen])
    assert flagged(project) == []


def test_confirming_lines_that_are_lost_cites_the_file(repo, project):
    repo.write("db.py", POOL)
    id = project.save("note", "The size comes from outside", files=["db.py:7"]).id
    repo.commit()
    repo.write("db.py", POOL.replace('        return os.environ["POOL_SIZE"]\n', "        pass\n"))
    assert "once confirmed, it cites db.py\n" in repo.mem("stale").out
    project.confirm(id)
    assert (project.get(id).files, flagged(project)) == (["db.py"], [])


def test_confirming_removed_lines_does_not_cite_a_similar_neighbour(repo, project):
    read, write = (f"def {verb}(path):\n    with open(path) as file:\n        return file.{verb}()\n" for verb in "rw")
    repo.write("io.py", f"import os\n{read}{write}")
    id = project.save("fact", "Reading closes the file", files=["io.py:2-4"]).id
    repo.commit()
    repo.write("io.py", f"import os\n{write}")
    project.confirm(id)
    assert project.get(id).files == ["io.py"]


def test_confirming_by_filter_first_says_which_are_stale(repo, project):
    repo.write("pool.py", "size = 10\n")
    project.save("fact", "Ten connections", files=["pool.py:1"])
    repo.write("pool.py", "size = 20\n")
    shown = repo.mem("confirm", "--file", "pool.py").err.splitlines()[0]
    assert shown.startswith("Ten connections") and shown.endswith("stale: lines changed]")


def test_confirming_follows_a_definition_to_another_file(repo, project):
    repo.write("db.py", POOL)
    id = project.save("note", "It can take a while", files=["db.py::drain"]).id
    repo.commit()
    rest, drain, body = POOL.partition("def drain")
    repo.write("db.py", rest)
    repo.write("closing.py", drain + body)
    assert flagged(project) == [("db.py::drain", "name gone", "drain")]
    project.confirm(id)
    assert (project.get(id).files, flagged(project)) == (["closing.py::drain"], [])


def test_a_renamed_definition_is_not_taken_for_its_namesake_in_another_file(repo, project):
    repo.write("db.py", POOL)
    repo.write("test_db.py", "def drain():\n    return 'a stand-in'\n")
    id = project.save("note", "It can take a while", files=["db.py::drain"]).id
    repo.commit()
    repo.write("db.py", POOL.replace("drain", "empty"))
    project.confirm(id)
    assert project.get(id).files == ["db.py"]


@pytest.mark.parametrize(
    "code",
    [
        "@retry(§)\ndef f():\n    pass\n",
        "@retry(\n    times=§,\n)\n# Why.\n@cache\ndef f():\n    pass\n",
        "#[cfg(§)]\nfn f() {\n}\n",
        'def f():\n    q = """\nSELECT 1\n"""\n    return §\n',
        "function f() {\n  q = `\ntext\n`\n  return §\n}\n",
        "def f\n  q = <<SQL\ntext\nSQL\n  §\nend\n",
        "def f():\n    a()\n# b()\n    return §\n",
        "int f(void)\n{\n#ifdef X\n    return §;\n#endif\n}\n",
    ],
)
def test_all_of_a_definition_is_watched_and_none_of_its_neighbours(repo, project, code):
    def write(inside, outside):
        neighbour = f"@other({outside})\ndef other():\n    return {outside}\n"
        repo.write("a.py", neighbour + code.replace("§", inside) + f"# Note {outside}\n" + neighbour)

    write("1", "1")
    project.save("fact", "It gives one", files=["a.py::f"])
    write("1", "2")
    assert flagged(project) == []
    write("2", "2")
    assert flagged(project) == [("a.py::f", "lines changed")]


def test_an_older_anchor_of_a_decorated_definition_holds_until_confirming_widens_it(repo, project):
    body = "def f():\n    pass\n"
    repo.write_events(event(1, "save", "a", files=["a.py::f"], anchors=[anchor_of("a.py::f", body, "+")]))
    repo.write("a.py", f"@retry(3)\n{body}")
    assert flagged(project) == []
    project.confirm("a")
    repo.write("a.py", f"@retry(9)\n{body}")
    assert flagged(project) == [("a.py::f", "lines changed")]


def test_lines_far_into_a_large_file_are_watched(repo, project):
    start = ("x" * 2**20 + "\n") * 9
    repo.write("big.csv", f"{start}shipped\n")
    project.save("fact", "It arrived", files=["big.csv:10"])
    assert flagged(project) == []
    repo.write("big.csv", f"{start}lost\n")
    assert flagged(project) == [("big.csv:10", "lines changed")]
