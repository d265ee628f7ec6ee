"""How instructions are cut into rules and commands, and what each is called."""

import pytest

from memreplay.importing import formats
from memreplay.importing.sources import Source


@pytest.fixture
def read(tmp_path):
    def read(text, name="AGENTS.md"):
        source = Source(tmp_path, tmp_path / name)
        source.text = text
        return [record.fields for record in formats.read(formats.recognise(source), source)]

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "**Gate practices:**\n- Keep scans short\n- One list for both gates",
            {"Gate practices: Keep scans short": "preference", "Gate practices: One list for both gates": "preference"},
        ),
        (
            "Every fare needs to:\n\n- have a season\n- show its tax",
            {"Every fare needs to have a season": "constraint", "Every fare needs to show its tax": "constraint"},
        ),
        (
            "You must not:\n1. edit old tickets\n2. skip the gate",
            {"You must not edit old tickets": "constraint", "You must not skip the gate": "constraint"},
        ),
        (
            "- **Clocks**\n  - Always use the fake one\n  - Name each zone",
            {"Clocks: Always use the fake one": "constraint", "Clocks: Name each zone": "preference"},
        ),
        (
            "## Rules\n1. Write small handlers.\n2. Keep modules flat.",
            {"Write small handlers": "preference", "Keep modules flat": "preference"},
        ),
        (
            "## 规则\n1. 请始终用中文回复。\n2. 回复应保持简短。",
            {"规则: 请始终用中文回复": "constraint", "规则: 回复应保持简短": "preference"},
        ),
        (
            "✅ Use the logger\n❌ Print to stdout",
            {"✅ Use the logger": "preference", "❌ Print to stdout": "constraint"},
        ),
        ("- ⚠️ Do NOT sell by mail", {"⚠️ Do NOT sell by mail": "constraint"}),
        ("**1. Use cents**\n\nNever round twice.", {"Use cents": "preference", "Never round twice": "constraint"}),
        ("**Money**\n\nNever round twice.", {"Money: Never round twice": "constraint"}),
        ("Never commit:\n- secrets\n- build output", {"Never commit: secrets, build output": "constraint"}),
        ("## Git\n### Don't\n- `git push --force`", {"Git / Don't: `git push --force`": "constraint"}),
        (
            "A refund must be one of:\n- a voucher for a year\n- cash at the desk",
            {"A refund must be one of: a voucher for a year; cash at the desk": "constraint"},
        ),
        (
            "Ferry has two parts:\n- the gate, which scans\n- the desk, which sells",
            {"Ferry has two parts: the gate, which scans; the desk, which sells": "project_fact"},
        ),
        ("Warnings fail tests. Don't hide them.", {"Warnings fail tests. Don't hide them": "constraint"}),
    ],
)
def test_a_rule_keeps_its_force_and_its_title_says_it_all(read, text, expected):
    found = read(text)
    assert {each["title"]: each["type"] for each in found} == expected
    assert [each["body"] for each in found] == [""] * len(expected)


def test_a_long_heading_gives_way_to_the_rule_and_is_one_itself(read):
    heading = "Let the database check simple things and keep the pricing logic out of it"
    rule = "A model may repeat the checks that are in the database schema, but not the pricing ones"
    assert [each["title"] for each in read(f"## {heading}\n\n- {rule}.")] == [heading, rule]


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("- **Round fares once** at the end", ""),
        ("- **Round fares once.** They drift.", "They drift."),
        ("- Round fares once\n  - Tax is the exception", "- Tax is the exception"),
        ("- Round [fares](fares.md) once. They drift.", "Round [fares](fares.md) once. They drift."),
    ],
)
def test_the_body_repeats_the_title_only_to_keep_a_link(read, text, body):
    assert [each["body"] for each in read(text)] == [body]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Test: `bin/rails test` (skips the browser)", {"bin/rails test": "Test (skips the browser)"}),
        ("- Check: `./scripts/check` (~20s). CI does more.", {"./scripts/check": "Check (~20s)"}),
        ("- Lint: `make lint` or `ruff check`", {"make lint": "Lint", "ruff check": "Lint"}),
        ("- `make up` (starts it) or `make down` (stops it)", {"make up": "starts it", "make down": "stops it"}),
        ("- One file: `pytest a.py` or `pytest <file>`", {"pytest a.py": "One file"}),
        ("- `go test ./...` - every package", {"go test ./...": "every package"}),
        ("- `tox -e slow` runs the slow tests.", {"tox -e slow": "runs the slow tests"}),
        ("```sh\nmake a # first\nmake b\n# Bad: slow\nmake c\nmake <d>\n```", {"make a": "first", "make b": ""}),
        ("```console\n$ make a # first\nmake: done\n```", {"make a": "first"}),
        ("| Command | Does |\n|-|-|\n| `make db` | Starts Postgres |", {"make db": "Starts Postgres"}),
        ("```sh\nuv venv\nuv sync\n```", {}),
        ("- `npm run eject` (do not run this)", {}),
        ("- ❌ `git push --force`", {}),
        ("| Don't | Do |\n|-|-|\n| `pip install` | use uv |", {}),
    ],
)
def test_commands_are_found_with_their_remarks_but_not_those_warned_of(read, text, expected):
    assert {each["title"]: each["purpose"] for each in read(text) if each["type"] == "verified_command"} == expected


