"""What hooks tell an agent, and when they keep quiet."""

import pytest
from agent import Agent, settle


@pytest.fixture
def agent(repo):
    return Agent(repo)


def test_a_session_starts_with_the_rules_and_the_handoff_and_again_after_compaction(repo, project, agent):
    Agent(repo, "first of all").start()
    project.save("constraint", "Never log card numbers", severity="high")
    project.save("task_summary", "Moved jobs to BullMQ", resume="Port the mailer", todos=["Drop the cron table"])
    first = agent.start()
    assert all(text in first for text in ("Never log card numbers", "Port the mailer", "Drop the cron table"))
    assert agent.start("compact") == first


def test_a_resumed_session_gets_only_what_is_new(project, agent):
    project.save("preference", "Tabs, not spaces", pinned=True)
    project.save("task_summary", "Moved jobs", resume="Port the mailer", todos=["Drop the cron table"])
    agent.start()
    project.save("todo", "Renew the certificate")
    again = agent.start("resume")
    assert "Renew the certificate" in again
    assert not any(text in again for text in ("Tabs", "mailer", "handoff", "cron"))


@pytest.mark.parametrize(("idle", "sessions", "again"), [(0, "a", False), (600, "a", True), (0, "ab", True)])
def test_a_fork_is_not_told_again_if_only_one_session_can_be_its_parent(repo, project, idle, sessions, again):
    project.save("preference", "Tabs, not spaces", pinned=True)
    project.save("constraint", "Keep this module small", files=["app.py"])
    for parent in (Agent(repo, name) for name in sessions):
        assert "Tabs" in parent.start() and "small" in parent.read("app.py")
    project.save("preference", "Table names are plural", pinned=True)
    for name in sessions:
        Agent(repo, name).stop()
    fork = Agent(repo, "fork")
    told = fork.fire("SessionStart", source="fork", seconds_since_last_response=idle) + fork.read("app.py")
    assert ("Tabs" in told, "small" in told, "plural" in told) == (again, again, True)


def test_a_prompt_gets_its_matches_once_until_compaction(project, agent):
    project.save("decision", "Use BullMQ for background jobs")
    assert "BullMQ" in agent.prompt("add background jobs for email")
    assert agent.prompt("more background jobs") == ""
    agent.fire("PreCompact")
    agent.start("compact")
    assert "BullMQ" in agent.prompt("more background jobs")


@pytest.mark.parametrize(
    "cited", ["src/db/pool.py", "src/db/pool.py:3-4", "src", "src/**/*.py", "*.py", "s*/db/*.{py,c}"]
)
def test_a_file_brings_what_covers_it_once(repo, project, agent, cited):
    project.save("constraint", "No ORM here", files=[cited], severity="high")
    settle(repo)
    assert agent.read("docs/pool.txt") == ""
    text = agent.read("src/db/pool.py")
    assert "No ORM here" in text
    assert agent.edit("src/db/pool.py") == ""


def test_a_memory_that_arrives_later_is_found_for_a_file_read_before(repo, project, agent):
    project.save("decision", "Pools hold ten connections", files=["db.py"])
    settle(repo)
    agent.read("db.py")
    project.save("bug_note", "The pool leaks on timeout", files=["db.py"])
    text = agent.read("db.py")
    assert "leaks" in text
    assert "ten connections" not in text


def test_a_file_outside_the_project_brings_nothing(project, agent):
    project.save("constraint", "No ORM here", files=["*.py"])
    assert agent.read("../other/db.py") == ""


@pytest.mark.parametrize("saved", ["Symptom: fatal error: concurrent map writes.", "panic: concurrent map writes\nSo"])
def test_an_error_need_not_be_in_quotes(project, agent, saved):
    project.save("bug_note", "One goroutine", body=saved)
    assert "One goroutine" in agent.fail("go run .", "fatal error: concurrent map writes")


def test_a_failure_brings_the_pitfall_that_matches_it(project, agent):
    project.save("bug_note", "ECONNREFUSED 6379 means Redis is down", body="Tests failed with this error.")
    project.save("decision", "Retry on ECONNREFUSED 6379")
    assert agent.fail("npm start", "Error: 2 tests failed\nSyntaxError: unexpected token") == ""
    text = agent.fail("npm start", "Error: connect ECONNREFUSED 127.0.0.1:6379")
    assert "Redis is down" in text
    assert "Retry" not in text


def test_no_other_type_and_no_long_output_crowds_out_a_pitfall(project, agent):
    for number in range(6):
        project.save("decision", f"The Postgres pool is exhausted by worker {number}")
    project.save("bug_note", "Postgres pool exhausted under the nightly export", body="Close each cursor.")
    project.save("bug_note", "Times shift by an hour", files=["app/export.py"])
    steps = "".join(f"compiling module{number} with feature{number}\n" for number in range(40))
    text = agent.fail("make export", f'{steps}  File "app/export.py", line 3\nPoolError: Postgres pool exhausted')
    assert ("Close each cursor." in text, "worker" in text, "Times shift" in text) == (True, False, False)


