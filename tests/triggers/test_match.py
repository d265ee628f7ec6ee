"""What a phrase matches in a command, in new code and in output."""

from datetime import UTC, datetime

import pytest

from eventlog.events import Source
from memreplay.shell.parse import steps
from memreplay.triggers import match
from memreplay.triggers.extract import phrases_of
from memreplay.triggers.match import tokens
from projections.memory import Memory


def phrases(title, type="constraint", **fields):
    now = datetime.now(UTC)
    given = {"id": "a", "scope": "project", "created": now, "updated": now, "version": "", "source": Source("manual")}
    return phrases_of(Memory(type=type, title=title, **given, **fields))


def filed_under(found, keys):
    """Only those that the index would look up."""
    return [phrase for phrase in found if match.keys_of(phrase) & {"", *keys}]


def runs_into(found, command):
    parsed = steps(command)
    return any(match.in_command(each, parsed) for each in filed_under(found, match.command_tokens(parsed)))


def writes(found, path, new, old=""):
    return any(match.in_change(each, path, old, new) for each in filed_under(found, tokens(new)))


@pytest.mark.parametrize(
    ("title", "forbidden"),
    [
        ("Never run `make nuke`", ["make nuke"]),
        ("don’t use `npm` or `yarn`, only `pnpm`", ["npm", "yarn"]),
        ("Do NOT call `eval()`, `exec()` and `compile()` here", ["eval()", "exec()", "compile()"]),
        ("NEVER run: `make serve`, `make dist`", ["make serve", "make dist"]),
        ("**Never** run `make nuke`", ["make nuke"]),
        ("Never run make nuke", []),
        ("Never merge a PR that fails `make test`", []),
        ("Do not pipe `gen` into `bench`", []),
        ("Use `pnpm`, not `npm`", []),
        ("`prisma migrate reset` wipes the data", []),
        ("We never run `make nuke`", []),
    ],
)
def test_one_title_form_forbids_and_no_other_prose_does(title, forbidden):
    found = phrases(title, body="Never run `make other`.", why="Don't use `this` either.")
    assert [(each.text, each.bans) for each in found] == [(text, True) for text in forbidden]


@pytest.mark.parametrize(
    ("type", "status"), [("decision", "rejected"), ("decision", "open"), ("open_question", "open")]
)
def test_a_ban_that_is_only_proposed_forbids_nothing(type, status):
    assert phrases("Never run `make nuke`", type, status=status) == []


SPELLINGS = [
    *("make nuke", "sudo -u app make nuke", "A=1 env -u B time nice -n 5 make nuke", "/usr/bin/make -j4 clean nuke"),
    *("sudo bash -c 'make nuke'", "bash -ec 'cd a; make nuke'", 'sh -x -c "make nuke"', "eval 'make nuke'"),
    *("uv run --with x make nuke", "poetry run make nuke", "timeout -s KILL 5 make nuke", "ls | xargs -n 1 make nuke"),
    *("(cd a && make nuke) 2>&1 | tail", 'echo "$(make nuke)"', "x=`make nuke`", "if make nuke; then :; fi"),
    *("for a in b; do make nuke; done", "make \\\n  nuke", "make 'nuke'", "true\r\nmake nuke\r\n", "make.exe nuke"),
    *("bash <<E\nmake nuke\nE", "echo make nuke | sh", "echo $((1<<2))\nmake nuke", "find . -exec make nuke \\;"),
    *("docker compose -f a.yml run --rm web make nuke", "ssh -p 22 host make nuke", "ssh host 'cd a && make nuke'"),
    *("kubectl exec -n a pod -- make nuke", "git commit -m \"$(cat <<'E'\nIt's (done\nE\n)\" && make nuke"),
    "cat > a <<'E'\n" + "it's text\n" * 100_000 + "E\nmake nuke",
]
TEXT = [
    *("make test", "make nuke-cache", "echo make nuke", "git commit -m 'make nuke'", "grep -r 'make nuke' ."),
    *("cat <<E\nmake nuke\nE", "true # make nuke", "gh pr create --body 'Run `make nuke`'", "make nuke --help"),
    *("git commit -m \"$(cat <<'E'\nmake nuke\nE\n)\"", "python -c 'print(\"make nuke\")'", "./x make nuke"),
    "mem save rule 'Never run `make nuke`'",
]


