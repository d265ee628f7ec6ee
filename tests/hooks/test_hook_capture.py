"""What hooks write down by themselves."""

import os
import time

import pytest
from agent import Agent
from helpers import fake_key, titles

import memreplay
from memreplay.shell import effects, parse


@pytest.fixture
def agent(repo):
    return Agent(repo)


def checks_in(command, passed, cwd):
    return effects.checks_in(parse.steps(command), passed, cwd)


def commands(project):
    return [tuple(row) for row in project.query("SELECT command, scope, exit_code FROM commands ORDER BY 1").rows]


def turn(agent, command):
    agent.run(command)
    agent.stop()


def summaries(project):
    return project.memories(types=["task_summary"])


@pytest.mark.parametrize(
    "command",
    [
        *("pytest", "uv run pytest -q tests/", "python3 -m pytest -k 'a or b'", ".venv/bin/mypy .", "CI=1 npm test"),
        *("npm run test:unit", "pnpm --filter web build", "yarn tsc --noEmit", "cargo clippy", "go test ./...", "make"),
        *("make -C docs check", "./gradlew clean build", "ruff check .", "ruff format --check", "bundle exec rspec"),
        *("source .venv/bin/activate && pytest", "python -m unittest", "pytest -k 'a|b;c'", "python manage.py test"),
    ],
)
def test_a_check_is_recognised(command):
    assert checks_in(command, True, "/p") == checks_in(f"{command} 2>&1", False, "/p") == [(command, "/p")]


@pytest.mark.parametrize(
    "command",
    [
        *("pytest | tail", "pytest; echo", "pytest || true", "pytest &", "pytest\ntrue", "! pytest", "pytest $(ls)"),
        *("echo pytest", "cat tests/test_a.py", "pip install pytest", "npm install jest", "git checkout test"),
        *("pytest --version", "pytest --collect-only", "make -n test", "make deploy", "ruff format .", "test -f x"),
        *("git stash && pytest", "npm run dev", "pytest 'open", "true # pytest", "pytest |& cat", "cd .. && pytest"),
        *("make test deploy", "make build-and-push", "(pytest)", "pytest > out", "pytest < in"),
    ],
)
def test_other_commands_prove_nothing(command):
    assert checks_in(command, True, "/p") == []


def test_success_proves_each_step_and_failure_none_of_several():
    assert checks_in("mypy && pytest && git commit", True, "/p") == [("mypy", "/p"), ("pytest", "/p")]
    assert checks_in("mypy && pytest", False, "/p") == []


@pytest.mark.parametrize("reported", [".", "web"])
def test_a_command_keeps_its_folder_whenever_the_client_reports_it(repo, project, reported):
    repo.write("web/a.js", "")
    turn(Agent(repo, cwd=str(repo.path / reported)), "cd web && npm test")
    assert [(memory.title, memory.folder) for memory in project.memories()] == [("npm test", "web")]


@pytest.mark.parametrize("mark", [{"backgroundTaskId": "b1"}, {"timedOutAfterMs": 9}, {"exitMeaning": "no_match"}])
def test_a_run_that_has_not_ended_well_is_not_recorded(project, agent, mark):
    agent.run("pytest", **mark)
    agent.fail("mypy")
    agent.stop()
    assert project.log() == []


def test_a_command_that_passes_in_many_sessions_stays_private(repo, project):
    for session in "abc":
        turn(Agent(repo, session), "pytest")
    assert commands(project) == [("pytest", "local", 0)]
    assert repo.git("status", "--porcelain") == ""


def test_a_shared_command_that_fails_is_marked_in_this_clone_only(repo, project, agent):
    project.save("command", "pytest")
    repo.commit()
    agent.fail("pytest", code=2)
    agent.stop()
    assert commands(project) == [("pytest", "project", 2)]
    assert titles(project.memories()) == ["pytest"]
    turn(agent, "pytest")
    assert commands(project) == [("pytest", "project", 0)]
    assert repo.git("status", "--porcelain") == ""


