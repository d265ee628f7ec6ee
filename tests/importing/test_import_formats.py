"""What each format's files become."""

import json
import random
from collections import defaultdict
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures" / "imports"
FORMATS = sorted(path.name for path in FIXTURES.iterdir() if path.is_dir())
FLOATS = "Money: Never store a fare as a float. Rounding once cost a day's takings"


def place(repo, format, change=lambda text: text):
    """Copy a format's fixtures into the repository, and return the path to import."""
    for path in (FIXTURES / format).rglob("*"):
        if path.is_file():
            name = path.relative_to(FIXTURES / format).as_posix().replace("dot-", ".").removesuffix(".sample")
            repo.write(name, change(path.read_text(encoding="utf-8")))
    return {"auto-memory": "memory", "jsonl": "memories.jsonl"}.get(format, ".")


def imported(repo, *arguments):
    result = repo.mem("import", *arguments)
    assert result.code == 0, result.err
    return {each["title"]: each for each in repo.mem("list", "--state", "all", "--limit", 0, "--json").json}


def has(memory, **fields):
    assert {name: memory[name] for name in fields} == fields


def test_instructions_become_rules_commands_and_facts(repo):
    found = imported(repo, place(repo, "instructions"))
    assert {title: memory["type"] for title, memory in found.items()} == {
        "Ferry sells tickets for island crossings. It is a Python service with a small web front end": "project_fact",
        "Commands: Test: `make test`": "preference",
        "Commands: Lint: `ruff check .`": "preference",
        "make seed": "verified_command",
        "make serve": "verified_command",
        FLOATS: "preference",
        "Money: Prefer `Fare.split()` for group bookings": "preference",
        "Money: Otherwise divide in cents, and give the remainder to the first passenger": "preference",
        "Money: Refunds are settled by the harbour office": "preference",
        "Layout: `api/`: HTTP handlers": "preference",
        "Layout: `fares/`: prices and discounts": "preference",
        "Layout: `web/`: the booking pages": "preference",
        "Releasing: Before tagging a release: the changelog has an entry": "preference",
        "Releasing: Before tagging a release: staging has sold one ticket": "preference",
        "Don't: Call the payment provider from a test": "preference",
        "Booking pages: Always give a form field a visible label": "preference",
    }
    has(found[FLOATS], topic="Money", origin="AGENTS.md:18", files=[])
    has(found["make seed"], purpose="Commands: load the timetable", verified=None, exit_code=None)
    has(found["Booking pages: Always give a form field a visible label"], files=["web"], body="")
    assert "docker compose up db" in found["Commands: Test: `make test`"]["body"]


def test_no_break_and_trailing_spaces_change_no_rule(repo):
    clean = imported(repo, place(repo, "instructions"))
    pasted = place(repo, "instructions", lambda text: text.replace(" ", "\xa0").replace("\n", " \n"))
    assert imported(repo, pasted) == clean


def test_an_include_is_followed_and_a_missing_one_is_named(repo):
    place(repo, "instructions")
    assert "make seed" in imported(repo, "CLAUDE.md")
    repo.write("GEMINI.md", "# Notes\n\n@docs/gone.md\n")
    result = repo.mem("import", "GEMINI.md")
    assert (result.code, result.err.split(",")[0]) == (1, "GEMINI.md:3: It includes docs/gone.md")


def test_tags_around_instructions_hide_nothing(repo):
    repo.write("AGENTS.md", "<rules>\n# Fares\n- Never round twice.\n- Always show tax.\n</rules>\n")
    found = imported(repo, "AGENTS.md")
    assert {title: each["body"] for title, each in found.items()} == {
        "Fares: Never round twice": "",
        "Fares: Always show tax": "",
    }


