"""A call that a memory warns of is held once, and no other is."""

import pytest
from agent import Agent

from memreplay.hooks.holding import MOST_HOLDS


@pytest.fixture
def agent(repo):
    return Agent(repo)


def test_a_command_is_held_once_and_the_reason_says_that_repeating_it_works(project, agent):
    project.save("constraint", "Never run `make seed` here", why="It empties the shared database")
    agent.start()
    reason = agent.held("cd api && make seed 2>&1 | tail")
    assert "empties the shared database" in reason and "same call again" in reason
    assert agent.held("cd api && make seed 2>&1 | tail") == agent.held("make seed") == ""
    agent.start("compact")
    assert agent.held("cd api && make seed 2>&1 | tail") == ""


WARNINGS = [
    (
        "constraint",
        "Don't use git push --force",
        ["git push -f origin x", "sudo git -C a push x --force"],
        ["git push"],
    ),
    ("preference", "Never force-push", ["git push --force-with-lease"], ["git push origin force"]),
    ("constraint", "Use `pnpm`, not `npm`", ["npm i", "CI=1 npm test"], ["pnpm i", "echo npm", "ls npm"]),
    ("constraint", "Never run `go test` without -race", ["go test ./x"], ["go test -race ./x", "go vet"]),
    ("bug_note", "`prisma migrate reset` wipes the dev data", ["npx prisma migrate reset"], ["prisma migrate dev"]),
    ("failed_attempt", "Clearing with rm -rf .cache", ["rm -fr .cache", "bash -lc 'rm -r -f .cache'"], ["rm .cache"]),
    ("constraint", "Do not pass --no-verify", ["git commit --no-verify"], ["git commit -m 'not --no-verify'"]),
    ("constraint", "Avoid `git add .`", ["git add ."], ["git add a.py", "grep 'git add .' notes"]),
    ("failed_attempt", "structsort -fix broke the layout", ["structsort -fix ./..."], ["structsort ./..."]),
    ("constraint", "/srv/dumps has the only copies", ["./fix /srv/dumps/a", "echo > /srv/dumps/a"], ["ls /srv/dumps"]),
    (
        "project_fact",
        "Never run `cap deploy` from a laptop",
        ["bundle exec cap deploy"],
        ["cap doctor", "x cap deploy"],
    ),
    ("constraint", "Never run `tools/wipe.py`", ["python tools/wipe.py"], ["cat tools/wipe.py"]),
    ("constraint", "Never run `git branch -D`", ["git branch -D x"], ["git branch -d x"]),
    ("constraint", "Avoid `git add --all`", ["git add -A", "git add --all"], ["git add -p"]),
    (
        "constraint",
        "Never run `bundle update`",
        ["sudo -u app bundle update", "docker compose run --rm web bundle update", "bash <<E\nbundle update\nE"],
        ["docker compose run web bundle install", "cat <<E\nbundle update\nE"],
    ),
    ("constraint", "Use `make test`", [], ["make test"]),
    ("constraint", "Never commit without running `make lint`", [], ["make lint"]),
    ("constraint", "Don't forget `cargo fmt`", [], ["cargo fmt"]),
    ("bug_note", "`npm test` fails when Redis is down", [], ["npm test"]),
    ("verified_command", "terraform destroy", [], ["terraform destroy"]),
]


@pytest.mark.parametrize(("type", "title", "held", "passed"), WARNINGS, ids=[each[1] for each in WARNINGS])
def test_a_warning_holds_its_command_and_advice_does_not(repo, project, type, title, held, passed):
    project.save(type, title)
    found = [each for at, each in enumerate(held + passed) if Agent(repo, f"s{at}").held(each)]
    assert found == held


