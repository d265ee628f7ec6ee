"""Hooks say when something is worth saving, and keep a record of what came of their warnings."""

import pytest
from agent import Agent

from memreplay.store import places, uses


def test_a_correction_draws_one_line_and_writes_nothing(repo, project, monkeypatch):
    agent = Agent(repo)
    said = agent.prompt("no, never do that, I've told you before")
    assert "save_memory" in said and "\n" not in said
    assert agent.prompt("no, the other file") == agent.stop() == ""
    assert project.count() == 0
    monkeypatch.setenv("MEM_ASK_TO_SAVE", "false")
    assert agent.prompt("from now on use tabs") == ""


@pytest.mark.parametrize(
    ("failing", "other"), [("npm run test:unit", "npm run test:e2e"), ("uv run tox -e py", "uv run tox -e style")]
)
def test_another_check_of_the_same_runner_is_not_the_one_that_failed(repo, failing, other):
    agent = Agent(repo)
    agent.fail(failing, "1 failed")
    agent.fail(failing, "2 failed")
    assert agent.run(other) == ""
    assert "after failing 2 times" in agent.run(failing)


def test_a_check_that_passes_after_real_effort_draws_one_line(repo):
    agent = Agent(repo)
    agent.fail("pytest -q", "1 failed")
    assert agent.run("pytest -q") == ""
    agent.fail("uv run pytest -q", "1 failed")
    agent.run("pytest tests/a.py | tail", stdout="FAILED tests/a.py")
    assert agent.run("ls") == ""
    assert "after failing 2 times" in agent.run("pytest -x | tail", stdout="3 passed")
    assert agent.run("pytest") == ""


def test_a_nearly_empty_memory_has_seeding_offered_once_in_a_clone(repo, project, tmp_path):
    assert "mem seed" not in Agent(repo, agent_id="a").fire("SubagentStart")
    assert "mem seed" in Agent(repo).start()
    assert "mem seed" not in Agent(repo, "two").start()
    for number in range(5):
        project.save("fact", f"Fact {number}")
    repo.commit()
    assert "mem seed" not in Agent(repo.clone(tmp_path / "clone")).start()


def test_the_record_says_what_was_shown_and_what_came_of_a_hold(repo, project):
    project.save("constraint", "Never run `make seed`", why="It wipes the data")
    for session, repeats in (("a", True), ("b", False)):
        agent = Agent(repo, session)
        agent.start()
        assert agent.held("make seed")
        agent.held("make seed V=1" if repeats else "make test")
        agent.stop()
    found = [(use.session, use.route, use.form) for use in uses.read(places.find(repo.path))]
    assert found == [
        *[("a", "start", "title"), ("a", "call", "held"), ("a", "call", "repeated")],
        *[("b", "start", "title"), ("b", "call", "held"), ("b", "call", "changed")],
    ]


def test_a_warning_that_is_always_overridden_stops_holding_until_it_is_edited(repo, project):
    id = project.save("constraint", "Never run `make seed`").id
    for session in "abc":
        assert [bool(Agent(repo, session).held("make seed")) for _ in range(2)] == [True, False]
    assert "Never run" in Agent(repo, "d").fire("PreToolUse", tool_name="Bash", tool_input={"command": "make seed"})
    project.update(id, why="Really")
    assert Agent(repo, "e").held("make seed")
