"""What `mem tidy` finds, and that each finding's command settles it."""

import shlex

import pytest
from fastmcp import Client
from helpers import event, titles

import memreplay
from mcp_server.server import build
from memreplay.store import uses


@pytest.fixture
def untidy(repo, project):
    """A project with one finding of each kind."""
    repo.write("a.py", "one = 1\ntwo = 2\n")
    repo.write("gone.py", "three = 3\n")
    repo.write(".mem/config.toml", "budget = 200\n")
    repo.write_events(
        event(1, "save", "a", type="constraint", title="Always rebase before merging", triggers=["git merge"]),
        event(2, "save", "b", type="constraint", title="Never rebase before merging", triggers=["git merge"]),
        event(3, "save", "c", type="project_fact", title="Jobs run on the BullMQ queue"),
        event(4, "save", "d", type="project_fact", title="The jobs all run on a BullMQ queue"),
        event(5, "save", "e", type="todo", title="Renew the certificate"),
        event(6, "save", "f", type="project_fact", title="Nobody asks about this"),
        event(7, "save", "g", type="preference", title="Words " * 40, pinned=True, triggers=["wc"]),
    )
    project.save("fact", "The first line counts", files=["a.py:1"])
    project.save("fact", "Three is defined apart", files=["gone.py", "a.py"])
    warning = project.get(project.save("attempt", "Wiping fails", triggers=["wipe"]).id)
    repo.write("a.py", "one = 100\ntwo = 2\n")
    (repo.path / "gone.py").unlink()
    shown = [(memory.id, "start", "title", "", "", "") for memory in project.memories() if memory.id != "f" * 10]
    project.save("constraint", "CI alone deploys", forbids=["command:kubectl apply"])  # never shown, and working
    for session in map(str, range(30)):
        uses.note(project.store.places, session, "claude", shown)
        held = [(warning.id, "call", form, warning.version, "wipe", "") for form in ("held", "repeated")]
        uses.note(project.store.places, session, "claude", held)
    return repo.open()


def test_each_kind_is_found_in_order_and_its_command_settles_it(repo, untidy):
    files = repo.log_files()
    found = untidy.tidy()
    assert [(each.kind, each.memories[-1].title[:12]) for each in found] == [
        ("contradiction", "Never rebase"),
        ("duplicate", "The jobs all"),
        ("stale", "The first li"),
        ("dead_citation", "Three is def"),
        ("over_budget", "Words Words "),
        ("untouched", "Renew the ce"),
        ("overridden", "Wiping fails"),
        ("never_shown", "Nobody asks "),
    ]
    printed = repo.mem("tidy").out
    assert repo.log_files() == files
    for each in found:
        assert f"{each.command}  # finding {each.id}" in printed
        assert repo.mem(*shlex.split(each.command)[1:]).code == 0
    assert untidy.tidy() == []
    assert untidy.search("three")[0].files == ["a.py"]


def test_a_rule_that_nothing_brings_is_listed_until_it_has_a_route(project):
    guessed = project.save("constraint", "Use `pnpm`, not `npm`").id
    project.save("constraint", "Never run `yarn`")
    project.save("bug_note", "Redis is down", body="It prints `connection refused on 6379`.")
    assert [each.subject.id for each in project.tidy("unrouted")] == [guessed]
    project.update(guessed, forbids=["command: npm"])
    assert project.tidy("unrouted") == []


def test_a_dismissal_lasts_until_a_memory_changes_or_it_is_taken_back(repo, project):
    old = project.save("decision", "Always rebase").id
    project.save("decision", "Never rebase")
    [finding] = project.tidy()
    assert repo.mem("tidy", "--dismiss", finding.id[:6]).code == 0
    project.save("fact", "Something else")
    project.replay()
    assert (project.tidy(), project.tidy(dismissed=True)) == ([], [finding])
    assert repo.mem("tidy", "--reopen", finding.id).code == 0
    assert project.tidy("contradiction") == [finding]
    project.dismiss_findings(finding.id)
    project.update(old, why="It keeps history straight")
    assert len(project.tidy()) == 1
    with pytest.raises(memreplay.NotFoundError):
        project.dismiss_findings(finding.id)
    with pytest.raises(memreplay.InvalidInputError, match="Did you mean duplicate"):
        project.tidy("duplicates")


def test_siblings_are_not_duplicates(repo, project):
    steps = "It boots a server, seeds the database, signs a user in, places an order, pays and checks the ledger."
    siblings = [
        *({"title": f"Never push straight to the protected {name} branch"} for name in ("main", "release")),
        {"title": "Scenario 18 needs a broker", "body": steps},
        {"title": "Scenario 19 is flaky on slow disks", "body": steps},
        {"title": "ReadTimeout is checked at load", "body": steps.replace("order", "bid")},
        {"title": "SetupTimeout has an upper bound", "body": steps.replace("order", "bid")},
        *({"title": f"pytest -q tests/unit {flag}", "type": "verified_command"} for flag in ("", "-x")),
    ]
    repo.write_events(*(event(n, "save", str(n), **fields) for n, fields in enumerate(siblings, start=1)))
    assert [titles(each.memories) for each in project.tidy("duplicate")] == []


def test_imported_passages_are_not_paired_for_their_heading_or_their_file(repo, project):
    heading = "## Building the booking pages for island crossings, with every harbour's timetable and fares\n"
    repo.write("AGENTS.md", f"{heading}- Use tabs\n- Run `make web`\n- Run `make web` first\n- Show the tax\n")
    repo.write("CLAUDE.md", f"{heading}- Use cents\n- Show all the tax\n")
    project.import_files(repo.path)
    [finding] = project.tidy("contradiction", "duplicate")
    assert all(memory.title.endswith("the tax") for memory in finding.memories)