def test_path_rules_keep_their_globs(repo):
    found = imported(repo, place(repo, "path-rules"))
    sql = ["*.sql", "db/**/*.{py,toml}"]
    assert {title: (each["type"], each["files"]) for title, each in found.items()} == {
        "Migrations: Never drop a column in the release that stops using it": ("preference", sql),
        "Migrations: Name an index after its table and columns": ("preference", sql),
        "Messages to passengers are short and polite": ("preference", []),
        "Handlers: A handler must check the booking's owner": ("preference", ["api/**/*.py"]),
    }
    assert found["Migrations: Name an index after its table and columns"]["why"].startswith("Migrations run while")


@pytest.mark.parametrize("globs", ['["*.rs", "*.toml"]', "[*.rs, *.toml]", '"*.rs, *.toml"', "\n  - *.rs\n  - *.toml"])
def test_globs_may_be_written_in_any_way(repo, globs):
    repo.write("a.mdc", f"---\nglobs: {globs}\n---\nNever unwrap.\n")
    assert [each["files"] for each in imported(repo, "a.mdc").values()] == [["*.rs", "*.toml"]]


def test_decision_records_keep_date_status_reasons_and_supersession(repo):
    found = imported(repo, place(repo, "adr"))
    assert len(found) == 3
    postgres = found["Keep bookings in Postgres"]
    has(postgres, type="decision", status="decided", created="2024-05-02T00:00:00Z")
    has(postgres, why="Five harbours now write at once.", alternatives=["A SQLite file for each harbour", "DynamoDB"])
    assert postgres["body"].startswith('Chosen option: "Postgres"')
    assert "someone has to run it" in postgres["body"] and "the platform team" in postgres["body"]
    has(found["Keep bookings in SQLite"], state="superseded", superseded_by=postgres["id"])
    has(found["Print tickets as PDF"], status="open", created="2024-06-09T00:00:00Z")


@pytest.mark.parametrize(
    ("old", "new", "state", "status"),
    [
        ("superseded by ADR-0002", "Accepted", "superseded", "decided"),
        ("Accepted", "Accepted\n\nSupersedes [1](0001-a.md)", "superseded", "decided"),
        ("Accepted", "Proposed\n\nSupersedes [1](0001-a.md)", "live", "decided"),
        ("Partly superseded by [2](0002-b.md)", "Accepted", "live", "decided"),
        ("Deprecated", "Accepted", "live", "rejected"),
        ("On hold", "Accepted", "live", "deferred"),
    ],
)
def test_a_record_that_changes_status_updates_its_decision(repo, old, new, state, status):
    record = "# {}\n\n## Status\n\n{}\n\n## Decision\n\nDo it.\n".format
    repo.write("adr/0001-a.md", record("Old", "Accepted"))
    imported(repo, "adr")
    repo.write("adr/0001-a.md", record("Old", old))
    repo.write("adr/0002-b.md", record("New", new))
    has(imported(repo, "adr")["Old"], state=state, status=status)


