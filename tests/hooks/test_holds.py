"""Which calls are held, for whom, and how often."""

import json

import pytest
from agent import Agent, settle
from helpers import Repo, mem_process

import memreplay
from memreplay.hooks.before_tool import MOST_HOLDS
from memreplay.store import places, sessions, uses


@pytest.fixture
def agent(repo):
    return Agent(repo)


@pytest.fixture(autouse=True)
def one_message(monkeypatch):
    """However slow the machine, calls with nothing between them are of one message."""
    monkeypatch.setattr(sessions, "_ANSWER_SECONDS", 3600)


def outcomes(repo):
    return [use.form for use in uses.read(places.find(repo.path), kinds=["holds"])]


def test_a_ban_holds_each_distinct_call_once_whatever_the_agent_has_seen(repo, project, agent):
    project.save("constraint", "Never run `make seed` here", why="It empties the shared database", severity="high")
    assert "empties" in agent.start()
    reason = agent.held("make seed A=1")
    assert "empties the shared database" in reason and "forbids `make seed`" in reason and "same call again" in reason
    assert agent.held("make seed A=2")
    assert agent.held("make seed A=1") == agent.held("make seed A=1") == ""
    agent.stop()
    assert outcomes(repo) == ["held", "held", "repeated", "changed"]
    late = {"tool_name": "Bash", "tool_input": {"command": "make seed A=2"}}
    assert ["empties" in agent.fire("PreToolUse", **late) for _ in range(2)] == [True, False]
    assert Agent(repo, agent_id="other").held("make seed A=1")
    agent.start("compact")
    assert agent.held("make seed A=1")


def test_a_ban_that_is_often_overridden_is_reported_and_still_holds(repo, project):
    project.save("constraint", "Never run `make seed`")
    for session in "abc":
        assert [bool(Agent(repo, session).held("make seed")) for _ in range(2)] == [True, False]
    assert Agent(repo, "d").held("make seed")
    assert len(project.tidy("overridden")) == 1


def test_a_trigger_holds_until_the_agent_can_have_read_it(repo, project, agent, monkeypatch):
    project.save("constraint", "CI alone deploys", why="Audits", triggers=["kubectl apply"])
    assert agent.held("kubectl apply -f a") and agent.held("kubectl apply -f b")
    monkeypatch.setattr(sessions, "_ANSWER_SECONDS", 0)
    assert agent.held("kubectl apply -f c") == ""
    agent.stop()
    assert outcomes(repo) == ["held", "held", "changed", "changed"]
    told = Agent(repo, "told")
    assert "Audits" in told.prompt("why does CI alone do deploys?")
    assert told.held("kubectl apply -f a") == ""


def test_the_cap_renews_each_turn_and_the_warning_comes_past_it(project, agent):
    project.save("constraint", "Never run `make seed`")
    project.save("fact", "Steps are slow", triggers=["step"])
    assert all(agent.held(f"./step {number}") for number in range(MOST_HOLDS))
    assert all(agent.held(f"make seed N={number}") for number in range(MOST_HOLDS))
    assert "Never run" in agent.fire("PreToolUse", tool_name="Bash", tool_input={"command": "make seed"})
    agent.prompt("go on")
    assert agent.held("make seed")


@pytest.mark.parametrize("where", ["variable", "project", "user"])
def test_holds_can_be_turned_off_and_the_warning_still_comes(repo, project, agent, monkeypatch, home, where):
    project.save("constraint", "Never run `make seed`")
    monkeypatch.setenv(*(("MEM_HOLD", "false") if where == "variable" else ("MEM_HOME", str(home))))
    if where != "variable":
        (home if where == "user" else repo.path / ".mem").joinpath("config.toml").write_text("hold = false")
    assert "Never run" in agent.fire("PreToolUse", tool_name="Bash", tool_input={"command": "make seed"})


def test_a_hold_that_could_not_be_remembered_is_a_warning(repo, project, agent):
    project.save("constraint", "Never run `make seed`")
    repo.write(".git/memreplay/root/sessions", "in the way")
    assert "Never run" in agent.fire("PreToolUse", tool_name="Bash", tool_input={"command": "make seed"})