def test_an_edit_is_held_for_what_it_brings_in(repo, project):
    project.save("constraint", "Never call `eval()` or datetime.utcnow", why="Found in the audit")
    project.save("preference", "Do not use moment")
    project.save("constraint", "There are no dependencies; do not add any")

    def held(session, path, old, new):
        return Agent(repo, session).held(tool="Edit", file_path=path, old_string=old, new_string=new)

    assert "audit" in held("a", "a.py", "x = 1", "x = datetime.utcnow()")
    assert "moment" in held("b", "a.js", "", "import dayjs from 'moment'")
    assert not held("c", "a.py", "x = eval(a)", "y = eval(a)")
    assert not held("c", "a.py", "", "# not eval(a), at the moment")
    assert not held("c", "a.md", "", "We have no eval(a).")
    assert not held("c", "a.py", "", "from typing import Any")
    assert not held("c", "a.js", "", "const moment = now()")
    assert "audit" in Agent(repo, "d").held("cat > a.py <<'EOF'\nprint(eval(x))\nEOF\npython a.py")


def test_a_new_file_is_held_for_the_rules_of_its_place_and_a_file_that_was_read_is_not(repo, project, agent):
    project.save("constraint", "Migrations need a down step", files=["db/**/*.sql"])
    repo.write("db/1.sql", "")
    assert not agent.held(tool="Write", file_path="db/1.sql", content="SELECT 1")
    assert "down step" in agent.held(tool="Write", file_path="db/2.sql", content="SELECT 1")
    reader = Agent(repo, "two")
    reader.read("db/1.sql")
    assert not reader.held(tool="Write", file_path="db/2.sql", content="SELECT 1")


def test_triggers_are_plain_words_in_a_command_new_code_or_output(repo, project):
    project.save("fact", "The ledger is append-only", triggers=["DELETE ledger", ".*", "("])
    assert "append-only" in Agent(repo, "a").held("psql -c 'delete from LEDGER'")
    assert "append-only" in Agent(repo, "b").held(tool="Write", file_path="a.sql", content="DELETE FROM ledger;")
    assert "append-only" in Agent(repo, "c").run("./job", stdout="will delete 3 rows of ledger")
    assert not any(map(Agent(repo, "d").held, ["./ledger delete", "./x delete ledgers", "rg 'delete ledger'", "make"]))


def test_a_rule_that_the_agent_has_in_detail_holds_nothing(project, agent):
    project.save("constraint", "Never run `make seed`", severity="high")
    agent.start()
    assert agent.held("make seed") == ""


def test_holds_are_capped_and_can_be_turned_off_and_the_warning_still_comes(repo, project, agent, monkeypatch):
    for number in range(MOST_HOLDS + 1):
        project.save("fact", f"Step {number} is slow", triggers=[f"step{number}"])
    assert all(agent.held(f"./run step{number}") for number in range(MOST_HOLDS))
    last = {"tool_name": "Bash", "tool_input": {"command": f"./run step{MOST_HOLDS}"}}
    assert "is slow" in agent.fire("PreToolUse", **last)
    monkeypatch.setenv("MEM_HOLD", "false")
    assert "is slow" in Agent(repo, "two").fire("PreToolUse", **last)


def test_an_unread_file_is_held_for_the_lines_that_are_edited(repo, project):
    repo.write("a.py", "".join(f"value{number} = {number}\n" for number in range(1, 100)))
    project.save("failed_attempt", "Raising this logged everyone out", files=["a.py:20"])
    project.save("constraint", "Never reorder these", files=["a.py:70-75"])

    def held(number):
        old = f"value{number} = {number}"
        return Agent(repo, f"s{number}").held(tool="Edit", file_path="a.py", old_string=old, new_string="x = 1")

    assert "logged everyone out" in (reason := held(20)) and "reorder" not in reason
    assert "reorder" in held(72)
    assert held(1) == ""


def test_a_command_that_was_held_is_not_kept_as_verified(project, agent):
    project.save("constraint", "Never run `ruff check --fix`")
    assert agent.held("ruff check --fix")
    agent.run("ruff check --fix")
    agent.run("ruff check")
    assert [each.title for each in project.memories(types=["verified_command"])] == ["ruff check"]