def test_a_graph_becomes_linked_facts(repo):
    found = imported(repo, place(repo, "mcp-memory"))
    tides, timetable = (
        found["Tide feed: Is down each night at 02:00"],
        found["Timetable: Publishes sailings 90 days ahead"],
    )
    has(tides, type="project_fact", tags=["api"], created="2025-02-01T08:00:00Z", origin="memory.json:3")
    assert timetable["links"] == [tides["id"]]
    assert timetable["body"].split("\n")[1:] == [
        "- Caches for an hour",
        "- Timetable depends on Tide feed",
        "- Timetable owned by Harbour office",
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_graph_may_be_one_object(repo, indent):
    entities = [{"name": name, "entityType": "boat", "observations": ["Floats"]} for name in ("Ada", "Bea")]
    relations = [{"from": "Ada", "to": "Bea", "relationType": "tows"}]
    repo.write("graph.json", json.dumps({"entities": entities, "relations": relations}, indent=indent))
    found = imported(repo, "graph.json")
    assert found["Ada: Floats"]["links"] == [found["Bea: Floats"]["id"]]


def test_notes_keep_their_group_and_body_and_rule_files_are_rules(repo):
    found = imported(repo, place(repo, "notes"))
    assert {title: (each["type"], each["topic"], each["files"]) for title, each in found.items()} == {
        "Cancelling for a storm": ("note", "operations", []),
        "儿童票": ("note", "票价", []),
        "Active Context": ("note", "", []),
        "Never blame the weather service in a message": ("preference", "operations", []),
    }
    body = (
        "---\nreviewer: harbour office\n---\n\nCancel the sailing first, then refund.\n\n    ferry cancel --sailing 114"
    )
    has(found["Cancelling for a storm"], body=body, created="2024-11-20T00:00:00Z")


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("---\ntitle: Fares: a primer\n---\nText", "Fares: a primer", "Text"),
        ("---\ntitle: Never closed\nText", "a", "---\ntitle: Never closed\nText"),
        ("---\nJust a rule above\n---\nText", "a", "---\nJust a rule above\n---\nText"),
        ("---\n---\nText", "a", "Text"),
        ("---\ntitle:\xa0Pasted\xa0in\n---\nText", "Pasted in", "Text"),
    ],
)
def test_broken_front_matter_loses_nothing(repo, text, title, body):
    repo.write("a.md", text)
    assert imported(repo, "a.md")[title]["body"] == body


def test_auto_memory_is_private_unless_asked(repo):
    found = imported(repo, place(repo, "auto-memory"))
    assert {title: (each["type"], each["scope"]) for title, each in found.items()} == {
        "Tests use a real Postgres": ("preference", "local"),
        "Gate scanners work offline for a day": ("project_fact", "local"),
        "Staging is reset every Monday morning": ("preference", "local"),
    }
    scanners = found["Gate scanners work offline for a day"]["id"]
    has(found["Tests use a real Postgres"], why="a mock hid a double booking.", links=[scanners])
    has(found["Tests use a real Postgres"], created="2025-04-03T10:00:00Z")
    assert repo.log_files() == []
    assert repo.mem("import", "memory", "--scope", "project", "--json").json["scopes"] == ["project"]


@pytest.mark.parametrize("path", [".clinotes", ".clinotes/INDEX.md"])
def test_clinotes_become_decisions_facts_and_questions(repo, path):
    place(repo, "clinotes")
    found = imported(repo, path)
    assert len(found) == 4
    hold = found["Hold a seat for ten minutes"]
    has(hold, type="decision", why="Card checks can take eight.", alternatives=["Five minutes", "No hold"])
    has(hold, files=["api/holds.py"], links=["https://example.com/issues/12"], created="2025-01-15T09:30:00Z")
    has(found["The tide feed gives local time"], type="project_fact", body="Convert before comparing.")
    has(found["Overbook the car deck"], type="decision", status="rejected")
    has(found["Do dogs need a ticket?"], type="open_question")


def test_a_store_that_the_clinotes_package_wrote_is_read(repo, monkeypatch):
    from clinotes import api

    monkeypatch.setenv("CLINOTES_ROOT", str(repo.path / "store"))
    api.note_decision("Fares: in cents", "Floats drift.\n\n## Proof\n\n0.1 + 0.2", ["Decimals"], ["fares.py"])
    has(
        imported(repo, "store")["Fares: in cents"],
        why="Floats drift.\n\n## Proof\n\n0.1 + 0.2",
        alternatives=["Decimals"],
    )


def test_mental_becomes_decisions_attention_facts_and_summaries(repo):
    found = imported(repo, place(repo, "mental"))
    assert len(found) == 5
    bikes = found["Bikes travel free"]
    has(bikes, type="decision", status="deferred", why="Charging slows the queue.", alternatives=["A flat fare"])
    has(bikes, body="No fare for bicycles\n\nFree until the summer count.", files=["fares/bikes.py"], tags=["fares"])
    queue = found["The morning queue is growing"]
    has(queue, type="attention", status="later", kind="concern", raised_by="Harbour office")
    has(found["The north ramp takes twelve tonnes"], type="project_fact", body="Heavier lorries use the south ramp.")
    gate = found["Added the second gate"]
    has(gate, type="task_summary", created="2025-03-04T09:15:00Z", body="Both gates share one ticket list.")
    has(gate, plan="plans/gates.md", resume="Test a ticket scanned at both gates")