@pytest.mark.parametrize("command", SPELLINGS + TEXT, ids=lambda command: command[:60])
def test_a_ban_holds_in_its_everyday_spellings_and_not_as_text(command):
    assert runs_into(phrases("Never run `make nuke`"), command) == (command in SPELLINGS)


@pytest.mark.parametrize(
    ("banned", "held", "passed"),
    [
        ("git push --force", ["git push -f origin x", "git -C a push x --force"], ["git push --force-with-lease"]),
        ("git branch -D", ["git branch -D x"], ["git branch -d x"]),
        ("git stash", ["git stash", "git stash push -m x"], ["git stash list", "git checkout stash"]),
        ("git add .", ["git add ."], ["git add a.py"]),
        ("rm -rf .cache", ["rm -fr a b .cache/", "rm -r -f ./.cache"], ["rm .cache", "rm -rf a"]),
        ("--no-verify", ["git commit --no-verify"], ["git commit -m 'not --no-verify'", "git log --no-verify"]),
        ("HUSKY=0", ["HUSKY=0 git commit"], ["HUSKY=1 git commit"]),
        ("npm install", ["npm i x", "npm --prefix a add x"], ["pnpm install", "npm run install-hooks", "npm ci"]),
        ("npm run db:reset", ["npm run-script db:reset"], ["npm run db:seed"]),
        ("bun test", ["bun test a"], ["bun run test"]),
        ("pip install", ["python3 -m pip install x", ".venv/bin/pip3 install x"], ["uv pip install x"]),
        ("python manage.py flush", ["python3.12 api/manage.py flush", "./manage.py flush"], ["./manage.py test"]),
        ("tools/wipe.sh", ["bash tools/wipe.sh", "./tools/wipe.sh"], ["cat tools/wipe.sh"]),
        ("prisma db push", ["npx -y prisma@6 db push", "pnpm -F api exec prisma db push", "yarn prisma db push"], []),
        ("docker compose down -v", ["docker-compose -f a.yml down --volumes"], ["docker compose down"]),
        ("kubectl delete <pod>", ["kubectl -n a delete pod b"], ["kubectl delete pod b --dry-run=client"]),
        ("curl | sh", ["curl -s a.test | sudo sh", "curl a.test | bash"], ["curl -O a.test && sh ./configure"]),
        ("rm *.db", ["rm app.db", "rm -f data/a.db", "rm *.db"], ["rm a.txt"]),
        ("rm -rf *", ["rm -rf *"], ["rm -rf dist"]),
        ("alembic upgrade * --prod", ["alembic upgrade head --prod"], ["alembic upgrade head"]),
        ("> .env", ["echo a > .env"], ["echo a > .env.example", "cat .env"]),
        ("curl api.shop.test", ["curl https://api.shop.test/v1"], ["curl https://shop.test"]),
        ("aws s3 rm s3://prod", ["aws s3 rm s3://prod/a"], ["aws s3 rm s3://prod-copy/a"]),
        ("git push origin main", ["git push origin HEAD:main"], ["git push origin main-fix"]),
        ("bun run db:reset", ["bun db:reset", "op run -- bun run db:reset"], []),
        ("TRUNCATE", ["psql -c 'truncate runs'"], []),
        ("make deploy", ["make -C a deploy"], ["make -n deploy", "make deploy -h"]),
        ("cat .env", ["cat ./.env"], ["cat .env.example"]),
        ("DROP TABLE", ["psql -c 'drop  table a'", "sqlite3 a.db <<E\nDROP TABLE a;\nE"], ["echo DROP TABLE"]),
    ],
)
def test_a_command_is_matched_by_its_program_its_words_and_its_flags(banned, held, passed):
    found = phrases("A rule", forbids=[banned])
    assert [command for command in held + passed if runs_into(found, command)] == held