def test_many_runs_add_few_events_and_the_last_outcome_stands(repo, project, agent):
    for _ in range(50):
        agent.run("pytest")
        agent.fail("pytest")
    agent.run("pytest")
    agent.run("mypy")
    agent.stop()
    assert commands(project) == [("mypy", "local", 0), ("pytest", "local", 0)]
    assert len(project.log(limit=0)) == 4
    turn(Agent(repo, "two"), "pytest")
    before = project.log(limit=0)
    for session in "abc":
        turn(Agent(repo, session), "pytest")
    assert project.log(limit=0) == before


def test_the_commands_of_a_turn_that_never_ended_are_recorded_when_any_other_does(repo, project, agent):
    agent.run("mypy")
    agent.run("pytest")
    later = Agent(repo, "two")
    later.fail("pytest")
    later.stop()
    assert commands(project) == [("mypy", "local", 0), ("pytest", "local", 1)]
    assert {memory.source.session for memory in project.memories()} == {"one"}
    agent.stop()
    assert commands(project) == [("mypy", "local", 0), ("pytest", "local", 1)]


def test_a_deleted_command_is_not_recorded_again(repo, project, agent):
    turn(agent, "mypy")
    project.delete(project.memories()[0].id)
    turn(Agent(repo, "two"), "mypy")
    assert commands(project) == []


def test_a_session_that_changed_files_leaves_one_private_summary(repo, project, agent):
    agent.prompt("Fix the login redirect\nPASTED-LOG")
    agent.edit("src/login.py")
    agent.run("pytest")
    agent.fire("PreCompact")
    assert len(summaries(project)) == 1
    agent.edit("src/urls.py")
    agent.stop("It redirects now.\n```\nRAW-OUTPUT\n```")
    [summary] = summaries(project)
    assert (summary.scope, summary.task, summary.outcome) == ("local", "Fix the login redirect", "It redirects now.")
    assert (summary.files_changed, summary.commands_run) == (["src/login.py", "src/urls.py"], ["pytest"])
    assert summary.confidence < 0.5
    assert repo.log_files() == []
    assert "It redirects now." in Agent(repo, "two").start()
    project.share(summary.id)
    assert [each.scope for each in summaries(project)] == ["project"]


def test_files_changed_by_the_shell_count(repo, project, agent):
    os.utime(repo.write("older.py", ""), (0, 0))
    agent.run("sed -i s/a/b/ app.py")
    os.utime(repo.write("app.py", "b"), (time.time() + 1,) * 2)
    assert agent.stop() == ""
    assert summaries(project)[0].files_changed == ["app.py"]


def test_a_session_that_changed_nothing_is_left_alone(project, agent):
    agent.prompt("explain the login code")
    agent.read("login.py")
    assert agent.stop() == ""
    assert project.log() == []


def test_the_agents_own_summary_replaces_the_kept_one(repo, project, agent):
    agent.edit("a.py")
    agent.stop()
    repo.open(caller=memreplay.Caller("mcp", session="one")).save("task_summary", "Its own")
    agent.stop(active=True)
    assert titles(summaries(project)) == ["Its own"]


@pytest.mark.parametrize(
    ("switch", "expected"),
    [("capture_commands", (0, 1)), ("capture_summaries", (1, 0)), ("share_commands", (1, 1))],
)
def test_each_kind_of_capture_has_a_switch_and_a_retired_one_is_no_fault(repo, project, agent, switch, expected):
    repo.write(".mem/config.toml", f"{switch} = false")
    agent.run("pytest")
    agent.edit("a.py")
    assert agent.stop() == ""
    assert (len(commands(project)), len(summaries(project))) == expected
    assert repo.mem("list").err == ""


def test_no_secret_and_no_output_reaches_any_file(repo, project, agent):
    key = fake_key()
    agent.prompt(f"Deploy with {key}")
    agent.run(f"GH_TOKEN={key} pytest")
    agent.fail("deploy", f"bad token {key}")
    agent.edit(f"{key}.txt")
    agent.edit("a.py")
    agent.stop(f"I used {key}.")
    assert "Deploy with" in summaries(project)[0].task
    contents = b"".join(path.read_bytes() for path in repo.path.rglob("*") if path.is_file())
    assert key.encode() not in contents
    assert b"RAW-OUTPUT" not in contents