def test_a_memory_banks_next_steps_stay_in_their_note(repo, project):
    imported(repo, place(repo, "notes"))
    assert project.resume().todos == []
    [hit] = project.search("holder's name on a season ticket", limit=1)
    assert hit.type == "note" and "1. Print the holder's name on a season ticket" in hit.body


def test_a_note_is_titled_by_the_heading_that_opens_it_or_else_by_its_name(repo):
    repo.write("memory-bank/techContext.md", "# 技術\n\nGo.")
    repo.write("memory-bank/systemPatterns.md", "One queue.")
    assert imported(repo, ".").keys() == {"技術", "systemPatterns"}


def test_mulch_records_keep_their_type_files_and_links(repo):
    found = imported(repo, place(repo, "mulch"))
    assert len(found) == 5
    has(found["Never round a fare twice. It drifts by a cent"], type="preference", body="", files=["fares"])
    bug, cents = found["A gate let one ticket through twice"], found["Keep fares in cents"]
    has(bug, type="bug_note", topic="gates", files=["gates/scan.py"], created="2025-05-05T08:00:00Z")
    assert bug["body"].split("\n\n") == [
        "Fix: Share the scanned list between gates.",
        "Outcomes: success held all summer",
        "Evidence: commit 4c1d2e3",
    ]
    has(cents, type="decision", why="Floats drift.", links=[bug["id"]])
    has(found["Keep fares in euros"], superseded_by=cents["id"])
    has(
        found["fare-table: Prices are looked up in one table. Each season has a row"],
        type="project_fact",
        files=["fares/table.py"],
    )


def test_serena_memories_are_linked_notes(repo):
    found = imported(repo, place(repo, "serena"))
    assert found.keys() == {"Commands for working on Ferry", "seat_holds"}
    has(found["seat_holds"], type="note", topic="booking", links=[found["Commands for working on Ferry"]["id"]])


def test_tasks_become_unverified_commands_with_folder_and_purpose(repo):
    found = imported(repo, place(repo, "tasks"))
    assert {title: (each["folder"], each["purpose"], each["origin"]) for title, each in found.items()} == {
        "make test": ("", "Use a scratch database", "Makefile:5"),
        "make lint": ("", "Ruff and the type checker", "Makefile:9"),
        "just seed": ("", "Load the summer timetable", "justfile:4"),
        "pnpm test": ("web", "vitest run", "web/package.json:6"),
        "pnpm run lint:css": ("web", "stylelint src", "web/package.json:9"),
    }
    assert {(each["type"], each["exit_code"]) for each in found.values()} == {("verified_command", None)}


def test_an_import_says_which_rules_every_pack_will_have(repo):
    assert "Pinned 1 rule " in repo.mem("import", place(repo, "path-rules")).err
    assert "short and polite" in repo.mem("context", "print tickets as PDF").out


def test_json_lines_take_the_default_type_only_without_their_own(repo):
    found = imported(repo, place(repo, "jsonl"), "--type", "fact")
    has(found["Round fares half up"], type="project_fact", key="c1", created="2024-02-03T10:00:00Z")
    has(found["The 23:50 sailing showed on the next day"], type="bug_note", origin="memories.jsonl:2")


@pytest.mark.parametrize("format", FORMATS)
def test_importing_again_adds_nothing_even_as_windows_saves_it(repo, format):
    first = repo.mem("import", place(repo, format), "--json").json
    again = repo.mem("import", place(repo, format, lambda text: "\ufeff" + text.replace("\n", "\r\n")), "--json").json
    assert first["created"] > 1
    has(again, created=0, updated=0, duplicate=first["created"], gone=[], kept=[])