def test_a_command_after_cd_has_that_folder(read):
    [command] = [each for each in read("```sh\ncd web\nnpm test # pages\n```") if each["type"] == "verified_command"]
    assert (command["title"], command["folder"]) == ("npm test", "web")


@pytest.mark.parametrize(
    ("name", "header", "pinned"),
    [
        (".cursor/rules/a.mdc", "alwaysApply: true\nglobs: *.py", True),
        (".cursor/rules/a.mdc", "description: Fares", False),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", False),
        (".claude/rules/a.md", "", True),
        (".claude/rules/a.md", "paths: [api/**]", False),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', True),
        (".github/instructions/a.instructions.md", 'applyTo: "*.ts"', False),
    ],
)
def test_a_rule_that_always_applies_is_pinned(read, name, header, pinned):
    assert [each["pinned"] for each in read(f"---\n{header}\n---\nNever round twice.", name)] == [pinned]


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("Reverted by [a vote](https://example.com)", "rejected"),
        ("Accepted, later reverted", "rejected"),
        ("Accepted 2020-01-01\n\nRolled back 2021-01-01", "rejected"),
        ("Not accepted", "rejected"),
        ("Accepted; reverted the earlier plan", "decided"),
    ],
)
def test_a_decision_that_was_undone_is_rejected(read, said, status):
    assert read(f"# Sell online\n\n## Status\n\n{said}\n\n## Decision\n\nYes.", "a.md")[0]["status"] == status


def test_a_remark_after_a_date_or_a_heading_defeats_neither(repo, project):
    repo.write(
        "a.md",
        "# Hosting\n\nDate: 5 April 2020 (revised 2022-01-09)\n\n## Status: On hold\n\n## Context (optional)\n\nCost."
        "\n\n## Decision Drivers <!-- optional -->\n\n- Tides\n\n## Decision <!-- one -->\n\n"
        "We rent two small servers.",
    )
    assert project.import_files(repo.path / "a.md").problems == []
    [found] = project.memories()
    assert (found.title, found.status) == ("Hosting: We rent two small servers", "deferred")
    assert str(found.created.date()) == "2020-04-05" and "revised 2022-01-09" in found.body
    assert found.why == "Cost.\n\n## Decision Drivers\n\n- Tides"


def test_a_guide_in_restructured_text_gives_its_rules(read):
    text = "Guide\n=====\n\n.. _style:\n\nStyle\n~~~~~\n\nNever use ``print``; see `why <https://a.b>`_.\n"
    assert [each["title"] for each in read(text, "CONTRIBUTING.rst")] == ["Style: Never use `print`; see why"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("CONTRIBUTING.md", "No contribution is too small!\n\n## Docs\n\nWe could always use more.", []),
        ("CONTRIBUTING.md", "## Types of Contributions\n\n### Docs\n\nPlease write some.", []),
        ("docs/CONTRIBUTE.md", "We follow PEP 8.", ["We follow PEP 8"]),
        ("CONTRIBUTING.md", "> - Please read [the policy][ai] on `a[0][1]`.", ["Please read the policy on `a[0][1]`"]),
        ("CONTRIBUTING.md", "To run one test with `pytest`:\n\n```sh\npytest -k gate\n```", ["pytest -k gate"]),
        (
            "CONTRIBUTING.rst",
            "Always use :mod:`~ext.autodoc` and `the\nlinter <https://a.b>`_.\n\nTest with :doc:`pytest <p:index>`.",
            ["Always use ext.autodoc and the linter"],
        ),
        (
            "CONTRIBUTING.md",
            "Patches should:\n\n- pass the tests\n- if they add a flag, document it",
            ["Patches should pass the tests", "Patches should: if they add a flag, document it"],
        ),
    ],
)
def test_a_guide_gives_rules_without_courtesies_or_markup(read, name, text, expected):
    assert [each["title"] for each in read(text, name)] == expected