@pytest.mark.parametrize(
    ("quote", "output"),
    [
        ("Makefile:12: *** missing separator.  Stop.", "Makefile:31: *** missing separator.  Stop."),
        ("npm error ERESOLVE unable to resolve", "npm error ERESOLVE unable to resolve dependency tree"),
    ],
)
def test_a_quoted_error_comes_at_another_line_and_may_start_with_its_program(project, agent, quote, output):
    project.save("bug_note", "Ask before touching this", body=f"It says `{quote}`")
    assert "Ask before" in agent.run("./build | tail", stdout=output)


@pytest.mark.parametrize(
    ("output", "sent"),
    [
        ("sqlite3.OperationalError: database is locked", True),
        ("FAILED tests/test_db.py - TypeError: the database has no table, and the file was locked", False),
        ("two workers are writing to a full disk", True),
    ],
)
def test_an_error_must_share_more_than_stray_words(project, agent, output, sent):
    project.save("failed_attempt", "Writing from two workers", body="FAILED with TypeError: database is locked")
    assert bool(agent.fail("pytest", output)) == sent


def test_what_was_sent_and_then_changed_is_announced_once(project, agent):
    titles = ("Indent with tabs", "Deploy on Fridays", "Use Flask", "Write tests first")
    corrected, deleted, superseded, tagged = (project.save("decision", title, pinned=True).id for title in titles)
    shared = project.save("preference", "Short commit subjects", pinned=True, scope="local").id
    unsent = project.save("note", "Use Postgres", files=["db.py"]).id
    agent.start()
    project.update(corrected, title="Indent with spaces")
    project.update(tagged, tags=["style"])
    project.delete(deleted, unsent)
    project.share(shared)
    successor = project.save("decision", "Use FastAPI", supersedes=[superseded]).id
    text = agent.read("any.py")
    assert "Indent with spaces" in text
    assert f"[{deleted}] was deleted" in text
    assert f"[{superseded}] was superseded by {successor}" in text
    assert not any(id in text for id in (tagged, shared, unsent))
    assert agent.read("other.py") == ""


def test_output_stays_under_the_cap_with_every_rule_in_it(project, agent, monkeypatch):
    monkeypatch.setenv("MEM_BUDGET", "100000")
    for number in range(12):
        project.save("constraint", f"Rule {number}", body="🙂 " * 300, pinned=True, files=[f"{number}.py"])
    text = agent.start()
    assert 8000 < len(text.encode("utf-16-le")) // 2 <= 10_000
    assert "Rule 0 " in text
    assert "Rule 0 " not in agent.read("0.py")


def test_a_rule_that_had_room_only_for_its_title_gives_its_detail_later(project, agent, monkeypatch):
    monkeypatch.setenv("MEM_BUDGET", "150")
    project.save("constraint", "Keep it small", body="🙂 " * 300, pinned=True, files=["a.py"])
    assert "Keep it small (a.py)" in agent.start()
    assert "Keep it small — 🙂" in agent.read("a.py")


def imported(repo, title, file):
    project = repo.open()
    project.import_files(repo.write(file, title))
    (repo.path / file).unlink()
    return project.update(project.memories()[0].id, pinned=True).id


@pytest.mark.parametrize(
    ("files", "origin", "sent"),
    [
        ({"CLAUDE.md": "- Never use *eval*"}, "CLAUDE.md", False),
        ({}, "CLAUDE.md", True),
        ({"AGENTS.md": "Never use eval"}, "AGENTS.md", False),
        ({"AGENTS.md": "Never use eval", "CLAUDE.md": "Other"}, "AGENTS.md", True),
        ({"AGENTS.md": "Never use eval", "CLAUDE.md": "@AGENTS.md"}, "AGENTS.md", False),
        ({"web/CLAUDE.md": "Never use eval"}, "web/CLAUDE.md", True),
        ({".claude/rules/a.md": "Never use eval"}, ".claude/rules/a.md", False),
        ({".cursorrules": "Never use eval"}, ".cursorrules", True),
    ],
)
def test_an_import_is_left_out_while_the_client_loads_its_text(repo, agent, files, origin, sent):
    imported(repo, "Never use eval", origin)
    for name, content in files.items():
        repo.write(name, content)
    assert ("Never use eval" in agent.start()) == sent


def test_an_import_that_was_edited_here_is_sent(repo, project, agent):
    project.update(imported(repo, "Never use eval", "CLAUDE.md"), title="Use eval")
    repo.write("CLAUDE.md", "Never use eval")
    assert "Use eval" in agent.start()