def test_a_pattern_that_no_shell_expanded_names_its_files(repo):
    for name in ("one", "two"):
        repo.write(f"docs/{name}.md", f"# Note {name}\n\nShips leave at {name}.\n")
    assert repo.mem("import", "docs/*.md", "--json").json["created"] == 2
    assert "no file or folder docs/*.txt" in repo.mem("import", "docs/*.txt").err


def test_auto_memory_is_listed_where_the_user_has_moved_it(repo, home):
    place(repo, "auto-memory")
    (repo.path / "memory").rename(home / "kept")
    repo.write(home / ".claude/settings.json", '{"autoMemoryDirectory": "~/kept"}')
    assert [each["path"] for each in repo.mem("import", "--json").json] == [str(home / "kept")]


def test_without_a_path_it_lists_what_the_repository_holds(repo, home):
    for format in FORMATS:
        place(repo, format)
    repo.write(".gitignore", ".mental\nbuild\n")
    repo.write("build/AGENTS.md", "- Never edit this.")
    repo.write("docs/guide.md", "Not memory.")
    slug = "".join(char if char.isascii() and char.isalnum() else "-" for char in str(repo.path))
    auto = home / ".claude" / "projects" / slug / "memory"
    auto.parent.mkdir(parents=True)
    (repo.path / "memory").rename(auto)
    assert {(each["path"], each["format"]) for each in repo.mem("import", "--json").json} == {
        ("AGENTS.md", "instructions"),
        ("web/AGENTS.md", "instructions"),
        (".cursor/rules", "path_rules"),
        (".claude/rules", "path_rules"),
        ("docs/adr", "adr"),
        ("memory.json", "mcp_memory"),
        ("memory-bank", "notes"),
        ("memory-bank", "instructions"),
        (".clinotes", "clinotes"),
        (".mental", "mental"),
        (".mulch/expertise", "mulch"),
        (".serena/memories", "serena"),
        *((path, "tasks") for path in ("Makefile", "justfile", "web/package.json")),
        (str(auto), "auto_memory"),
    }
    assert repo.log_files() == []


MARKUP = [
    "\n",
    "---\n",
    "\n# ",
    "\n## ",
    "\n- ",
    "```",
    ": ",
    "[",
    "]",
    "{",
    "}",
    '"',
    ",",
    "null",
    "99:99",
    "*a",
    "\0",
]


@pytest.mark.parametrize("format", FORMATS)
def test_damage_to_a_file_costs_no_other_and_never_empties_it_in_silence(repo, project, format):
    path = repo.path / place(repo, format)
    if format == "mcp-memory":  # only its content marks it, so a scan of the repository passes over a ruined one
        path /= "memory.json"

    def by_file(result):
        found = defaultdict(set)
        for entry in result.preview:
            found[entry.origin.rpartition(":")[0]].add(entry.title)
        return found

    clean = by_file(project.import_files(path, dry_run=True))
    chance = random.Random(format)
    for name in chance.choices(sorted(clean), k=10):
        whole = text = (repo.path / name).read_text(encoding="utf-8")
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(MARKUP) + text[at + chance.randint(0, len(text) // 10) :]
        repo.write(name, text)
        done = project.import_files(path, dry_run=True)
        repo.write(name, whole)
        found = by_file(done)
        assert all(found[other] >= titles for other, titles in clean.items() if other != name), text
        assert all(problem.file == name and problem.cause for problem in done.problems), text
        assert all(title.strip() for title in found[name]), text
        if format != "tasks":  # these are read for what they happen to hold
            assert found[name] or done.problems, text


def test_importing_again_says_so_when_it_pins_a_rule(repo):
    for always in ("false", "true"):
        rule = repo.write(".cursor/rules/tone.mdc", f"---\nalwaysApply: {always}\n---\nNever shout.\n")
        assert ("Pinned 1 rule " in repo.mem("import", rule).err) == (always == "true")
    assert "Pinned" not in repo.mem("import", rule).err