def test_many_copies_give_findings_in_proportion(repo, project):
    body = "The nightly export locks the orders table, so deploys wait until it has finished writing its archive."
    repo.write_events(*(event(n, "save", f"{n:010}", title="Export lock", body=body) for n in range(1, 101)))
    assert 50 <= len(project.tidy("duplicate")) <= 100


def test_a_private_copy_gives_way_and_a_project_may_differ_from_the_user(project):
    project.save("decision", "Always rebase", scope="global")
    project.save("decision", "Never rebase")
    assert project.tidy() == []
    project.save("fact", "Jobs run on the BullMQ queue")
    private = project.save("fact", "The jobs run on a BullMQ queue", scope="local").id
    assert [each.command for each in project.tidy()] == [f"mem delete {private}"]


def test_a_path_that_never_existed_is_dropped_and_a_lost_script_takes_its_command(repo, project):
    script = repo.write("scripts/lint.sh", "true\n")
    command = project.save("command", "bash scripts/lint.sh").id
    slip = project.save("fact", "Totals are rounded", files=["src/it's a slip.py"]).id
    script.unlink()
    commands = {each.command for each in project.tidy("dead_citation")}
    assert commands == {f"mem delete {command}", f"mem update {slip} --file="}
    assert repo.mem("update", slip, "--file=").code == 0 and project.get(slip).files == []


def settle(repo):
    for finding in repo.open().tidy():
        assert repo.mem(*shlex.split(finding.command)[1:]).code == 0
    assert repo.open().tidy() == []


@pytest.fixture
def move(repo):
    """Return a function that moves the project's files, in two commits and a staged change, and edits one."""
    for name in ("src/db/pool.py", "src/gone.py", "scripts/test.sh"):
        repo.write(name, "".join(f"def {name[-7:-3]}{n}(): pass\n" for n in range(20)))

    def move():
        repo.commit()
        repo.git("mv", "src/db", "src/store")
        repo.git("rm", "src/gone.py")
        repo.commit()
        repo.git("mv", "src", "pkg")
        repo.commit()
        repo.git("mv", "scripts", "tools")
        repo.write("pkg/store/pool.py", "import os\n" + (repo.path / "pkg/store/pool.py").read_text())

    return move


def test_renamed_files_folders_and_globs_are_cited_anew(repo, project, move):
    ends = ["", "/*.py", "/pool.py", "/pool.py:3-4", "/pool.py::pool7"]
    ids = [project.save("fact", f"Case {n}", files=[f"src/db{end}"]).id for n, end in enumerate(ends)]
    move()
    assert {each.command for each in repo.open().tidy()} == {f"mem confirm {id}" for id in ids}
    settle(repo)
    assert [project.get(id).files for id in ids] == [[f"pkg/store{end}"] for end in ends]


def test_lines_cited_under_a_new_name_are_still_the_same_lines(repo, project, move):
    id = project.save("fact", "The third counts", files=["src/db/pool.py:3", "src/gone.py"]).id
    move()
    settle(repo)
    assert project.get(id).files == ["pkg/store/pool.py:3"]
    repo.write("pkg/store/pool.py", (repo.path / "pkg/store/pool.py").read_text().replace("pool2", "other"))
    assert [each.change for each in project.show(id).stale] == ["lines changed"]


def test_lines_that_changed_in_a_renamed_file_are_one_finding(repo, project, move):
    project.save("fact", "The third counts", files=["src/db/pool.py:3"])
    move()
    repo.write("pkg/store/pool.py", (repo.path / "pkg/store/pool.py").read_text().replace("pool2", "other"))
    assert [each.kind for each in repo.open().tidy()] == ["stale"]


def test_a_command_whose_script_moved_is_told_where(project, move):
    id = project.save("command", "./scripts/test.sh -q").id
    move()
    [finding] = project.tidy()
    assert ("scripts/test.sh is now tools/test.sh" in finding.reason, finding.command) == (True, f"mem edit {id}")


def test_a_todo_repeats_no_fact_and_a_rule_outlasts_a_remark(repo, project):
    repo.write_events(
        event(1, "save", "a", type="constraint", title="Jobs run on the BullMQ queue"),
        event(2, "save", "b", type="project_fact", title="The jobs all run on a BullMQ queue"),
        event(3, "save", "c", type="todo", title="Run the jobs on a BullMQ queue"),
    )
    [finding] = project.tidy("duplicate")
    assert (finding.subject.id, finding.command) == ("b" * 10, f"mem update {'b' * 10} --superseded-by {'a' * 10}")


@pytest.mark.anyio
async def test_the_prompt_hands_the_findings_to_an_agent(repo, untidy):
    async with Client(build(str(repo.path))) as client:
        [message] = (await client.get_prompt("tidy")).messages
    assert all(each.command in message.content.text for each in untidy.tidy())


@pytest.mark.parametrize(("other", "pairs"), [("git branch -d", 0), ("`git branch -d`", 0), ("`git branch -D`", 1)])
def test_rules_about_different_flags_are_not_duplicates(project, other, pairs):
    for command in ("git branch -D", other):
        project.save("constraint", f"Ask before {command}")
    assert len(project.tidy("duplicate")) == pairs