@pytest.mark.parametrize(
    ("title", "held", "passed"),
    [
        (
            "Never run `pytest` alone; use `uv run pytest`",
            ["pytest", "python -m pytest"],
            ["uv run --frozen python -m pytest"],
        ),
        ("Never run `bun test` alone; use `bun test --timeout 9`", ["bun test a"], ["bun test a --timeout 9"]),
        ("Never use `python`, only `python3`", ["python a.py"], ["python3 a.py"]),
        ("Never run `rm -rf`, since `rm -rf /srv` once ran", ["rm -rf /srv"], []),
    ],
)
def test_another_spelling_that_the_title_offers_is_let_through(title, held, passed):
    assert [command for command in held + passed if runs_into(phrases(title), command)] == held


@pytest.mark.parametrize(
    ("banned", "path", "new", "held"),
    [
        ("eval()", "a.py", "x = eval(y)", True),
        ("eval()", "a.py", "literal_eval(y); eval = 1", False),
        ("eval()", "a.py", "x = 1  # eval() is slow", False),
        ("eval()", "a.py", 'def f():\n    """Unlike\n    eval(x)."""', False),
        ("eval()", "a.js", "/*\n eval(x)\n*/", False),
        ("eval()", "a.js", 'get("a /* // b"); eval(x)', True),
        ("eval()", "README.md", "We have no eval(a).", False),
        ("any", "a.ts", "let a: any", True),
        ("any", "a.ts", "import { Any, company } from 'b' // any will do", False),
        ("any", "a.ts", 'fail("could not find any runs")', False),
        ("lodash", "a.ts", 'import _ from "lodash"', True),
        ("TODO", "a.py", "x = 1  # TODO fix it", True),
        ("os.system", "a.py", "r'''Not\nos.system.'''", False),
        ("as any", "a.ts", "import a as b; any(c)", False),
        ("@ts-ignore", "a.ts", "// @ts-ignore because", True),
        ("noqa", "a.py", "x = 1  # noqa: E501", True),
        ("# type: ignore", "a.py", "x = 1  # type: ignore[misc]", True),
        ("requests", "requirements.txt", "requests==2", True),
        ("SELECT *", "a.py", 'q = """\nselect * from a\n"""', True),
        ("command: eval", "a.py", "eval(x)", False),
        ("command: make nuke", "reset.sh", "set -e\nmake nuke\n", True),
    ],
)
def test_code_is_matched_exactly_and_prose_is_not_code(banned, path, new, held):
    assert writes(phrases("A rule", forbids=[banned]), path, new) == held


def test_code_counts_only_if_the_change_brings_more_of_it():
    found = phrases("Never call `eval()`")
    assert not writes(found, "a.py", "y = eval(a)", "x = eval(a)")
    assert writes(found, "a.py", "x = eval(a)\neval(b)", "x = eval(a)")
    assert runs_into(found, "python - <<E\neval(x)\nE")


def test_a_phrase_says_where_it_counts_or_else_is_about_its_files():
    def places(trigger, **fields):
        found = phrases("A note", triggers=[trigger], **fields)
        output = any(match.in_output(each, "gzip: not found") for each in found)
        return runs_into(found, "gzip -c a"), writes(found, "a.ts", "gzip(x)"), writes(found, "b.ts", "gzip(x)"), output

    assert places("gzip") == (True, True, True, True)
    assert places("gzip", files=["a.ts"]) == (False, True, False, False)
    assert places("Command: `gzip`", files=["a.ts"]) == (True, False, False, False)
    assert places("code:gzip") == (False, True, True, False)
    assert places("output: gzip", files=["a.ts"]) == (False, False, False, True)


def test_a_triggers_words_may_stand_apart_in_any_case_and_script():
    found = phrases("A note", triggers=["DELETE ledger", "删除", ".*", ""])
    assert runs_into(found, "psql -c 'delete from LEDGER'") and writes(found, "a.py", "x = '先删除表'")
    others = ["./ledger delete", "./x delete ledgers", "rg 'delete ledger'", "git commit -m 'delete ledger'", "make"]
    assert not any(runs_into(found, command) for command in others)