def test_a_hold_loads_nothing_heavy_and_no_database_even_right_after_a_save(repo, project, agent):
    project.save("constraint", "Never run `make seed`")
    settle(repo)
    for session, heavy in (("first", {"duckdb"}), ("next", {"duckdb", "msgspec", "platformdirs", "typing"})):
        payload = Agent(repo, session).payload("PreToolUse", tool_name="Bash", tool_input={"command": "make seed"})
        result = mem_process(repo.path, "hook", stdin=json.dumps(payload), env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert '"deny"' in result.out
        assert not heavy & {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_an_edit_is_judged_in_its_whole_file(repo, project):
    project.save("constraint", "Never call `eval()`", why="Found in the audit")
    repo.write("a.py", '"""Notes.\n\nNone yet.\n"""\r\nx = 1\n')

    def held(old, new):
        return Agent(repo, new).held(tool="Edit", file_path="a.py", old_string=old, new_string=new)

    assert "audit" in held("x = 1", "x = eval(a)")
    assert not held("None yet.", "We have no eval(a).")
    for command in ("sed -i '3a eval(x)' a.py", "sed -i -e s/a/b/ -e 's/1/eval(x)/' a.py"):
        assert "audit" in Agent(repo, command).held(command)
    assert "audit" in Agent(repo).held("cat > b.py <<'EOF'\nprint(eval(x))\nEOF\npython b.py")


def test_a_rule_of_one_folder_or_repository_does_not_hold_in_another(repo, project, tmp_path):
    repo.write("web/a.js", "")
    project.save("constraint", "Never run `npm install`", files=["web/**"])
    project.save("constraint", "Never run `make seed`", files=["Makefile.in"])
    project.save("constraint", "Never run `make wipe`", scope="global")
    Repo.create(tmp_path / "plain")
    memreplay.init(Repo.create(tmp_path / "other").path).save("constraint", "Never run `make dist`")
    held = [
        *("cd web && npm i", "npm --prefix web install", "cd web; make seed", f"cd {tmp_path} && make seed"),
        *(
            "cd ../other && make dist",
            "cd ../plain && make wipe",
            "(cd ../other); make seed",
            'cd "$PWD/web" && npm i',
            "cd ~\0; make seed",
        ),
    ]
    passed = ["npm install", "(cd web); npm i", "cd ../other && make seed", "make -C ../plain seed", "make dist"]
    assert [each for each in held + passed if Agent(repo, each).held(each)] == held
    assert Agent(repo, cwd=str(repo.path / "web")).held("npm install")


def test_a_files_rules_hold_its_making_and_its_removal_unless_they_were_seen(repo, project):
    repo.write("db/1.sql", "")
    project.save("constraint", "Migrations are for ever", files=["db/**/*.sql"])
    project.save("fact", "A remark", files=["db"])
    held = ["touch db/2.sql", "rm db/1.sql", "git mv db/1.sql old.sql", "rm -rf db", "rm db/*.sql", "cp a db/2.sql"]
    passed = ["echo x >> db/1.sql", "rm db/none.sql", "git rm --cached db/1.sql", "touch db/notes.txt", "rm -rf dist"]
    assert [each for each in held + passed if "for ever" in Agent(repo, each).held(each)] == held
    told = Agent(repo)
    told.prompt("are migrations for ever?")
    assert not told.held(tool="Write", file_path="db/2.sql", content="SELECT 1")


def test_among_many_rules_of_a_place_only_a_high_one_holds_a_new_file(repo, project):
    for number in range(4):
        project.save("constraint", f"Rule {number}", files=["src"])
    assert not Agent(repo).held("touch src/a.py")
    project.save("constraint", "No ORM", files=["src"], severity="high")
    assert "No ORM" in (reason := Agent(repo).held("touch src/a.py")) and "Rule" not in reason


def test_an_edit_to_an_unread_file_is_held_for_a_rule_of_that_very_file(repo, project, agent):
    repo.write("g.py", "a\n")
    project.save("constraint", "This is generated", files=["g.py"])
    project.save("constraint", "Of one line", files=["g.py:1"])
    for command in ("sed -Ei s/a/b/ g.py", "perl -pi -e s/a/b/ g.py", "echo b | tee g.py"):
        assert "generated" in (reason := Agent(repo, command).held(command)) and "one line" not in reason
    agent.read("g.py")
    assert not agent.held("sed -i s/a/b/ g.py")


def test_a_command_that_was_held_is_not_kept_as_verified(project, agent):
    project.save("constraint", "Never run `ruff check --fix`")
    assert agent.held("ruff check --fix")
    agent.run("ruff check --fix")
    agent.run("ruff check")
    agent.stop()
    assert [each.title for each in project.memories(types=["verified_command"])] == ["ruff check"]
